package relocate

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// Commands returns the commands that consent to the move, and to no more than
// it needs. There are none for a move with an obstacle.
func (m *Move) Commands() []string {
	if m.Obstacle != "" {
		return nil
	}
	if m.Drop == nil {
		return []string{m.annotate(m.Claims[0].Name, cluster.MoveAnnotation+"=yes")}
	}
	commands := make([]string, len(m.Drop))
	for i, loss := range m.Drop {
		commands[i] = m.annotate(loss.Claim, cluster.DropAnnotation+"="+string(loss.UID))
	}
	return commands
}

func (m *Move) annotate(claim, annotation string) string {
	return finding.Kubectl(m.workload.Namespace, "annotate", "--overwrite", "pvc", claim, annotation)
}

// Remedy tells an admin how to have the rebalancer make the move and what it
// costs, or what to do instead. What loses no data comes first.
func (m *Move) Remedy() finding.Remedy {
	switch {
	case m.Obstacle == "":
		return m.keepData.Then(fmt.Sprintf("%s Holdpoint move pod %s to %s, if --rebalance.namespaces lists %s. %s:",
			m.lead("Let"), m.Pod, m.destination(), m.workload.Namespace, m.cost()), m.Commands()...)
	case m.wayOut != "":
		return m.refusal().And(m.wayOut)
	}
	return m.refusal().And(m.manualSteps())
}

// RemedyWithoutRebalancer is the Remedy where the rebalancer is off. planned is
// whether `holdpoint rebalance` would print this move.
func (m *Move) RemedyWithoutRebalancer(planned bool) finding.Remedy {
	switch {
	case m.wayOut != "":
		return finding.Advise(fmt.Sprintf("Pod %s cannot move as things are: %s.", m.Pod, m.Obstacle)).And(m.wayOut)
	case m.Obstacle != "":
		return m.manualSteps().Then(fmt.Sprintf("Holdpoint would not move pod %s itself: %s.", m.Pod, m.Obstacle))
	case !planned:
		return m.manualSteps()
	}
	return m.manualSteps().Then("Holdpoint can also make this move, once --rebalance.namespaces lists the namespace. The plan, and how to consent to it:",
		finding.Command("holdpoint", "rebalance", "-n", m.workload.Namespace))
}

func (m *Move) refusal() finding.Remedy {
	return finding.Advise(fmt.Sprintf("Holdpoint cannot move pod %s: %s.", m.Pod, m.Obstacle))
}

// lead returns the first word of a step, which may follow a better one.
func (m *Move) lead(verb string) string {
	if m.keepData == "" {
		return verb
	}
	return "Or " + strings.ToLower(verb)
}

func (m *Move) manualSteps() finding.Remedy {
	switch {
	case m.Replica.Primary:
		return m.keepData.Then(m.lead("Move") + " another replica of its group, or switch over first.")
	case m.Drop != nil:
		return m.keepData.Then(fmt.Sprintf("%s pod %s a new volume on %s. %s.", m.lead("Give"), m.Pod, m.destination(), m.cost())).
			And(m.replaceProcedure()).
			Then("The steps:", finding.Command("holdpoint", "explain", string(finding.WorkloadSinglePointOfFailure)))
	case m.Fence == nil:
		return m.askScheduler()
	}
	namespace := m.workload.Namespace
	// The successor has the same name, so only its node tells the old pod from it.
	oldPod := "metadata.name=" + m.Pod + ",spec.nodeName=" + m.From
	return finding.Advise(fmt.Sprintf("Move pod %s to %s while the other replicas are Ready, and uncordon once it has a node. Nothing is lost:", m.Pod, m.destination()),
		finding.Command(append([]string{"kubectl", "cordon"}, m.Fence...)...),
		finding.Evict(namespace, m.Pod)+" && "+finding.Kubectl(namespace, "wait", "--for=delete", "--timeout=10m", "pod", "--field-selector", oldPod),
		finding.Kubectl(namespace, "wait", "--for=create", "--timeout=10m", "pod", m.Pod),
		finding.Kubectl(namespace, "wait", "--for=condition=PodScheduled", "--timeout=10m", "pod", m.Pod),
		finding.Command(append([]string{"kubectl", "uncordon"}, m.Fence...)...))
}

func (m *Move) askScheduler() finding.Remedy {
	return finding.Advise("See what the scheduler says of the pod:", finding.Kubectl(m.workload.Namespace, "describe", "pod", m.Pod))
}

func (m *Move) destination() string {
	switch len(m.To) {
	case 0:
		return "a node that the autoscaler adds"
	case 1:
		return "node " + m.To[0]
	}
	return "a node such as " + m.To[0] + " or " + m.To[1]
}

func (m *Move) cost() string {
	if m.Drop == nil {
		return "Its volumes follow it, and nothing is deleted"
	}
	var claims []string
	fate := "stays on the released volume, but the replica starts empty"
	for _, loss := range m.Drop {
		claims = append(claims, loss.Claim)
		if loss.Reclaim != corev1.PersistentVolumeReclaimRetain {
			fate = "is lost, and the replica starts empty"
		}
	}
	noun := "claim "
	if len(claims) > 1 {
		noun = "claims "
	}
	return "This deletes " + noun + strings.Join(claims, " and ") + ", which cannot follow: the data " + fate
}

// replaceProcedure says how the replica's system gives a member a new volume.
func (m *Move) replaceProcedure() finding.Remedy {
	for _, g := range m.workload.GroupsOf(m.Pod) {
		if g.Replace != nil {
			return g.Replace(m.Pod)
		}
	}
	return finding.Advise("Do that only once another replica is known to hold its data.")
}
