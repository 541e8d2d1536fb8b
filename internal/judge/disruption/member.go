package disruption

import (
	"cmp"
	"iter"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Member is a pod with its workload.
type Member struct {
	*cluster.Pod
	Workload *cluster.Workload
}

// Replica returns the place that the pod fills, and whether its workload wants
// that place filled. A stateless workload has no places.
func (m Member) Replica() (replica cluster.Replica, wanted bool) {
	if replica := m.Workload.Replica(m.Name); replica != nil && replica.Pod == m.Pod {
		return *replica, true
	}
	return cluster.Replica{Name: m.Name, Pod: m.Pod, Claims: m.Claims}, false
}

// Bare reports whether the pod has no controller to create it again.
func (m Member) Bare() bool { return m.Owner().Kind == "" }

// keepsItsPlace is false of a pod that has been replaced, or scaled away.
func (m Member) keepsItsPlace() bool {
	if !m.Terminating() && !m.Finished() {
		return true
	}
	// A ReplicaSet replaces a pod at once; StatefulSets and operators wait until it has gone.
	_, wanted := m.Replica()
	return wanted && m.Owner().Kind != cluster.KindReplicaSet
}

// ByWorkload yields the runs of members that belong to one workload.
func ByWorkload(members []Member) iter.Seq2[*cluster.Workload, []Member] {
	return func(yield func(*cluster.Workload, []Member) bool) {
		for len(members) > 0 {
			w, n := members[0].Workload, 1
			for n < len(members) && members[n].Workload == w {
				n++
			}
			if !yield(w, members[:n]) {
				return
			}
			members = members[n:]
		}
	}
}

func compareMembers(a, b Member) int {
	return cmp.Or(a.Workload.Compare(b.Workload.Ref), cmp.Compare(a.Name, b.Name))
}

// podsWhere returns the pods that meet a condition, in workload order.
func (v *View) podsWhere(meets func(Member) bool) []Member {
	var found []Member
	for _, w := range v.Workloads {
		for _, pod := range w.Pods {
			if m := (Member{pod, w}); meets(m) {
				found = append(found, m)
			}
		}
	}
	return found
}

// selected yields each pod with each budget or Service that selects it.
func selected[T cluster.Selecting](workloads []*cluster.Workload, index *cluster.SelectorIndex[T]) iter.Seq2[Member, T] {
	return func(yield func(Member, T) bool) {
		for _, w := range workloads {
			var records []T
			for i, pod := range w.Pods {
				if i == 0 || pod.Labels != w.Pods[i-1].Labels {
					records = index.Selecting(pod)
				}
				for _, record := range records {
					if !yield(Member{pod, w}, record) {
						return
					}
				}
			}
		}
	}
}
