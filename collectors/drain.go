package collectors

import (
	"fmt"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

func drain() Collector {
	return Collector{
		Name: finding.CheckDrain,
		Help: "drains that would hang on a disruption budget, and data that cannot leave a node that will be replaced",
		Needs: []cluster.Kind{
			cluster.KindPod, cluster.KindBudget, cluster.KindStatefulSet, cluster.KindClaim, cluster.KindVolume, cluster.KindNode,
		},
		Wants: []cluster.Kind{
			cluster.KindInfrastructure, cluster.KindReplicaSet, cluster.KindValidatingWebhooks, cluster.KindMutatingWebhooks, cluster.KindNamespace,
			cluster.KindCSINode, cluster.KindService, cluster.KindAPIService,
		},
		Collect: collectDrain,
	}
}

func collectDrain(in *Input) finding.Result {
	var result finding.Result
	for _, w := range in.Workloads {
		if w.Stateful {
			// What is known of a workload can still be seen to fail.
			judgeable(w, cluster.PartSets|cluster.PartPods|cluster.PartClaims, &result)
			judgeExposure(in, w, &result)
		}
		var pinned []*disruption.Loss
		for _, h := range in.Forecast(w) {
			switch {
			case h.Loss != nil && reasonOfLoss(h.Loss.Cause) == finding.VolumePinned:
				pinned = append(pinned, h.Loss)
			case h.Kind == v1.CostHang, h.Kind == v1.CostLost, h.Cause == disruption.Sealed:
				_, o := in.Describe(&h)
				result.Observe(o)
			}
		}
		if pinned != nil {
			result.Observe(in.volumePinned(w, pinned...))
		}
	}
	for _, hang := range in.Hangs() {
		if o := in.describeHang(&hang); o.Reason == finding.DrainBlocked {
			result.Observe(o)
		}
	}
	for _, b := range in.Budgets() {
		maskClosedBudget(b, &result)
	}
	result.Note = in.describeStrategy()
	if webhooks := in.describeWebhooks(); webhooks != "" {
		result.Note += "; " + webhooks
	}
	if namespaces := in.Snapshot.Namespaces; len(namespaces) > 0 {
		result.Partial = append(result.Partial, "pods and budgets outside "+finding.List(namespaces)+" can hang a drain unseen")
	}
	return result
}

// maskClosedBudget covers the workloads that a budget which never allows an
// eviction does not hold now, only because their pods are not Ready.
func maskClosedBudget(b *disruption.Budget, result *finding.Result) {
	if b.Slack > 0 {
		return
	}
	for w, pods := range disruption.ByWorkload(b.Members) {
		if !slices.ContainsFunc(pods, disruption.Member.Healthy) {
			result.Mask(w.Address, "none of the pods under its PodDisruptionBudget is Ready", finding.DrainBlocked)
		}
	}
}

// hangWords is an observation of a hang, with the clause that its message is made from.
type hangWords struct {
	finding.Observation
	// why completes "Draining node x would hang: ". It is empty if Message is set.
	why string
	// passes is true if all that the drain lacks is pods that are restarting.
	passes bool
	// outcome says what a platform does about the hang.
	outcome func(*platform.Platform) string
}

func (in *Input) describeHang(h *disruption.Harm) finding.Observation {
	words := hangWords{Observation: observe(h.Workload, reasonOfHang(h)), outcome: (*platform.Platform).DescribeHang}
	words.Nodes, words.Since, words.Advisory, words.Structural = h.Nodes, h.Since, !h.Certain, true
	if !in.describeHeldPods(&words, h) {
		words.AlsoHoldsUp, words.EvenIfStopped = otherWorkloads(h), true
		in.describeOtherHang(&words, h)
	}
	if h.AwaitsCordon {
		words.Hold = v1.HeldByCordon
	}
	if words.why != "" {
		words.Message = in.sayHang(&words)
	}
	return words.Observation
}

// describeHeldPods returns false for a hang that is not of a rule on evictions.
func (in *Input) describeHeldPods(words *hangWords, h *disruption.Harm) bool {
	switch h.Cause {
	case disruption.Overlapping:
		describeOverlap(words, h)
	case disruption.Uncomputable, disruption.Unobserved, disruption.Closed:
		budget{h.Budget}.describeLasting(words, h.Cause)
	case disruption.Exhausted:
		budget{h.Budget}.describeExhausted(words, h)
	case disruption.Deadlocked:
		in.describeDeadlock(words, h)
	case disruption.MustMigrate:
		words.Since, words.why = h.Pods[0].Created, "virtual machine "+h.Pods[0].Owner().Name+" must migrate before its pod can be evicted"
	default:
		return false
	}
	if h.Opening != nil {
		in.describeOpening(words, h)
	}
	// With no pod down to date it, what a cordon causes is as old as the cordon.
	if h.AwaitsCordon && len(words.Replicas) == 0 && h.Cause != disruption.Exhausted {
		words.Since = cluster.Latest(words.Since, in.Nodes.LastCordon)
	}
	// Waiting can mend only what an operator or another drain has a hand in.
	isLasting := h.Cause == disruption.Overlapping || h.Cause == disruption.Deadlocked || (h.Cause == disruption.Closed && h.Budget.Owner().Kind == "")
	if isLasting && h.Certain && !h.AwaitsCordon && h.Opening == nil {
		words.Grace = finding.GraceNone
	}
	for _, m := range h.Pods {
		node := m.Node
		if len(h.Nodes) == 1 {
			node = h.Nodes[0]
		}
		words.Evidence = append(words.Evidence, "pod "+m.Name+" cannot be evicted from node "+node)
	}
	return true
}

// sayHang adds what the platforms of the nodes do about it.
func (in *Input) sayHang(words *hangWords) string {
	which, would := "node "+words.Nodes[0], "would"
	if len(words.Nodes) > 1 {
		which = "any of nodes " + finding.List(words.Nodes)
	}
	if words.Advisory {
		would = "may"
	}
	if words.passes {
		return fmt.Sprintf("Draining %s must wait for a pod that is restarting: %s.", which, words.why)
	}
	message := fmt.Sprintf("Draining %s %s hang: %s.", which, would, words.why)
	var seen []*platform.Platform
	for _, node := range words.Nodes {
		p := in.Platform(node)
		if outcome := words.outcome(p); !slices.Contains(seen, p) && outcome != "" && p.Recognised() {
			seen, message = append(seen, p), message+" "+outcome+"."
		}
	}
	return message
}
