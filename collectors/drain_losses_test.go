package collectors_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/input/config"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

func (c *drainCluster) deleteClaim(name string) {
	fixture.Get[*corev1.PersistentVolumeClaim](c.Cluster, name).DeletionTimestamp = new(metav1.NewTime(fixture.At(0)))
}

func (c *drainCluster) volume(name string) *corev1.PersistentVolume {
	return fixture.Get[*corev1.PersistentVolume](c.Cluster, name)
}

func (c *drainCluster) barePodWithClaim(name, node string) *corev1.Pod {
	pod := c.OwnedPod(name, metav1.OwnerReference{}, fixture.NetworkVolumes, node)
	pod.OwnerReferences = nil
	return pod
}

func mountHostPath(path string, kind corev1.HostPathType, mount corev1.VolumeMount) func(*corev1.PodSpec) {
	mount.Name = "host"
	return func(spec *corev1.PodSpec) {
		spec.Containers = []corev1.Container{{Name: "main", VolumeMounts: []corev1.VolumeMount{mount}}}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: "host", VolumeSource: corev1.VolumeSource{
			HostPath: &corev1.HostPathVolumeSource{Path: path, Type: &kind},
		}})
	}
}

func lossCases() map[string]drainCase {
	selecting := func(key string) func(*corev1.PodSpec) {
		return func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{key: "yes"} }
	}
	namingNodeA := func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{corev1.LabelHostname: "a"} }
	return map[string]drainCase{
		"a pod that names a node that gets replaced": {func(c *drainCluster) {
			c.strategy(disruption.Replace)
			c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a"), namingNodeA)
		}, []string{"db ReplicaCannotReturn blocker firing a"}, "asks for its nodes by name"},
		"the same where the node stays": {build: func(c *drainCluster) {
			c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a"), namingNodeA)
		}},
		"a pod that selects a pool of one node that gets replaced": {build: func(c *drainCluster) {
			c.strategy(disruption.Replace)
			c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a"), selecting("ssd"))
			c.label("ssd", "a")
		}},
		"a claim deleted under its pod": {func(c *drainCluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a", "b")
			c.deleteClaim("data-db-1")
		}, []string{"db ClaimTerminating blocker firing b"}, `kubectl patch pv pv-db-1 -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'`},
		"a claim whose volume is retained": {func(c *drainCluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a")
			c.deleteClaim("data-db-0")
			c.volume("pv-db-0").Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
		}, []string{"db ClaimTerminating blocker firing a"}, "is retained, but the pod's successor will not be given it"},
		"a volume deleted under its pod": {func(c *drainCluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a")
			c.volume("pv-db-0").DeletionTimestamp = new(metav1.NewTime(fixture.At(0)))
		}, []string{"db ClaimTerminating blocker firing a"}, "PersistentVolume pv-db-0 is being deleted"},
		"a claim that goes with a scale-down": {build: func(c *drainCluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a", "b").Spec.Replicas = new(int32(1))
			c.deleteClaim("data-db-1")
		}},
		"a Job's claim": {build: func(c *drainCluster) {
			c.OwnedPod("backup", fixture.Owner("batch/v1", "Job", "backup"), fixture.NetworkVolumes, "a")
			c.deleteClaim("data-backup")
		}},
		"a workflow's claim": {build: func(c *drainCluster) {
			c.OwnedPod("step", fixture.Owner("argoproj.io/v1alpha1", "Workflow", "etl"), fixture.NetworkVolumes, "a")
			c.deleteClaim("data-step")
		}},
		"a database that is never restarted": {func(c *drainCluster) {
			c.OwnedPod("db-x", fixture.Owner("example.com/v1", "Database", "db"), fixture.NetworkVolumes, "a").Spec.RestartPolicy = corev1.RestartPolicyNever
			c.deleteClaim("data-db-x")
		}, []string{"db ClaimTerminating blocker firing a"}, "pod db-x"},

		"a bare pod with a claim": {func(c *drainCluster) { c.barePodWithClaim("reader", "a") },
			[]string{"reader ReplicaCannotReturn blocker firing a"}, "has no controller"},
		"a bare task with a claim":  {build: func(c *drainCluster) { c.barePodWithClaim("etl", "a").Labels["airflow-worker"] = "7" }},
		"a bare pod that has ended": {build: func(c *drainCluster) { c.barePodWithClaim("copy", "a").Status.Phase = corev1.PodSucceeded }},
		"a guard pod":               {build: func(c *drainCluster) { c.barePods("guard", "a")[0].Namespace = "openshift-etcd" }},
		"a selector that no node matches": {func(c *drainCluster) {
			c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a"), selecting("ssd"))
		}, []string{"db ReplicaCannotReturn blocker firing a"}, "its nodeSelector is ssd=yes"},
		"the same without data": {func(c *drainCluster) {
			c.EachPodSpec(c.StatefulSet("db", fixture.NoClaims, "a"), selecting("ssd"))
		}, []string{"db ReplicaCannotReturn blocker firing a"}, "not even its own"},
		"a hard spread that a new zone has made impossible": {func(c *drainCluster) { spreadOverZones(c, "east", "east", "west") },
			[]string{"db ReplicaCannotReturn blocker firing a,b"}, "topology spread"},
		"and one that holds": {build: func(c *drainCluster) { spreadOverZones(c, "east", "west", "west") }},
		"a fixed primary without a volume": {func(c *drainCluster) { redis(c, fixture.NetworkVolumes) },
			[]string{"db ReplicaCannotReturn blocker firing a", "db BudgetMissing warning firing "}, "copy that over their data"},
		"a cache, which has no volume at all": {build: func(c *drainCluster) { redis(c, fixture.NoClaims) }},
		"the same where an autoscaler may add one": {func(c *drainCluster) {
			c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a"), selecting("ssd"))
			c.label("karpenter.sh/nodepool", "a")
		}, []string{"db ReplicaCannotReturn warning firing a"}, "the autoscaler may add a node"},
		"a selector that another node matches": {build: func(c *drainCluster) {
			c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a"), selecting("ssd"))
			c.label("ssd", "b")
		}},
		"a local volume on a node that was tainted since": {func(c *drainCluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			c.taint("a")
		}, []string{"db ReplicaCannotReturn blocker firing a"}, "its volumes cannot be used from any node that suits"},
		"a local volume on a cordoned node": {build: func(c *drainCluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			c.cordon("a")
		}},
	}
}

func TestLosses(t *testing.T) { runDrainCases(t, lossCases()) }

func TestLostEffectGoesWithAFinding(t *testing.T) {
	for name, test := range lossCases() {
		c := newDrainCluster("a", "b", "c")
		test.build(c)
		report := c.evaluate(time.Hour)
		for _, node := range []string{"a", "b"} {
			answer, err := report.ForNode(node)
			if err != nil {
				t.Fatal(err)
			}
			lost := slices.ContainsFunc(answer.Effects, func(e v1.PodEffect) bool { return e.Effect == v1.EffectLost })
			found := slices.ContainsFunc(answer.Findings, func(f v1.Finding) bool {
				return f.Reason == finding.ClaimTerminating || f.Reason == finding.ReplicaCannotReturn
			})
			if lost != found {
				t.Errorf("%s, node %s: a pod is lost: %t; a finding says so: %t", name, node, lost, found)
			}
		}
	}
}

func TestHostPath(t *testing.T) {
	replaced := func(mount func(*corev1.PodSpec)) func(*drainCluster) {
		return func(c *drainCluster) {
			c.strategy(disruption.Replace)
			c.EachPodSpec(c.StatefulSet("db", fixture.NoClaims, "a", "b"), mount)
		}
	}
	data := mountHostPath("/mnt/db/", corev1.HostPathDirectoryOrCreate, corev1.VolumeMount{})
	besideClaims := func(holdAllData bool) func(*drainCluster) {
		return func(c *drainCluster) {
			c.strategy(disruption.Replace)
			c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a", "b"), data)
			settings, err := config.Parse("test", fmt.Appendf(nil, "systems: [{name: db, members: [{selector: app=db}], claims: {holdAllData: %t}}]", holdAllData))
			if err != nil {
				t.Error(err)
				return
			}
			c.policy = settings.Apply(c.policy)
		}
	}
	pinned := []string{"db VolumePinned blocker firing a,b"}
	cases := map[string]drainCase{
		"data":                          {replaced(data), pinned, "pod db-0 keeps data in hostPath /mnt/db, which exists only on node a"},
		"data under var":                {replaced(mountHostPath("/var/lib/mysql", "", corev1.VolumeMount{})), pinned, "/var/lib/mysql"},
		"a log that's data":             {replaced(mountHostPath("/data/kafka-logs", "", corev1.VolumeMount{})), pinned, "/data/kafka-logs"},
		"a disk":                        {replaced(mountHostPath("/dev/nvme1n1", corev1.HostPathBlockDev, corev1.VolumeMount{})), pinned, "/dev/nvme1n1"},
		"beside a claim":                {besideClaims(false), pinned, "hostPath /mnt/db"},
		"beside a claim that holds all": {build: besideClaims(true)},
		"nodes that stay":               {build: func(c *drainCluster) { c.EachPodSpec(c.StatefulSet("db", fixture.NoClaims, "a", "b"), data) }},
		"read-only":                     {build: replaced(mountHostPath("/mnt/db", "", corev1.VolumeMount{ReadOnly: true}))},
		"a socket":                      {build: replaced(mountHostPath("/opt/agent/api", corev1.HostPathSocket, corev1.VolumeMount{}))},
		"a driver's mounts":             {build: replaced(mountHostPath("/mnt", "", corev1.VolumeMount{MountPropagation: new(corev1.MountPropagationBidirectional)}))},
		"a pod that may land anywhere": {build: func(c *drainCluster) {
			c.strategy(disruption.Replace)
			data(&c.deployment("cache", "a")[0].Spec)
		}},
		"a pod that names its node": {func(c *drainCluster) {
			c.strategy(disruption.Replace)
			pod := c.deployment("wiki", "a")[0]
			data(&pod.Spec)
			pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "a"}
		}, []string{"wiki VolumePinned blocker firing a"}, "hostPath /mnt/db"},
	}
	for _, path := range []string{"/", "/var/lib", "/var/log/pods", "/data/app/logs", "/var/lib/app/crash", "/var/run/docker.sock", "/etc/localtime", "/var/lib/kubelet/plugins"} {
		cases["the node's "+path] = drainCase{build: replaced(mountHostPath(path, "", corev1.VolumeMount{}))}
	}
	runDrainCases(t, cases)
}

// spreadOverZones puts nodes a, b and c in some zones, with a pinned pod on each of the first two.
func spreadOverZones(c *drainCluster, zones ...string) {
	for i, node := range []string{"a", "b", "c"} {
		c.Zone(zones[i], node)
	}
	c.EachPodSpec(c.StatefulSet("db", fixture.LocalVolumes, "a", "b"), func(spec *corev1.PodSpec) {
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
		}}
	})
}

func redis(c *drainCluster, ofReplica fixture.Storage) {
	const release = "app.kubernetes.io/name=redis,app.kubernetes.io/instance=db,app.kubernetes.io/component="
	c.Label(c.StatefulSet("master", fixture.NoClaims, "a"), release+"master")
	c.Label(c.StatefulSet("replicas", ofReplica, "b"), release+"replica")
}
