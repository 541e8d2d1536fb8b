package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/manifest"
)

// aboutTheSource matches the advice to mend a manifest as well as the cluster.
var aboutTheSource = regexp.MustCompile(`\. Do the same at [^:]*|,? at (its|their) source|While no drain is running, `)

// asYAML puts what a remedy's commands would do to a cluster into the manifests' own
// terms, so that each remedy is written once. It also returns the first manifest that it changes.
func asYAML(remedy v1.Remedy, set *manifest.Set) (v1.Remedy, *manifest.Object) {
	var worded finding.Remedy
	var first *manifest.Object
	lines := remedy.Lines()
	for len(lines) > 0 {
		prose := aboutTheSource.ReplaceAllString(lines[0].Text, "")
		var block []string
		for lines = lines[1:]; len(lines) > 0 && lines[0].Command; lines = lines[1:] {
			if !strings.HasPrefix(lines[0].Text, "kubectl ") {
				block = append(block, lines[0].Text)
				continue
			}
			documents, changed := translate(finding.Words(lines[0].Text)[1:], set)
			block, first = append(block, documents...), cmp.Or(first, changed)
		}
		if before, announces := strings.CutSuffix(prose, ":"); announces && block == nil {
			prose = before + "."
		}
		worded = worded.Then(strings.ToUpper(prose[:1])+prose[1:], block...)
	}
	return v1.Remedy(worded), first
}

// translate returns no lines for a command that only looks, or that opens an editor.
func translate(words []string, set *manifest.Set) (lines []string, changed *manifest.Object) {
	var namespace string
	if len(words) > 2 && words[0] == "-n" {
		namespace, words = words[1], words[2:]
	}
	if len(words) < 3 {
		return nil, nil
	}
	find := func(kind cluster.Kind, name string) *manifest.Object {
		return set.Find(cluster.Ref{Namespace: namespace, Kind: kind, Name: name})
	}
	last := words[len(words)-1]
	switch words[0] + " " + words[1] {
	case "create poddisruptionbudget":
		selector, _ := metav1.ParseToLabelSelector(words[slices.Index(words, "--selector")+1]) // It was written from one.
		return document(fmt.Appendf(nil, `{"apiVersion":"policy/v1","kind":"PodDisruptionBudget","metadata":%s,"spec":{"minAvailable":%s,"selector":%s}}`,
			encode(metav1.ObjectMeta{Namespace: namespace, Name: words[2]}), last, encode(selector))), nil
	case "delete pdb":
		return []string{"# Remove PodDisruptionBudget " + strings.Join(words[2:], ", ") + "."}, find(cluster.KindBudget, words[2])
	case "patch pdb":
		return patched(find(cluster.KindBudget, words[2]), last)
	case "patch validatingwebhookconfiguration":
		return patched(find(cluster.KindValidatingWebhooks, words[2]), last)
	case "patch mutatingwebhookconfiguration":
		return patched(find(cluster.KindMutatingWebhooks, words[2]), last)
	case "annotate statefulset":
		key, value, _ := strings.Cut(last, "=")
		for _, name := range words[2 : len(words)-1] {
			meta := metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: map[string]string{key: value}}
			lines = append(lines, document(fmt.Appendf(nil, `{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":%s}`, encode(meta)))...)
		}
	}
	return lines, nil
}

// patched writes the whole of a small object as it should be.
func patched(o *manifest.Object, patch string) ([]string, *manifest.Object) {
	if o == nil {
		return document([]byte(patch)), nil
	}
	var schema runtime.Object = &admissionv1.MutatingWebhookConfiguration{}
	if o.Kind == cluster.KindBudget {
		schema = &policyv1.PodDisruptionBudget{}
	}
	whole, err := strategicpatch.StrategicMergePatch(o.JSON, []byte(patch), schema)
	if err != nil {
		return document([]byte(patch)), o
	}
	return document(whole), o
}

func probeRemedy(o *manifest.Object) finding.Remedy {
	const advice = "Give the server a readiness probe that passes once it has joined its peers"
	var set appsv1.StatefulSet
	_ = json.Unmarshal(o.JSON, &set) // Its pods were made from it.
	server := set.Spec.Template.Spec.Containers[0]
	if len(server.Ports) == 0 {
		return finding.Advise(advice + ".")
	}
	probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(server.Ports[0].ContainerPort)}}}
	return finding.Advise(advice+". The least is:", document(fmt.Appendf(nil,
		`{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":%s,"spec":{"template":{"spec":{"containers":[{"name":%s,"readinessProbe":%s}]}}}}`,
		encode(metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name}), encode(server.Name), encode(probe)))...)
}

func encode[T string | metav1.ObjectMeta | *metav1.LabelSelector | *corev1.Probe](value T) []byte {
	encoded, _ := json.Marshal(value) // These types always can be.
	return encoded
}

func document(object []byte) []string {
	text, _ := yaml.JSONToYAML(object) // It was written as JSON.
	return append([]string{"---"}, strings.Split(strings.TrimSpace(string(text)), "\n")...)
}
