package manifest

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/eviction"
)

// Target is a real cluster to apply manifests to.
type Target struct {
	Snapshot *cluster.Snapshot
	// Records are those that the Snapshot was made of.
	Records map[cluster.Ref]cluster.Record
}

// world is a cluster while it is being imagined.
type world struct {
	set     *Set
	origin  cluster.Origin
	records map[cluster.Ref]cluster.Record
	// installed is long enough ago for everything to have settled.
	installed time.Time
	// controlled has the Target's records by their controller.
	controlled map[cluster.Ref][]cluster.Record
	// vacated counts, for a controller that the manifests replace, its former pods on each node.
	vacated map[cluster.Ref]map[string]int

	// isInvented is true without a Target. rows then counts the nodes in each of the zones.
	isInvented bool
	zones      sets.Set[string]
	rows       int
}

// Imagine returns a cluster on which the manifests have been running for a day. Without a
// Target, it has three zones and room to spare.
func (s *Set) Imagine(onto *Target, now time.Time) (*cluster.Snapshot, error) {
	w := &world{
		set: s, installed: now.Add(-24 * time.Hour), isInvented: onto == nil, zones: sets.New[string](),
		records: map[cluster.Ref]cluster.Record{}, controlled: map[cluster.Ref][]cluster.Record{}, vacated: map[cluster.Ref]map[string]int{},
	}
	w.start(onto)
	families, err := w.families()
	if err != nil {
		return nil, err
	}
	claims, err := w.keepTheRest()
	if err != nil {
		return nil, err
	}
	if w.isInvented {
		w.inventNodes(families)
	}
	w.schedule(families, claims)
	w.recountBudgets(families)
	return w.snapshot(), nil
}

func (w *world) start(onto *Target) {
	if onto == nil {
		w.origin = cluster.Origin{FromFiles: true, Coverage: cluster.Coverage{}}
		for name, kind := range w.set.kinds {
			w.origin.Coverage[name] = cluster.KindCoverage{Availability: cluster.Synced}
			if kind.Custom {
				w.origin.Coverage[name] = cluster.KindCoverage{Availability: cluster.NotInstalled}
			}
		}
		return
	}
	w.origin, w.records = onto.Snapshot.Origin, maps.Clone(onto.Records)
	for _, record := range onto.Records {
		owner := record.Metadata().OwnerRef()
		w.controlled[owner] = append(w.controlled[owner], record)
	}
}

func (w *world) snapshot() *cluster.Snapshot {
	origin := w.origin
	origin.Coverage = maps.Clone(origin.Coverage)
	return cluster.NewSnapshot(origin, slices.Collect(maps.Values(w.records)))
}

type apiObject interface {
	metav1.Object
	runtime.Object
}

// keep converts an object as one from an API server would be. It returns nil if no check cares about it.
func (w *world) keep(kind cluster.Kind, object apiObject) cluster.Record {
	return w.keepRecord(w.set.kinds[kind].FromObject(object))
}

func (w *world) keepRecord(record cluster.Record) cluster.Record {
	if record != nil {
		w.records[record.Metadata().Ref()] = record
	}
	return record
}

// retire removes the pods of a controller that a manifest replaces. Their claims stay.
func (w *world) retire(controller cluster.Ref) {
	w.vacated[controller] = map[string]int{}
	for owned := slices.Clone(w.controlled[controller]); len(owned) > 0; owned = owned[1:] {
		switch record := owned[0].(type) {
		case *cluster.Pod:
			w.vacated[controller][record.Node]++
			delete(w.records, record.Ref())
		case *cluster.ReplicaSet:
			owned = append(owned, w.controlled[record.Ref()]...)
			delete(w.records, record.Ref())
		}
	}
}

// keepTheRest converts what needs no controller, and returns the claims, which need a pod first.
func (w *world) keepTheRest() ([]*corev1.PersistentVolumeClaim, error) {
	var claims []*corev1.PersistentVolumeClaim
	for _, o := range w.set.Objects {
		w.ensureNamespace(o.Namespace)
		kind, isRead := w.set.kinds[o.Kind]
		if o.Kind == cluster.KindClaim {
			claim, err := decode[corev1.PersistentVolumeClaim](o)
			if err != nil {
				return nil, err
			}
			claims = append(claims, claim)
		}
		if !isRead || kind.Custom && o.Kind != cluster.KindAPIService || runsPods(o.Kind) || o.Kind == cluster.KindPod || o.Kind == cluster.KindClaim {
			continue
		}
		switch record := kind.FromJSON(o.JSON).(type) {
		case *cluster.Malformed:
			return nil, o.fault(record.Problem)
		case *cluster.WebhookConfiguration:
			// A backend that is installed by other means is not down.
			if !w.isInvented || !slices.ContainsFunc(slices.Concat(record.Webhooks, record.OnPodCreation), w.lacksBackend) {
				w.keepRecord(record)
			}
		default:
			w.keepRecord(record)
		}
	}
	return claims, nil
}

func (w *world) lacksBackend(webhook cluster.Webhook) bool {
	return w.set.Find(webhook.Service()) == nil
}

func (w *world) ensureNamespace(name string) {
	if name != "" && w.records[cluster.Ref{Kind: cluster.KindNamespace, Name: name}] == nil {
		w.keep(cluster.KindNamespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}})
	}
}

// recountBudgets drops the status of each budget over imagined pods, so that the checks compute it.
func (w *world) recountBudgets(families []*family) {
	var budgets []*cluster.Budget
	for _, record := range w.records {
		if budget, is := record.(*cluster.Budget); is {
			budgets = append(budgets, budget)
		}
	}
	index := eviction.NewIndex(budgets)
	for _, f := range families {
		for _, pod := range f.pods {
			for _, b := range index.Selecting(&cluster.Pod{Meta: cluster.Meta{Namespace: pod.Namespace}, Labels: cluster.NewLabels(pod.Labels)}) {
				w.keepRecord(&cluster.Budget{
					Meta: b.Meta, Selector: b.Selector, MinAvailable: b.MinAvailable, MaxUnavailable: b.MaxUnavailable, AlwaysAllow: b.AlwaysAllow, Observed: true,
				})
			}
		}
	}
}
