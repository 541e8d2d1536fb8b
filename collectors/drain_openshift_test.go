package collectors_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// stockOpenShift models what an installation puts under budgets: the guards of
// the static pods, the API servers, the routers and the monitoring stack. Every
// pod has one node that it can run on, which is the hardest case for a drain.
type stockOpenShift struct {
	*drainCluster
	masters, workers []string
	homes            map[*corev1.Pod]string
}

func newStockOpenShift(masters, workers []string) *stockOpenShift {
	c := &stockOpenShift{masters: masters, workers: workers, homes: map[*corev1.Pod]string{}}
	c.drainCluster = newDrainCluster(slices.Compact(slices.Sorted(slices.Values(slices.Concat(masters, workers))))...)
	for _, nodes := range [][]string{masters, workers} {
		for i, node := range nodes {
			c.Zone(fmt.Sprint("zone-", i), node)
		}
	}
	c.label("node-role.kubernetes.io/master", masters...)
	c.label("node-role.kubernetes.io/worker", workers...)
	for _, operand := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		c.within("openshift-"+operand, "master", func() { c.staticPods(operand) })
	}
	for _, name := range []string{"apiserver", "oauth-apiserver", "authentication"} {
		c.within("openshift-"+name, "master", func() { c.separated(name, "max 1", masters) })
	}
	c.within("openshift-console", "master", func() { c.separated("console", "max 1", masters[:2]) })
	c.within("openshift-image-registry", "worker", func() { c.separated("image-registry", "min 1", workers[:2]) })
	c.within("openshift-ingress", "worker", func() {
		for _, pod := range c.deployment("router-default", workers[:2]...) {
			pod.Spec.HostNetwork = true
		}
		c.budget("router-default", "max 50%")
	})
	c.within("openshift-monitoring", "worker", func() {
		for _, name := range []string{"prometheus-k8s", "alertmanager-main"} {
			set := c.StatefulSet(name, fixture.ZonalVolumes, workers[:2]...)
			c.EachPodSpec(set, func(spec *corev1.PodSpec) { spec.Affinity = fixture.Apart(name, corev1.LabelHostname) })
			c.budget(name, "min 1")
		}
		for _, name := range []string{"thanos-querier", "metrics-server", "monitoring-plugin", "admission-webhook"} {
			c.separated(name, "min 1", workers[:2])
		}
		c.podsOf(fixture.Owner("apps/v1", "DaemonSet", "node-exporter"), "node-exporter", fixture.NoClaims, workers...)
	})
	return c
}

// within puts what build adds in a namespace, and its pods on nodes of a role.
func (c *stockOpenShift) within(namespace, role string, build func()) {
	before := len(c.Objects)
	build()
	for _, object := range c.Objects[before:] {
		if object.GetNamespace() != "" {
			object.SetNamespace(namespace)
		}
		if pod, ok := object.(*corev1.Pod); ok {
			pod.Spec.NodeSelector, c.homes[pod] = map[string]string{"node-role.kubernetes.io/" + role: "yes"}, pod.Spec.NodeName
		}
	}
}

func (c *stockOpenShift) staticPods(operand string) {
	for _, pod := range c.podsOf(fixture.Owner("v1", "Node", "node"), operand, fixture.NoClaims, c.masters...) {
		pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "hash"}
	}
	for _, pod := range c.barePods(operand+"-guard", c.masters...) {
		pod.Labels["app"], pod.Spec.Tolerations = "guard", []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	budget := c.budget("guard", "min 2")
	budget.Name, budget.Spec.UnhealthyPodEvictionPolicy = operand+"-guard-pdb", new(policyv1.AlwaysAllow)
}

func (c *stockOpenShift) separated(name, limit string, nodes []string) {
	for _, pod := range c.deployment(name, nodes...) {
		pod.Spec.Affinity = fixture.Apart(name, corev1.LabelHostname)
	}
	c.budget(name, limit)
}

// drain cordons a node and evicts its pods. Guards are not created again until
// it is uncordoned; the others are Pending, or move if they can.
func (c *stockOpenShift) drain(node string, now time.Duration) (evicted []*corev1.Pod) {
	c.cordon(node)
	for pod := range c.homes {
		switch {
		case pod.Spec.NodeName != node, pod.Annotations != nil, pod.Labels["app"] == "node-exporter":
			continue
		case pod.Labels["app"] == "guard":
			c.Remove(pod)
		default:
			fixture.Unschedule(pod, fixture.At(now))
			if spare := c.spareFor(pod); spare != "" {
				pod.Spec.NodeName, c.homes[pod] = spare, spare
				fixture.SetReady(pod, true, fixture.At(now))
				continue
			}
		}
		evicted = append(evicted, pod)
	}
	return evicted
}

func (c *stockOpenShift) spareFor(pod *corev1.Pod) string {
	pool := c.workers
	if pod.Spec.NodeSelector["node-role.kubernetes.io/master"] != "" {
		pool = c.masters
	}
	for _, node := range pool {
		taken := c.Node(node).Spec.Unschedulable || len(pod.Spec.Volumes) > 0
		for other, home := range c.homes {
			taken = taken || home == node && other.Labels["app"] == pod.Labels["app"]
		}
		if !taken {
			return node
		}
	}
	return ""
}

func (c *stockOpenShift) uncordon(node string, evicted []*corev1.Pod, now time.Duration) {
	c.Node(node).Spec.Unschedulable = false
	for _, pod := range evicted {
		c.Remove(pod)
		c.Add(pod)
		pod.Spec.NodeName = node
		fixture.Recreate(pod, pod.Labels["controller-revision-hash"], fixture.At(now))
	}
}

func TestDrainOfStockOpenShift(t *testing.T) {
	masters := []string{"m0", "m1", "m2"}
	for name, workers := range map[string][]string{"two workers": {"w0", "w1"}, "three workers": {"w0", "w1", "w2"}, "compact": masters} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, now := newStockOpenShift(masters, workers), 24*time.Hour
			atRest := func() {
				t.Helper()
				if report := c.evaluate(now); report.Verdict != v1.Safe || len(report.Findings) > 0 || refusedNodes(t, report) != "" {
					t.Fatalf("at rest at %s: %s, %+v", now, report.Verdict, report.Findings)
				}
			}
			// An exporter that has watched all along, and one that has just started.
			quiet := func(when string) *finding.Report {
				t.Helper()
				fresh, _ := engine.Evaluate(engine.Inputs{Snapshot: c.Snapshot()}, engine.Memory{}, c.policy, engine.At(fixture.At(now)))
				report := c.evaluate(now)
				for _, f := range slices.Concat(report.Findings, fresh.Report.Findings) {
					if f.State == v1.Firing {
						t.Errorf("%s: %s fires for %s: %s", when, f.Reason, f.Workload, f.Message)
					}
				}
				return report
			}
			atRest()
			for _, node := range slices.Concat(masters, workers) {
				evicted := c.drain(node, now)
				refused := strings.Split(refusedNodes(t, quiet(node+" drained")), ",")
				for _, master := range masters {
					if want := slices.Contains(masters, node) && master != node; slices.Contains(refused, master) != want {
						t.Errorf("with %s drained, refused %v", node, refused)
					}
				}
				now += 45 * time.Minute
				quiet(node + " rebooting")
				c.uncordon(node, evicted, now)
				quiet(node + " uncordoned")
				now += 15 * time.Minute
				quiet(node + " starting")
				for _, pod := range evicted {
					fixture.SetReady(pod, true, fixture.At(now))
				}
				atRest()
			}
		})
	}
}

func TestDrainOfOpenShiftWithAnEtcdMemberDown(t *testing.T) {
	for name, lose := range map[string]func(*stockOpenShift){
		"guard unready": func(c *stockOpenShift) { fixture.SetReady(c.Pod("etcd-guard-0"), false, fixture.At(time.Minute)) },
		"guard missing": func(c *stockOpenShift) { c.Remove(c.Pod("etcd-guard-0")) },
	} {
		c := newStockOpenShift([]string{"m0", "m1", "m2"}, []string{"w0", "w1"})
		lose(c)
		report := c.evaluate(time.Hour)
		if got := refusedNodes(t, report); report.Verdict != v1.Blocked || got != "m1,m2" || !strings.Contains(report.Findings[0].Message, "control plane on m0") {
			t.Errorf("%s: %s, refused %s: %+v", name, report.Verdict, got, report.Findings)
		}
	}
}
