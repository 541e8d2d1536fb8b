package finding

import (
	"fmt"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Rehearsal is what an imagined drain of one node shows.
type Rehearsal struct {
	// Refusals are the groups that would not stay up, or whose peers are away.
	Refusals []v1.Finding
	// Instances are those of the refusals.
	Instances Instances
	Effects   []v1.PodEffect
	// Serving has the workloads that have a healthy pod on the node.
	Serving map[v1.Workload]bool
	// Downtimes and SingleReplicas are the node's share of the Totals.
	Downtimes, SingleReplicas int
}

// ForNode answers "may I drain this node now?". A rehearsal says whether each
// group can spare the node's members. The findings add what else bears on the
// node, without their grace or the excuse of a cordon: the cordoned node is how
// the previous drain left a replica down.
func (r *Report) ForNode(node string) (*Report, error) {
	if err := r.checkNodeExists(node); err != nil {
		return nil, err
	}
	scoped := *r
	scoped.Node, scoped.Gate, scoped.Measurements = node, nil, v1.Measurements{}
	scoped.Checks, scoped.BlindSpots = slices.Clone(r.Checks), slices.Clone(r.BlindSpots)
	if r.Interruption != "" {
		scoped.BlindSpots = append(scoped.BlindSpots, v1.BlindSpot{Message: Printable(r.Interruption)})
	}
	scoped.Waivers = slices.DeleteFunc(slices.Clone(r.Waivers), func(w v1.Waiver) bool { return w.GateOnly })
	scoped.Findings, scoped.Instances = []v1.Finding{}, Instances{}
	for i := range r.Findings {
		f, instances := r.findingOnNode(&r.Findings[i], node)
		if instances != nil {
			scoped.Findings = append(scoped.Findings, f)
			scoped.Instances[f.Key] = instances
		}
	}
	if r.Rehearse != nil {
		scoped.takeIn(r.Rehearse(node))
	}
	scoped.ApplyWaivers()
	scoped.Decide()
	return &scoped, nil
}

// takeIn puts a rehearsal's word in place of the findings that only guess at it.
func (r *Report) takeIn(rehearsal Rehearsal) {
	// The finding has every hang that is certain, and the rehearsal may have only one of them.
	rehearsal.Refusals = slices.DeleteFunc(rehearsal.Refusals, func(f v1.Finding) bool {
		return f.Reason == DrainBlocked && r.Instances[f.Key] != nil
	})
	refusals := map[v1.Key]*v1.Finding{}
	for i := range rehearsal.Refusals {
		refusals[rehearsal.Refusals[i].Key] = &rehearsal.Refusals[i]
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f v1.Finding) bool {
		// The finding knows since when, and has had the time to plan a remedy.
		if refusal := refusals[f.Key]; refusal != nil {
			refusal.Since, refusal.Remedy = f.Since, f.Remedy
			return true
		}
		awaitsPeers := refusals[v1.Key{Check: CheckRollout, Reason: ReplicaUnavailable, Workload: f.Workload}] != nil
		return !f.Stale && !outlastsRehearsal(&f, awaitsPeers, rehearsal.Serving[f.Workload])
	})
	r.Findings = append(r.Findings, rehearsal.Refusals...)
	for key := range refusals {
		r.Instances[key] = rehearsal.Instances[key]
	}
	r.Effects = rehearsal.Effects
	r.Workloads = slices.DeleteFunc(slices.Clone(r.Workloads), func(w v1.WorkloadBasis) bool { return !rehearsal.Serving[w.Workload] })

	r.Totals.Downtimes, r.Totals.SingleReplicas, r.Totals.PossibleHarms = rehearsal.Downtimes, rehearsal.SingleReplicas, 0
}

// outlastsRehearsal reports whether a finding still bears on a node whose drain
// has been rehearsed. A reason that is not named here always does.
func outlastsRehearsal(f *v1.Finding, awaitsPeers, serving bool) bool {
	switch f.Reason {
	case WorkloadSinglePointOfFailure, MajorityOnOneNode, SingleZone:
		return false
	case ReplicaUnavailable:
		// Another check may know that a member is down though its pod is healthy.
		return f.Check != CheckRollout
	case ReplicaUnschedulable:
		return awaitsPeers
	case RolloutStuck, RackRevisionSkew, SpecNotApplied, ActionStuck, ActionFailed, ZnodeStatusMismatch, SystemDegraded:
		// A member that is down already may always go.
		return serving
	default:
		return true
	}
}

func (r *Report) checkNodeExists(node string) error {
	_, known := slices.BinarySearch(r.KnownNodes, node)
	switch {
	case known:
		return nil
	case slices.ContainsFunc(r.Checks, v1.CheckStatus.Blind):
		// A blind Report cannot say that a node does not exist; its verdict is unknown.
		return nil
	case r.Totals.Nodes == 0 && len(r.KnownNodes) > 0:
		return fmt.Errorf("there is no node %q among those that the pods name, and Nodes were not read; check the name, or widen the input", node)
	}
	return fmt.Errorf("there is no node %q; `kubectl get nodes` lists them", node)
}

// findingOnNode returns a finding as its gravest instance on a node has it, before
// waivers, and the instances that bear on the node. They are nil if none does.
func (r *Report) findingOnNode(f *v1.Finding, node string) (v1.Finding, []Instance) {
	var bearing []Instance
	gravest := -1
	for i, instance := range r.Instances.Of(f) {
		// With no nodes to go by, a workload that was not judged may be anywhere.
		anywhere := f.Reason == NotJudged && len(instance.Nodes) == 0
		if !anywhere && !slices.Contains(instance.Nodes, node) {
			continue
		}
		if bearing == nil {
			gravest = i
		}
		bearing = append(bearing, instance)
	}
	if bearing == nil {
		return v1.Finding{}, nil
	}

	scoped, lead := *f, bearing[0]
	scoped.Severity = lead.Severity
	scoped.State, scoped.Hold, scoped.FiresAt, scoped.Waiver = v1.Firing, v1.NotHeld, time.Time{}, nil
	if lead.Deliberate {
		scoped.State, scoped.Hold = v1.Held, v1.HeldOnPurpose
	}
	// The finding's own words are those of its first instance, on other nodes.
	if gravest > 0 {
		scoped.Message, scoped.Evidence, scoped.Remedy, scoped.Nodes = lead.Message, lead.Evidence, lead.Remedy, lead.Nodes
	}
	return scoped, bearing
}
