package cluster

import (
	"crypto/sha256"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// GuardLabel marks the ValidatingWebhookConfiguration of Holdpoint's guard. Its
// value is the guard's mode.
const GuardLabel = "holdpoint.io/guard"

// WebhookConfiguration is a validating or mutating webhook configuration, with
// only those of its webhooks that bear on a drain.
type WebhookConfiguration struct {
	Meta
	// Webhooks are called for an eviction. The others fail closed, and are called when a pod
	// is created, or when the control plane writes what it needs in order to start.
	Webhooks, OnPodCreation, OnControlPlane []Webhook
}

// AllWebhooks returns those of every list. One that is in several comes once for each.
func (c *WebhookConfiguration) AllWebhooks() []Webhook {
	return slices.Concat(c.Webhooks, c.OnPodCreation, c.OnControlPlane)
}

// Webhook is an admission webhook.
type Webhook struct {
	Name string
	// FailsClosed is failurePolicy: Fail. An eviction is then refused whenever
	// the webhook cannot be reached.
	FailsClosed bool
	// Namespaces is the namespaceSelector, and Objects the objectSelector.
	Namespaces, Objects labels.Requirements
	// Conditional is true when it has matchConditions, which are not evaluated.
	Conditional bool
	// ServiceNamespace and ServiceName are empty when it is called by URL.
	ServiceNamespace, ServiceName string
	// Guard is empty unless the webhook is Holdpoint's guard.
	Guard v1.GuardMode
	// Path is that at which a guard is called. A snapshot does not keep it.
	Path PathDigest
}

// PathDigest stands for a webhook's path, which is a secret.
type PathDigest [sha256.Size]byte

// DigestOfPath returns what stands for a path.
func DigestOfPath(path string) PathDigest { return sha256.Sum256([]byte(path)) }

// Covers reports whether the webhook may be called for a namespace's pods, and
// whether it surely is.
func (w *Webhook) Covers(snapshot *Snapshot, namespace string) (may, surely bool) {
	may, surely = w.Selects(snapshot, namespace)
	// The guard's own conditions leave out only the system and the exempt users.
	return may, surely && (!w.Conditional || w.Guard != "")
}

// CoversPod is Covers for the creation of a pod like this one.
func (w *Webhook) CoversPod(snapshot *Snapshot, pod *Pod) (may, surely bool) {
	if slices.ContainsFunc(w.Objects, func(r labels.Requirement) bool { return !r.Matches(&pod.Labels) }) {
		return false, false
	}
	return w.Covers(snapshot, pod.Namespace)
}

// Service returns the address of the webhook's Service, whose name is empty if it has a URL.
func (w *Webhook) Service() Ref {
	return Ref{Namespace: w.ServiceNamespace, Kind: KindService, Name: w.ServiceName}
}

// Selects is Covers for the namespaceSelector alone. Of a namespace that the
// Snapshot lacks only the name is known. It is taken not to have opted out, and
// it is not known whether it has opted in.
func (w *Webhook) Selects(snapshot *Snapshot, namespace string) (may, surely bool) {
	known := LabelLayers{NewLabels(map[string]string{corev1.LabelMetadataName: namespace})}
	record := snapshot.Namespace(namespace)
	if record != nil {
		known[1] = record.Labels
	}
	surely = true
	for _, requirement := range w.Namespaces {
		switch {
		case requirement.Matches(known):
		case record != nil || requirement.Key() == corev1.LabelMetadataName:
			return false, false
		default:
			surely = false
		}
	}
	return true, surely
}
