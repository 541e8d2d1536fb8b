package guard

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

const (
	// reservationLasts outlasts the 34 seconds for which the API server may work on
	// an eviction that the guard has allowed. The rest allows for clocks that differ.
	reservationLasts = 45 * time.Second
	// yieldLasts is how long after its reservation a pod leaves the turn to one
	// that waited. Drainers ask again within 20 seconds.
	yieldLasts = 30 * time.Second
)

// reservation is an eviction that was allowed, and may not show in the pod yet.
// Nobody releases it, so it needs no writer to stay alive.
type reservation struct {
	Pod string `json:"pod"`
	// UID is set if only that very pod can be evicted. An eviction without a
	// precondition goes by name, and can take the pod's successor.
	UID types.UID `json:"uid,omitempty"`
	// Replicas is how many the workload wanted at the time.
	Replicas int       `json:"replicas"`
	Expires  time.Time `json:"expires"`
	// Next is the first pod that had to wait for this one.
	Next string `json:"next,omitempty"`
}

// reservations are those of one workload. Their methods change none of them.
type reservations []reservation

// current drops those that have no bearing any more. An expiry that is too far
// ahead comes from a wrong clock, and must not hold the workload until then.
func (rs reservations) current(now time.Time) reservations {
	return slices.DeleteFunc(slices.Clone(rs), func(r reservation) bool {
		return now.After(r.Expires.Add(yieldLasts)) || r.Expires.After(now.Add(2*reservationLasts))
	})
}

// mayStillEvict reports whether the eviction can yet take a pod of the workload.
func (r reservation) mayStillEvict(w *cluster.Workload, now time.Time) bool {
	pod := podOf(w, r.Pod)
	return now.Before(r.Expires) && (r.UID == "" || (pod != nil && pod.UID == r.UID))
}

// inForce names the pods that cannot be counted on to stay.
func (rs reservations) inForce(w *cluster.Workload, now time.Time) []string {
	var pods []string
	for _, r := range rs {
		if r.mayStillEvict(w, now) {
			pods = append(pods, r.Pod)
		}
	}
	return pods
}

// whyShrunk is for workloads whose size shows only in their pods. There, a pod
// that has gone and is yet to be created again would pass for a scale-down.
func (rs reservations) whyShrunk(w *cluster.Workload, now time.Time) string {
	for _, r := range rs {
		if now.Before(r.Expires) && w.Desired < r.Replicas && w.Replica(r.Pod) == nil {
			return fmt.Sprintf("pod %s was evicted, and has not been created again", r.Pod)
		}
	}
	return ""
}

// withWaiter notes a pod as the next after each reserved peer that has none. It
// returns nil if that changes nothing.
func (rs reservations) withWaiter(pod string, peers []disruption.Peer, now time.Time) reservations {
	next := slices.Clone(rs)
	for i, r := range next {
		isAwaited := slices.ContainsFunc(peers, func(p disruption.Peer) bool { return p.Name == r.Pod && p.Healthy() })
		if isAwaited && r.Next == "" && now.Before(r.Expires) {
			next[i].Next = pod
		}
	}
	if slices.Equal(next, rs) {
		return nil
	}
	return next
}

// yieldsTo names the pod that must have its turn before this one has another, or
// returns "". Without that, a pod whose eviction another webhook always refuses
// would renew its reservation for ever.
func (rs reservations) yieldsTo(w *cluster.Workload, pod string) string {
	for _, r := range rs {
		if next := w.Replica(r.Next); r.Pod == pod && next != nil && next.Healthy() {
			return r.Next
		}
	}
	return ""
}

// with adds or renews the reservation for an eviction.
func (rs reservations) with(w *cluster.Workload, eviction request, now time.Time) reservations {
	added := reservation{Pod: eviction.pod, UID: eviction.uid, Replicas: w.Desired, Expires: now.Add(reservationLasts).UTC()}
	var next reservations
	for _, r := range rs {
		if r.Pod == eviction.pod {
			// An earlier eviction by name may still be on its way.
			if r.UID == "" && now.Before(r.Expires) {
				added.UID = ""
			}
			continue
		}
		if r.Next == eviction.pod {
			r.Next = ""
		}
		next = append(next, r)
	}
	return append(next, added)
}
