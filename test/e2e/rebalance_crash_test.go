package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/gate/rebalance"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/lab"
)

// moveProxy stands between an exporter and the API server, and can hold one of
// the rebalancer's writes until the test has done something.
type moveProxy struct {
	kubeconfig string
	trap       atomic.Pointer[moveTrap]
}

// moveTrap holds the next write of a kind: before the API server sees it, or
// once it has been made but before Holdpoint hears so.
type moveTrap struct {
	write    string
	before   bool
	sprung   chan *moveProxy
	released chan struct{}
}

func newMoveProxy(t *testing.T, c *lab.Cluster, user lab.User) *moveProxy {
	t.Helper()
	p, config := &moveProxy{}, rest.CopyConfig(c.Config)
	config.BearerToken = user.Token
	proxy := httputil.NewSingleHostReverseProxy(moveMust(url.Parse(config.Host))(t))
	proxy.Transport, proxy.FlushInterval, proxy.ErrorLog = moveMust(rest.TransportFor(config))(t), -1, log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.StatusCode < http.StatusMultipleChoices {
			p.spring(t.Context(), response.Request, false)
		}
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.spring(t.Context(), r, true)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.kubeconfig = lab.WriteFile(t, "kubeconfig", fmt.Sprintf(
		"{current-context: lab, contexts: [{name: lab, context: {cluster: lab}}], clusters: [{name: lab, cluster: {server: %q}}]}", server.URL))
	return p
}

func (p *moveProxy) spring(ctx context.Context, r *http.Request, before bool) {
	trap := p.trap.Load()
	if trap == nil || trap.before != before || trap.write != moveWrite(r) || !p.trap.CompareAndSwap(trap, nil) {
		return
	}
	trap.sprung <- p
	select {
	case <-trap.released:
	case <-ctx.Done():
	}
}

func moveWrite(r *http.Request) string {
	switch {
	case r.Method == http.MethodGet || r.URL.Query().Has("dryRun"):
		return ""
	case strings.Contains(r.URL.Query().Get("fieldManager"), "journal"):
		return "journal"
	case r.Method == http.MethodDelete:
		return "drop"
	case strings.HasSuffix(r.URL.Path, "/eviction"):
		return "evict"
	case strings.Contains(r.URL.Path, "/persistentvolumeclaims/"):
		return "consume"
	case strings.Contains(r.URL.Path, "/nodes/"):
		return "taint"
	}
	return ""
}

func newMoveTrap(write string, before bool, proxies ...*moveProxy) *moveTrap {
	trap := &moveTrap{write: write, before: before, sprung: make(chan *moveProxy, len(proxies)), released: make(chan struct{})}
	for _, p := range proxies {
		p.trap.Store(trap)
	}
	return trap
}

func (trap *moveTrap) wait(t *testing.T) *moveProxy {
	t.Helper()
	select {
	case p := <-trap.sprung:
		return p
	case <-time.After(lab.Patience):
		t.Fatalf("Holdpoint made no %s write", trap.write)
		return nil
	}
}

// moveCrashes is a cluster whose exporter is killed over and over.
type moveCrashes struct {
	*lab.Cluster
	proxy  *moveProxy
	server *lab.Server
}

func moveExporter(t *testing.T, p *moveProxy, args ...string) *lab.Server {
	t.Helper()
	return lab.Serve(t, append([]string{
		"--kubeconfig", p.kubeconfig, "--state.configmap=holdpoint/state", "--gate.clear-after=0s",
		"--rebalance.namespaces=steps,effects,races,gpu,rivals", "--rebalance.drop-delay=0s",
	}, args...)...)
}

// kill ends the exporter at a trap, and sets the next one before it restarts.
func (m *moveCrashes) kill(t *testing.T, at *moveTrap, next func() string) *moveTrap {
	t.Helper()
	at.wait(t)
	m.server.Kill()
	close(at.released)
	trap := newMoveTrap(next(), false, m.proxy)
	// This spares the wait for the Lease to expire, which has a test of its own.
	if err := m.Client.CoordinationV1().Leases("holdpoint").Delete(t.Context(), "state", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	m.server.Restart(t)
	return trap
}

func (m *moveCrashes) moves(t *testing.T) []v1.Move {
	t.Helper()
	stored := moveMust(m.Client.CoreV1().ConfigMaps("holdpoint").Get(t.Context(), "state", metav1.GetOptions{}))(t)
	return moveMust(rebalance.Moves(stored.Data))(t)
}

// waitEnded waits until the journal holds this many moves, all ended.
func (m *moveCrashes) waitEnded(t *testing.T, count int, detail string) {
	t.Helper()
	lab.Eventually(t, "the move to end", func() error {
		if moves := m.moves(t); len(moves) != count || moves[0].UnderWay() {
			return fmt.Errorf("the journal has %+v", moves)
		}
		return nil
	})
	if last := m.moves(t)[0]; !strings.Contains(last.Detail, detail) {
		t.Fatalf("want %q, have %+v", detail, last)
	}
}

func TestRebalancerUnderFire(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.Namespace("holdpoint"), lab.StorageClass())
	two := moveLayout{claims: []string{"data", "wal"}}
	sites := newMoveSites(t, c, map[string]moveLayout{"steps": two, "effects": two, "races": {}, "gpu": moveNeedingGPUs(), "rivals": {replicas: 3}})
	user := moveAccount(t, c, "steps", "effects", "races", "gpu", "rivals")
	m := &moveCrashes{Cluster: c, proxy: newMoveProxy(t, c, user)}
	m.server = moveExporter(t, m.proxy)

	// Each goes on from where the one before has left the journal.
	_ = t.Run("killed after each journal step", func(t *testing.T) { m.killAfterSteps(t, sites["steps"]) }) &&
		t.Run("killed after each write to the cluster", func(t *testing.T) { m.killAfterEffects(t, sites["effects"]) }) &&
		t.Run("others write at the last moment", func(t *testing.T) { m.loseRaces(t, sites["races"]) }) &&
		t.Run("the scheduler refuses for another reason", func(t *testing.T) { m.callOff(t, sites["gpu"]) }) &&
		t.Run("the leader of two is killed", func(t *testing.T) { m.killLeader(t, sites["rivals"], user) })

	want := []string{"effects/data-db-1", "effects/wal-db-1", "races/data-db-1", "rivals/data-db-2", "steps/data-db-1", "steps/wal-db-1"}
	if diff := cmp.Diff(want, moveDeletions(t, c, user)); diff != "" {
		t.Errorf("the audit log has other deletions: %s", diff)
	}
}

func (m *moveCrashes) killAfterSteps(t *testing.T, s *moveSite) {
	trap := newMoveTrap("journal", false, m.proxy)
	s.allowDrop(t)
	for _, step := range []string{"consume", "fence", "evict", "watch", "drop", "replace", "unfence", "verify", "finish"} {
		trap = m.kill(t, trap, func() string {
			if move := m.moves(t)[0]; move.Step != step || !move.UnderWay() {
				t.Fatalf("want step %s, have %+v", step, move)
			}
			// Every other finding is still within its grace, so it is the move that blocks.
			var report finding.Report
			result := lab.Holdpoint(t, "check", "--kubeconfig", m.Kubeconfig, "--state.configmap=holdpoint/state", "--no-collector.spread", "-n", s.name, "-o", "json")
			if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || report.Summary != "pod steps/db-1 is being moved" || result.Code != 1 {
				t.Errorf("at step %s: %s", step, result)
			}
			return "journal"
		})
	}
	trap.wait(t)
	close(trap.released)
	m.waitEnded(t, 1, "Moved pod db-1")
	s.expectEnd(t, "db-1", "data-db-1", "wal-db-1")
}

func (m *moveCrashes) killAfterEffects(t *testing.T, s *moveSite) {
	trap := newMoveTrap("consume", false, m.proxy)
	s.allowDrop(t, "data-db-1", "wal-db-1")
	trap = m.kill(t, trap, func() string { return "taint" })
	m.waitEnded(t, 2, "No claim was deleted. Another attempt needs fresh consent.")
	s.expectEnd(t, "")
	lab.Eventually(t, "the failure to be exported", func() error {
		if failures := m.server.Scrape(t).Select("holdpoint_rebalance_last_failure_timestamp_seconds", "workload_namespace="+s.name); len(failures) != 1 {
			return fmt.Errorf("have %v", failures)
		}
		return nil
	})

	s.allowDrop(t)
	for _, next := range []string{"evict", "drop", "drop", "taint", "none"} {
		trap = m.kill(t, trap, func() string { return next })
	}
	m.waitEnded(t, 3, "Moved pod db-1")
	s.expectEnd(t, "db-1", "data-db-1", "wal-db-1")
}

func (m *moveCrashes) loseRaces(t *testing.T, s *moveSite) {
	fencing := newMoveTrap("taint", true, m.proxy)
	s.allowDrop(t, "data-db-1")
	fencing.wait(t)
	if gate := m.server.Get(t, "/gate"); gate.Code != http.StatusServiceUnavailable || m.server.Scrape(t).Expect(0, "holdpoint_upgradeable") != nil {
		t.Errorf("the gate is open as the move begins: %s", gate.Body)
	}
	s.Kubectl(t, "patch", "node", s.node("a"), "-p", `{"spec": {"unschedulable": true, "taints": [{"key": "example.com/theirs", "effect": "NoSchedule"}]}}`)
	dropping := newMoveTrap("drop", true, m.proxy)
	close(fencing.released)

	dropping.wait(t)
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: "db-1"}, Target: corev1.ObjectReference{Kind: "Node", Name: s.node("a")}}
	if err := m.Client.CoreV1().Pods(s.name).Bind(t.Context(), binding, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	s.waitPod(t, "db-1", "running on the claim", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
	close(dropping.released)

	m.waitEnded(t, 4, "Moved pod db-1")
	s.expectEnd(t, "db-1", "data-db-1")
	if spec := s.nodes(t)[0].Spec; !spec.Unschedulable || len(spec.Taints) != 1 {
		t.Errorf("the cordon or the taint of another was undone: %v", spec)
	}
}

// moveNeedingGPUs has them on node a alone, which the planner cannot see.
func moveNeedingGPUs() moveLayout {
	const gpu = "example.com/gpu"
	return moveLayout{
		a: func(node *corev1.Node) { node.Status.Allocatable[gpu] = resource.MustParse("2") },
		set: func(set *appsv1.StatefulSet) {
			set.Spec.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{gpu: resource.MustParse("1")}
		},
	}
}

func (m *moveCrashes) callOff(t *testing.T, s *moveSite) {
	offer := func(gpus string) {
		s.Kubectl(t, "patch", "node", s.node("a"), "--subresource=status", "--type=merge", "-p", `{"status":{"allocatable":{"example.com/gpu":`+gpus+`}}}`)
	}
	// Holdpoint leaves a resource that no node offers to a scheduler's extender, and so begins the move.
	offer("null")
	s.allowDrop(t, "data-db-1")
	s.waitPod(t, "db-1", "refused", func(pod *corev1.Pod) bool {
		return strings.Contains(pod.Status.String(), "Insufficient example.com/gpu")
	})
	lab.Consistently(t, 2*time.Second, "the claim to be kept", func() error {
		if move := m.moves(t)[0]; move.Step != "evict" && move.Step != "watch" {
			return fmt.Errorf("the move is at %+v", move)
		}
		return nil
	})
	offer(`"2"`)
	s.Kubectl(t, "taint", "node", s.node("a"), cluster.FenceTaint+":NoSchedule-")
	m.waitEnded(t, 5, "No claim was deleted. Another attempt needs fresh consent.")
	s.expectEnd(t, "")
}

// killLeader kills it with the claim deleted and the journal not yet saying so.
// Three replicas on one node still call for a move after the first.
func (m *moveCrashes) killLeader(t *testing.T, s *moveSite, user lab.User) {
	m.server.Terminate(t)
	proxies, servers := []*moveProxy{m.proxy, newMoveProxy(t, m.Cluster, user)}, map[*moveProxy]*lab.Server{}
	for _, p := range proxies {
		servers[p] = moveExporter(t, p, "--leader-elect.lease-duration=6s", "--leader-elect.renew-deadline=5s", "--leader-elect.retry-period=500ms")
	}
	trap := newMoveTrap("drop", false, proxies...)
	s.allowDrop(t)
	leader := trap.wait(t)
	servers[leader].Kill()
	close(trap.released)

	m.waitEnded(t, 6, "Moved pod db-2")
	s.expectEnd(t, "db-2", "data-db-2")
	evictions := slices.DeleteFunc(m.Requests(t, user), func(r lab.Request) bool {
		return r.Namespace != s.name || r.Resource != "pods/eviction" || r.Name == "db-2"
	})
	if len(evictions) > 0 {
		t.Errorf("another replica was disturbed: %v", evictions)
	}
}
