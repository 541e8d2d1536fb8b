package collectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

func platformCheck() Collector {
	return Collector{
		Name:    finding.CheckPlatform,
		Help:    "nodes that cannot take an update, and the use of APIs that the next version removes",
		Wants:   []cluster.Kind{cluster.KindNode, cluster.KindMachineConfigPool, cluster.KindAPIRequestCount},
		Collect: collectPlatform,
	}
}

func collectPlatform(in *Input) finding.Result {
	var result finding.Result
	judgePools(in, &result)
	kubelets := kubeletReleases(in.Snapshot.Nodes)
	current := cmp.Or(cluster.ParseRelease(in.ServerVersion), newest(kubelets))
	next := in.UpgradeTo
	if next == nil && current != nil {
		next = version.MajorMinor(current.Major(), current.Minor()+1)
	}
	if next == nil {
		return result
	}
	result.Note = fmt.Sprintf("judged for Kubernetes %d.%d", next.Major(), next.Minor())
	judgeKubelets(in, kubelets, next, &result)
	judgeRemovedAPIs(in, current, next, &result)
	return result
}

// newest returns nil if no release is known.
func newest(releases map[string]*version.Version) (found *version.Version) {
	for _, release := range releases {
		if release != nil && (found == nil || release.GreaterThan(found)) {
			found = release
		}
	}
	return found
}

// kubeletReleases parses each version once, as thousands of nodes have the same.
func kubeletReleases(nodes []*cluster.Node) map[string]*version.Version {
	releases := map[string]*version.Version{}
	for _, node := range nodes {
		if _, isParsed := releases[node.Kubelet]; !isParsed {
			releases[node.Kubelet] = cluster.ParseRelease(node.Kubelet)
		}
	}
	return releases
}

// observePlatform starts an observation about no workload. It refuses no node, since
// draining them is how most of these are mended.
func observePlatform(kind, name string, reason v1.Reason) finding.Observation {
	return finding.Observation{Workload: v1.Workload{Kind: kind, Name: name}, Reason: reason, Structural: true, EvenIfStopped: true, Nodes: []string{}}
}

func judgePools(in *Input, result *finding.Result) {
	pools := cluster.All[*cluster.MachineConfigPool](in.Snapshot)
	for _, pool := range pools {
		o := observePlatform(pool.Kind.Name(), pool.Name, finding.PlatformDegraded)
		o.Message, o.Evidence, o.Since = "MachineConfigPool "+pool.Name+" is degraded, so its nodes take no update.", []string{pool.Degraded}, pool.Since
		o.Remedy = finding.Advise("Mend what the pool's conditions name:", finding.Command("kubectl", "describe", "machineconfigpool", pool.Name))
		result.Observe(o)
	}
	for _, node := range in.Snapshot.Nodes {
		if mark := platform.UpdateFailed(node); mark != "" && pools == nil {
			o := observePlatform(cluster.KindNode.Name(), node.Name, finding.PlatformDegraded)
			o.Message, o.Evidence, o.Since = "Node "+node.Name+" is degraded, so its pool takes no update.", []string{"it has the annotation " + mark}, node.Created
			o.Remedy = finding.Advise("Mend what the node's annotations give as the reason:", finding.Command("kubectl", "describe", "node", node.Name))
			result.Observe(o)
		}
	}
}

func judgeKubelets(in *Input, releases map[string]*version.Version, next *version.Version, result *finding.Result) {
	// Kubernetes' policy on version skew has allowed a third minor release since 1.28.
	const widenedIn = 28
	skew := uint(3)
	if next.Minor() < widenedIn {
		skew = 2
	}
	o := observePlatform("Cluster", "kubelets", finding.PlatformDegraded)
	for _, node := range in.Snapshot.Nodes {
		if kubelet := releases[node.Kubelet]; kubelet != nil && kubelet.Minor()+skew < next.Minor() {
			o.Evidence, o.Since = append(o.Evidence, "node "+node.Name+" runs "+node.Kubelet), cluster.Earliest(o.Since, node.Created)
		}
	}
	if o.Evidence == nil {
		return
	}
	o.Grace, o.Message = finding.GraceNone, fmt.Sprintf("Kubernetes 1.%d needs kubelets of at least 1.%d, and %s would be too old.",
		next.Minor(), next.Minor()-skew, finding.Plural(len(o.Evidence), "node"))
	o.Remedy = finding.Advise("Upgrade these nodes before the control plane. If that is what you are about to do, name their new version in --upgrade.to.")
	result.Observe(o)
}

func judgeRemovedAPIs(in *Input, current, next *version.Version, result *finding.Result) {
	var uses []cluster.APIUse
	for _, count := range cluster.All[*cluster.APIRequestCount](in.Snapshot) {
		// The control plane's own controllers watch every version that is served.
		use := count.APIUse
		if use.Users = slices.DeleteFunc(slices.Clone(use.Users), isControlPlane); len(use.Users) > 0 {
			uses = append(uses, use)
		}
	}
	if !in.Snapshot.Coverage.Has(cluster.KindAPIRequestCount) {
		uses = append(uses, in.DeprecatedAPIs...)
	}
	for _, budget := range in.Snapshot.Budgets() {
		uses = append(uses, budget.WrittenThrough...)
	}
	slices.SortStableFunc(uses, func(a, b cluster.APIUse) int { return slices.Compare(a.Users, b.Users) })
	for _, use := range uses {
		removedIn := cluster.ParseRelease(use.RemovedIn)
		if removedIn != nil && removedIn.Minor() <= next.Minor() && (current == nil || removedIn.Minor() > current.Minor()) {
			result.Observe(in.describeRemoval(use))
		}
	}
}

func isControlPlane(user string) bool {
	account, isAccount := strings.CutPrefix(user, "system:serviceaccount:")
	namespace, name, _ := strings.Cut(account, ":")
	if !isAccount {
		return strings.HasPrefix(user, "system:kube-") || user == "system:apiserver"
	}
	return platform.Upgrades(namespace) ||
		namespace == "kube-system" && (strings.HasSuffix(name, "-controller") || name == "generic-garbage-collector")
}

func (in *Input) describeRemoval(use cluster.APIUse) finding.Observation {
	o := observePlatform("API", use.API, finding.RemovedAPIInUse)
	o.Advisory, o.Grace = true, finding.GraceNone
	o.Message = fmt.Sprintf("Kubernetes %s removes %s, which is still in use.", use.RemovedIn, use.API)
	o.Remedy = finding.Advise("Upgrade whatever uses it first. The API server's audit log marks such requests with k8s.io/removed-release.")
	o.Evidence = []string{"the API server has counted requests to it since it started"}
	if use.Users != nil {
		o.Evidence = []string{"it is used by " + finding.List(use.Users)}
	}
	for _, operator := range in.Operators() {
		if slices.ContainsFunc(operator.Pods, func(m disruption.Member) bool { return runsAsOneOf(m.Pod, use.Users) }) {
			o.Advisory, o.Message = false, fmt.Sprintf("Kubernetes %s removes %s, which the operator of %s still uses, and drains need that operator.",
				use.RemovedIn, use.API, operator.Definition)
		}
	}
	return o
}

// runsAsOneOf goes by the namespace alone where the input does not name the pod's account.
func runsAsOneOf(pod *cluster.Pod, users []string) bool {
	return slices.ContainsFunc(users, func(user string) bool {
		account, isOfNamespace := strings.CutPrefix(user, "system:serviceaccount:"+pod.Namespace+":")
		return isOfNamespace && cmp.Or(pod.ServiceAccount, account) == account
	})
}
