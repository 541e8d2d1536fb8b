package disruption

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// Wait is why a pod may not go yet. Waiting cures it, if the peers recover.
type Wait struct {
	Workload *cluster.Workload
	Group    *cluster.Group
	// Node is that of the pods which wait.
	Node string
	// Peers are the other members that are down or about to be.
	Peers []Peer
}

// Peer is a member that cannot be counted on to stay up.
type Peer struct {
	cluster.Replica
	// Why completes "pod x ...".
	Why string
}

// MayEvict answers "may this pod go?" with nil, or with what it must wait for.
// Members leave one at a time, unless their group can spare a number of them or
// a domain. A member that is down already may always go.
func (v *View) MayEvict(w *cluster.Workload, pod string) *Wait {
	for _, g := range w.GroupsOf(pod) {
		i := slices.IndexFunc(g.Members, func(r cluster.Replica) bool { return r.Name == pod })
		if wait := v.waitFor(w, g, g.Members[i:i+1]); wait != nil {
			return wait
		}
		if leaving := v.scaledAway(w); leaving != nil && g.Members[i].Healthy() {
			return &Wait{Workload: w, Group: g, Node: g.Members[i].Node(), Peers: leaving}
		}
	}
	return nil
}

// scaledAway returns the pods that a workload no longer wants, and that have yet
// to go. Until they have, the others may still count them as members.
func (v *View) scaledAway(w *cluster.Workload) []Peer {
	if !v.Rules.Binds(v1.Key{Check: finding.CheckRollout, Reason: finding.TerminationStuck, Workload: w.Address}, false) {
		return nil
	}
	var leaving []Peer
	for _, pod := range w.Pods {
		if replica, wanted := (Member{Pod: pod, Workload: w}).Replica(); !wanted && pod.Terminating() {
			leaving = append(leaving, Peer{replica, replica.DescribeTrouble()})
		}
	}
	return leaving
}

// waitFor returns what keeps some members of one node from leaving together.
func (v *View) waitFor(w *cluster.Workload, g *cluster.Group, leaving []cluster.Replica) *Wait {
	leaving = slices.DeleteFunc(slices.Clone(leaving), func(r cluster.Replica) bool { return !r.Healthy() })
	if len(leaving) == 0 {
		return nil
	}
	node := v.Snapshot.Node(leaving[0].Node())
	wait := &Wait{Workload: w, Group: g, Node: leaving[0].Node()}
	away := slices.Clip(leaving)
	for _, member := range g.Members {
		if slices.ContainsFunc(leaving, func(r cluster.Replica) bool { return r.Name == member.Name }) {
			continue
		}
		if why := v.whyAway(member, node); why != "" {
			wait.Peers = append(wait.Peers, Peer{member, why})
			away = append(away, member)
		}
	}
	if wait.Peers == nil || g.MayBeDownTogether(away) {
		return nil
	}
	return wait
}

// whyAway says why a member cannot be counted on while a node is drained, or
// returns "" if it is up and staying.
func (v *View) whyAway(member cluster.Replica, drained *cluster.Node) string {
	switch {
	case !member.Healthy(), member.Behind():
		return member.DescribeTrouble()
	case !member.Up(v.Now):
		return v.describeReady(member, member.Settle) + " that it needs"
	case member.Unconfirmed:
		return "has not been asked how it is since the last change of its peers"
	case member.CatchUp > 0 && v.Now.Before(member.Pod.ReadyChanged.Add(member.CatchUp)):
		return v.describeReady(member, member.CatchUp) + " that it is given to catch up, as it cannot be asked; " + cluster.SettleAnnotation + " sets another time"
	case v.isReserved != nil && v.isReserved(member.Name):
		return "was allowed to go less than a minute ago"
	case v.isReserved == nil && v.DrainsBefore(v.Snapshot.Node(member.Node()), drained):
		return fmt.Sprintf("is on node %s, whose drain has begun", member.Node())
	}
	return ""
}

func (v *View) describeReady(member cluster.Replica, needed time.Duration) string {
	ready := max(v.Now.Sub(member.Pod.ReadyChanged), 0).Truncate(time.Second)
	return fmt.Sprintf("has been Ready for %s of the %s", duration.HumanDuration(ready), duration.HumanDuration(needed))
}

// Lines has a sentence, without its full stop, for each peer.
func (w *Wait) Lines() []string {
	lines := make([]string, len(w.Peers))
	for i, peer := range w.Peers {
		lines[i] = "pod " + peer.Name + " " + peer.Why
	}
	return lines
}
