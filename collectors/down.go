package collectors

import (
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// observeDown starts an observation about replicas that are not serving. It
// is as old as the one down longest, and excused only if they all are.
func observeDown(in *Input, w *cluster.Workload, reason v1.Reason, down []cluster.Replica) finding.Observation {
	o := observe(w, reason)
	o.Replicas, o.Grace, o.Hold = replicaNames(down), finding.GraceStarting, v1.HeldByCordon
	for _, replica := range down {
		o.Since = cluster.Earliest(o.Since, cluster.Latest(downSince(replica), lostWithNode(in, replica)))
		if !starting(w, replica) {
			o.Grace = finding.GraceNormal
		}
		if !in.Placement.WaitsForCordon(w.Namespace, replica) {
			o.Hold = v1.NotHeld
		}
	}
	// Draining the node that has the only replicas down costs nothing more.
	isUpThere := func(r cluster.Replica) bool {
		return r.Node() == down[0].Node() && r.Healthy() && !slices.Contains(o.Replicas, r.Name)
	}
	if !slices.ContainsFunc(down, func(r cluster.Replica) bool { return r.Node() != down[0].Node() }) && !slices.ContainsFunc(w.Replicas, isUpThere) {
		o.Nodes = slices.DeleteFunc(w.Nodes(), func(node string) bool { return node == down[0].Node() })
	}
	return o
}

// starting reports whether a replica is down only because it is new.
func starting(w *cluster.Workload, replica cluster.Replica) bool {
	// An ordered set creates no more pods until the newest is Ready.
	if replica.Pod == nil {
		return w.Starting()
	}
	return replica.Pod.NeverReady
}

// lostWithNode dates a replica that only its node shows to be down, or returns zero.
func lostWithNode(in *Input, replica cluster.Replica) time.Time {
	if replica.OnDeletedNode {
		// Nothing records the deletion, but a pod does not outlive its Node for long.
		return in.Now
	}
	if !replica.OnDownNode || !replica.Pod.Healthy() {
		return time.Time{}
	}
	return in.Snapshot.Node(replica.Node()).DownSince
}

// downSince dates a replica's trouble, or returns zero for a missing pod.
func downSince(replica cluster.Replica) time.Time {
	pod := replica.Pod
	switch {
	case pod == nil:
		return time.Time{}
	case pod.Terminating():
		return pod.Deleted()
	}
	// A crash loop can turn Ready for a moment at each start. From the fifth
	// restart on, the kubelet spaces them five minutes apart.
	const quickRestarts, backOff = 4, 5 * time.Minute
	changed := pod.ReadyChanged
	if pod.Trouble == "CrashLoopBackOff" && pod.Restarts > quickRestarts && !changed.IsZero() {
		changed = changed.Add(-time.Duration(min(pod.Restarts-quickRestarts, 1000)) * backOff)
	}
	return cluster.Latest(pod.Created, pod.Scheduled, changed)
}
