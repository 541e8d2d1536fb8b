package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
	"github.com/holdpoint/holdpoint/test/lab"
)

// Each seed is a namespace of pods and budgets. No controller runs, so the
// budgets can have any status, those that last only a moment included.
func TestDrainEvictableNowAgreesWithTheAPIServer(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{})
	for seed := range uint64(200) {
		g := drainGenerator{rand.New(rand.NewPCG(seed, 1)), fmt.Sprint("seed-", seed)}
		c.Create(t, lab.Namespace(g.namespace))
		for i := range 1 + g.IntN(3) {
			g.createBudget(t, c, fmt.Sprint("budget-", i))
		}
		for i := range 2 + g.IntN(3) {
			g.createPod(t, c, fmt.Sprint("pod-", i))
		}
	}
	for _, unconfirmed := range []int{2000, 2001} {
		g := drainGenerator{rand.New(rand.NewPCG(0, 1)), fmt.Sprint("backlog-", unconfirmed)}
		c.Create(t, lab.Namespace(g.namespace), lab.Pod(g.namespace, "pod", "a", lab.Running(lab.PodState{}, time.Now())))
		g.createBacklog(t, c, unconfirmed)
	}

	snapshot := drainSnapshot(t, c)
	index := eviction.NewIndex(snapshot.Budgets())
	codes := map[eviction.Answer]int{
		eviction.Allowed: http.StatusCreated, eviction.Overlap: http.StatusInternalServerError, eviction.Backlog: http.StatusForbidden,
		eviction.Unobserved: http.StatusTooManyRequests, eviction.Exhausted: http.StatusTooManyRequests,
	}
	seen := map[eviction.Answer]int{}
	for _, pod := range snapshot.Pods() {
		answer := eviction.Ask(pod, index.Selecting(pod))
		if code := dryRunEviction(t, c, pod.Namespace, pod.Name); code != codes[answer] {
			t.Errorf("%s/%s: the check says %q, the API server %d", pod.Namespace, pod.Name, answer, code)
		}
		seen[answer]++
	}
	if t.Logf("%d pods: %v", len(snapshot.Pods()), seen); len(seen) != len(codes) {
		t.Error("the seeds no longer bring out every answer")
	}
}

// Here the real controllers make the pods and compute the budgets, and the
// binary must name the very nodes on which the API server refuses an eviction.
func testDrainAgainstTheControllers(t *testing.T, c *lab.Cluster) {
	for _, name := range []string{"seeded-a", "seeded-b", "seeded-c"} {
		c.Create(t, drainNode(name, "seeded", ""))
	}
	pods := map[string]int{}
	var budgets []runtime.Object
	for seed := range uint64(30) {
		g := drainGenerator{rand.New(rand.NewPCG(seed, 2)), fmt.Sprint("seeded-", seed)}
		c.Create(t, lab.Namespace(g.namespace))
		pods[g.namespace], budgets = g.createDeployments(t, c), append(budgets, g.budgetsOfDeployments()...)
	}
	// The pods come first: when one changes, the controller updates only one of its budgets.
	lab.Eventually(t, "the pods to run", func() error { return podsRunning(drainSnapshot(t, c), pods) })
	c.Create(t, budgets...)
	var snapshot *cluster.Snapshot
	lab.Eventually(t, "the budgets to count the pods", func() error {
		snapshot = drainSnapshot(t, c)
		return budgetsSettled(snapshot, pods)
	})

	refused, forecast := map[string][]string{}, map[string][]string{}
	for _, pod := range snapshot.Pods() {
		if pods[pod.Namespace] > 0 && dryRunEviction(t, c, pod.Namespace, pod.Name) != http.StatusCreated {
			refused[pod.Namespace] = append(refused[pod.Namespace], pod.Node)
		}
	}
	for _, f := range drainFindings(t, "--kubeconfig", c.Kubeconfig) {
		forecast[f.Workload.Namespace] = append(forecast[f.Workload.Namespace], f.Nodes...)
	}
	distinct := func(nodes []string) []string { return slices.Compact(slices.Sorted(slices.Values(nodes))) }
	for namespace := range pods {
		if got, want := distinct(forecast[namespace]), distinct(refused[namespace]); !slices.Equal(got, want) {
			t.Errorf("%s: the check names nodes %v, and evictions are refused on %v", namespace, got, want)
		}
	}
	if len(refused) < 5 || len(refused) > len(pods)-5 {
		t.Errorf("%d of %d seeds refuse an eviction, which tests too little", len(refused), len(pods))
	}
}

func podsRunning(snapshot *cluster.Snapshot, want map[string]int) error {
	running := map[string]int{}
	for _, pod := range snapshot.Pods() {
		if pod.Phase == corev1.PodRunning {
			running[pod.Namespace]++
		}
	}
	for namespace, count := range want {
		if running[namespace] != count {
			return fmt.Errorf("%s runs %d of %d pods", namespace, running[namespace], count)
		}
	}
	return nil
}

// budgetsSettled also holds eviction.Compute to the controller's arithmetic.
func budgetsSettled(snapshot *cluster.Snapshot, want map[string]int) error {
	index := eviction.NewIndex(snapshot.Budgets())
	selected, healthy := map[*cluster.Budget]int{}, map[*cluster.Budget]int{}
	for _, pod := range snapshot.Pods() {
		for _, budget := range index.Selecting(pod) {
			if selected[budget]++; eviction.Counts(pod) {
				healthy[budget]++
			}
		}
	}
	for _, got := range snapshot.Budgets() {
		computed := eviction.Compute(got, selected[got], healthy[got])
		if want[got.Namespace] > 0 && (!got.Observed || got.ExpectedPods != computed.ExpectedPods || got.CurrentHealthy != computed.CurrentHealthy ||
			got.DesiredHealthy != computed.DesiredHealthy || got.DisruptionsAllowed != computed.DisruptionsAllowed) {
			return fmt.Errorf("the controller has %+v, and Compute %+v", got, computed)
		}
	}
	return nil
}

type drainGenerator struct {
	*rand.Rand
	namespace string
}

func oneOf[T any](g drainGenerator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g drainGenerator) selector() *metav1.LabelSelector {
	expression := func(key string, operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
	}
	app := oneOf(g, "x", "y", "z")
	return oneOf(g, nil, &metav1.LabelSelector{},
		&metav1.LabelSelector{MatchLabels: map[string]string{"app": app}},
		&metav1.LabelSelector{MatchLabels: map[string]string{"app": app, "tier": "db"}},
		expression("app", metav1.LabelSelectorOpIn, app, "x"), expression("app", metav1.LabelSelectorOpNotIn, app),
		expression("tier", metav1.LabelSelectorOpExists), expression("tier", metav1.LabelSelectorOpDoesNotExist))
}

func (g drainGenerator) budget(name string, selector *metav1.LabelSelector) *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: g.namespace, Name: name}}
	budget.Spec.Selector = selector
	budget.Spec.UnhealthyPodEvictionPolicy = oneOf(g, nil, new(policyv1.IfHealthyBudget), new(policyv1.AlwaysAllow))
	limit := new(intstr.Parse(oneOf(g, "0", "1", "1", "2", "3", "1%", "50%", "80%", "100%")))
	*oneOf(g, &budget.Spec.MinAvailable, &budget.Spec.MaxUnavailable) = limit
	if g.IntN(15) == 0 {
		budget.Spec.MinAvailable, budget.Spec.MaxUnavailable = nil, nil
	}
	return budget
}

func (g drainGenerator) createBudget(t *testing.T, c *lab.Cluster, name string) {
	t.Helper()
	budget := g.budget(name, g.selector())
	budget.Status = policyv1.PodDisruptionBudgetStatus{
		ObservedGeneration: oneOf[int64](g, 0, 1, 1, 1, 1), ExpectedPods: g.Int32N(4),
		CurrentHealthy: g.Int32N(3), DesiredHealthy: g.Int32N(3), DisruptionsAllowed: g.Int32N(2),
	}
	c.Create(t, budget)
}

// createBacklog makes a budget with about as many unconfirmed evictions as it may have.
func (g drainGenerator) createBacklog(t *testing.T, c *lab.Cluster, unconfirmed int) {
	t.Helper()
	budget := g.budget("backlog", &metav1.LabelSelector{})
	budget.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, DisruptionsAllowed: 1, DisruptedPods: map[string]metav1.Time{}}
	for i := range unconfirmed {
		budget.Status.DisruptedPods[fmt.Sprint("p", i)] = metav1.Now()
	}
	c.Create(t, budget)
}

func (g drainGenerator) createPod(t *testing.T, c *lab.Cluster, name string) {
	t.Helper()
	pod := lab.Pod(g.namespace, name, "a", lab.Running(lab.PodState{Unready: g.IntN(3) == 0}, time.Now()))
	pod.Labels = oneOf(g, nil, map[string]string{"app": "x"}, map[string]string{"app": "y"}, map[string]string{"app": "x", "tier": "db"})
	if g.IntN(5) == 0 {
		pod.Status.Phase = oneOf(g, corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed, corev1.PodUnknown)
	}
	terminating := g.IntN(12) == 0
	if c.Create(t, pod); terminating {
		if err := c.Client.CoreV1().Pods(g.namespace).Delete(t.Context(), name, metav1.DeleteOptions{}); err != nil {
			t.Fatal(err)
		}
	}
}

// createDeployments makes one that is Ready and one that may not be, and
// returns the number of pods.
func (g drainGenerator) createDeployments(t *testing.T, c *lab.Cluster) int {
	t.Helper()
	broken := g.IntN(2) == 0
	c.SetPodStates(t, g.namespace, func(pod *corev1.Pod) lab.PodState {
		return lab.PodState{Unready: broken && pod.Labels[lab.AppLabel] == "y"}
	})
	x, y := drainDeployment(g.namespace, "x", "seeded", 1+g.Int32N(3)), drainDeployment(g.namespace, "y", "seeded", 1)
	c.Create(t, x, y)
	return int(*x.Spec.Replicas + *y.Spec.Replicas)
}

// budgetsOfDeployments returns a budget for each, one for both, or two that overlap.
func (g drainGenerator) budgetsOfDeployments() []runtime.Object {
	of := func(app string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{lab.AppLabel: app}}
	}
	budgets := []runtime.Object{g.budget("first", oneOf(g, of("x"), &metav1.LabelSelector{}))}
	if g.IntN(3) == 0 {
		budgets = append(budgets, g.budget("second", of("y")))
	}
	return budgets
}

// drainPool is the node label that keeps scenarios in one cluster apart.
const drainPool = "pool"

func drainNode(name, pool, zone string) *corev1.Node {
	return lab.Node(name, zone, func(node *corev1.Node) { node.Labels[drainPool] = pool })
}

func drainDeployment(namespace, name, pool string, replicas int32) *appsv1.Deployment {
	set := lab.StatefulSet(namespace, name, replicas)
	set.Spec.Template.Spec.NodeSelector = map[string]string{drainPool: pool}
	return &appsv1.Deployment{ObjectMeta: set.ObjectMeta, Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: set.Spec.Selector, Template: set.Spec.Template}}
}

// drainSnapshot reads the pods and budgets through the product's own conversion.
func drainSnapshot(t *testing.T, c *lab.Cluster) *cluster.Snapshot {
	t.Helper()
	var dump strings.Builder
	for _, path := range []string{"/api/v1/pods", "/apis/policy/v1/poddisruptionbudgets"} {
		list, err := c.Client.CoreV1().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		dump.Write(list)
	}
	snapshot, err := source.ReadFiles(t.Context(), []string{lab.WriteFile(t, "dump.json", dump.String())}, source.FileOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

// dryRunEviction returns the API server's status code, without the retries
// that the client would make of a 429.
func dryRunEviction(t *testing.T, c *lab.Cluster, namespace, name string) int {
	t.Helper()
	var code int
	result := c.Client.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Name(name).SubResource("eviction").
		Param("dryRun", metav1.DryRunAll).MaxRetries(0).
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}).Do(t.Context())
	if result.StatusCode(&code); code == 0 {
		t.Fatalf("evict %s/%s: %v", namespace, name, result.Error())
	}
	return code
}
