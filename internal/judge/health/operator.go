package health

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Liveness is what shows of an operator. No resource names its operator, and
// several may be installed, so it is dead only if some are found and none lives.
type Liveness struct {
	Found, Dead bool
	// The rest describes a dead one. Namespace is where it runs, and Pod is empty
	// if it has none.
	Namespace, Pod string
	Since          time.Time
	Evidence       []string
}

// candidates are the pods and Leases of every installation of one operator, in order.
type candidates struct {
	pods   []*cluster.Pod
	leases []*cluster.Lease
}

func findCandidates(snapshot *cluster.Snapshot, operator *systems.Operator, pods []*cluster.Pod) candidates {
	byAddress := func(a, b *cluster.Pod) int { return a.Ref().Compare(b.Ref()) }
	found := candidates{pods: slices.SortedFunc(slices.Values(pods), byAddress)}
	// A Lease that is no longer being read would only seem to have run out.
	if snapshot.Coverage.Of(cluster.KindLease).Availability.Broken() {
		return found
	}
	for _, lease := range snapshot.Leases {
		if slices.Contains(operator.Leases, lease.Name) {
			found.leases = append(found.leases, lease)
		}
	}
	return found
}

// PodsOfOperator returns the pods of a definition's operator, which must have one.
func (v *View) PodsOfOperator(d *systems.Definition) []*cluster.Pod { return v.operators[d]().pods }

// OperatorOf says whether a definition's operator lives, for the instances in a namespace.
func (v *View) OperatorOf(d *systems.Definition, namespace string) Liveness {
	if d.Operator == nil {
		return Liveness{}
	}
	found := v.operators[d]()
	if d.Operator.PerNamespace {
		found = found.within(namespace)
	}
	if len(found.pods)+len(found.leases) == 0 {
		return Liveness{}
	}
	isRenewed := func(lease *cluster.Lease) bool {
		// A dump can be older than it shows, so there a holder that is down outweighs its Lease.
		holderIsDown := slices.ContainsFunc(found.pods, func(pod *cluster.Pod) bool { return holds(pod, lease) && !pod.Healthy() })
		return !lease.RanOut(v.readAt) && (!v.snapshot.FromFiles || !holderIsDown)
	}
	works := func(pod *cluster.Pod) bool {
		return pod.Healthy() && !slices.ContainsFunc(found.leases, func(lease *cluster.Lease) bool { return holds(pod, lease) })
	}
	// A Ready pod whose own Lease has run out has stopped working. One that never
	// held the Lease may run without leader election.
	if slices.ContainsFunc(found.leases, isRenewed) || slices.ContainsFunc(found.pods, works) {
		return Liveness{Found: true}
	}
	return found.describeDeath()
}

func (c candidates) within(namespace string) candidates {
	return candidates{
		pods:   slices.DeleteFunc(slices.Clone(c.pods), func(pod *cluster.Pod) bool { return pod.Namespace != namespace }),
		leases: slices.DeleteFunc(slices.Clone(c.leases), func(lease *cluster.Lease) bool { return lease.Namespace != namespace }),
	}
}

// holds goes by client-go's identities, which are the pod's name, an underscore and a UUID.
func holds(pod *cluster.Pod, lease *cluster.Lease) bool {
	holder, _, _ := strings.Cut(lease.Holder, "_")
	return lease.Namespace == pod.Namespace && holder == pod.Name
}

func (c candidates) describeDeath() Liveness {
	death := Liveness{Found: true, Dead: true}
	for _, lease := range c.leases {
		death.Namespace, death.Since = lease.Namespace, cluster.Latest(death.Since, lease.Renewed)
		death.Evidence = append(death.Evidence,
			fmt.Sprintf("Lease %s/%s was last renewed at %s", lease.Namespace, lease.Name, lease.Renewed.Format(time.RFC3339)))
	}
	for _, pod := range c.pods {
		death.Namespace, death.Pod = pod.Namespace, pod.Name
		if !pod.Healthy() {
			death.Evidence = append(death.Evidence, fmt.Sprintf("pod %s/%s %s", pod.Namespace, pod.Name, pod.DescribeTrouble()))
		}
		if c.leases == nil {
			death.Since = cluster.Latest(death.Since, pod.LastChange())
		}
	}
	return death
}
