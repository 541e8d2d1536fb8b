package captures_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/test/captures"
)

var histories = flag.Uint64("histories", 40, "how many seeded clusters to change at random")

// history is a cluster that changes at random. It is made of captures, and of small
// namespaces whose pods compete for three or four nodes.
type history struct {
	*rand.Rand
	origin cluster.Origin
	now    time.Time
	// addresses are in order, and include those of the records that are deleted.
	addresses      []cluster.Ref
	first, current map[cluster.Ref]cluster.Record
	touched        map[string]bool
	nodes          []string
	answers        cluster.Answers
}

func pickOne[T any](h *history, choices ...T) T { return choices[h.IntN(len(choices))] }

func newHistory(seed uint64, captured [][]cluster.Record, taken []time.Time) *history {
	h := &history{Rand: rand.New(rand.NewPCG(seed, 0)), first: map[cluster.Ref]cluster.Record{}, touched: map[string]bool{}, now: fixture.At(time.Minute)}
	h.nodes = []string{"a", "b", "c", "d"}[:3+h.IntN(2)]
	for range h.IntN(3) {
		i := h.IntN(len(captured))
		h.add(captured[i])
		h.now = taken[i]
	}
	for i := range 5 {
		c := h.generate(fmt.Sprint("team-", i))
		h.add(c.AllRecords())
		h.origin = c.Origin
	}
	for at := range h.first {
		h.origin.Coverage[at.Kind], h.touched[at.Namespace] = cluster.KindCoverage{Availability: cluster.Synced}, true
	}
	h.addresses, h.current = slices.SortedFunc(maps.Keys(h.first), cluster.Ref.Compare), maps.Clone(h.first)
	h.origin.Replies, h.answers = cluster.Replies{}, cluster.Answers{}
	return h
}

func (h *history) add(records []cluster.Record) {
	for _, record := range records {
		h.first[record.Metadata().Ref()] = record
	}
}

// generate makes a namespace, and the objects outside it that go with it.
func (h *history) generate(namespace string) *fixture.Cluster {
	c := fixture.New(h.nodes...)
	rules := fixture.RandomRules{Rand: h.Rand, Apps: []string{"db"}, Namespaces: []string{"team-0", "team-1"}, Zones: []string{"z"}, HostPort: 80}
	c.Zone("z", h.nodes...)
	set := c.StatefulSet(namespace, pickOne(h, fixture.NetworkVolumes, fixture.NetworkVolumes, fixture.LocalVolumes),
		pickOne(h, h.nodes...), pickOne(h, h.nodes...), pickOne(h, h.nodes...))
	c.Label(set, pickOne(h, "app=db", "app=db", "app=db,app.kubernetes.io/name=etcd"))
	spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}
	if h.IntN(5) == 0 {
		spec = rules.Pod("").Spec
	}
	spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(pickOne(h, "100m", "700m", "1"))}
	c.EachPodSpec(set, func(own *corev1.PodSpec) { own.Containers, own.Affinity = spec.Containers, spec.Affinity })
	if h.IntN(3) > 0 {
		c.Add(&policyv1.PodDisruptionBudget{ObjectMeta: set.ObjectMeta, Spec: policyv1.PodDisruptionBudgetSpec{
			MaxUnavailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
		}})
	}
	web := c.OwnedPod("web", fixture.Owner("apps/v1", "ReplicaSet", "web"), fixture.NoClaims, pickOne(h, h.nodes...))
	web.Spec.Containers, web.Labels["team"] = spec.Containers, namespace
	c.Service("web", web)
	if h.IntN(8) == 0 {
		c.Add(h.webhookOf(namespace))
	}
	for _, node := range h.nodes {
		c.Add(&storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
			{Name: "disk", Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(2))}},
		}}})
	}
	attaches := h.IntN(3) == 0
	for _, object := range c.Objects {
		if object.GetNamespace() != "" {
			object.SetNamespace(namespace)
		}
		if volume, isVolume := object.(*corev1.PersistentVolume); isVolume && attaches {
			volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "disk"}
		}
	}
	return c
}

func (h *history) webhookOf(namespace string) *admissionv1.ValidatingWebhookConfiguration {
	return &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: namespace}, Webhooks: []admissionv1.ValidatingWebhook{{
		Name: namespace + ".example.com", FailurePolicy: new(admissionv1.Fail),
		ObjectSelector: &metav1.LabelSelector{MatchLabels: pickOne(h, map[string]string{"app": "db"}, map[string]string{"team": "team-2"})},
		ClientConfig:   admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: namespace, Name: "web"}},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{pickOne(h, "pods", "pods", "pods/eviction")}},
		}},
	}}}
}

// step lets some time pass, and mostly changes one thing.
func (h *history) step() {
	h.now = h.now.Add(pickOne(h, time.Second, time.Second, 20*time.Second, 70*time.Second, 11*time.Minute))
	for at, record := range h.current {
		// An operator that was running goes on, but for the gaps that the longer steps make.
		if lease, isLease := record.(*cluster.Lease); isLease && h.now.Second()%8 > 0 {
			renewed := *lease
			renewed.Renewed = h.now
			h.current[at] = &renewed
		}
	}
	at := pickOne(h, h.addresses...)
	for wantsPod := h.IntN(4) > 0; wantsPod && at.Kind != cluster.KindPod; {
		at = pickOne(h, h.addresses...)
	}
	switch record, chance := h.current[at], h.IntN(100); {
	case chance < 15:
		return
	case chance < 25:
		h.origin.Replies = maps.Clone(h.origin.Replies)
		h.origin.Replies[h.first[at].Metadata().UID] = cluster.Reply{Outcome: pickOne(h, v1.OutcomeBehind, v1.OutcomeInStep)}
		h.answers = cluster.Answers{"lag": {Doubt: pickOne(h, "", "it has no series")}}
		return
	case chance < 38, record == nil:
		h.current[at] = h.first[at]
	case chance < 50:
		delete(h.current, at)
	default:
		h.current[at] = h.changed(record)
	}
	h.touched[at.Namespace] = true
}

func (h *history) changed(record cluster.Record) cluster.Record {
	switch old := record.(type) {
	case *cluster.Node:
		node := *old
		node.Cordoned, node.Down = h.IntN(2) == 0, h.IntN(4) == 0
		node.Ready = !node.Down
		return &node
	case *cluster.Pod:
		pod := *old
		switch h.IntN(5) {
		case 0:
			pod.ReadyCondition, pod.ReadyChanged = !pod.ReadyCondition, h.now
		case 1:
			pod.Deletion = &cluster.Deletion{Asked: h.now, Deadline: h.now.Add(pickOne(h, 30*time.Second, time.Hour))}
		case 2:
			pod.Node, pod.Phase, pod.ReadyCondition = "", corev1.PodPending, false
		default:
			pod.Node, pod.Phase, pod.ReadyCondition, pod.Deletion = pickOne(h, h.nodes...), corev1.PodRunning, true, nil
			pod.UID = types.UID(fmt.Sprint(h.Uint64()))
		}
		return &pod
	}
	return record
}

// snapshots returns one that is updated as a watch would, and one that is made from nothing.
func (h *history) snapshots(last *cluster.Snapshot) (updated, whole *cluster.Snapshot) {
	all, changed := slices.Collect(maps.Values(h.current)), map[string][]cluster.Record{}
	for namespace := range h.touched {
		changed[namespace] = slices.DeleteFunc(slices.Clone(all), func(r cluster.Record) bool { return r.Metadata().Namespace != namespace })
	}
	clear(h.touched)
	return last.Update(h.origin, changed, all), cluster.NewSnapshot(h.origin, all)
}

// outcomeOf is all that an evaluation gives to its readers, and to the next.
func outcomeOf(e engine.Evaluation, memory engine.Memory) []any {
	r := e.Report
	return []any{r.Report, r.Instances, r.Masks, r.Layouts, r.FormerNames, r.KnownNodes, memory.Clocks(), r.Rehearse("a").Effects}
}

func TestAnEvaluationOfWhatChangedEqualsOneOfEverything(t *testing.T) {
	t.Parallel()
	const steps = 40
	captured, taken := recordsOfCaptures(t)
	policy := engine.Policy{}
	policy.Grouping.Queries = []systems.Query{{Namespace: "team-3", PromQL: "lag", Why: "it lags"}}
	var partly uint64
	for seed := range *histories {
		h := newHistory(seed, captured, taken)
		last := engine.Evaluation{Snapshot: &cluster.Snapshot{}, Workloads: &cluster.Workloads{}}
		var memory, reference engine.Memory
		for step := range steps {
			updated, whole := h.snapshots(last.Snapshot)
			var got, want engine.Evaluation
			got, memory = engine.Evaluate(engine.Inputs{Snapshot: updated, Answers: h.answers}, memory, policy, engine.At(h.now))
			want, reference = engine.Evaluate(engine.Inputs{Snapshot: whole, Answers: h.answers}, reference, policy, engine.At(h.now))
			if got, want := outcomeOf(got, memory), outcomeOf(want, reference); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, step %d (-everything +what changed):\n%s", seed, step, cmp.Diff(want, got))
			}
			isKept := func(w *cluster.Workload) bool { return last.Workloads.At(w.Address) == w }
			if got.Workloads != last.Workloads && slices.ContainsFunc(got.Workloads.All, isKept) {
				partly++
			}
			last = got
			h.step()
		}
	}
	if t.Logf("%d of %d evaluations judged only some namespaces", partly, *histories*steps); partly < *histories*steps/5 {
		t.Error("that is too few to show anything")
	}
}

// recordsOfCaptures converts one or two of each operator, and says when each was taken.
func recordsOfCaptures(t *testing.T) (captured [][]cluster.Record, taken []time.Time) {
	t.Helper()
	kinds := map[cluster.Kind]source.Kind{}
	for _, kind := range source.Kinds(source.Scope{}) {
		kinds[kind.Name] = kind
	}
	for _, name := range []string{
		"cassop-rolling", "cassop-imageconfig-drift", "casskop-stuck", "zk-metaroot-stuck", "cnpg-cordoned", "cnpg-healthy", "eck-yellow",
		"pgo-healthy", "promop-rolling", "rabbitmq-healthy", "rollout-healthy", "zalando-rolling",
	} {
		text, err := captures.Capture{Name: name}.Objects()
		var list struct{ Items []json.RawMessage }
		if err = errors.Join(err, yaml.Unmarshal(text, &list)); err != nil {
			t.Fatal(err)
		}
		var records []cluster.Record
		var newest time.Time
		for _, item := range list.Items {
			var head metav1.PartialObjectMetadata
			if err := json.Unmarshal(item, &head); err != nil {
				t.Fatal(err)
			}
			newest = cluster.Latest(newest, head.CreationTimestamp.UTC())
			if kind, isRead := kinds[cluster.KindOf(head.GroupVersionKind().Group, head.Kind)]; isRead {
				records = append(records, kind.FromJSON(item))
			}
		}
		captured, taken = append(captured, slices.DeleteFunc(records, func(r cluster.Record) bool { return r == nil })), append(taken, newest)
	}
	return captured, taken
}
