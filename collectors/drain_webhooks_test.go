package collectors_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

// patchWebhooks does what kubectl patch does to a configuration of either kind.
func (c *drainCluster) patchWebhooks(t *testing.T, command string) {
	t.Helper()
	words := finding.Words(command)
	kind, name, patch := words[2], words[3], words[5]
	var configuration fixture.Object = fixture.Get[*admissionv1.ValidatingWebhookConfiguration](c.Cluster, name)
	if kind == "mutatingwebhookconfiguration" {
		configuration = fixture.Get[*admissionv1.MutatingWebhookConfiguration](c.Cluster, name)
	}
	before, err := json.Marshal(configuration)
	if err != nil {
		t.Fatal(err)
	}
	after, err := strategicpatch.StrategicMergePatch(before, []byte(patch), configuration)
	if err != nil {
		t.Fatal(err)
	}
	// Decoding would keep the values of an expression in one that takes its place and has none.
	reflect.ValueOf(configuration).Elem().SetZero()
	if err := json.Unmarshal(after, configuration); err != nil {
		t.Fatal(err)
	}
}

func TestTheRemedyOfAWebhookOnItsOwnPodChangesNothingElse(t *testing.T) {
	t.Parallel()
	elaborate := metav1.LabelSelector{
		MatchLabels: map[string]string{"inject": "yes"},
		MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{"kube-system", "legacy"}},
			{Key: "owner", Operator: metav1.LabelSelectorOpExists},
			{Key: "skip", Operator: metav1.LabelSelectorOpDoesNotExist},
			{Key: "tier", Operator: metav1.LabelSelectorOpIn, Values: []string{"", "gold"}},
		},
	}
	c := newDrainCluster("a", "b", "c")
	c.Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ops", Labels: map[string]string{"inject": "yes", "owner": "ops", "tier": "gold"}}})
	model := *c.admit("", "pods", "a")
	validating := fixture.Get[*admissionv1.ValidatingWebhookConfiguration](c.Cluster, "gate")
	validating.Webhooks = nil
	for i, selector := range []*metav1.LabelSelector{elaborate.DeepCopy(), nil, {}} {
		model.Name, model.NamespaceSelector = fmt.Sprint("hook-", i, ".example.com"), selector
		validating.Webhooks = append(validating.Webhooks, model)
	}
	validating.Webhooks[2].FailurePolicy = new(admissionv1.Ignore)
	mutating := &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: validating.ObjectMeta,
		Webhooks:   []admissionv1.MutatingWebhook{{Name: model.Name, ClientConfig: model.ClientConfig, Rules: model.Rules}},
	}
	c.Add(mutating)

	findings := c.evaluate(time.Hour).Findings
	if len(findings) != 1 || findings[0].Reason != finding.DrainBlocked {
		t.Fatalf("want only DrainBlocked, have %+v", findings)
	}
	commands := slices.DeleteFunc(findings[0].Remedy.Lines(), func(line v1.RemedyLine) bool { return !line.Command })
	if len(commands) != 2 {
		t.Errorf("want a command for each configuration, have:\n%s", findings[0].Remedy)
	}
	for _, command := range commands {
		c.patchWebhooks(t, command.Text)
	}

	exempt := []metav1.LabelSelectorRequirement{{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{"ops"}}}
	want := []*metav1.LabelSelector{
		{MatchLabels: elaborate.MatchLabels, MatchExpressions: slices.Concat(exempt, elaborate.MatchExpressions)},
		{MatchExpressions: exempt}, {}, {MatchExpressions: exempt},
	}
	var got []*metav1.LabelSelector
	for _, webhook := range validating.Webhooks {
		got = append(got, webhook.NamespaceSelector)
	}
	if diff := cmp.Diff(want, append(got, mutating.Webhooks[0].NamespaceSelector), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("the selectors (-want +got):\n%s", diff)
	}
	if findings := c.evaluate(time.Hour).Findings; len(findings) > 0 {
		t.Errorf("after the remedy: %+v", findings)
	}
}
