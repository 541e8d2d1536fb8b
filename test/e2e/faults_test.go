package e2e

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/test/lab"
)

const (
	// noticeWithin is the promise, at the default --watch.stale-after.
	noticeWithin = 2 * time.Minute
	quickToStale = "--watch.stale-after=10s"
)

// faultScene is two exporters behind one proxy, each with a namespace. One's
// gate is open and the other's closed, since a fault must move neither to open.
type faultScene struct {
	cluster      *lab.Cluster
	user         lab.User
	proxy        *faultProxy
	revokePods   func()
	well, sick   string
	open, closed *lab.Server
}

func startFaultCluster(t *testing.T) *lab.Cluster {
	t.Helper()
	c := lab.Start(t, lab.Options{})
	c.Create(t, lab.Node("node-0", ""), lab.Node("node-1", ""))
	return c
}

func newFaultScene(t *testing.T, c *lab.Cluster, name string, args ...string) *faultScene {
	t.Helper()
	s := &faultScene{cluster: c, well: name + "-well", sick: name + "-sick"}
	for _, namespace := range []string{s.well, s.sick} {
		set := lab.StatefulSet(namespace, "db", 2)
		c.Create(t, lab.Namespace(namespace), set)
		for i := range 2 {
			state := lab.PodState{Unready: namespace == s.sick && i == 0}
			c.Create(t, lab.Pod(namespace, fmt.Sprint("db-", i), fmt.Sprint("node-", i), lab.Running(state, time.Now()), func(pod *corev1.Pod) {
				pod.Labels = set.Spec.Template.Labels
				pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
			}))
		}
	}
	s.user = c.NewUser(t,
		lab.Rule("", "nodes,persistentvolumes,persistentvolumeclaims,configmaps", "list,watch"),
		lab.Rule("apps,policy,storage.k8s.io", "*", "list,watch"))
	s.grantPods(t)
	s.proxy = startFaultProxy(t, c, s.user)
	args = append([]string{"--kubeconfig", s.proxy.kubeconfig, "--grace=0s", "--gate.clear-after=0s"}, args...)
	s.open = lab.SpawnServer(t, append([]string{"-n", s.well}, args...)...)
	s.closed = lab.SpawnServer(t, append([]string{"-n", s.sick}, args...)...)
	awaitVerdict(t, s.open, "safe", http.StatusOK)
	awaitVerdict(t, s.closed, "blocked", http.StatusServiceUnavailable)
	return s
}

func (s *faultScene) grantPods(t *testing.T) {
	s.revokePods = s.cluster.Grant(t, s.user, metav1.NamespaceAll, lab.Rule("", "pods", "list,watch"))
}

func awaitVerdict(t *testing.T, server *lab.Server, verdict string, gate int) {
	t.Helper()
	server.WaitReady(t)
	lab.Eventually(t, "the verdict "+verdict, func() error {
		if got := server.Get(t, "/gate"); got.Code != gate {
			return fmt.Errorf("/gate answers %d %s", got.Code, got.Body)
		}
		return server.Scrape(t).Expect(1, "holdpoint_verdict", "verdict="+verdict)
	})
}

// awaitBlindness waits until both exporters know that they cannot see, and
// fails if the closed gate opens meanwhile.
func (s *faultScene) awaitBlindness(t *testing.T) {
	t.Helper()
	lab.Eventually(t, "the checks to fail", func() error {
		s.requireClosed(t)
		// Only the gate is asked until it moves: a scrape costs far more.
		if s.open.Get(t, "/gate").Code == http.StatusOK {
			return errors.New("the open gate is still open")
		}
		return s.closed.Scrape(t).Expect(1, "holdpoint_check_status", "check=rollout", "status=failed")
	})
	awaitVerdict(t, s.open, "unknown", http.StatusServiceUnavailable)
	s.requireClosed(t)
}

func (s *faultScene) requireClosed(t *testing.T) {
	t.Helper()
	if got := s.closed.Get(t, "/gate"); got.Code != http.StatusServiceUnavailable {
		t.Fatalf("the closed gate answers %d %s", got.Code, got.Body)
	}
}

// swap breaks the well workload and mends the sick one.
func (s *faultScene) swap(t *testing.T) {
	t.Helper()
	for namespace, ready := range map[string]corev1.ConditionStatus{s.well: corev1.ConditionFalse, s.sick: corev1.ConditionTrue} {
		patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","status":%q}]}}`, ready)
		pods := s.cluster.Client.CoreV1().Pods(namespace)
		if _, err := pods.Patch(t.Context(), "db-0", types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
			t.Fatal(err)
		}
	}
}

// awaitSwap waits until both exporters have caught up with swap, unaided.
func (s *faultScene) awaitSwap(t *testing.T) {
	t.Helper()
	awaitVerdict(t, s.open, "blocked", http.StatusServiceUnavailable)
	awaitVerdict(t, s.closed, "safe", http.StatusOK)
}

// endure runs a fault under which the cluster changes unseen.
func (s *faultScene) endure(t *testing.T, heal func()) {
	t.Helper()
	s.awaitBlindness(t)
	s.swap(t)
	s.requireClosed(t)
	heal()
	s.awaitSwap(t)
}

func TestFaults(t *testing.T) {
	t.Parallel()
	c := startFaultCluster(t)
	// The cases only wait, so they run at once whatever -parallel says.
	var cases sync.WaitGroup
	defer cases.Wait()
	run := func(name string, test func(t *testing.T)) { cases.Go(func() { t.Run(name, test) }) }

	run("silence at the default timings", func(t *testing.T) {
		s := newFaultScene(t, c, "silence")
		heal, began := s.proxy.silence(), time.Now()
		s.swap(t)
		s.awaitBlindness(t)
		if took := time.Since(began); took > noticeWithin {
			t.Errorf("it took %s to notice; the promise is %s", took, noticeWithin)
		}
		heal()
		s.awaitSwap(t)
	})
	run("429", func(t *testing.T) {
		s := newFaultScene(t, c, "throttled", quickToStale)
		s.endure(t, s.proxy.refuse(t, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests))
	})
	run("500", func(t *testing.T) {
		s := newFaultScene(t, c, "failing", quickToStale)
		s.endure(t, s.proxy.refuse(t, http.StatusInternalServerError, metav1.StatusReasonInternalError))
	})
	run("a permission withdrawn", func(t *testing.T) {
		s := newFaultScene(t, c, "forbidden", quickToStale)
		s.revokePods()
		s.endure(t, func() { s.grantPods(t) })
	})
	run("expired watches", func(t *testing.T) {
		s := newFaultScene(t, c, "expired", quickToStale)
		var expired atomic.Int32
		s.endure(t, s.proxy.expireWatches(t, &expired))
		lab.Eventually(t, "a watch to expire", func() error {
			if expired.Load() == 0 {
				return errors.New("none has tried to resume")
			}
			return nil
		})
		s.awaitSwap(t)
	})
	run("a restart", func(t *testing.T) {
		own := startFaultCluster(t)
		s := newFaultScene(t, own, "restart", quickToStale)
		own.APIServer.Kill()
		s.awaitBlindness(t)
		own.RestartAPIServer(t)
		awaitVerdict(t, s.open, "safe", http.StatusOK)
		s.requireClosed(t)
		s.swap(t)
		s.awaitSwap(t)
	})
	run("a definition removed", func(t *testing.T) { survivesLosingADefinition(t, startFaultCluster(t)) })
	run("ten thousand workloads", func(t *testing.T) { leaksNothing(t, c) })
}

func survivesLosingADefinition(t *testing.T, c *lab.Cluster) {
	definition := lab.CRD{Group: "zookeeper.pravega.io", Version: "v1beta1", Kind: "ZookeeperCluster", Status: true}
	var resource *unstructured.Unstructured
	c.InstallCRD(t, definition)
	c.Load(t, lab.Path(t, "examples", "znode-mismatch.yaml"), func(object *unstructured.Unstructured) {
		if object.GetKind() == definition.Kind {
			resource = object.DeepCopy()
		}
	})
	server := lab.Serve(t, "--kubeconfig", c.Kubeconfig, "--grace=0s", "--gate.clear-after=0s", "--zookeeper.dial=never", quickToStale)
	awaitFinding := func(reason string) {
		t.Helper()
		lab.Eventually(t, reason, func() error {
			if got := server.Get(t, "/gate"); got.Code == http.StatusOK {
				t.Fatalf("the gate opened: %s", got.Body)
			}
			if found := server.Scrape(t).Select("holdpoint_finding", "reason="+reason, "state=firing"); len(found) == 0 {
				return errors.New("it is not firing")
			}
			return nil
		})
	}
	awaitFinding("ZnodeStatusMismatch")

	c.RemoveCRD(t, definition)
	awaitFinding("NotJudged")

	c.InstallCRD(t, definition)
	c.Create(t, resource)
	adopt := fmt.Appendf(nil, `[{"op":"replace","path":"/metadata/ownerReferences/0/uid","value":%q}]`, resource.GetUID())
	sets := c.Client.AppsV1().StatefulSets(resource.GetNamespace())
	if _, err := sets.Patch(t.Context(), resource.GetName(), types.JSONPatchType, adopt, metav1.PatchOptions{}); err != nil {
		t.Fatal(err)
	}
	lab.Eventually(t, "the ensemble to be judged again", func() error {
		metrics := server.Scrape(t)
		if unjudged := metrics.Select("holdpoint_finding", "reason=NotJudged"); len(unjudged) > 0 {
			return fmt.Errorf("still %v", unjudged)
		}
		return metrics.Expect(1, "holdpoint_finding", "reason=ZnodeStatusMismatch")
	})
}

// leaksNothing creates and deletes workloads, each with a finding and so with a
// clock and series, and compares the exporter after the first batch and the last.
func leaksNothing(t *testing.T, c *lab.Cluster) {
	const namespace, batches, batch = "churn", 20, 500
	c.Create(t, lab.Namespace(namespace))
	server := lab.Serve(t, "--kubeconfig", c.Kubeconfig, "-n", namespace)
	sets := c.Client.AppsV1().StatefulSets(namespace)
	awaitFindings := func(want int) {
		lab.Eventually(t, "the findings to follow", func() error {
			if got := strings.Count(server.Get(t, "/metrics").Body, "\nholdpoint_finding{"); got != want {
				return fmt.Errorf("%d findings, not %d", got, want)
			}
			return nil
		})
	}
	var first footprint
	for i := range batches {
		for j := range batch {
			if _, err := sets.Create(t.Context(), lab.StatefulSet(namespace, "db-"+strconv.Itoa(i*batch+j), 2), metav1.CreateOptions{}); err != nil {
				t.Fatal(err)
			}
		}
		awaitFindings(batch)
		if err := sets.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
			t.Fatal(err)
		}
		awaitFindings(0)
		if i == 0 {
			first = footprintOf(t, server)
		}
	}
	// A leak of 100 bytes a workload would show.
	const spareGoroutines, spareHeap = 10, 100 * batches * batch
	lab.Eventually(t, "the exporter to be as it was", func() error {
		last := footprintOf(t, server)
		if last.series > first.series || last.goroutines > first.goroutines+spareGoroutines || last.heap > first.heap+spareHeap {
			return fmt.Errorf("it grew from %+v to %+v", first, last)
		}
		t.Logf("from %+v to %+v", first, last)
		return nil
	})
}

type footprint struct{ series, goroutines, heap int }

// footprintOf scrapes through a few collections, which empty the pools, and
// takes the heap at its smallest.
func footprintOf(t *testing.T, server *lab.Server) footprint {
	const collections = 3
	f, start := footprint{heap: math.MaxInt}, -1
	for {
		metrics := server.Scrape(t)
		value := func(name string) int { return int(metrics.Select(name)[0].Value) }
		f = footprint{series: len(metrics), goroutines: value("go_goroutines"), heap: min(f.heap, value("go_memstats_heap_alloc_bytes"))}
		if done := value("go_gc_duration_seconds_count"); start < 0 {
			start = done
		} else if done >= start+collections {
			return f
		}
	}
}
