package collectors_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// drainCluster is a fixture with budgets. Unless a test writes their status,
// the check computes it as the disruption controller would.
type drainCluster struct {
	*fixture.Cluster
	policy engine.Policy
	memory engine.Memory
}

func newDrainCluster(nodes ...string) *drainCluster {
	return &drainCluster{Cluster: fixture.New(nodes...)}
}

// deployment adds pods NAME-0, NAME-1 and so on, labelled app=NAME.
func (c *drainCluster) deployment(name string, nodes ...string) []*corev1.Pod {
	pods := c.podsOf(fixture.Owner("apps/v1", "ReplicaSet", name+"-abc"), name, fixture.NoClaims, nodes...)
	for _, pod := range pods {
		pod.Labels["pod-template-hash"] = "abc"
	}
	return pods
}

func (c *drainCluster) podsOf(owner metav1.OwnerReference, name string, storage fixture.Storage, nodes ...string) []*corev1.Pod {
	var pods []*corev1.Pod
	for i, node := range nodes {
		pod := c.OwnedPod(fmt.Sprintf("%s-%d", name, i), owner, storage, node)
		pod.Labels["app"] = name
		pods = append(pods, pod)
	}
	return pods
}

func (c *drainCluster) barePods(name string, nodes ...string) []*corev1.Pod {
	pods := c.podsOf(metav1.OwnerReference{}, name, fixture.NoClaims, nodes...)
	for _, pod := range pods {
		pod.OwnerReferences = nil
	}
	return pods
}

// budget adds a budget over app=APP. The limit is "min 2", "max 10%" or "".
func (c *drainCluster) budget(app, limit string) *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: fixture.Namespace, Name: app, CreationTimestamp: metav1.NewTime(fixture.At(0))},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}},
	}
	switch which, value, _ := strings.Cut(limit, " "); which {
	case "min":
		budget.Spec.MinAvailable = new(intstr.Parse(value))
	case "max":
		budget.Spec.MaxUnavailable = new(intstr.Parse(value))
	}
	c.Add(budget)
	return budget
}

func (c *drainCluster) cordon(node string) { c.Node(node).Spec.Unschedulable = true }

func (c *drainCluster) taint(nodes ...string) {
	for _, node := range nodes {
		c.Node(node).Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
	}
}

func (c *drainCluster) label(key string, nodes ...string) {
	for _, node := range nodes {
		c.Node(node).Labels[key] = "yes"
	}
}

func (c *drainCluster) strategy(s disruption.Strategy) { c.policy.Strategy = s }

func requestCPU(pods []*corev1.Pod, cpu string) {
	for _, pod := range pods {
		requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
		pod.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}
	}
}

// evaluate carries on from the previous evaluation, as an exporter does.
func (c *drainCluster) evaluate(at time.Duration) *finding.Report {
	evaluation, memory := engine.Evaluate(engine.Inputs{Snapshot: c.Snapshot()}, c.memory, c.policy, engine.At(fixture.At(at)))
	c.memory = memory
	return evaluation.Report
}

// drainCase is a cluster of nodes a, b and c, judged an hour after it was made.
type drainCase struct {
	build func(*drainCluster)
	// want is the check's findings, as "workload reason severity state nodes".
	want []string
	// says is in the first finding's message, evidence or remedy.
	says string
}

func runDrainCases(t *testing.T, cases map[string]drainCase) {
	t.Helper()
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newDrainCluster("a", "b", "c")
			test.build(c)
			findings := slices.DeleteFunc(c.evaluate(time.Hour).Findings, func(f v1.Finding) bool {
				return f.Check != finding.CheckDrain || f.ExplainedBy != nil
			})
			var got []string
			for _, f := range findings {
				got = append(got, fmt.Sprintf("%s %s %s %s %s", f.Workload.Name, f.Reason, f.Severity, f.State, strings.Join(f.Nodes, ",")))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Fatalf("findings (-want +got):\n%s\n%+v", diff, findings)
			}
			if len(findings) > 0 {
				text := strings.Join(slices.Concat([]string{findings[0].Message}, findings[0].Evidence, []string{string(findings[0].Remedy)}), "\n")
				if t.Log(text); !strings.Contains(text, test.says) || findings[0].Remedy == "" {
					t.Errorf("want a remedy, and the words %q", test.says)
				}
			}
		})
	}
}

func hangs(workload, nodes string) []string {
	return []string{workload + " DrainBlocked blocker firing " + nodes}
}

func mayHang(workload, nodes string) []string {
	return []string{workload + " DrainBlocked warning firing " + nodes}
}

func hangsMeanwhile(workload, nodes string) []string {
	return []string{workload + " DrainBlocked blocker held " + nodes}
}

func hangsLately(workload, nodes string) []string {
	return []string{workload + " DrainBlocked blocker pending " + nodes}
}
