package disruption

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Ties say which namespaces a View must hold beside another, in order to judge that
// one as a View of the whole cluster would. Where pods fit is not among them, as a
// placement.Index always sees every pod.
type Ties struct {
	// Shared are the namespaces with an object that is read for others, such as an
	// operator's pod, or that has one harm in common with others.
	Shared sets.Set[string]
	// FirstWith has the first namespace with a thing of which it matters only whether the
	// cluster has any, such as an instance of some operator.
	FirstWith map[Trait]string
}

// Trait is a sort of workload, or anything else by a description.
type Trait struct {
	Description string

	definition                      string
	kind, ownerKind                 cluster.Kind
	wantsPods, isSystem, isOperated bool
}

// Ties returns those among the View's namespaces.
func (v *View) Ties() Ties {
	ties := Ties{Shared: v.Snapshot.SharedNamespaces(), FirstWith: map[Trait]string{}}
	for webhook, namespace := range v.dependencies().firstCovered {
		ties.FirstWith[Trait{Description: "a pod under webhook " + webhook}] = namespace
	}
	for _, w := range slices.Backward(v.Workloads) {
		if w.Definition != "" || w.Owner != nil || (w.Stateful && w.Kind.IsCustom()) {
			ties.FirstWith[v.traitOf(w)] = w.Namespace
		}
	}
	for _, pod := range v.podsReadForOthers() {
		ties.Shared.Insert(pod.Namespace)
	}
	for _, configuration := range cluster.All[*cluster.WebhookConfiguration](v.Snapshot) {
		for _, webhook := range slices.Concat(configuration.Webhooks, configuration.OnPodCreation, configuration.OnControlPlane) {
			ties.Shared.Insert(webhook.ServiceNamespace)
			backend, _ := v.backendOf(&webhook)
			ties.share(backend)
		}
	}
	for _, hang := range v.Hangs() {
		if hang.Webhook != nil || hang.Cause == DeadKubelet || hang.Cause == NodeOptsOut {
			ties.share(hang.Pods)
		}
	}
	return ties
}

func (t Ties) share(pods []Member) {
	for _, m := range pods {
		t.Shared.Insert(m.Namespace)
	}
}

func (v *View) traitOf(w *cluster.Workload) Trait {
	system := v.Health.Of(w)
	trait := Trait{
		definition: w.Definition, kind: w.Kind, wantsPods: w.Stateful && w.Desired > 0,
		isSystem: system != nil, isOperated: system != nil && system.Operator.Found,
	}
	if w.Owner != nil {
		trait.ownerKind = w.Owner.Kind
	}
	return trait
}

// podsReadForOthers returns those of the operators, and of their helpers.
func (v *View) podsReadForOthers() []*cluster.Pod {
	var pods []*cluster.Pod
	for _, definition := range v.Systems.All {
		if definition.Operator != nil {
			pods = append(pods, v.Health.PodsOfOperator(definition)...)
		}
	}
	for _, helpers := range v.helpers() {
		pods = append(pods, helpers...)
	}
	return pods
}
