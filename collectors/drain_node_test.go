package collectors_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

// forNode is how these tests ask whether a node may be drained.
func forNode(t *testing.T, report *finding.Report, node string) *finding.Report {
	t.Helper()
	answer, err := report.ForNode(node)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

// refusedNodes asks of each node whether it may be drained now.
func refusedNodes(t *testing.T, report *finding.Report) string {
	t.Helper()
	var refused []string
	for _, node := range report.KnownNodes {
		switch scoped := forNode(t, report, node); {
		case scoped.Verdict == v1.Blocked:
			refused = append(refused, node)
		case scoped.Verdict != v1.Safe:
			t.Errorf("node %s is %s: %s", node, scoped.Verdict, scoped.Summary)
		}
	}
	return strings.Join(refused, ",")
}

func TestDrainOfOneNodeAfterAnother(t *testing.T) {
	for _, limit := range []string{"none", "max 1", "min 2", "max 2"} {
		t.Run("budget "+limit, func(t *testing.T) {
			c := newDrainCluster("a", "b", "c", "empty")
			c.StatefulSet("db", fixture.LocalVolumes, "a", "b", "c")
			if limit != "none" {
				c.budget("db", limit)
			}
			pod, now := c.Pod("db-0"), time.Hour
			for _, step := range []struct {
				name    string
				do      func()
				refused string
			}{
				{"at rest", func() {}, ""},
				// From the cordon on, the first node's pod is about to go.
				{"cordoned", func() { c.cordon("a") }, "b,c"},
				// The first node's own drain is not over until the pod has gone.
				{"terminating", func() { fixture.Terminate(pod, fixture.At(now), time.Minute) }, "a,b,c"},
				{"missing", func() { c.Remove(pod) }, "b,c"},
				{"Pending", func() { c.Add(pod); pod.DeletionTimestamp = nil; fixture.Unschedule(pod, fixture.At(now)) }, "b,c"},
				{"rebooting", func() { c.Node("a").Status.Conditions[0].Status = corev1.ConditionUnknown; now += time.Hour }, "b,c"},
				{"uncordoned", func() {
					c.Node("a").Status.Conditions[0].Status, c.Node("a").Spec.Unschedulable = corev1.ConditionTrue, false
				}, "b,c"},
				{"starting", func() { pod.Spec.NodeName = "a"; fixture.Recreate(pod, "db-1", fixture.At(now)) }, "b,c"},
				{"Ready again", func() { fixture.SetReady(pod, true, fixture.At(now)) }, ""},
			} {
				now += time.Minute
				step.do()
				report := c.evaluate(now)
				if got := refusedNodes(t, report); got != step.refused {
					t.Errorf("%s: refused %q, want %q", step.name, got, step.refused)
				}
				if report.Verdict == v1.Blocked {
					t.Errorf("%s: the upgrade would page: %s", step.name, report.Summary)
				}
			}
		})
	}
}

// One finding can stand for a hang that a cordon explains and one that it does not.
func TestDrainOfANodeThatACordonExcuses(t *testing.T) {
	c := newDrainCluster("a", "b", "c", "d")
	pods := c.deployment("web", "a", "a", "b", "b")
	c.budget("web", "max 1")
	c.label("large", "b", "c")
	c.cordon("c")
	for _, pod := range pods[:2] {
		pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "a"}
	}
	for _, pod := range pods[2:] {
		pod.Spec.NodeSelector = map[string]string{"large": "yes"}
	}
	if got := refusedNodes(t, c.evaluate(time.Hour)); got != "a,b" {
		t.Errorf("refused %q, want a,b", got)
	}
}

// Whatever else is wrong, and whichever finding says so, no node may lose a
// Ready replica while another replica is down.
func TestDrainNeverTakesASecondReplica(t *testing.T) {
	nodes := []string{"a", "b", "c", "d"}
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 7))
		c := newDrainCluster(nodes...)
		placed := make([]string, 2+random.IntN(3))
		for i := range placed {
			placed[i] = nodes[random.IntN(len(nodes))]
		}
		set := c.StatefulSet("db", []fixture.Storage{fixture.NoClaims, fixture.NetworkVolumes, fixture.LocalVolumes}[random.IntN(3)], placed...)
		for _, change := range []func(){
			func() { c.budget("db", fmt.Sprint("max ", random.IntN(3))) },
			func() { c.cordon(nodes[random.IntN(len(nodes))]) },
			func() { c.Revise(set, "db-2", fixture.At(time.Minute)) },
			func() { set.Spec.UpdateStrategy.Type = "OnDelete" },
			func() { c.policy.Waivers = []v1.Waiver{{Check: finding.CheckSpread}, {Check: finding.CheckDrain}} },
			func() { set.Spec.Template.Spec.Affinity = fixture.Apart("db", corev1.LabelHostname) },
		} {
			if random.IntN(3) == 0 {
				change()
			}
		}
		var serving []string
		for i, node := range placed {
			pod, at := c.Pod(fmt.Sprint("db-", i)), fixture.At(time.Duration(random.IntN(60))*time.Minute)
			switch random.IntN(10) {
			case 0:
				c.Remove(pod)
			case 1:
				fixture.Unschedule(pod, at)
			case 2:
				fixture.Terminate(pod, at, time.Minute)
			case 3:
				fixture.SetReady(pod, false, at)
			default:
				serving = append(serving, node)
			}
		}
		refused := strings.Split(refusedNodes(t, c.evaluate(time.Hour)), ",")
		for _, node := range serving {
			if len(serving) < len(placed) && !slices.Contains(refused, node) {
				t.Errorf("seed %d: node %s may be drained with %d of %d replicas up", seed, node, len(serving), len(placed))
			}
		}
	}
}
