package source

import (
	"fmt"
	"net/url"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
)

// convertValidatingWebhooks returns no record for a configuration that has no bearing
// on a drain, as most do not. A change to one of those then causes no evaluation.
func convertValidatingWebhooks(meta cluster.Meta, configuration *admissionv1.ValidatingWebhookConfiguration) (cluster.Record, error) {
	record := &cluster.WebhookConfiguration{Meta: meta}
	for i := range configuration.Webhooks {
		webhook := &configuration.Webhooks[i]
		isCalledFor := func(matches func(admissionv1.RuleWithOperations) bool) bool {
			return slices.ContainsFunc(webhook.Rules, matches)
		}
		if !isCalledFor(matchesEvictions) && !isCalledFor(matchesPodCreation) && !isCalledFor(matchesControlPlane) {
			continue
		}
		objects, err := webhookSelector(webhook.ObjectSelector)
		if err != nil {
			return nil, fmt.Errorf("webhooks[%d].objectSelector: %w", i, err)
		}
		namespaces, err := webhookSelector(webhook.NamespaceSelector)
		if err != nil {
			return nil, fmt.Errorf("webhooks[%d].namespaceSelector: %w", i, err)
		}
		converted := convertWebhook(webhook, namespaces)
		converted.Objects, _ = objects.Requirements()
		// No drainer gives an Eviction labels, and the control plane's objects have none to go by.
		takesUnlabelled, needsPods := objects.Matches(labels.Set{}), converted.FailsClosed && converted.ServiceName != ""
		if needsPods && isCalledFor(matchesPodCreation) {
			record.OnPodCreation = append(record.OnPodCreation, converted)
		}
		if needsPods && takesUnlabelled && isCalledFor(matchesControlPlane) {
			record.OnControlPlane = append(record.OnControlPlane, converted)
		}
		if takesUnlabelled && isCalledFor(matchesEvictions) {
			converted.Guard = v1.GuardMode(configuration.Labels[cluster.GuardLabel])
			if path := pathOf(webhook.ClientConfig); converted.Guard != "" && path != "" {
				converted.Path = cluster.DigestOfPath(path)
			}
			record.Webhooks = append(record.Webhooks, converted)
		}
	}
	if len(record.Webhooks)+len(record.OnPodCreation)+len(record.OnControlPlane) == 0 {
		return nil, nil
	}
	return record, nil
}

// convertMutatingWebhooks reads them as validating ones, since they can refuse too.
func convertMutatingWebhooks(meta cluster.Meta, configuration *admissionv1.MutatingWebhookConfiguration) (cluster.Record, error) {
	var validating admissionv1.ValidatingWebhookConfiguration
	for i := range configuration.Webhooks {
		w := &configuration.Webhooks[i]
		validating.Webhooks = append(validating.Webhooks, admissionv1.ValidatingWebhook{
			Name: w.Name, ClientConfig: w.ClientConfig, Rules: w.Rules, FailurePolicy: w.FailurePolicy,
			NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector, MatchConditions: w.MatchConditions,
		})
	}
	return convertValidatingWebhooks(meta, &validating)
}

func convertWebhook(webhook *admissionv1.ValidatingWebhook, namespaces labels.Selector) cluster.Webhook {
	record := cluster.Webhook{
		Name:        webhook.Name,
		FailsClosed: ptr.Deref(webhook.FailurePolicy, admissionv1.Fail) == admissionv1.Fail,
		Conditional: len(webhook.MatchConditions) > 0,
	}
	record.Namespaces, _ = namespaces.Requirements()
	if service := webhook.ClientConfig.Service; service != nil {
		record.ServiceNamespace, record.ServiceName = service.Namespace, service.Name
	}
	return record
}

// pathOf returns "" for a webhook that names no path.
func pathOf(client admissionv1.WebhookClientConfig) string {
	if client.Service != nil {
		return ptr.Deref(client.Service.Path, "")
	}
	address, err := url.Parse(ptr.Deref(client.URL, ""))
	if err != nil {
		return ""
	}
	return address.Path
}

func convertNamespace(meta cluster.Meta, namespace *corev1.Namespace) (cluster.Record, error) {
	return &cluster.Namespace{Meta: meta, Labels: cluster.NewLabels(namespace.Labels)}, nil
}

// webhookSelector selects everything for nil, as the API server's default does.
func webhookSelector(selector *metav1.LabelSelector) (labels.Selector, error) {
	if selector == nil {
		return labels.Everything(), nil
	}
	return metav1.LabelSelectorAsSelector(selector)
}

// matchesEvictions is false of a rule on "pods" or "*", which leaves subresources out.
func matchesEvictions(rule admissionv1.RuleWithOperations) bool {
	return matches(rule, admissionv1.Create, "", "pods/eviction", "pods/*", "*/eviction")
}

func matchesPodCreation(rule admissionv1.RuleWithOperations) bool {
	return matches(rule, admissionv1.Create, "", "pods", "pods/*", "*")
}

func matchesControlPlane(rule admissionv1.RuleWithOperations) bool {
	return matches(rule, admissionv1.Update, "", "configmaps", "*") || matches(rule, admissionv1.Update, "coordination.k8s.io", "leases", "*")
}

// matches reports whether a rule covers an operation on a namespaced resource, by any of its spellings.
func matches(rule admissionv1.RuleWithOperations, operation admissionv1.OperationType, group string, spellings ...string) bool {
	return containsAny(rule.Operations, operation, admissionv1.OperationAll) &&
		containsAny(rule.APIGroups, group, "*") &&
		containsAny(rule.APIVersions, "v1", "*") &&
		containsAny(rule.Resources, append(spellings, "*/*")...) &&
		ptr.Deref(rule.Scope, admissionv1.AllScopes) != admissionv1.ClusterScope
}

func containsAny[T comparable](values []T, wanted ...T) bool {
	return slices.ContainsFunc(values, func(value T) bool { return slices.Contains(wanted, value) })
}
