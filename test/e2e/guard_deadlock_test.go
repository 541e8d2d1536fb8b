package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/holdpoint/holdpoint/test/lab"
)

// guardScene is a guarded namespace with nodes of its own.
type guardScene struct {
	*guardSite
	ns string
}

func (s *guardSite) scene(t *testing.T, namespace string, nodes ...string) guardScene {
	t.Helper()
	scene := guardScene{s, namespace}
	s.Create(t, s.namespace(namespace))
	scene.addNodes(t, nodes...)
	return scene
}

func (s guardScene) node(short string) string { return s.ns + "-" + short }

func (s guardScene) addNodes(t *testing.T, nodes ...string) {
	t.Helper()
	for _, node := range nodes {
		s.Create(t, lab.Node(s.node(node), s.ns))
	}
}

// addSet returns once a StatefulSet of a group is Ready. Its pods can run only on
// the node that is named, or else on any of the scene's.
func (s guardScene) addSet(t *testing.T, name, group string, replicas int32, node string) {
	t.Helper()
	s.Create(t, lab.StatefulSet(s.ns, name, replicas, func(set *appsv1.StatefulSet) {
		set.Annotations = map[string]string{"holdpoint.io/group": group}
		set.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: s.ns}
		if node != "" {
			set.Spec.Template.Spec.NodeSelector[corev1.LabelHostname] = s.node(node)
		}
	}))
	s.WaitReady(t, s.ns, name)
}

// settle waits until both exporters know of the sets added so far. It goes by a
// set that is added last, since the watches keep their order.
func (s guardScene) settle(t *testing.T) {
	t.Helper()
	s.Create(t, lab.StatefulSet(s.ns, "marker", 1, func(set *appsv1.StatefulSet) {
		set.Annotations = map[string]string{"holdpoint.io/tolerates": "unreadable"}
		set.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "nowhere"}
	}))
	for _, exporter := range s.exporters {
		exporter.WaitFor(t, "the marker", func() error {
			if exporter.Scrape(t).Select("holdpoint_finding", "workload_namespace="+s.ns, "workload=marker") == nil {
				return errors.New("it has no finding yet")
			}
			return nil
		})
	}
	s.Kubectl(t, "-n", s.ns, "delete", "statefulset", "marker", "--cascade=foreground")
}

func (s guardScene) keepUnready(t *testing.T, pods ...string) {
	t.Helper()
	s.SetPodStates(t, s.ns, func(pod *corev1.Pod) lab.PodState { return lab.PodState{Unready: slices.Contains(pods, pod.Name)} })
	for _, pod := range pods {
		s.Kubectl(t, "-n", s.ns, "wait", "--for=condition=Ready=false", "--timeout=2m", "pod/"+pod)
	}
}

func (s guardScene) drain(t *testing.T, node string) *lab.Process {
	t.Helper()
	return lab.Spawn(t, s.Command("kubectl", "drain", s.node(node)))
}

func expectDrained(t *testing.T, drains ...*lab.Process) {
	t.Helper()
	for _, drain := range drains {
		if code := drain.Wait(t); code != 0 {
			t.Errorf("a drain exited %d:\n%s", code, drain.Log())
		}
	}
}

func (s guardScene) check(t *testing.T, node string) lab.Result {
	t.Helper()
	return lab.Holdpoint(t, "check", "--kubeconfig", s.Kubeconfig, "-n", s.ns, "--node", s.node(node))
}

// The scenes are the ways in which a guard on evictions could wait for ever. Each must end.
func TestTheGuardDelaysDrainsAndEachOfThemEnds(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.StorageClass())
	operator := c.NewUser(t, lab.Rule("", "pods/eviction", "create"))
	s := startGuards(t, c, "guard", "enforce", "--guard.exempt-user", operator.Name, "--rebalance.namespaces=moving", "--rebalance.drop-delay=0s")

	sideBySide(t, map[string]func(*testing.T){
		"three parallel drains":                  s.parallelDrains,
		"a pod behind a closed budget":           s.closedBudget,
		"a pod that another webhook refuses":     s.otherWebhook,
		"two members pinned to one node":         s.pinnedTogether,
		"a pinned member beside a movable one":   s.pinnedBesideMovable,
		"a circle across nodes":                  s.circle,
		"two unready members":                    s.bothUnready,
		"a member that will not return":          s.lostMember,
		"a group of one, and members that crowd": s.crowded,
		"its own namespace, and the system's":    s.ownNamespaces,
		"an operator that evicts to repair":      func(t *testing.T) { s.repairingOperator(t, operator) },
		"the rebalancer":                         s.rebalancer,
		"a reservation from a wrong clock":       s.wrongClock,
	})
	t.Run("a configuration that outlives its pods", s.outlivedConfiguration)
}

func (s *guardSite) parallelDrains(t *testing.T) {
	scene := s.scene(t, "parallel")
	// Each member starts on a node of its own, since it is the only one open.
	for _, name := range []string{"a", "b", "c"} {
		scene.addNodes(t, name)
		scene.addSet(t, name, "db", 1, "")
		setCordon(t, s.Cluster, scene.node(name), true)
	}
	scene.addNodes(t, "spare")
	scene.settle(t)
	// With a tolerance of 1 the observer reports any moment with two members down.
	watcher := observe(t, s.Cluster, scene.ns, []watchedGroup{{name: "db", tolerates: "1", domains: [][]string{{"a-0", "b-0", "c-0"}}}})
	s.SetPodStates(t, scene.ns, func(*corev1.Pod) lab.PodState { return lab.PodState{StartsAfter: 3 * time.Second} })

	drains := []*lab.Process{scene.drain(t, "a"), scene.drain(t, "b"), scene.drain(t, "c")}
	expectDrained(t, drains...)
	if outages := watcher.outagesOnceRecovered(t, s.Cluster, scene.ns); outages != nil {
		t.Errorf("the observer saw %v down", outages)
	}
	if said := drains[0].Log() + drains[1].Log() + drains[2].Log(); !strings.Contains(said, "must wait: pod ") {
		t.Errorf("no drain was told to wait:\n%s", said)
	}
}

func (s *guardSite) closedBudget(t *testing.T) {
	scene := s.scene(t, "budget", "a")
	scene.addSet(t, "primary", "db", 1, "")
	scene.addSet(t, "standby", "db", 1, "")
	s.Create(t, lab.Budget(scene.ns, "primary", 0))
	scene.settle(t)
	s.awaitHeld(t, scene.ns, "primary-0", "PodDisruptionBudget primary")
	if err := evictPod(t, s.Client, scene.ns, "standby-0"); err != nil {
		t.Errorf("the primary has claimed a turn that it cannot use: %v", err)
	}
}

func (s *guardSite) otherWebhook(t *testing.T) {
	scene := s.scene(t, "refused", "a")
	scene.addSet(t, "db", "db", 2, "")
	// Nothing listens at this address, and the webhook fails closed.
	s.Create(t, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "other"}, Webhooks: []admissionv1.ValidatingWebhook{
		evictionWebhook("other.example.com", lab.Address(t), corev1.LabelMetadataName, scene.ns, `request.name == "db-0"`),
	}})
	scene.settle(t)
	if err := evictPod(t, s.Client, scene.ns, "db-0"); !apierrors.IsInternalError(err) {
		t.Fatalf("the other webhook should fail the eviction: %v", err)
	}
	s.awaitHeld(t, scene.ns, "db-1", "pod db-0 was allowed to go")
	lab.Eventually(t, "db-1 to get its turn, though db-0 always asks first", func() error {
		_ = evictPod(t, s.Client, scene.ns, "db-0")
		return evictPod(t, s.Client, scene.ns, "db-1")
	})
}

func (s *guardSite) pinnedTogether(t *testing.T) {
	scene := s.scene(t, "pinned", "a", "b")
	scene.addSet(t, "db", "db", 2, "a")
	scene.addSet(t, "far", "db", 1, "b")
	scene.settle(t)
	if forecast := scene.check(t, "a"); forecast.Code != 1 || !strings.Contains(forecast.Stdout, "DrainBlocked") || !strings.Contains(withoutKubeconfig(forecast.Stdout), "holdpoint waive pinned/db") {
		t.Errorf("the hang and the waiver should be foretold: %s", forecast)
	}
	drain := scene.drain(t, "a")
	drain.WaitForLog(t, "is Pending without a node")
	s.waive(t, "pinned/db")
	expectDrained(t, drain)
}

func (s *guardSite) circle(t *testing.T) {
	scene := s.scene(t, "circle", "a", "b")
	for _, set := range []string{"xa", "xb", "ya", "yb"} {
		scene.addSet(t, set, set[:1], 1, set[1:])
	}
	scene.settle(t)
	setCordon(t, s.Cluster, scene.node("a"), true)
	if second := scene.check(t, "b"); second.Code != 1 {
		t.Errorf("a drainer that asks should be kept out of the circle: %s", second)
	}
	setCordon(t, s.Cluster, scene.node("b"), true)
	scene.settle(t)
	s.awaitEviction(t, scene.ns, "xa-0")
	// Node b's pod would close the circle: ya-0 would wait for it, and xb-0 for xa-0.
	s.awaitHeld(t, scene.ns, "yb-0", "whose drain began earlier")
	second := scene.drain(t, "b")
	expectDrained(t, scene.drain(t, "a"))
	setCordon(t, s.Cluster, scene.node("a"), false)
	expectDrained(t, second)
}

func (s *guardSite) pinnedBesideMovable(t *testing.T) {
	scene := s.scene(t, "beside", "a")
	scene.addSet(t, "pinned", "db", 1, "a")
	scene.addSet(t, "movable", "db", 1, "")
	scene.addNodes(t, "b")
	setCordon(t, s.Cluster, scene.node("a"), true)
	scene.settle(t)
	if answer := scene.check(t, "a"); answer.Code != 0 {
		t.Errorf("no hang should be foretold: %s", answer)
	}
	s.awaitHeld(t, scene.ns, "pinned-0", "pod movable-0 can move")
	expectDrained(t, scene.drain(t, "a"))
}

func (s *guardSite) bothUnready(t *testing.T) {
	scene := s.scene(t, "unready", "a")
	scene.addSet(t, "db", "db", 3, "")
	scene.settle(t)
	scene.keepUnready(t, "db-0", "db-1")
	s.awaitHeld(t, scene.ns, "db-2", "pod db-0 is not Ready")
	for _, pod := range []string{"db-0", "db-1"} {
		if err := evictPod(t, s.Client, scene.ns, pod); err != nil {
			t.Error(err)
		}
	}
}

func (s *guardSite) lostMember(t *testing.T) {
	scene := s.scene(t, "lost", "a")
	scene.addSet(t, "db", "db", 2, "")
	scene.settle(t)
	scene.keepUnready(t, "db-1")
	s.awaitHeld(t, scene.ns, "db-0", "pod db-1 is not Ready")
	awaitGuardEvent(t, s.Cluster, scene.ns, "EvictionHeld", "pod db-0 must wait: pod db-1")
	exporter := s.exporters[0]
	exporter.WaitFor(t, "the hold to grow", func() error {
		s.awaitHeld(t, scene.ns, "db-0", "")
		holds := exporter.Scrape(t).Select("holdpoint_guard_hold_duration_seconds", "workload_namespace=lost", "workload=db")
		if len(holds) != 1 || holds[0].Value < 1 {
			return fmt.Errorf("have %v", holds)
		}
		return nil
	})
	if page := exporter.Get(t, "/").Body; !strings.Contains(page, "<strong>lost/db-0</strong>") {
		t.Errorf("the page does not show the hold:\n%s", page)
	}
	s.waive(t, "lost/db")
	s.awaitEviction(t, scene.ns, "db-0")
}

func (s *guardSite) crowded(t *testing.T) {
	scene := s.scene(t, "crowded", "a")
	scene.addSet(t, "lone", "lone", 1, "")
	scene.addSet(t, "db", "db", 2, "")
	scene.addNodes(t, "b")
	scene.settle(t)
	watcher := observe(t, s.Cluster, scene.ns, []watchedGroup{{name: "db", tolerates: "all-but-one", domains: [][]string{{"db-0", "db-1"}}}})
	if answer := scene.check(t, "a"); answer.Code != 0 {
		t.Errorf("under the guard this drain is the cure: %s", answer)
	}
	// A dry run that reserved would make the first real eviction wait.
	lab.Output(t, s.Command("kubectl", "drain", scene.node("a"), "--dry-run=server", "--timeout=40s"))
	expectDrained(t, scene.drain(t, "a"))
	if outages := watcher.outagesOnceRecovered(t, s.Cluster, scene.ns); outages != nil {
		t.Errorf("the observer saw %v down", outages)
	}
}

// Even a webhook that is wrongly shown these namespaces lets their pods go.
func (s *guardSite) ownNamespaces(t *testing.T) {
	for _, namespace := range []string{s.name, metav1.NamespaceSystem} {
		s.Kubectl(t, "label", "namespace", namespace, guardLabel+"="+s.name)
		scene := guardScene{s, namespace}
		scene.addNodes(t, "a")
		scene.addSet(t, "db", "db", 2, "")
		scene.settle(t)
		scene.keepUnready(t, "db-1")
		if err := evictPod(t, s.Client, namespace, "db-0"); err != nil {
			t.Error(err)
		}
	}
}

func (s *guardSite) repairingOperator(t *testing.T, operator lab.User) {
	scene := s.scene(t, "repair", "a")
	scene.addSet(t, "db", "db", 2, "")
	scene.settle(t)
	scene.keepUnready(t, "db-1")
	s.awaitHeld(t, scene.ns, "db-0", "pod db-1 is not Ready")
	config := moveMust(clientcmd.BuildConfigFromFlags("", operator.Kubeconfig))(t)
	if err := evictPod(t, kubernetes.NewForConfigOrDie(config), scene.ns, "db-0"); err != nil {
		t.Error(err)
	}
}

func (s *guardSite) rebalancer(t *testing.T) {
	site := newMoveSites(t, s.Cluster, map[string]moveLayout{"moving": {}})["moving"]
	s.Kubectl(t, "label", "namespace", "moving", guardLabel+"="+s.name)
	guardScene{s, "moving"}.settle(t)
	site.allowDrop(t, "data-db-1")
	site.waitPod(t, "db-1", "on node b", func(pod *corev1.Pod) bool { return pod.Spec.NodeName == site.node("b") })
	if lease := s.leaseOf(t, "moving/StatefulSet.apps/db"); !strings.Contains(lease, `"pod":"db-1","uid":`) {
		t.Errorf("the eviction did not pass through the guard: %s", lease)
	}
}

// leaseOf returns the name and the reservations of a workload's Lease.
func (s *guardSite) leaseOf(t *testing.T, workload string) string {
	t.Helper()
	for _, lease := range moveMust(s.Client.CoordinationV1().Leases(s.name).List(t.Context(), metav1.ListOptions{}))(t).Items {
		if lease.Annotations["holdpoint.io/workload"] == workload {
			return lease.Name + " " + lease.Annotations["holdpoint.io/reservations"]
		}
	}
	t.Fatalf("%s has no Lease", workload)
	return ""
}

func (s *guardSite) wrongClock(t *testing.T) {
	scene := s.scene(t, "clock", "a")
	scene.addSet(t, "db", "db", 2, "")
	scene.settle(t)
	s.awaitEviction(t, scene.ns, "db-0")
	// The pod's own reservation does not hold its successor.
	s.WaitReady(t, scene.ns, "db")
	if err := evictPod(t, s.Client, scene.ns, "db-0", metav1.DryRunAll); err != nil {
		t.Error(err)
	}
	lease, _, _ := strings.Cut(s.leaseOf(t, "clock/StatefulSet.apps/db"), " ")
	s.Kubectl(t, "-n", s.name, "annotate", "--overwrite", "lease", lease, `holdpoint.io/reservations=[{"pod":"db-0","expires":"2100-01-01T00:00:00Z"}]`)
	s.awaitEviction(t, scene.ns, "db-1")
}

func (s *guardSite) outlivedConfiguration(t *testing.T) {
	released, cleaned := s.scene(t, "released", "a"), s.scene(t, "cleaned", "a")
	for _, exporter := range s.exporters {
		exporter.Terminate(t)
	}
	for _, scene := range []guardScene{released, cleaned} {
		scene.addSet(t, "db", "db", 1, "")
		if err := evictPod(t, s.Client, scene.ns, "db-0"); !apierrors.IsInternalError(err) {
			t.Fatalf("a webhook that fails closed should fail the eviction: %v", err)
		}
	}
	s.Kubectl(t, "label", "namespace", released.ns, guardLabel+"-")
	s.awaitEviction(t, released.ns, "db-0")

	if result := lab.Holdpoint(t, "cleanup", "--kubeconfig", s.Kubeconfig, "--state.configmap", s.state()); result.Code != 0 {
		t.Fatal(result)
	}
	s.awaitEviction(t, cleaned.ns, "db-0")
	if left := s.Kubectl(t, "-n", s.name, "get", "leases,validatingwebhookconfigurations", "-o", "name"); strings.Contains(left, "guard") {
		t.Errorf("cleanup has left: %s", left)
	}
}
