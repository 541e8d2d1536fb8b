package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"

	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/record"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// rig is a guard over objects in memory. A change to them shows in a live read
// at once, and in the cache only after evaluate.
type rig struct {
	*fixture.Cluster
	t       *testing.T
	sets    []*appsv1.StatefulSet
	waivers []v1.Waiver
	policy  engine.Policy
	answers cluster.Answers
	now     time.Time
	cache   *engine.Evaluation
	leases  *memoryLeases
	events  *record.FakeRecorder
	// readFails is the error of every live read, or nil.
	readFails error
	guard     *Guard
}

// newRig adds a StatefulSet for each word of layout, with a pod on the node of
// each letter: "ab c" is x-0 on a, x-1 on b and y-0 on c. They make one group, db.
func newRig(t *testing.T, tolerates, layout string) *rig {
	r := &rig{
		Cluster: fixture.New("a", "b", "c", "d", "e", "f"), t: t, now: fixture.At(time.Hour),
		leases: &memoryLeases{byName: map[string]*coordinationv1.Lease{}}, events: record.NewFakeRecorder(1000),
	}
	for i, nodes := range strings.Fields(layout) {
		set := r.StatefulSet("xyz"[i:i+1], fixture.NetworkVolumes, strings.Split(nodes, "")...)
		set.Annotations = map[string]string{cluster.GroupAnnotation: "db", cluster.ToleratesAnnotation: tolerates}
		r.sets = append(r.sets, set)
	}
	r.Guard("f")
	r.guard = r.replica(v1.GuardEnforce)
	r.evaluate()
	return r
}

func (r *rig) replica(mode v1.GuardMode) *Guard {
	return New(Options{
		Mode: mode, ExemptUsers: []string{"operator"}, State: types.NamespacedName{Namespace: "holdpoint", Name: "holdpoint"},
		Latest: func() *engine.Evaluation { return r.cache }, CatchUp: func(context.Context) error { return nil },
		Read: r.read, Leases: r.leases,
		Now: func() time.Time { return r.now }, Events: r.events, Log: slog.New(slog.DiscardHandler),
	})
}

func (r *rig) evaluate() {
	evaluation, _ := engine.Evaluate(engine.Inputs{Snapshot: r.Snapshot(), Waivers: r.waivers, Answers: r.answers}, engine.Memory{}, r.policy, engine.At(r.now))
	r.cache = &evaluation
}

func (r *rig) read(_ context.Context, kind source.Kind, selection source.Selection) ([]cluster.Record, error) {
	selector, err := labels.Parse(selection.LabelSelector)
	if err != nil {
		return nil, err
	}
	var records []cluster.Record
	for _, o := range r.Objects {
		isOfKind := strings.HasSuffix(fmt.Sprintf("%T", o), "."+kind.Name.Name())
		isNamed := o.GetNamespace() == selection.Namespace && (selection.Name == "" || selection.Name == o.GetName())
		if isOfKind && isNamed && selector.Matches(labels.Set(o.GetLabels())) {
			records = append(records, kind.FromObject(o.DeepCopyObject().(fixture.Object)))
		}
	}
	return records, r.readFails
}

func (r *rig) down(pod string) { fixture.SetReady(r.Pod(pod), false, r.now) }

// replace gives a pod a successor that is Ready.
func (r *rig) replace(pod string) { r.Pod(pod).UID += "-next" }

func (r *rig) closeBudgetOver(app string) {
	r.Add(&policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: fixture.Namespace, Name: app},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}, MaxUnavailable: new(intstr.FromInt32(0)),
		},
		Status: policyv1.PodDisruptionBudgetStatus{ExpectedPods: 1, CurrentHealthy: 1, DesiredHealthy: 1},
	})
}

type option func(*admissionv1.AdmissionRequest, *metav1.DeleteOptions)

func withUID(uid types.UID) option {
	return func(_ *admissionv1.AdmissionRequest, o *metav1.DeleteOptions) {
		o.Preconditions = &metav1.Preconditions{UID: &uid}
	}
}

func reviewOf(pod string, options ...option) []byte {
	request := &admissionv1.AdmissionRequest{
		UID: "call", Resource: metav1.GroupVersionResource{Version: "v1", Resource: "pods"}, SubResource: "eviction",
		Operation: admissionv1.Create, Namespace: fixture.Namespace, Name: pod,
	}
	eviction := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{}}
	for _, apply := range options {
		apply(request, eviction.DeleteOptions)
	}
	request.Object = runtime.RawExtension{Object: eviction}
	body, _ := json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: request,
	})
	return body
}

func post(g *Guard, body []byte) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	g.Handler().ServeHTTP(recorder, httptest.NewRequestWithContext(context.Background(), http.MethodPost, fixture.GuardPath, bytes.NewReader(body)))
	return recorder
}

// ask checks what holds of every answer, and returns it.
func (r *rig) ask(g *Guard, pod string, options ...option) *admissionv1.AdmissionResponse {
	r.t.Helper()
	recorder := post(g, reviewOf(pod, options...))
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(recorder.Body.Bytes(), &review); err != nil || recorder.Code != http.StatusOK || review.Response.UID != "call" {
		r.t.Errorf("the answer for %s is %d %s", pod, recorder.Code, recorder.Body)
		return &admissionv1.AdmissionResponse{Result: &metav1.Status{}}
	}
	if status := review.Response.Result; !review.Response.Allowed && (status.Code != http.StatusTooManyRequests || status.Details != nil) {
		r.t.Errorf("a refusal must be a plain 429, and is %v", status)
	}
	return review.Response
}

func (r *rig) allows(pod string, options ...option) {
	r.t.Helper()
	if response := r.ask(r.guard, pod, options...); !response.Allowed {
		r.t.Errorf("%s should go, but: %s", pod, response.Result.Message)
	}
}

func (r *rig) refuses(pod, saying string, options ...option) {
	r.t.Helper()
	if response := r.ask(r.guard, pod, options...); response.Allowed || !strings.Contains(response.Result.Message, saying) {
		r.t.Errorf("%s should be refused with %q, and the answer is %v", pod, saying, response)
	}
}

// memoryLeases has the API server's rules for creating and updating.
type memoryLeases struct {
	coordinationclient.LeaseInterface
	mu     sync.Mutex
	byName map[string]*coordinationv1.Lease
	writes int
}

func (m *memoryLeases) Get(_ context.Context, name string, _ metav1.GetOptions) (*coordinationv1.Lease, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byName[name] == nil {
		return nil, apierrors.NewNotFound(coordinationv1.Resource("leases"), name)
	}
	return m.byName[name].DeepCopy(), nil
}

func (m *memoryLeases) Create(ctx context.Context, lease *coordinationv1.Lease, _ metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return m.Update(ctx, lease, metav1.UpdateOptions{})
}

func (m *memoryLeases) Update(_ context.Context, lease *coordinationv1.Lease, _ metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if stored := m.byName[lease.Name]; stored != nil && stored.ResourceVersion != lease.ResourceVersion {
		return nil, apierrors.NewConflict(coordinationv1.Resource("leases"), lease.Name, nil)
	}
	m.writes++
	lease = lease.DeepCopy()
	lease.ResourceVersion = strconv.Itoa(m.writes)
	m.byName[lease.Name] = lease
	return lease, nil
}

func (m *memoryLeases) List(context.Context, metav1.ListOptions) (*coordinationv1.LeaseList, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	list := &coordinationv1.LeaseList{}
	for _, name := range slices.Sorted(maps.Keys(m.byName)) {
		list.Items = append(list.Items, *m.byName[name])
	}
	return list, nil
}

func (m *memoryLeases) Delete(_ context.Context, name string, _ metav1.DeleteOptions) error {
	delete(m.byName, name)
	return nil
}

func (r *rig) recordedEvents() []string {
	var events []string
	for len(r.events.Events) > 0 {
		events = append(events, <-r.events.Events)
	}
	return events
}
