package disruption

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Ties are what a View of some namespaces needs of the others, in order to judge them as
// a View of the whole cluster would. Where pods fit is not among them, as a
// placement.Index always sees every pod.
type Ties struct {
	// Shared are the namespaces with a pod that others depend on, such as an operator's,
	// or with one finding in common with others. "" is for the objects that have none.
	Shared sets.Set[string]
	// Traits are by namespace, and anywhere has those of all.
	Traits   map[string]sets.Set[Trait]
	anywhere sets.Set[Trait]
}

// Trait is a thing of which it matters only whether the cluster has any. It is a sort of
// workload, of which the checks' notes tell, or else it has a description.
type Trait struct {
	Description string

	definition                      string
	kind, ownerKind                 cluster.Kind
	wantsPods, isSystem, isOperated bool
}

func podUnder(webhook AdmissionWebhook) Trait {
	return Trait{Description: "a pod under webhook " + webhook.Name + " of " + webhook.Configuration.Name, kind: webhook.Configuration.Kind}
}

func instanceOf(definition *systems.Definition) Trait {
	return Trait{Description: "an instance of " + definition.Name}
}

// Add notes that a namespace has a trait.
func (t *Ties) Add(namespace string, trait Trait) {
	if t.Traits[namespace] == nil {
		t.Traits[namespace] = sets.New[Trait]()
	}
	t.Traits[namespace].Insert(trait)
	t.anywhere.Insert(trait)
}

// has is false of nil Ties.
func (t *Ties) has(trait Trait) bool { return t != nil && t.anywhere.Has(trait) }

// Ties returns those of the View's namespaces.
func (v *View) Ties() *Ties {
	ties := &Ties{Shared: sets.New(metav1.NamespaceNone), Traits: map[string]sets.Set[Trait]{}, anywhere: sets.New[Trait]()}
	for trait, namespaces := range v.dependencies().covered {
		for _, namespace := range namespaces {
			ties.Add(namespace, trait)
		}
	}
	for _, s := range v.Health.Systems() {
		ties.Add(s.Lead().Namespace, instanceOf(s.Definition))
	}
	for _, w := range v.Workloads {
		if w.Definition != "" || w.Owner != nil || (w.Stateful && w.Kind.IsCustom()) {
			ties.Add(w.Namespace, v.traitOf(w))
		}
	}
	for _, pod := range v.podsReadForOthers() {
		ties.Shared.Insert(pod.Namespace)
	}
	for _, configuration := range cluster.All[*cluster.WebhookConfiguration](v.Snapshot) {
		for _, webhook := range configuration.AllWebhooks() {
			ties.Shared.Insert(webhook.ServiceNamespace)
			backend, _ := v.backendOf(&webhook)
			ties.share(backend)
		}
	}
	for _, budget := range v.Snapshot.Budgets() {
		// The use of an API is one finding for the whole cluster.
		if budget.WrittenThrough != nil {
			ties.Shared.Insert(budget.Namespace)
		}
	}
	for _, hang := range v.Hangs() {
		if hang.Webhook != nil || hang.Cause == DeadKubelet || hang.Cause == NodeOptsOut {
			ties.share(hang.Pods)
		}
	}
	return ties
}

func (t *Ties) share(pods []Member) {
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
