package collectors_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

func TestRevisions(t *testing.T) {
	// halfway leaves db-2 Ready on a new revision, and the others on the old.
	halfway := func(c *fixture.Cluster, at time.Duration) *appsv1.StatefulSet {
		set := c.StatefulSet("db", fixture.LocalVolumes, "a", "b", "c")
		c.Revise(set, "new", fixture.At(time.Minute))
		fixture.Recreate(c.Pod("db-2"), "new", fixture.At(at))
		fixture.SetReady(c.Pod("db-2"), true, fixture.At(at+time.Minute))
		return set
	}
	partition := func(set *appsv1.StatefulSet, n int32) {
		set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: &n}
	}
	stuck, held := []string{"RolloutStuck blocker firing"}, "RolloutStuck blocker held"
	runScenarios(t, finding.CheckRollout, []scenario{
		{"nothing has moved", func(c *fixture.Cluster) { halfway(c, time.Minute) }, stuck, "2 of 3 pods on an old revision"},
		{"a pod has just arrived", func(c *fixture.Cluster) { halfway(c, 55*time.Minute) }, []string{"RolloutStuck blocker pending"}, ""},
		{"a new pod has been starting for 20 minutes", func(c *fixture.Cluster) {
			halfway(c, time.Minute)
			fixture.Recreate(c.Pod("db-1"), "new", fixture.At(40*time.Minute))
		}, []string{"RolloutStuck blocker pending"}, "waits for db-1"},
		{"a new pod has been starting for 40 minutes", func(c *fixture.Cluster) {
			halfway(c, time.Minute)
			fixture.Recreate(c.Pod("db-1"), "new", fixture.At(20*time.Minute))
		}, stuck, "describe pod db-1"},
		{"currentRevision lags after every pod is done", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "b").Status.CurrentRevision = "ancient"
		}, nil, ""},
		{"rolled back, with the broken pod left", func(c *fixture.Cluster) {
			set := c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			set.Status.CurrentRevision = set.Status.UpdateRevision
			fixture.Recreate(c.Pod("db-1"), "broken", fixture.At(time.Minute))
		}, stuck, "kubectl create --raw /api/v1/namespaces/data/pods/db-1/eviction"},
		{"a partition that has been reached", func(c *fixture.Cluster) { partition(halfway(c, time.Minute), 2) }, []string{held}, "partition 2"},
		{"a partition that has not", func(c *fixture.Cluster) { partition(halfway(c, time.Minute), 1) }, stuck, ""},
		{"a canary that is down", func(c *fixture.Cluster) {
			partition(halfway(c, time.Minute), 2)
			fixture.SetReady(c.Pod("db-2"), false, fixture.At(10*time.Minute))
		}, []string{"ReplicaUnavailable blocker firing", held}, ""},
		{"OnDelete", func(c *fixture.Cluster) {
			halfway(c, time.Minute).Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
		}, []string{held}, "OnDelete"},
	})
}

func TestAvailability(t *testing.T) {
	pair := func(c *fixture.Cluster) *corev1.Pod {
		c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
		return c.Pod("db-1")
	}
	deployment := func(c *fixture.Cluster, size string, nodes ...string) {
		set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{
			Namespace: fixture.Namespace, Name: "web-5d4", UID: "uid-web-5d4",
			OwnerReferences: []metav1.OwnerReference{fixture.Owner("apps/v1", "Deployment", "web")},
			Annotations:     map[string]string{"deployment.kubernetes.io/desired-replicas": size},
		}}
		c.Add(set)
		for _, node := range nodes {
			c.OwnedPod("web-"+node, fixture.Owner("apps/v1", "ReplicaSet", set.Name), fixture.NetworkVolumes, node)
		}
	}
	firing, pending := []string{"ReplicaUnavailable blocker firing"}, []string{"ReplicaUnavailable blocker pending"}
	runScenarios(t, finding.CheckRollout, []scenario{
		{"unready for 11 minutes", func(c *fixture.Cluster) { fixture.SetReady(pair(c), false, fixture.At(49*time.Minute)) }, firing, "Only 1 of 2"},
		{"unready for 9 minutes", func(c *fixture.Cluster) { fixture.SetReady(pair(c), false, fixture.At(51*time.Minute)) }, pending, ""},
		{"a crash loop that was Ready a moment ago", func(c *fixture.Cluster) {
			pod := pair(c)
			fixture.SetReady(pod, false, fixture.At(59*time.Minute))
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
				RestartCount: 12, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
			}}
		}, firing, "CrashLoopBackOff, after 12 restarts"},
		{"missing, whatever the status says", func(c *fixture.Cluster) { c.Remove(pair(c)) }, firing, "db-1 is missing"},
		{"unready on a cordoned node", func(c *fixture.Cluster) {
			fixture.SetReady(pair(c), false, fixture.At(time.Minute))
			c.Node("b").Spec.Unschedulable = true
		}, []string{"ReplicaUnavailable blocker held"}, ""},
		{"Pending is spread's to explain", func(c *fixture.Cluster) { fixture.Unschedule(pair(c), fixture.At(time.Minute)) }, nil, ""},
		{"a lone replica", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a")
			fixture.SetReady(c.Pod("db-0"), false, fixture.At(time.Minute))
		}, []string{"ReplicaUnavailable warning firing"}, "The only replica is not available."},
		{"a lone replica that the spread check explains", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a")
			fixture.Unschedule(c.Pod("db-0"), fixture.At(time.Minute))
		}, nil, ""},
		{"ordinals that start at one", func(c *fixture.Cluster) {
			set := c.StatefulSet("db", fixture.LocalVolumes, "a", "b", "c")
			set.Spec.Replicas, set.Spec.Ordinals = new(int32(2)), &appsv1.StatefulSetOrdinals{Start: 1}
			c.Remove(c.Pod("db-0"))
		}, nil, ""},
		{"a billion replicas", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.NoClaims, "a", "b").Spec.Replicas = new(int32(1e9))
		}, firing, "Only 2 of 1000000000"},
		{"a Deployment with claims that has lost a pod", func(c *fixture.Cluster) { deployment(c, "2", "a") }, firing, "Only 1 of 2"},
		{"a Deployment with a surge pod starting", func(c *fixture.Cluster) {
			deployment(c, "2", "a", "b", "c")
			fixture.SetReady(c.Pod("web-a"), false, fixture.At(0))
		}, nil, ""},
		{"terminating within a week's grace, and still Ready", func(c *fixture.Cluster) {
			fixture.Terminate(pair(c), fixture.At(time.Minute), 7*24*time.Hour)
		}, []string{"TerminationStuck blocker firing"}, "db-1 is terminating on node b"},
		{"terminating for a minute", func(c *fixture.Cluster) {
			fixture.Terminate(pair(c), fixture.At(59*time.Minute), 30*time.Second)
		}, []string{"TerminationStuck blocker pending"}, ""},
	})
}
