package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/lab"
)

func TestDrainsLoseWhatIsForecast(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.StorageClass())
	for name, trial := range map[string]func(*testing.T, lossTrial){
		"claim": testDeletedClaimGoesWithItsPod, "bare": testBarePodNeverReturns,
		"relabelled": testPodWithoutANodeNeverReturns, "quorum": testPrintedBudgetKeepsAQuorumUp,
		"skewed": testSpreadBarsTheLastPodToReturn, "evened": testPeerEvensTheSpreadOut, "behind": testPinnedPodIsLeftBehind,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.Create(t, lab.Namespace(name))
			trial(t, lossTrial{c, drainTrial{name: name}})
		})
	}
}

// lossTrial has a namespace and nodes of its own in a shared cluster.
type lossTrial struct {
	*lab.Cluster
	drainTrial
}

// start runs db with a replica on each node. Their volumes reach every node.
func (l lossTrial) start(t *testing.T, nodes string, mutators ...func(*appsv1.StatefulSet)) {
	t.Helper()
	l.createNodes(t, l.Cluster, nodes, false)
	replicas := len(strings.Fields(nodes))
	for i := range replicas {
		l.Create(t, lab.ZonalVolume(fmt.Sprint(l.name, "-", i), l.node("zone"), l.forReplica(i)))
	}
	set := l.set(replicas, append(mutators, lab.Claims("data"))...)
	set.Spec.Template.Spec.Affinity = apartFrom("db")
	l.Create(t, set)
	l.WaitReady(t, l.name, "db")
}

func (l lossTrial) check(t *testing.T, args ...string) *finding.Report {
	t.Helper()
	return drainReport(t, append([]string{"--kubeconfig", l.Kubeconfig, "-n", l.name, "--grace=0s"}, args...)...)
}

// loseNodeA asks about node a before and after some harm, and drains it in spite of the answer.
func (l lossTrial) loseNodeA(t *testing.T, reason v1.Reason, harm func()) {
	t.Helper()
	if before := l.check(t, "--node", l.node("a")); before.Verdict != v1.Safe || len(before.Findings) > 0 {
		t.Fatalf("beforehand the node is %s: %+v", before.Verdict, before.Findings)
	}
	harm()
	answer := l.check(t, "--node", l.node("a"))
	found := slices.ContainsFunc(answer.Findings, func(f v1.Finding) bool { return f.Reason == reason })
	lost := slices.ContainsFunc(answer.Effects, func(e v1.PodEffect) bool { return e.Effect == v1.EffectLost })
	if answer.Verdict != v1.Blocked || !found || !lost {
		t.Fatalf("want the node refused for %s, with a pod lost; it is %s: %+v, %+v", reason, answer.Verdict, answer.Findings, answer.Effects)
	}
	l.Kubectl(t, "drain", l.node("a"), "--force")
	l.Kubectl(t, "uncordon", l.node("a"))
}

func testDeletedClaimGoesWithItsPod(t *testing.T, l lossTrial) {
	l.start(t, "a")
	claims := l.Client.CoreV1().PersistentVolumeClaims(l.name)
	old, err := claims.Get(t.Context(), "data-db-0", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	l.loseNodeA(t, finding.ClaimTerminating, func() { l.Kubectl(t, "-n", l.name, "delete", "pvc", old.Name, "--wait=false") })
	lab.Eventually(t, "the claim to go", func() error {
		claim, err := claims.Get(t.Context(), old.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			return nil
		case err == nil && claim.UID == old.UID:
			return errors.New("it is still there")
		}
		return err
	})
}

func testBarePodNeverReturns(t *testing.T, l lossTrial) {
	l.start(t, "a")
	l.loseNodeA(t, finding.ReplicaCannotReturn, func() { l.Kubectl(t, "-n", l.name, "delete", "statefulset", "db", "--cascade=orphan") })
	if pods := l.Kubectl(t, "-n", l.name, "get", "pods", "-o", "name"); strings.Contains(pods, "db-0") {
		t.Errorf("the pod is back: %s", pods)
	}
}

func testPodWithoutANodeNeverReturns(t *testing.T, l lossTrial) {
	l.start(t, "a")
	l.loseNodeA(t, finding.ReplicaCannotReturn, func() { l.Kubectl(t, "label", "node", l.node("a"), drainPool+"-") })
	l.expectUnschedulable(t, "db-0")
}

func testPinnedPodIsLeftBehind(t *testing.T, l lossTrial) {
	l.createNodes(t, l.Cluster, "a", false)
	set := l.set(1, lab.Claims("data"))
	l.Create(t, l.besideWeb(set), set, lab.LocalVolume(l.name, l.node("a"), l.forReplica(0)))
	l.WaitReady(t, l.name, "db")
	l.loseNodeA(t, finding.ReplicaCannotReturn, func() { l.createNodes(t, l.Cluster, "b", false) })
	l.expectUnschedulable(t, "db-0")
}

// expectUnschedulable has a pod made again, so that no cordon of the past is why it is refused.
func (l lossTrial) expectUnschedulable(t *testing.T, name string) {
	t.Helper()
	// kubectl could wait for ever for a name that comes back.
	l.Kubectl(t, "-n", l.name, "delete", "pod", name, "--ignore-not-found", "--wait=false")
	lab.Eventually(t, "the scheduler to refuse the new pod", func() error {
		pod, err := l.Client.CoreV1().Pods(l.name).Get(t.Context(), name, metav1.GetOptions{})
		if err == nil && !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }) {
			return errors.New(pod.Status.String())
		}
		return err
	})
}

// drainSpreadPods starts a pod for each volume on node a, under a hard spread over the nodes. Then more
// nodes join, and a is drained. A volume is in a zone, or in none for "". It returns how many pods were forecast lost.
func (l lossTrial) drainSpreadPods(t *testing.T, joining string, zones ...string) (lost int) {
	t.Helper()
	l.createNodes(t, l.Cluster, "a/east", false)
	for i, zone := range zones {
		l.Create(t, lab.ZonalVolume(fmt.Sprint(l.name, "-", i), l.node(zone), l.forReplica(i), func(pv *corev1.PersistentVolume) {
			if zone == "" {
				pv.Spec.NodeAffinity = nil
			}
		}))
	}
	set := l.set(len(zones), lab.Claims("data"))
	set.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: set.Spec.Selector,
	}}
	l.Create(t, set)
	l.WaitReady(t, l.name, "db")
	l.createNodes(t, l.Cluster, joining, false)

	answer := l.check(t, "--node", l.node("a"))
	for _, effect := range answer.Effects {
		if effect.Effect == v1.EffectLost {
			lost++
		}
	}
	if found := slices.ContainsFunc(answer.Findings, func(f v1.Finding) bool { return f.Reason == finding.ReplicaCannotReturn }); found != (lost > 0) {
		t.Errorf("the effects are %+v, and the findings %+v", answer.Effects, answer.Findings)
	}
	l.Kubectl(t, "drain", l.node("a"))
	l.Kubectl(t, "uncordon", l.node("a"))
	return lost
}

// Each pod alone could move to c. But once c and a have one, the third is too many beside an empty b.
func testSpreadBarsTheLastPodToReturn(t *testing.T, l lossTrial) {
	if lost := l.drainSpreadPods(t, "b/west c/east", "east", "east", "east"); lost != 1 {
		t.Errorf("%d pods were forecast lost", lost)
	}
	var pending []corev1.Pod
	lab.Eventually(t, "all but one pod to have a node", func() error {
		pods, err := l.Client.CoreV1().Pods(l.name).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		all := len(pods.Items)
		if pending = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName != "" }); all != 3 || len(pending) != 1 {
			return fmt.Errorf("%d of %d have none", len(pending), all)
		}
		return nil
	})
	l.expectUnschedulable(t, pending[0].Name)
}

// The zonal pod alone could not come back beside an empty b, but its peer goes there.
func testPeerEvensTheSpreadOut(t *testing.T, l lossTrial) {
	if lost := l.drainSpreadPods(t, "b/west", "east", ""); lost != 0 {
		t.Errorf("%d pods were forecast lost", lost)
	}
	l.waitForScheduled(t, 2)
}

func testPrintedBudgetKeepsAQuorumUp(t *testing.T, l lossTrial) {
	l.start(t, "a b c", func(set *appsv1.StatefulSet) {
		set.Annotations = map[string]string{"holdpoint.io/tolerates": "minority"}
	})
	l.createNodes(t, l.Cluster, "d e f", false)
	watcher := observe(t, l.Cluster, l.name, []watchedGroup{{name: "db", tolerates: "minority", domains: [][]string{{"db-0", "db-1", "db-2"}}}})

	// No new pod turns Ready before the unprotected drains have ended.
	l.SetPodStates(t, l.name, func(pod *corev1.Pod) lab.PodState { return lab.PodState{Unready: !serves(pod)} })
	l.drainTogether(t, "a", "b", "c")
	l.SetPodStates(t, l.name, func(*corev1.Pod) lab.PodState { return lab.PodState{StartsAfter: time.Second} })
	if watcher.outagesOnceRecovered(t, l.Cluster, l.name) == nil {
		t.Fatal("without a budget, the observer should see the quorum lost")
	}

	report := l.check(t, "--upgrade.strategy=replace")
	if len(report.Findings) != 1 || report.Findings[0].Reason != finding.BudgetMissing || report.Verdict != v1.Blocked {
		t.Fatalf("want only BudgetMissing, as a blocker; have %s: %+v", report.Verdict, report.Findings)
	}
	for _, line := range finding.Remedy(report.Findings[0].Remedy).Lines() {
		if line.Command {
			l.Kubectl(t, strings.Fields(line.Text)[1:]...)
		}
	}
	waitForDisruptions(t, l.Cluster, l.name, "db", 1)
	if findings := l.check(t, "--upgrade.strategy=replace").Findings; len(findings) > 0 {
		t.Errorf("after the remedy: %+v", findings)
	}
	l.drainTogether(t, "d", "e", "f")
	if outages := watcher.outagesOnceRecovered(t, l.Cluster, l.name); outages != nil {
		t.Errorf("under the remedy's budget, the drains took down %v", outages)
	}
}

func (l lossTrial) waitForScheduled(t *testing.T, count int) {
	t.Helper()
	lab.Eventually(t, "the new pods to have nodes", func() error {
		pods, err := l.Client.CoreV1().Pods(l.name).List(t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName!="})
		if err == nil && len(pods.Items) < count {
			return fmt.Errorf("%d have", len(pods.Items))
		}
		return err
	})
}

// drainTogether drains nodes in parallel, and uncordons them when all are empty.
func (l lossTrial) drainTogether(t *testing.T, nodes ...string) {
	t.Helper()
	var drains []*lab.Process
	for _, node := range nodes {
		setCordon(t, l.Cluster, l.node(node), true)
	}
	for _, node := range nodes {
		drains = append(drains, lab.Spawn(t, l.Command("kubectl", "drain", l.node(node))))
	}
	for _, drain := range drains {
		if code := drain.Wait(t); code != 0 {
			t.Fatalf("a drain ended with %d:\n%s", code, drain.Log())
		}
	}
	l.waitForScheduled(t, len(nodes))
	for _, node := range nodes {
		setCordon(t, l.Cluster, l.node(node), false)
	}
}
