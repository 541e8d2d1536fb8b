package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

// chartRender is an entry of internal/systems/testdata/charts/*.yaml, without what only running pods have.
type chartRender struct {
	Recommended string
	Sets        []renderedSet
}

type renderedSet struct {
	Name, Recommended, Labels, Claim string
	Nodes, Containers, Ports         []string
}

// chartSets returns the StatefulSets of every render of every chart. The third render of redis has namespace redis-2.
func chartSets(t *testing.T) []*appsv1.StatefulSet {
	t.Helper()
	files, _ := filepath.Glob(lab.Path(t, "internal", "systems", "testdata", "charts", "*.yaml"))
	var sets []*appsv1.StatefulSet
	for _, file := range files {
		var renders []chartRender
		if text, err := os.ReadFile(file); err != nil || yaml.Unmarshal(text, &renders) != nil {
			t.Fatalf("cannot read %s", file)
		}
		for i, render := range renders {
			for _, set := range render.Sets {
				sets = append(sets, set.build(t, fmt.Sprint(strings.TrimSuffix(filepath.Base(file), ".yaml"), "-", i), render.Recommended))
			}
		}
	}
	return sets
}

func (r renderedSet) build(t *testing.T, namespace, recommended string) *appsv1.StatefulSet {
	t.Helper()
	set := lab.StatefulSet(namespace, r.Name, int32(len(r.Nodes)))
	set.TypeMeta = metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"}
	switch r.Claim {
	case "none":
	case "":
		lab.Claims("data")(set)
	default:
		lab.Claims(r.Claim)(set)
	}
	own := map[string]string{"set": set.Name}
	for prefix, pairs := range map[string]string{"": r.Labels, "app.kubernetes.io/": strings.Trim(recommended+","+r.Recommended, ",")} {
		parsed, err := labels.ConvertSelectorToLabelsMap(pairs)
		if err != nil {
			t.Fatal(err)
		}
		for key, value := range parsed {
			own[prefix+key] = value
		}
	}
	set.Spec.Selector.MatchLabels, set.Spec.Template.Labels = own, own
	spec := &set.Spec.Template.Spec
	for i, name := range r.Ports {
		spec.Containers[0].Ports = append(spec.Containers[0].Ports, corev1.ContainerPort{Name: name, ContainerPort: int32(1 + i)})
	}
	for _, name := range r.Containers {
		spec.Containers = append(spec.Containers, corev1.Container{Name: name, Image: name})
	}
	// The real scheduler is to spread them as well as lint does.
	spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
		{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{}},
	}}}
	return set
}

func TestLintAgreesWithCheckOnTheSameManifestsApplied(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.StorageClass())
	for i := range 18 {
		c.Create(t, lab.Node(fmt.Sprint("node-", i), fmt.Sprint("zone-", i%3)))
	}
	sets, placed := chartSets(t), map[string]int{}
	var manifests strings.Builder
	for i, set := range sets {
		if placed[set.Namespace] == 0 {
			c.Create(t, lab.Namespace(set.Namespace))
		}
		for ordinal := range *set.Spec.Replicas {
			for _, template := range set.Spec.VolumeClaimTemplates {
				claim := fmt.Sprintf("%s-%s-%d", template.Name, set.Name, ordinal)
				c.Create(t, lab.ZonalVolume(set.Namespace+"-"+claim, fmt.Sprint("zone-", placed[set.Namespace]%3), func(volume *corev1.PersistentVolume) {
					volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: set.Namespace, Name: claim}
				}))
			}
			placed[set.Namespace]++
		}
		// Some have no budget, some a sound one, and some one that never opens.
		budget := lab.Budget(set.Namespace, set.Name, int32(i%3))
		budget.TypeMeta, budget.Spec.Selector = metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}, set.Spec.Selector
		encoder := json.NewEncoder(&manifests)
		if err := encoder.Encode(set); err != nil || i%3 < 2 && encoder.Encode(budget) != nil {
			t.Fatal("cannot write the manifests")
		}
	}
	file := lab.WriteFile(t, "manifests.json", manifests.String())
	c.Kubectl(t, "create", "-f", file)
	for _, set := range sets {
		c.WaitReady(t, set.Namespace, set.Name)
	}
	found := func(result lab.Result) (findings []string) {
		var report v1.Report
		if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
			t.Fatal(result)
		}
		for _, f := range report.Findings {
			findings = append(findings, fmt.Sprint(f.Workload, " ", f.Reason, " ", f.Severity))
		}
		return slices.Sorted(slices.Values(findings))
	}
	imagined := found(lab.Holdpoint(t, "lint", "-f", file, "-o", "json"))
	if t.Logf("%d renders, %d StatefulSets, %d findings", len(placed), len(sets), len(imagined)); len(imagined) < 10 {
		t.Fatalf("too few findings to compare: %q", imagined)
	}
	lab.Eventually(t, "the budgets' status", func() error {
		applied := found(lab.Holdpoint(t, "check", "--kubeconfig", c.Kubeconfig, "--upgrade.strategy=replace", "--grace=0s", "--probe.dial=never", "-o", "json"))
		if diff := cmp.Diff(applied, imagined); diff != "" {
			return fmt.Errorf("(-check +lint):\n%s", diff)
		}
		return nil
	})
}

func TestOurOwnChartPassesLint(t *testing.T) {
	t.Parallel()
	for _, values := range []string{"guard.mode=off", "guard.mode=enforce,guard.tls.certManager=true"} {
		rendered := lab.Output(t, lab.Command{Program: "helm", Args: []string{"template", "holdpoint", lab.Path(t, "deploy", "chart"), "-n", "holdpoint", "--set", "image.repository=localhost/holdpoint," + values}})
		result := lab.Run(t, lab.Command{Program: lab.Binary(t), Args: []string{"lint", "-f", "-", "-n", "holdpoint"}, Stdin: rendered})
		if result.Code != 0 || strings.Contains(result.Stdout, "Remedy") || strings.Contains(result.Stdout, "create no pod") {
			t.Errorf("with %s: %s", values, result)
		}
	}
}
