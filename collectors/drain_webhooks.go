package collectors

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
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
	o.Remedy = exemptRemedy(webhook.AdmissionWebhook, "kube-system")
}

func describeOwnWebhook(o *hangWords, hang *disruption.Harm) {
	service, webhook := hang.Dependency.Service, hang.Dependency.Webhooks[0]
	o.why = fmt.Sprintf("it has every Ready pod of admission webhook %s, which fails closed on the creation of pods, its own among them", webhook.Name)
	o.Evidence = describePods(hang.Pods, func(disruption.Member) string { return "answers for Service " + service.Name })
	for _, webhook := range hang.Dependency.Webhooks {
		o.Remedy = o.Remedy.And(exemptRemedy(webhook, service.Namespace))
	}
	o.Grace = finding.GraceNone
}

// exemptRemedy keeps the selector's other expressions, since a patch replaces the whole list.
func exemptRemedy(webhook disruption.AdmissionWebhook, namespace string) finding.Remedy {
	type expression struct {
		Key      string   `json:"key"`
		Operator string   `json:"operator"`
		Values   []string `json:"values,omitempty"`
	}
	operators := map[selection.Operator]string{selection.In: "In", selection.NotIn: "NotIn", selection.Exists: "Exists", selection.DoesNotExist: "DoesNotExist"}
	expressions := []expression{{corev1.LabelMetadataName, "NotIn", []string{namespace}}}
	for _, r := range webhook.Namespaces {
		if operator := operators[r.Operator()]; operator != "" {
			expressions = append(expressions, expression{r.Key(), operator, r.ValuesUnsorted()})
		}
	}
	name, _ := json.Marshal(webhook.Name) // Texts always can be.
	list, _ := json.Marshal(expressions)
	kind, _, _ := strings.Cut(webhook.Configuration.Kind.ForKubectl(), ".")
	return finding.Advise("Leave namespace "+namespace+" out of the webhook. Do the same at its source, or the change will be undone:",
		finding.Command("kubectl", "patch", kind, webhook.Configuration.Name, "-p",
			fmt.Sprintf(`{"webhooks":[{"name":%s,"namespaceSelector":{"matchExpressions":%s}}]}`, name, list)))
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
