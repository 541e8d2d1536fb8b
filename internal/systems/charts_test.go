package systems_test

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// chartSample is an entry of testdata/charts/DEFINITION.yaml: what a release
// installs, and what should be made of it. It has no PodDisruptionBudgets.
type chartSample struct {
	Name string `yaml:"name"`
	// Recommended are the app.kubernetes.io labels of every set, without that prefix.
	Recommended string      `yaml:"recommended"`
	Sets        []sampleSet `yaml:"sets"`
	// PodLabels are the labels that a running pod has gained.
	PodLabels map[string]string `yaml:"podLabels"`
	Unready   []string          `yaml:"unready"`
	Want      sampleAnswer      `yaml:"want"`
}

type sampleSet struct {
	Name string `yaml:"name"`
	// Nodes has the node of each replica.
	Nodes       []string `yaml:"nodes"`
	Recommended string   `yaml:"recommended"`
	Labels      string   `yaml:"labels"`
	Containers  []string `yaml:"containers"`
	Ports       []string `yaml:"ports"`
	// Claim names the volumeClaimTemplate. It is "data" by default, or "none".
	Claim string `yaml:"claim"`
	// Controller is the "group/version/Kind" that runs the pods in place of a StatefulSet.
	Controller string `yaml:"controller"`
}

type sampleAnswer struct {
	// Workloads are written "Kind/name (definition): [group size tolerance] ...".
	Workloads []string `yaml:"workloads"`
	Primaries []string `yaml:"primaries"`
	// Droppable are the pods whose claims the rebalancer could be told to delete.
	Droppable []string `yaml:"droppable"`
	// Refused are the nodes that may not be drained.
	Refused []string `yaml:"refused"`
}

func TestWhatChartsInstall(t *testing.T) {
	t.Parallel()
	for _, definition := range systems.Builtin().All {
		text, err := os.ReadFile(filepath.Join("testdata", "charts", definition.Name+".yaml"))
		if os.IsNotExist(err) && definition.InstalledBy != systems.ByChart {
			continue
		}
		var samples []chartSample
		if err == nil {
			err = strictyaml.Unmarshal(text, &samples)
		}
		if err != nil {
			t.Fatalf("the samples of %s: %v", definition.Name, err)
		}
		for _, sample := range samples {
			t.Run(definition.Name+"/"+sample.Name, func(t *testing.T) {
				t.Parallel()
				if diff := cmp.Diff(sample.Want, answerFor(sample.build(t)), cmpopts.EquateEmpty()); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		}
	}
}

func (s *chartSample) build(t *testing.T) *fixture.Cluster {
	t.Helper()
	c := fixture.New("a", "b", "c", "d", "e", "f")
	for _, set := range s.Sets {
		s.install(t, c, set)
	}
	for pod, added := range s.PodLabels {
		maps.Copy(c.Pod(pod).Labels, parseLabels(t, "", added))
	}
	for _, pod := range s.Unready {
		fixture.SetReady(c.Pod(pod), false, fixture.At(0))
	}
	return c
}

func answerFor(c *fixture.Cluster) sampleAnswer {
	view := fixture.View(c.Snapshot(), time.Hour)
	var answer sampleAnswer
	for _, w := range view.Workloads {
		answer.Workloads = append(answer.Workloads, describeGroups(w))
		for _, replica := range w.Replicas {
			keepsClaims := slices.ContainsFunc(w.GroupsOf(replica.Name), func(g *cluster.Group) bool { return !g.Rebuilds || g.Desired < 2 })
			switch {
			case replica.Primary:
				answer.Primaries = append(answer.Primaries, replica.Name)
			case replica.HoldsData && !keepsClaims:
				answer.Droppable = append(answer.Droppable, replica.Name)
			}
		}
	}
	for _, node := range view.Snapshot.Nodes {
		outcome := view.Drain(node.Name)
		if outcome.Waits != nil || slices.ContainsFunc(outcome.Harms, func(h disruption.Harm) bool { return h.Cause == disruption.Crowded }) {
			answer.Refused = append(answer.Refused, node.Name)
		}
	}
	slices.Sort(answer.Workloads)
	return answer
}

func (s *chartSample) install(t *testing.T, c *fixture.Cluster, sample sampleSet) {
	t.Helper()
	storage := fixture.NetworkVolumes
	if sample.Claim == "none" {
		storage = fixture.NoClaims
	}
	set := c.StatefulSet(sample.Name, storage, sample.Nodes...)
	if storage != fixture.NoClaims && sample.Claim != "" {
		set.Spec.VolumeClaimTemplates[0].Name = sample.Claim
	}

	const prefix = "app.kubernetes.io/"
	set.Spec.Template.Labels = parseLabels(t, prefix, s.Recommended)
	maps.Copy(set.Spec.Template.Labels, parseLabels(t, prefix, sample.Recommended))
	maps.Copy(set.Spec.Template.Labels, parseLabels(t, "", sample.Labels))
	for ordinal := range sample.Nodes {
		pod := c.Pod(fmt.Sprintf("%s-%d", sample.Name, ordinal))
		pod.Labels = maps.Clone(set.Spec.Template.Labels)
		if sample.Controller != "" {
			pod.OwnerReferences[0] = fixture.Owner(path.Dir(sample.Controller), path.Base(sample.Controller), sample.Name)
		}
	}
	if sample.Controller != "" {
		c.Remove(set)
		return
	}

	containers := []corev1.Container{{Name: "main", Image: "example.com/main:1"}}
	for _, port := range sample.Ports {
		containers[0].Ports = append(containers[0].Ports, corev1.ContainerPort{Name: port})
	}
	for _, name := range sample.Containers {
		containers = append(containers, corev1.Container{Name: name})
	}
	c.EachPodSpec(set, func(spec *corev1.PodSpec) { spec.Containers = containers })
}

func parseLabels(t *testing.T, prefix, pairs string) map[string]string {
	t.Helper()
	parsed, err := labels.ConvertSelectorToLabelsMap(pairs)
	if err != nil {
		t.Fatal(err)
	}
	prefixed := map[string]string{}
	for key, value := range parsed {
		prefixed[prefix+key] = value
	}
	return prefixed
}

func describeGroups(w *cluster.Workload) string {
	parts := []string{fmt.Sprintf("%s/%s (%s):", w.Address.Kind, w.Name, w.Definition)}
	for _, g := range w.Groups {
		parts = append(parts, "["+strings.TrimSpace(fmt.Sprintf("%s %d %s", g.Name, g.Desired, g.Tolerates))+"]")
	}
	return strings.Join(parts, " ")
}
