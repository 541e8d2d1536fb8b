package collectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/placement"
)

// exception is a budget that is not what it seems, because an operator moves
// the pod or changes the budget when a drain begins.
type exception struct {
	// applies is given the budget and a pod that it holds.
	applies func(*guarded, member) bool
	// review corrects a hang, and returns false while the excuse holds.
	review func(*drainer, *guarded, *hang) bool
}

func exceptions() []exception {
	return []exception{
		{isCloudNativePGPrimary, (*drainer).reviewCloudNativePG},
		{isSpiloPrimary, (*drainer).reviewSpilo},
		{isRookOSD, (*drainer).reviewRook},
		{isStrimzi, (*drainer).reviewStrimzi},
		{isElasticsearch, (*drainer).reviewElasticsearch},
		{isVirtualMachine, (*drainer).reviewKubeVirt},
		{isLonghorn, (*drainer).reviewLonghorn},
		{isOpenShiftGuard, (*drainer).reviewGuard},
		{isBatch, (*drainer).reviewBatch},
	}
}

// exceptionFor returns the index of the exception that applies to a pod, or -1.
func exceptionFor(g *guarded, m member) int {
	return slices.IndexFunc(exceptions(), func(e exception) bool { return e.applies(g, m) })
}

// splitByExcuse parts a hang into one for each workload and exception, since
// what excuses one pod under a budget says nothing of the others.
func splitByExcuse(g *guarded, h *hang) []*hang {
	var parts []*hang
	for _, pods := range byWorkload(h.pods) {
		byException := map[int]*hang{}
		for _, m := range pods {
			i := exceptionFor(g, m)
			if byException[i] == nil {
				part := *h
				part.pods, part.evidence = nil, slices.Clip(h.evidence)
				byException[i], parts = &part, append(parts, &part)
			}
			byException[i].pods = append(byException[i].pods, m)
		}
	}
	return parts
}

// review reports whether a part of a hang stands. No operator gets round a
// budget that cannot be computed.
func (d *drainer) review(g *guarded, h *hang) bool {
	i := exceptionFor(g, h.pods[0])
	if i < 0 || h.cause == causeStatus {
		return true
	}
	return exceptions()[i].review(d, g, h)
}

// doubt makes a warning of a hang, and says what cannot be seen.
func (h *hang) doubt(excuse, unseen string, remedy finding.Remedy) {
	h.doubtful, h.remedy = true, remedy
	h.why = "a budget holds pod " + h.pods[0].Name + " until " + excuse
	h.evidence = append(h.evidence, "Holdpoint cannot see "+unseen)
}

func isCloudNativePGPrimary(g *guarded, m member) bool {
	return m.Owner().Is("postgresql.cnpg.io", "Cluster") && g.Name == m.Owner().Name+"-primary"
}

// reviewCloudNativePG: a cordon makes the operator switch over to a Ready
// replica on another schedulable node.
func (d *drainer) reviewCloudNativePG(g *guarded, h *hang) bool {
	if h.cause == causeDeadlock || d.hasStandby(h) {
		return false
	}
	if h.cause == causeNever && h.hold == finding.NotHeld {
		h.remedy = finding.Advise("Give the cluster a replica on another node (spec.instances), or accept downtime with spec.enablePDB: false:",
			finding.Kubectl(g.Namespace, "edit", "cluster.postgresql.cnpg.io", h.pods[0].Owner().Name))
	}
	return true
}

// hasStandby reports whether a primary has a replica to switch over to. If it
// has none, the hang says so.
func (d *drainer) hasStandby(h *hang) bool {
	primary, cordoned := h.pods[0], false
	for _, pod := range primary.workload.Pods {
		node := d.Snapshot.Node(pod.Node)
		onDownNode := node != nil && node.Down
		if !pod.Healthy() || onDownNode || pod.Node == primary.Node {
			continue
		}
		if node == nil || !placement.Draining(node) {
			return true
		}
		cordoned = true
	}
	if cordoned {
		h.hold, h.remedy = finding.HeldByCordon, finding.Advise("Finish the drain of the replica's node first:", "kubectl get nodes")
	}
	h.why += ", and the primary has no Ready replica on another schedulable node to switch over to"
	return false
}

func isSpiloPrimary(g *guarded, m member) bool {
	role := m.Labels.Get("spilo-role")
	return (role == "master" || role == "primary") && len(g.members) == 1
}

func (d *drainer) reviewSpilo(g *guarded, h *hang) bool {
	if d.hasStandby(h) {
		h.doubt("the Postgres operator switches over", "whether the operator's node_readiness_label lets a cordon start a switchover",
			finding.Advise("Check that a cordon moves the primary, or switch over before the drain:",
				finding.Kubectl(g.Namespace, "exec", "-it", h.pods[0].Name, "--", "patronictl", "switchover")))
	}
	return true
}

const rookBudget = "rook-ceph-osd"

func isRookOSD(g *guarded, _ member) bool {
	return g.Name == rookBudget || strings.HasPrefix(g.Name, rookBudget+"-")
}

// reviewRook: when one OSD goes down, Rook frees the rest of its failure
// domain and closes a budget over each of the others until Ceph is clean.
func (d *drainer) reviewRook(g *guarded, h *hang) bool {
	if g.Name == rookBudget {
		return h.cause != causeDeadlock
	}
	h.why = fmt.Sprintf("Rook keeps budget %s closed while an OSD of another failure domain is down or Ceph recovers", g.Name)
	h.structural, h.grace = false, finding.GraceStarting
	if d.anyCordon {
		h.hold = finding.HeldByCordon
	}
	h.remedy = finding.Advise("Bring every OSD up, and wait until the placement groups are clean. Do not delete the budget:",
		finding.Kubectl(g.Namespace, "get", "pods", "-l", "app=rook-ceph-osd", "-o", "wide"), finding.Kubectl(g.Namespace, "get", "cephcluster"))
	return true
}

func isStrimzi(_ *guarded, m member) bool { return m.Owner().Is("core.strimzi.io", "StrimziPodSet") }

// reviewStrimzi: the Drain Cleaner has the operator roll a pod whose eviction
// is refused. Its pods stand for its webhook, which is not read.
func (d *drainer) reviewStrimzi(g *guarded, h *hang) bool {
	if h.cause != causeNever {
		return true
	}
	addons := d.addons()
	if addons.drainCleaner {
		return false
	}
	h.remedy = finding.Advise("Install the Strimzi Drain Cleaner, or set the podDisruptionBudget template's maxUnavailable to 1:", g.edit())
	if len(d.Snapshot.Namespaces) > 0 || d.Snapshot.FromFiles && !addons.system {
		h.doubt("the Strimzi Drain Cleaner has the pods rolled", "whether the Drain Cleaner runs in a namespace outside the input", h.remedy)
		return true
	}
	h.why += ", and no Strimzi Drain Cleaner is running"
	return true
}

func isElasticsearch(g *guarded, _ member) bool {
	return g.Owner().Group == "elasticsearch.k8s.elastic.co"
}

// reviewElasticsearch: ECK's closed budget is a true block, but one that it
// lifts when the cluster is green again.
func (d *drainer) reviewElasticsearch(g *guarded, h *hang) bool {
	if h.cause != causeNever {
		return true
	}
	if len(g.down) > 0 {
		*h = *d.usedUp(g, h.pods)
		return true
	}
	h.why = fmt.Sprintf("ECK keeps budget %s closed while Elasticsearch is not green, or has only one master, data or ingest node", g.Name)
	h.structural, h.grace = false, finding.GraceStarting
	h.remedy = finding.Advise("Get the cluster green, with at least two nodes of each role:", finding.Kubectl(g.Namespace, "get", "elasticsearch", g.Owner().Name))
	return true
}

func isVirtualMachine(g *guarded, m member) bool {
	return m.Owner().Is("kubevirt.io", "VirtualMachineInstance") &&
		(g.Owner().UID == m.Owner().UID || strings.HasPrefix(g.Name, "kubevirt-disruption-budget-"))
}

// reviewKubeVirt: the budget holds until the machine has migrated, which takes
// another node that its pod could run on.
func (d *drainer) reviewKubeVirt(g *guarded, h *hang) bool {
	vm := h.pods[0]
	h.remedy = finding.Advise("Check that the machine is LiveMigratable, and that another node suits it:",
		finding.Kubectl(g.Namespace, "get", "virtualmachineinstance", vm.Owner().Name, "-o", "wide"))
	if node := d.Snapshot.Node(vm.Node); node != nil {
		replica, _ := vm.replica()
		n := nodeDrain{drainer: d, node: node}
		s := stranded{absentee: absentee{replica, vm.workload}, successor: d.Placement.Successor(g.Namespace, replica)}
		s.obstacle = d.Placement.Rehearse(node).Fit(s.successor).Outlook().Obstacle
		if c := n.certaintyOf(s); c >= awaitsOtherNode {
			h.why += ", and the virtual machine has nowhere to migrate to"
			h.evidence = append(h.evidence, n.describe(s))
			if c == awaitsOtherNode {
				h.hold = finding.HeldByCordon
			}
			return true
		}
	}
	h.doubt("KubeVirt has migrated the virtual machine", "whether the machine can be migrated live", h.remedy)
	return true
}

func isLonghorn(_ *guarded, m member) bool {
	component := m.Labels.Get("longhorn.io/component")
	return component == "instance-manager" || component == "share-manager"
}

// reviewLonghorn: the budget goes once the node's volumes have detached, unless
// the node has the last healthy replica of one, as the only node must.
func (d *drainer) reviewLonghorn(g *guarded, h *hang) bool {
	h.remedy = finding.Advise("Check that every Longhorn volume has a healthy replica on another node:", finding.Kubectl(g.Namespace, "get", "volumes.longhorn.io"))
	if d.Snapshot.OneNode() {
		h.why += ", and Longhorn has no other node to keep a replica on"
		return true
	}
	h.doubt("Longhorn has detached the node's volumes", "whether the node holds the last healthy replica of a volume", h.remedy)
	return true
}

func isOpenShiftGuard(g *guarded, m member) bool {
	return strings.HasPrefix(g.Namespace, "openshift-") && m.Labels.Get("app") == "guard"
}

// reviewGuard: a guard pod stands for a static pod of the control plane. It has
// no controller, and its operator creates it again when its node is uncordoned.
func (d *drainer) reviewGuard(g *guarded, h *hang) bool {
	h.grace = finding.GraceStarting
	var unguarded []string
	cordoned := true
	for _, node := range d.controlPlane {
		if !slices.ContainsFunc(g.members, func(m member) bool { return m.Node == node.Name && m.Healthy() }) {
			unguarded, cordoned = append(unguarded, node.Name), cordoned && placement.Draining(node)
		}
	}
	if unguarded == nil && len(d.controlPlane) > 0 {
		return true
	}
	h.why = fmt.Sprintf("budget %s waits for the control plane on %s", g.Name, cmp.Or(finding.List(unguarded), "another node"))
	h.structural, h.step, h.hold = false, h.why, finding.NotHeld
	if cordoned && unguarded != nil {
		h.hold = finding.HeldByCordon
	}
	h.remedy = finding.Advise("Wait for that node's update to end, or find out why its static pod is not Ready:",
		finding.Kubectl(g.Namespace, "get", "pods", "-o", "wide"))
	return true
}

// isBatch goes by the controller, as virtual machines and some databases also
// run in pods that are never restarted.
func isBatch(_ *guarded, m member) bool {
	return slices.Contains([]cluster.Kind{cluster.KindJob, "Workflow", "TaskRun", "SparkApplication"}, m.Owner().Kind)
}

// reviewBatch: a budget over tasks makes a drain wait for them to end.
func (d *drainer) reviewBatch(g *guarded, h *hang) bool {
	h.doubt("the task has ended", "how long the task has left to run",
		finding.Advise("Let the task end before the drain, or allow the drain that long:", finding.Kubectl(g.Namespace, "get", "pod", h.pods[0].Name)))
	return true
}
