package disruption

import (
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// Guards reports whether Holdpoint's guard or its own drain holds a workload's evictions
// back until MayEvict allows them. It is false wherever the input does not show that.
func (v *View) Guards(w *cluster.Workload) bool {
	covers := func(webhook *cluster.Webhook) bool { return GuardCovers(v.Snapshot, webhook, w.Namespace) }
	return (v.OwnDrain != nil || slices.ContainsFunc(v.enforcingGuards(), covers)) && v.Guardable(w) && v.WaitsForPeers(w)
}

// Guardable reports whether the guard judges a workload's evictions, if the API
// server shows them to it.
func (v *View) Guardable(w *cluster.Workload) bool {
	return v.GuardSuits(w) && !v.Rules.ExcusesDrain(peersKey(w))
}

// GuardSuits is Guardable, whatever has been waived.
func (v *View) GuardSuits(w *cluster.Workload) bool {
	hasPeers := w.Stateful && max(w.Desired, len(w.Pods)) > 1
	isExempt := v.OwnDrain == nil && platform.IsSystemNamespace(w.Namespace)
	return hasPeers && !isExempt && !v.Systems.LeavesUnguarded(w)
}

// WaitsForPeers is false if the user lets a drain go ahead while members are down.
func (v *View) WaitsForPeers(w *cluster.Workload) bool { return v.Rules.Binds(peersKey(w), false) }

func peersKey(w *cluster.Workload) v1.Key {
	return v1.Key{Check: finding.CheckRollout, Reason: finding.ReplicaUnavailable, Workload: w.Address}
}

// MayEvictGiven is MayEvict for the guard, which goes by the pods that it has
// reserved and not by cordons. Its drainers do not take turns by node.
func (v *View) MayEvictGiven(w *cluster.Workload, pod string, reserved []string) *Wait {
	guard := *v
	guard.isReserved = func(name string) bool { return slices.Contains(reserved, name) }
	return guard.MayEvict(w, pod)
}

// GuardWebhooks returns the webhooks whose configuration says that they are a guard.
func GuardWebhooks(snapshot *cluster.Snapshot) []*cluster.Webhook {
	var webhooks []*cluster.Webhook
	for _, configuration := range cluster.All[*cluster.WebhookConfiguration](snapshot) {
		for i := range configuration.Webhooks {
			if configuration.Webhooks[i].Guard != "" {
				webhooks = append(webhooks, &configuration.Webhooks[i])
			}
		}
	}
	return webhooks
}

// GuardCovers reports whether a guard is known to judge a namespace's evictions.
func GuardCovers(snapshot *cluster.Snapshot, guard *cluster.Webhook, namespace string) bool {
	_, surely := guard.Selects(snapshot, namespace)
	return surely && namespace != guard.ServiceNamespace && !platform.IsSystemNamespace(namespace)
}

// findEnforcingGuards leaves out a configuration that has outlived its pods.
func (v *View) findEnforcingGuards() []*cluster.Webhook {
	if v.GuardUnreachable {
		return nil
	}
	return slices.DeleteFunc(GuardWebhooks(v.Snapshot), func(webhook *cluster.Webhook) bool {
		backend, known := v.backendOf(webhook)
		isDown := known && !slices.ContainsFunc(backend, Member.Healthy)
		return webhook.Guard != v1.GuardEnforce || isDown
	})
}

// GoFirst returns the members that should leave before a pod which cannot come up
// while its node is cordoned, since they would have to wait for it for as long: those
// that can move off the same node, and those on a node whose drain began earlier.
func (v *View) GoFirst(w *cluster.Workload, pod string) []Peer {
	replica := w.Replica(pod)
	if replica == nil || !replica.Healthy() {
		return nil
	}
	node := v.Snapshot.Node(replica.Node())
	isStranded := func(r cluster.Replica) bool { return v.Foresee(Member{Pod: r.Pod, Workload: w}).stranded() }
	if !v.DrainUnderWay(node) || !isStranded(*replica) {
		return nil
	}
	var first []Peer
	for _, g := range w.GroupsOf(pod) {
		for _, peer := range g.Members {
			switch {
			case peer.Name == pod || !peer.Healthy() || g.MayBeDownTogether([]cluster.Replica{*replica, peer}):
			case peer.Node() == node.Name && !isStranded(peer):
				first = append(first, Peer{peer, "can move off the node, and so goes first"})
			case v.DrainsBefore(v.Snapshot.Node(peer.Node()), node):
				first = append(first, Peer{peer, "is on node " + peer.Node() + ", whose drain began earlier"})
			}
		}
	}
	return first
}
