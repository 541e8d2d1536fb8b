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

// Remedy tells an admin how to have the move made and what it costs, or what
// to do instead.
func (m *Move) Remedy() finding.Remedy {
	if m.Obstacle == "" {
		return finding.Advise(fmt.Sprintf("Let Holdpoint move pod %s to %s, if --rebalance.namespaces lists %s. %s:",
			m.Pod, m.destination(), m.workload.Namespace, m.cost()), m.Commands()...)
	}
	remedy := finding.Advise(fmt.Sprintf("Holdpoint cannot move pod %s: %s.", m.Pod, m.Obstacle))
	switch {
	case !m.byHand || m.Drop == nil && m.Fence == nil:
		return remedy.Then("Mend that, then ask for a new plan:", finding.Command("holdpoint", "rebalance", "-n", m.workload.Namespace))
	case m.Replica.Primary:
		return remedy.Then("Move another replica of its group, or switch over first.")
	case m.Drop != nil:
		return (remedy + "\n" + m.replaceProcedure()).Then("The steps:", finding.Command("holdpoint", "explain", string(finding.WorkloadSinglePointOfFailure)))
	}
	return remedy.Then(fmt.Sprintf("Move it to %s by hand while the other replicas are Ready, and uncordon once it has a node:", m.destination()),
		finding.Command(append([]string{"kubectl", "cordon"}, m.Fence...)...),
		finding.Kubectl(m.workload.Namespace, "delete", "pod", m.Pod),
		finding.Command(append([]string{"kubectl", "uncordon"}, m.Fence...)...))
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
	return finding.Advise("Cordon its node and rebuild the replica on a new volume, once another replica is known to hold its data.")
}
