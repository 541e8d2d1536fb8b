package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

// drainUpgrade is a healthy cluster of three nodes, with an exporter watching.
type drainUpgrade struct {
	*lab.Cluster
	server *lab.Server
	nodes  []string
}

// startDrainUpgrade runs a database under a budget, a queue with none and a
// stateless service, none of whose pods has a second node to go to.
func startDrainUpgrade(t *testing.T) *drainUpgrade {
	t.Helper()
	u := &drainUpgrade{Cluster: lab.Start(t, lab.Options{Controllers: true}), nodes: []string{"a", "b", "c"}}
	u.Create(t, lab.StorageClass(), lab.Namespace("shop"), lab.Namespace("mail"))
	for _, node := range u.nodes {
		u.Create(t, drainNode(node, "all", ""), lab.LocalVolume(node+"-0", node), lab.LocalVolume(node+"-1", node))
	}
	apart := func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Affinity = apartFrom(set.Name) }
	web := drainDeployment("shop", "web", "all", 3)
	web.Spec.Template.Spec.Affinity = apartFrom("web")
	queue := lab.StatefulSet("mail", "queue", 3, lab.Claims("data"), apart)
	queue.Annotations = map[string]string{"holdpoint.io/tolerates": "all-but-one"}
	u.Create(t, lab.StatefulSet("shop", "db", 3, lab.Claims("data"), apart), lab.Budget("shop", "db", 1),
		queue, web, lab.Budget("shop", "web", 1))
	u.WaitReady(t, "shop", "db")
	u.WaitReady(t, "mail", "queue")
	waitForDisruptions(t, u.Cluster, "shop", "db", 1)
	waitForDisruptions(t, u.Cluster, "shop", "web", 1)
	u.server = lab.Serve(t, "--kubeconfig", u.Kubeconfig)
	return u
}

// sources returns the arguments of each way to ask about the cluster as it is now.
func (u *drainUpgrade) sources(t *testing.T) map[string][]string {
	t.Helper()
	dump := lab.WriteFile(t, "dump.yaml", u.Kubectl(t, "get", "-A", "-o", "yaml", "nodes,pods,statefulsets,pvc,pv,pdb"))
	return map[string][]string{
		"live":      {"--kubeconfig", u.Kubeconfig},
		"no budget": {"--kubeconfig", u.Kubeconfig, "-n", "mail"},
		"files":     {"-f", dump},
		"server":    {"--server", u.server.URL},
	}
}

// expectAnswer asks in every way whether a node may be drained.
func (u *drainUpgrade) expectAnswer(t *testing.T, node string, exit, status int) {
	t.Helper()
	for name, args := range u.sources(t) {
		if result := lab.Holdpoint(t, append([]string{"check", "--node", node}, args...)...); result.Code != exit {
			t.Errorf("%s, node %s: want exit code %d, have %s", name, node, exit, result)
		}
	}
	if response := u.server.Get(t, "/gate?node="+node); response.Code != status {
		t.Errorf("/gate?node=%s: %d %s, want %d", node, response.Code, response.Body, status)
	}
}

// expectNoAlert looks at the series that every alert about a finding selects.
func (u *drainUpgrade) expectNoAlert(t *testing.T) {
	t.Helper()
	metrics := u.server.Scrape(t)
	if firing := metrics.Select("holdpoint_finding", "state=firing"); len(firing) > 0 {
		t.Errorf("firing: %v", firing)
	}
	if err := metrics.Expect(1, "holdpoint_upgradeable"); err != nil {
		t.Error(err)
	}
}

func (u *drainUpgrade) waitForPods(t *testing.T, what string, count int, matches func(corev1.Pod) bool) {
	t.Helper()
	lab.Eventually(t, what, func() error {
		pods, err := u.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		if have := len(slices.DeleteFunc(pods.Items, func(p corev1.Pod) bool { return !matches(p) })); have != count {
			return fmt.Errorf("%d of %d pods", have, count)
		}
		return nil
	})
}

func (u *drainUpgrade) holdPodsOn(t *testing.T, node string) {
	t.Helper()
	for _, namespace := range []string{"shop", "mail"} {
		u.SetPodStates(t, namespace, func(pod *corev1.Pod) lab.PodState { return lab.PodState{Unready: pod.Spec.NodeName == node} })
	}
}

func TestDrainGatesAnUpgradeNodeByNode(t *testing.T) {
	t.Parallel()
	u := startDrainUpgrade(t)
	u.expectAnswer(t, "b", 0, http.StatusOK)
	u.expectAnswer(t, "no-such-node", 2, http.StatusNotFound)

	for i, node := range u.nodes {
		next := u.nodes[(i+1)%len(u.nodes)]
		setCordon(t, u.Cluster, node, true)
		u.Kubectl(t, "drain", node)
		// A script asks at once, before the exporter would evaluate of its own accord.
		if response := u.server.Get(t, "/gate?node="+next); response.Code != http.StatusServiceUnavailable {
			t.Errorf("just after the drain of %s, /gate?node=%s: %d %s", node, next, response.Code, response.Body)
		}
		gate := lab.Spawn(t, lab.Command{Program: lab.Binary(t), Args: slices.Concat(
			[]string{"check", "--node", next, "--wait", "--timeout", lab.Patience.String()},
			[][]string{{"--kubeconfig", u.Kubeconfig}, {"--server", u.server.URL}}[i%2])})

		u.waitForPods(t, "the evicted pods to be Pending", 3, func(p corev1.Pod) bool { return p.Spec.NodeName == "" })
		if i == 0 {
			u.expectAnswer(t, next, 1, http.StatusServiceUnavailable)
			u.expectAnswer(t, node, 0, http.StatusOK)
		}
		u.expectNoAlert(t)
		u.expectPatience(t)

		u.holdPodsOn(t, node)
		setCordon(t, u.Cluster, node, false)
		u.waitForPods(t, "the pods to start", 9, func(p corev1.Pod) bool { return p.Status.Phase == corev1.PodRunning })
		if i == 0 {
			u.expectAnswer(t, next, 1, http.StatusServiceUnavailable)
		}
		u.expectNoAlert(t)
		if !gate.Running() {
			t.Fatalf("the gate for %s did not wait for the replicas on %s:\n%s", next, node, gate.Log())
		}
		u.holdPodsOn(t, "")
		if code := gate.Wait(t); code != 0 || strings.Contains(gate.Log(), "DrainBlocked") {
			t.Fatalf("the gate for %s ended with %d:\n%s", next, code, gate.Log())
		}
	}
	u.expectNoAlert(t)
	if report := drainReport(t, "--kubeconfig", u.Kubeconfig); report.Verdict != v1.Safe || len(report.Findings) > 0 {
		t.Errorf("after the upgrade: %s, %+v", report.Verdict, report.Findings)
	}
}

// expectPatience ages a drained cluster, since a real reboot outlasts the grace
// that alone keeps a quick test quiet.
func (u *drainUpgrade) expectPatience(t *testing.T) {
	t.Helper()
	files := u.sources(t)["files"]
	for after, want := range map[time.Duration]v1.Verdict{time.Hour: v1.Settling, 2 * time.Hour: v1.Blocked} {
		report := drainReport(t, append(files, "--now", time.Now().Add(after).Format(time.RFC3339))...)
		if report.Verdict != want || !strings.Contains(report.Summary, "shop/web") {
			t.Errorf("%s into a drain: %s (%s), want %s", after, report.Verdict, report.Summary, want)
		}
	}
}
