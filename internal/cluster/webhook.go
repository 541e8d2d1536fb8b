package cluster

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// WebhookConfiguration is a validating or mutating webhook configuration, with
// only those of its webhooks that the API server calls for an eviction.
type WebhookConfiguration struct {
	Meta
	Webhooks []Webhook
}

// Webhook is an admission webhook on pods/eviction.
type Webhook struct {
	Name string
	// FailsClosed is failurePolicy: Fail. An eviction is then refused whenever
	// the webhook cannot be reached.
	FailsClosed bool
	// Namespaces is the namespaceSelector.
	Namespaces labels.Requirements
	// Conditional is true when it has matchConditions, which are not evaluated.
	Conditional bool
	// ServiceNamespace and ServiceName are empty when it is called by URL.
	ServiceNamespace, ServiceName string
}

// Covers reports whether the webhook may be called for a namespace's pods, and
// whether it surely is. Of a namespace's labels only its name is known, so it is
// taken not to have opted out, and it is not known whether it has opted in.
func (w *Webhook) Covers(namespace string) (may, surely bool) {
	known := labels.Set{corev1.LabelMetadataName: namespace}
	surely = !w.Conditional
	for _, requirement := range w.Namespaces {
		switch {
		case requirement.Matches(known):
		case requirement.Key() == corev1.LabelMetadataName:
			return false, false
		default:
			surely = false
		}
	}
	return true, surely
}
