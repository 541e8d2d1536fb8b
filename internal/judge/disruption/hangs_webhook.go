package disruption

import (
	"slices"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// DownWebhook is a webhook that fails closed, and whose backend is known to be down.
type DownWebhook struct {
	*cluster.Webhook
	Configuration *cluster.WebhookConfiguration
	// Backend are the pods that should answer it. It is empty if there are none.
	Backend []Member
}

func (v *View) hangsOfWebhooks() []Harm {
	var hangs []Harm
	for _, configuration := range cluster.All[*cluster.WebhookConfiguration](v.Snapshot) {
		for i := range configuration.Webhooks {
			webhook := &configuration.Webhooks[i]
			if !webhook.FailsClosed {
				continue
			}
			backend, known := v.backendOf(webhook)
			if !known || slices.ContainsFunc(backend, Member.Healthy) {
				continue
			}
			hang := v.hangOn(&DownWebhook{Webhook: webhook, Configuration: configuration, Backend: backend})
			if hang.Pods != nil {
				hang.hold(hang.Pods)
				hangs = append(hangs, hang)
			}
		}
	}
	return hangs
}

func (v *View) hangOn(webhook *DownWebhook) Harm {
	hang := Harm{Kind: v1.CostHang, Cause: DeadWebhook, Webhook: webhook, Since: webhook.Configuration.Created}
	for _, m := range webhook.Backend {
		hang.Since = cluster.Latest(hang.Since, m.LastChange())
	}
	for _, w := range v.Workloads {
		may, surely := webhook.Covers(v.Snapshot, w.Namespace)
		for _, pod := range w.Pods {
			if may && v.evicts(pod) {
				hang.Pods, hang.Certain = append(hang.Pods, Member{Pod: pod, Workload: w}), surely
			}
		}
	}
	return hang
}

// backendOf returns the pods among which are those that answer a webhook, and
// whether that is known. Services are not read, so without a definition it goes
// by names: the pods are those of the workloads that the Service is named after,
// or else all in the Service's namespace.
func (v *View) backendOf(webhook *cluster.Webhook) (pods []Member, known bool) {
	if defined := v.Systems.Webhook(webhook.Name); defined != nil {
		return v.definedBackend(webhook, defined)
	}
	if webhook.ServiceName == "" {
		return nil, false
	}
	var named, all []Member
	for _, w := range v.Workloads {
		if w.Namespace != webhook.ServiceNamespace {
			continue
		}
		for _, pod := range w.Pods {
			all = append(all, Member{Pod: pod, Workload: w})
			if namedAlike(webhook.ServiceName, w.Name) && !pod.OfJob() {
				named = append(named, Member{Pod: pod, Workload: w})
			}
		}
	}
	if named != nil {
		return named, true
	}
	return all, all != nil || v.Snapshot.Sees(webhook.ServiceNamespace)
}

// definedBackend looks in the Service's namespace or, for a webhook that is called
// by URL, in the namespaces that it covers. A URL may lead out of the cluster, so
// there the lack of pods shows nothing.
func (v *View) definedBackend(webhook *cluster.Webhook, defined *systems.Webhook) (pods []Member, known bool) {
	byURL := webhook.ServiceName == ""
	for _, w := range v.Workloads {
		covered, _ := webhook.Covers(v.Snapshot, w.Namespace)
		mayHoldBackend := w.Namespace == webhook.ServiceNamespace || (byURL && covered)
		for _, pod := range w.Pods {
			if mayHoldBackend && defined.AnsweredBy(pod) {
				pods = append(pods, Member{Pod: pod, Workload: w})
			}
		}
	}
	return pods, pods != nil || (!byURL && v.Snapshot.Sees(webhook.ServiceNamespace))
}

// namedAlike matches a Service such as gate-webhook with a workload called gate,
// and a Service called gate with a workload such as gate-controller.
func namedAlike(service, workload string) bool {
	return service == workload || strings.HasPrefix(service, workload+"-") || strings.HasPrefix(workload, service+"-")
}
