package eviction

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

func TestAsk(t *testing.T) {
	ready := cluster.Pod{Phase: corev1.PodRunning, ReadyCondition: true}
	unready := cluster.Pod{Phase: corev1.PodRunning}
	terminating := ready
	terminating.Deletion = &cluster.Deletion{Asked: time.Unix(1, 0)}
	status := func(current, desired int) *cluster.Budget {
		return &cluster.Budget{Observed: true, CurrentHealthy: current, DesiredHealthy: desired, DisruptionsAllowed: max(current-desired, 0)}
	}
	type budgets = []*cluster.Budget
	for name, test := range map[string]struct {
		pod     cluster.Pod
		budgets budgets
		want    Answer
	}{
		"no budget":                      {ready, nil, Allowed},
		"to spare":                       {ready, budgets{status(3, 2)}, Allowed},
		"none to spare":                  {ready, budgets{status(2, 2)}, Exhausted},
		"two budgets with room":          {ready, budgets{status(3, 1), status(3, 1)}, Overlap},
		"two budgets, unready":           {unready, budgets{{AlwaysAllow: true}, {AlwaysAllow: true}}, Overlap},
		"two budgets, Pending":           {cluster.Pod{Phase: corev1.PodPending}, budgets{status(0, 1), status(0, 1)}, Allowed},
		"finished":                       {cluster.Pod{Phase: corev1.PodFailed}, budgets{status(0, 1)}, Allowed},
		"terminating":                    {terminating, budgets{status(0, 1)}, Allowed},
		"unready, budget met":            {unready, budgets{status(2, 2)}, Allowed},
		"unready, budget not met":        {unready, budgets{status(1, 2)}, Exhausted},
		"unready, budget needs none":     {unready, budgets{status(0, 0)}, Exhausted},
		"unready, AlwaysAllow":           {unready, budgets{{AlwaysAllow: true, DesiredHealthy: 2}}, Allowed},
		"Ready, AlwaysAllow":             {ready, budgets{{AlwaysAllow: true, Observed: true}}, Exhausted},
		"status behind":                  {ready, budgets{{DisruptionsAllowed: 1}}, Unobserved},
		"unready, met by an old status":  {unready, budgets{{CurrentHealthy: 1, DesiredHealthy: 1}}, Allowed},
		"as many unconfirmed as allowed": {ready, budgets{{Observed: true, DisruptionsAllowed: 1, DisruptedPods: 2000}}, Allowed},
		"too many unconfirmed":           {ready, budgets{{Observed: true, DisruptionsAllowed: 1, DisruptedPods: 2001}}, Backlog},
	} {
		if got := Ask(&test.pod, test.budgets); got != test.want {
			t.Errorf("%s: %s, want %s", name, got, test.want)
		}
	}
}

func TestCompute(t *testing.T) {
	limit := func(value string) *intstr.IntOrString {
		if value == "" {
			return nil
		}
		return new(intstr.Parse(value))
	}
	for _, test := range []struct {
		minAvailable, maxUnavailable string
		expected, healthy, allowed   int
	}{
		{"2", "", 3, 3, 1},
		{"2", "", 3, 1, 0},
		{"80%", "", 3, 3, 0},
		{"66%", "", 3, 3, 1},
		{"67%", "", 3, 3, 0},
		{"", "1%", 3, 3, 1},
		{"", "0%", 3, 3, 0},
		{"", "5", 3, 3, 3},
		{"", "1", 0, 2, 0},
		{"", "", 3, 3, 0},
		{"", "many", 3, 3, 0},
		{"most", "", 3, 3, 0},
	} {
		budget := &cluster.Budget{MinAvailable: limit(test.minAvailable), MaxUnavailable: limit(test.maxUnavailable)}
		if got := Compute(budget, test.expected, test.healthy).DisruptionsAllowed; got != test.allowed {
			t.Errorf("%+v: allows %d", test, got)
		}
	}
}

func TestIndexAgreesWithTryingEveryBudget(t *testing.T) {
	terms := []string{"a=1", "a=2", "b==1", "a in (1,2)", "b in (2,3)", "a", "c", "!b", "a!=1", "c notin (1,2)", "c="}
	matched := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		var budgets []*cluster.Budget
		for i := range maxBudgets {
			selector, err := labels.Parse(pick("", pick(terms...), pick(terms...)+","+pick(terms...), pick(terms...)+","+pick(terms...)))
			if err != nil {
				t.Fatal(err)
			}
			if random.IntN(10) == 0 {
				selector = labels.Nothing()
			}
			budgets = append(budgets, &cluster.Budget{Meta: cluster.Meta{Namespace: pick("x", "y"), Name: fmt.Sprint(i)}, Selector: selector})
		}
		index := NewIndex(budgets)
		for range 20 {
			set := labels.Set{}
			for range random.IntN(4) {
				set[pick("a", "b", "c")] = pick("", "1", "2", "3")
			}
			pod := &cluster.Pod{Meta: cluster.Meta{Namespace: pick("x", "y", "z")}, Labels: cluster.NewLabels(set)}
			want := slices.DeleteFunc(slices.Clone(budgets), func(b *cluster.Budget) bool {
				return b.Namespace != pod.Namespace || !b.Selector.Matches(set)
			})
			if got := index.Selecting(pod); !slices.Equal(got, want) {
				t.Fatalf("seed %d, labels %v: %d budgets, want %d", seed, set, len(got), len(want))
			}
			matched += len(want)
		}
	}
	if matched == 0 {
		t.Error("no budget selected any pod")
	}
}

func TestIndexBoundsTheBudgetsOfOnePod(t *testing.T) {
	var budgets []*cluster.Budget
	for i := range 100 {
		budgets = append(budgets, &cluster.Budget{Meta: cluster.Meta{Name: fmt.Sprint(i)}, Selector: labels.Everything()})
	}
	index, pod := NewIndex(budgets), &cluster.Pod{Phase: corev1.PodRunning}
	if got := len(index.Selecting(pod)); got != maxBudgets || Ask(pod, index.Selecting(pod)) != Overlap {
		t.Errorf("%d budgets, and %s", got, Ask(pod, index.Selecting(pod)))
	}
}
