package collectors

import (
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// reconcileWithin is two of the operator's periods. It does not watch pods, so
// for this long after one changes, its status may be behind.
const reconcileWithin = time.Minute

func znode() Collector {
	return Collector{
		Name:     finding.CheckZnode,
		Help:     "ZooKeeper ensembles that have no quorum, or disagree with their operator's status",
		Needs:    []cluster.Kind{cluster.KindPod, cluster.KindStatefulSet},
		Subjects: []cluster.Kind{pravega.Kind},
		Collect:  collectZnode,
	}
}

func collectZnode(in *Input) finding.Result {
	var result finding.Result
	for _, w := range in.Workloads {
		if w.Kind != pravega.Kind || (w.Resource != nil && w.Resource.Metadata().Terminating()) {
			continue
		}
		z := ensemble{in: in, w: w}
		z.resource, z.set = pravega.Of(w)
		switch {
		case !judgeable(w, cluster.PartResource|cluster.PartSets|cluster.PartPods, &result):
			z.report(z.statusAlone(), &result)
		case z.set != nil:
			z.judge(&result)
		}
		if !in.Probes.Dialling {
			result.DoWithout(w.Address, "ZooKeeper was not dialled, so quorum, membership and znodes are not known (see --zookeeper.dial)")
		}
	}
	return result
}

// ensemble is a ZookeeperCluster as the API and its own members describe it.
type ensemble struct {
	in       *Input
	w        *cluster.Workload
	resource *pravega.Cluster
	set      *cluster.Set
	// answers is empty unless the members have given some that can be believed.
	answers pravega.Ensemble
}

// mismatch is a rule that fails.
type mismatch struct {
	rule string
	// detail gives the values that disagree, and effect what comes of it.
	detail, effect string
	remedy         finding.Remedy
	// awaitsOperator is true if the operator's next reconcile might mend it.
	awaitsOperator bool
	hold           v1.Hold
}

func (z *ensemble) judge(result *finding.Result) {
	if z.in.Probes.Dialling && z.w.Running() && z.takeAnswers(result) {
		if z.judgeQuorum(result) {
			return
		}
		z.judgeMembers(result)
	}
	mismatches := slices.Concat(z.znodeMismatches(), z.membershipMismatches(), z.upgradeMismatches())
	// An operator that fails on a znode writes no status: one cause, one rule.
	if z.resource.MetaRootCreated && mismatches == nil {
		mismatches = z.statusMismatches()
	}
	z.report(mismatches, result)
}

// report observes the failed rules together, and counts them. Zero is claimed
// only of an ensemble whose znodes were read.
func (z *ensemble) report(mismatches []mismatch, result *finding.Result) {
	if len(mismatches) > 0 || z.answers.Znodes.State != pravega.ZnodesUnknown {
		count := v1.Count{Workload: z.w.Address, Value: len(mismatches)}
		result.Measurements.ZnodeMismatches = append(result.Measurements.ZnodeMismatches, count)
	}
	if len(mismatches) == 0 {
		return
	}
	first := mismatches[0]
	o := observe(z.w, finding.ZnodeStatusMismatch)
	o.Message = fmt.Sprintf("Rule %s fails: %s, so %s.", first.rule, first.detail, first.effect)
	o.Grace, o.Hold = finding.GracePrompt, first.hold
	o.Since = cluster.Latest(z.w.LastChange(), z.resource.Created)
	var remedies []string
	for _, m := range mismatches {
		o.Rules = append(o.Rules, m.rule)
		o.Evidence = append(o.Evidence, m.rule+": "+m.detail)
		o.Structural = o.Structural || !m.awaitsOperator
		remedies = append(remedies, string(m.remedy))
	}
	o.Remedy = finding.Remedy(strings.Join(remedies, "\n"))
	if pod := z.justChanged(); pod != nil && !o.Structural {
		// Even a one-shot run gives the operator its turn, and a rolling restart
		// starts the clock again with each pod.
		o.Grace, o.Replicas = finding.GraceNormal, []string{pod.Name}
	}
	result.Observe(o)
}

// justChanged returns the pod that changed last, if the operator may not have
// looked since.
func (z *ensemble) justChanged() *cluster.Pod {
	if len(z.w.Pods) == 0 {
		return nil
	}
	pod := slices.MaxFunc(z.w.Pods, func(a, b *cluster.Pod) int { return a.LastChange().Compare(b.LastChange()) })
	if z.in.Clock(pod.Namespace).Reached(pod.LastChange().Add(reconcileWithin)) {
		return nil
	}
	return pod
}

// allReady reports whether the ensemble has the Ready pods that its spec asks
// for and no others, which is when the operator creates its znodes.
func (z *ensemble) allReady() bool {
	return z.resource.Replicas == z.set.Replicas && len(z.set.Pods) == z.set.Replicas && z.w.AllReady()
}

// settled reports whether Kubernetes has nothing left to do for the ensemble.
func (z *ensemble) settled() bool {
	return z.allReady() && z.set.Observed() && !slices.ContainsFunc(z.w.Replicas, cluster.Replica.Outdated)
}

// modeOf returns what a pod said of itself, if anything.
func (z *ensemble) modeOf(pod *cluster.Pod) pravega.Mode {
	if member := z.answers.Member(pod); member != nil {
		return member.Mode
	}
	return pravega.ModeUnknown
}

// leader returns the member that leads, or nil.
func (z *ensemble) leader() *pravega.Member {
	if leaders := z.answers.InMode(pravega.ModeLeader); len(leaders) > 0 {
		return leaders[0]
	}
	return nil
}
