package collectors

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

func describeDeadWebhook(o *hangWords, hang *disruption.Harm) {
	webhook := hang.Webhook
	o.why = fmt.Sprintf("admission webhook %s fails closed and its backend is down, so the API server answers an eviction with an error", webhook.Name)
	o.Evidence = []string{fmt.Sprintf("%s %s has failurePolicy: Fail on pods/eviction", webhook.Configuration.Kind.Name(), webhook.Configuration.Name)}
	if hang.Cause == disruption.DeadCreationWebhook {
		o.why = fmt.Sprintf("admission webhook %s fails closed and its backend is down, so an evicted pod is not created again", webhook.Name)
		o.Evidence[0] = strings.Replace(o.Evidence[0], "pods/eviction", "the creation of pods", 1)
	}
	for _, m := range webhook.Backend[:min(len(webhook.Backend), maxInstances)] {
		o.Evidence = append(o.Evidence, fmt.Sprintf("its backend's pod %s/%s %s", m.Namespace, m.Name, m.DescribeTrouble()))
	}
	look := finding.Kubectl(webhook.ServiceNamespace, "get", "deployments,pods")
	if len(webhook.Backend) > 0 {
		look = finding.Kubectl(webhook.Backend[0].Namespace, "describe", "pod", webhook.Backend[0].Name)
	} else {
		o.Evidence = append(o.Evidence, fmt.Sprintf("its Service %s/%s has no pod that could answer it", webhook.ServiceNamespace, webhook.ServiceName))
	}
	o.Evidence = append(o.Evidence, fmt.Sprintf("it covers %s of %s", finding.Plural(len(hang.Pods), "pod"), finding.Plural(len(o.AlsoHoldsUp)+1, "workload")))
	if !hang.Certain {
		o.Evidence = append(o.Evidence, "Holdpoint cannot see which of them its matchConditions or the labels of their namespaces leave out")
	}
	kind, _, _ := strings.Cut(webhook.Configuration.Kind.ForKubectl(), ".")
	o.Remedy = finding.Advise("Bring the webhook's backend back:", look).
		Then("Or, if it was uninstalled and left its configuration behind, delete that:", finding.Command("kubectl", "delete", kind, webhook.Configuration.Name))
}

func describeControlPlaneWebhook(o *hangWords, hang *disruption.Harm) {
	webhook := hang.Webhook
	o.Message = fmt.Sprintf("Admission webhook %s fails closed on the control plane's own writes, so a new API server cannot start while its pods are away.", webhook.Name)
	o.Evidence = []string{fmt.Sprintf("%s %s matches ConfigMaps or Leases in kube-system", webhook.Configuration.Kind.Name(), webhook.Configuration.Name)}
	o.Remedy = exemptRemedy("kube-system", *webhook)
}

func describeOwnWebhook(o *hangWords, hang *disruption.Harm) {
	service, webhook := hang.Dependency.Service, hang.Dependency.Webhooks[0]
	o.why = fmt.Sprintf("it has every Ready pod of admission webhook %s, which fails closed on the creation of pods, its own among them", webhook.Name)
	o.Evidence = describePods(hang.Pods, func(disruption.Member) string { return "answers for Service " + service.Name })
	o.Remedy, o.Grace = exemptRemedy(service.Namespace, hang.Dependency.Webhooks...), finding.GraceNone
}

// exemptRemedy has one patch for each configuration, since lint shows each patch as a whole object that replaces the last.
func exemptRemedy(namespace string, webhooks ...disruption.AdmissionWebhook) finding.Remedy {
	var configurations []*cluster.WebhookConfiguration
	patches := map[*cluster.WebhookConfiguration][]string{}
	for _, webhook := range webhooks {
		if patches[webhook.Configuration] == nil {
			configurations = append(configurations, webhook.Configuration)
		}
		patches[webhook.Configuration] = append(patches[webhook.Configuration], exemption(namespace, webhook.Webhook))
	}
	var commands []string
	for _, configuration := range configurations {
		kind, _, _ := strings.Cut(configuration.Kind.ForKubectl(), ".")
		patch := `{"webhooks":[` + strings.Join(patches[configuration], ",") + `]}`
		commands = append(commands, finding.Command("kubectl", "patch", kind, configuration.Name, "-p", patch))
	}
	return finding.Advise("Leave namespace "+namespace+" out of the webhook. Do the same at its source, or the change will be undone:", commands...)
}

// exemption keeps the selector's other expressions, since a patch replaces the whole list. Its matchLabels are merged.
func exemption(namespace string, webhook *cluster.Webhook) string {
	operators := map[selection.Operator]metav1.LabelSelectorOperator{
		selection.In: metav1.LabelSelectorOpIn, selection.NotIn: metav1.LabelSelectorOpNotIn,
		selection.Exists: metav1.LabelSelectorOpExists, selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
	}
	expressions := []metav1.LabelSelectorRequirement{{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{namespace}}}
	for _, r := range webhook.Namespaces {
		if operator := operators[r.Operator()]; operator != "" {
			expressions = append(expressions, metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: r.ValuesUnsorted()})
		}
	}
	name, _ := json.Marshal(webhook.Name) // Texts always can be.
	list, _ := json.Marshal(expressions)
	return fmt.Sprintf(`{"name":%s,"namespaceSelector":{"matchExpressions":%s}}`, name, list)
}

// describeWebhooks names the webhooks that see evictions, or returns "".
func (in *Input) describeWebhooks() string {
	var names []string
	for _, configuration := range cluster.All[*cluster.WebhookConfiguration](in.Snapshot) {
		for _, webhook := range configuration.Webhooks {
			names = append(names, webhook.Name)
		}
	}
	if names == nil {
		return ""
	}
	slices.Sort(names)
	return "admission webhooks can refuse evictions that the PodDisruptionBudgets allow: " + strings.Join(slices.Compact(names), ", ")
}
