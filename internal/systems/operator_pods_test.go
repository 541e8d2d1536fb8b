package systems_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/config"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

func TestOperatorPods(t *testing.T) {
	var pods []*cluster.Pod
	for _, text := range []string{"app=a", "app=b", "app=a,tier=a", "tier=a", "other="} {
		set, err := labels.ConvertSelectorToLabelsMap(text)
		if err != nil {
			t.Fatal(err)
		}
		pods = append(pods, &cluster.Pod{Meta: cluster.Meta{Name: text}, Labels: cluster.NewLabels(set)})
	}
	for selectors, want := range map[string][]string{
		"app=a":          {"app=a", "app=a,tier=a"},
		"app=a, tier=a":  {"app=a", "app=a,tier=a", "tier=a"},
		"'app in (a,b)'": {"app=a", "app=b", "app=a,tier=a"},
		"tier":           {"app=a,tier=a", "tier=a"},
		"'app,app!=a'":   {"app=b"},
		"other=":         {"other="},
		"app=c":          nil,
	} {
		settings, err := config.Parse("test", []byte("systems: [{name: db, members: [{selector: app=db}], operator: {neededFor: status, pods: ["+selectors+"]}}]"))
		if err != nil {
			t.Fatal(err)
		}
		catalog := settings.Apply(engine.Policy{}).Grouping.Catalog()
		var have []string
		for _, pod := range catalog.OperatorPods(pods)[catalog.Named("db").Operator] {
			have = append(have, pod.Name)
		}
		if !slices.Equal(have, want) {
			t.Errorf("%s finds %q, want %q", selectors, have, want)
		}
	}
}
