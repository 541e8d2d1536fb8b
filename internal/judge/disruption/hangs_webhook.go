package disruption

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

func (v *View) hangsOfWebhooks() []Harm {
	var hangs []Harm
	for _, configuration := range cluster.All[*cluster.WebhookConfiguration](v.Snapshot) {
		hangs = slices.Concat(hangs, v.hangsOnDown(DeadWebhook, configuration, configuration.Webhooks),
			v.hangsOnDown(DeadCreationWebhook, configuration, configuration.OnPodCreation))
		for i := range configuration.OnControlPlane {
			webhook := &configuration.OnControlPlane[i]
			backend, _ := v.backendOf(webhook)
			if _, surely := webhook.Covers(v.Snapshot, metav1.NamespaceSystem); surely && backend != nil {
				hang := hangOf(ControlPlaneWebhook, false, backend[0])
				hang.Webhook, hang.Since = &AdmissionWebhook{webhook, configuration, backend}, configuration.Created
				hangs = append(hangs, hang)
			}
		}
	}
	return hangs
}

func (v *View) hangsOnDown(cause Cause, configuration *cluster.WebhookConfiguration, webhooks []cluster.Webhook) []Harm {
	var hangs []Harm
	for i := range webhooks {
		backend, known := v.backendOf(&webhooks[i])
		if !webhooks[i].FailsClosed || !known || slices.ContainsFunc(backend, Member.Healthy) {
			continue
		}
		pods, surely := v.heldBy(cause, &webhooks[i])
		if pods == nil {
			continue
		}
		hang := hangOf(cause, surely, pods...)
		hang.Webhook, hang.Since = &AdmissionWebhook{&webhooks[i], configuration, backend}, configuration.Created
		for _, m := range backend {
			hang.Since = cluster.Latest(hang.Since, m.LastChange())
		}
		hangs = append(hangs, hang)
	}
	return hangs
}

// heldBy returns the pods that a webhook surely covers or, if there are none, those that it may.
func (v *View) heldBy(cause Cause, webhook *cluster.Webhook) (pods []Member, surely bool) {
	covers := func(m Member) (may, surely bool) {
		if cause == DeadWebhook {
			return webhook.Covers(v.Snapshot, m.Namespace)
		}
		may, surely = webhook.CoversPod(v.Snapshot, m.Pod)
		return may && m.Healthy() && !m.Bare(), surely
	}
	possible := v.podsWhere(func(m Member) bool {
		may, _ := covers(m)
		return may && v.evicts(m.Pod)
	})
	certain := slices.DeleteFunc(slices.Clone(possible), func(m Member) bool {
		_, surely := covers(m)
		return !surely
	})
	if len(certain) > 0 {
		return certain, true
	}
	return possible, false
}

// backendOf returns the pods that should answer a webhook, and whether that is known.
func (v *View) backendOf(webhook *cluster.Webhook) (pods []Member, known bool) {
	if d := v.dependencies().ofService[webhook.Service()]; d != nil {
		return d.Pods, d.Service.Selector != "" && (d.Pods != nil || v.hasPodsOf(webhook.ServiceNamespace))
	}
	if defined := v.Systems.Webhook(webhook.Name); defined != nil {
		return v.definedBackend(webhook, defined)
	}
	if webhook.ServiceName == "" || !v.hasPodsOf(webhook.ServiceNamespace) {
		return nil, false
	}
	// Without the Services, only a namespace in which nothing runs shows a webhook to be down.
	pods = v.podsWhere(func(m Member) bool { return m.Namespace == webhook.ServiceNamespace })
	if !slices.ContainsFunc(pods, Member.Healthy) {
		return pods, true
	}
	return nil, v.Snapshot.Coverage.Has(cluster.KindService)
}

// hasPodsOf reports whether the input would have a namespace's pods. A must-gather has
// every webhook, and only the platform's pods.
func (v *View) hasPodsOf(namespace string) bool {
	if len(v.Snapshot.PodsIn(namespace)) > 0 {
		return true
	}
	isOpenShiftsDump := v.Snapshot.FromFiles && !v.Snapshot.OnlySnapshots && v.Snapshot.Infrastructure.Name != ""
	return v.Snapshot.Sees(namespace) && !isOpenShiftsDump
}

// definedBackend looks in the Service's namespace or, for a webhook that is called
// by URL, in the namespaces that it covers. A URL may lead out of the cluster, so
// there the lack of pods shows nothing.
func (v *View) definedBackend(webhook *cluster.Webhook, defined *systems.Webhook) (pods []Member, known bool) {
	byURL := webhook.ServiceName == ""
	mayHoldBackend := func(namespace string) bool {
		covered, _ := webhook.Covers(v.Snapshot, namespace)
		return namespace == webhook.ServiceNamespace || (byURL && covered)
	}
	pods = v.podsWhere(func(m Member) bool { return defined.AnsweredBy(m.Pod) && mayHoldBackend(m.Namespace) })
	return pods, pods != nil || (!byURL && v.Snapshot.Sees(webhook.ServiceNamespace))
}
