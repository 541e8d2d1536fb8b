package collectors_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// scenario is a cluster on nodes a, b and c, and what one check must find in
// it an hour later: "Reason severity state", and text that must be among the words.
type scenario struct {
	name  string
	build func(*fixture.Cluster)
	want  []string
	says  string
}

func runScenarios(t *testing.T, check string, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			c := fixture.New("a", "b", "c")
			s.build(c)
			var got, lines []string
			for _, f := range anHourLater(c).Unexplained() {
				if f.Check == check {
					got = append(got, string(f.Reason)+" "+string(f.Severity)+" "+string(f.State))
					lines = append(lines, f.Message, strings.Join(f.Evidence, "\n"), string(f.Remedy))
				}
			}
			words := strings.Join(lines, "\n")
			if diff := cmp.Diff(s.want, got); diff != "" {
				t.Errorf("findings (-want +got):\n%s%s", diff, words)
			}
			if !strings.Contains(words, s.says) {
				t.Errorf("the findings do not say %q:\n%s", s.says, words)
			}
		})
	}
}

func anHourLater(c *fixture.Cluster) *finding.Report {
	evaluation, _ := engine.Evaluate(engine.Inputs{Snapshot: c.Snapshot()}, engine.Memory{}, engine.Policy{}, engine.At(fixture.At(time.Hour)))
	return evaluation.Report
}

func makeEtcd(c *fixture.Cluster, set *appsv1.StatefulSet) {
	for _, object := range c.Objects {
		if metav1.IsControlledBy(object, set) {
			object.GetLabels()["app.kubernetes.io/name"] = "etcd"
		}
	}
}

func taintNode(c *fixture.Cluster, node, key string) {
	c.Node(node).Spec.Taints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}
}

func TestSinglePointOfFailure(t *testing.T) {
	firing := []string{"WorkloadSinglePointOfFailure blocker firing"}
	runScenarios(t, finding.CheckSpread, []scenario{
		{"two replicas on one node", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "a")
		}, firing, "claim data-db-1 cannot leave"},
		{"two replicas on two nodes", func(c *fixture.Cluster) { c.StatefulSet("db", fixture.LocalVolumes, "a", "b") }, nil, ""},
		{"one replica", func(c *fixture.Cluster) { c.StatefulSet("db", fixture.LocalVolumes, "a") }, nil, ""},
		{"no claims", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.NoClaims, "a", "a")
		}, []string{"WorkloadSinglePointOfFailure warning firing"}, ""},
		{"a cluster of one node", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "a")
			c.Remove(c.Node("b"))
			c.Remove(c.Node("c"))
		}, nil, ""},
		{"a dump of one node, with pods on another", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "a")
			c.Remove(c.Node("a"))
			c.Remove(c.Node("c"))
			c.Origin.FromFiles = true
		}, firing, ""},
		{"a dump of one node, with pods kept apart on others", func(c *fixture.Cluster) {
			c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a", "b"), func(spec *corev1.PodSpec) {
				spec.Affinity = fixture.Apart("db", corev1.LabelHostname)
			})
			c.Remove(c.Node("b"))
			c.Remove(c.Node("c"))
			c.Origin.FromFiles = true
		}, nil, ""},
		{"a cluster of one worker and tainted masters", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "a")
			taintNode(c, "b", "node-role.kubernetes.io/control-plane")
			taintNode(c, "c", "node-role.kubernetes.io/control-plane")
		}, []string{"WorkloadSinglePointOfFailure blocker firing"}, "Add a node"},
		{"the workload tolerates the masters", func(c *fixture.Cluster) {
			c.EachPodSpec(c.StatefulSet("db", fixture.LocalVolumes, "a", "a"), func(spec *corev1.PodSpec) {
				spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
			})
			taintNode(c, "b", "node-role.kubernetes.io/control-plane")
			taintNode(c, "c", "node-role.kubernetes.io/control-plane")
		}, firing, ""},
		{"a selector allows one node", func(c *fixture.Cluster) {
			c.EachPodSpec(c.StatefulSet("db", fixture.LocalVolumes, "a", "a"), func(spec *corev1.PodSpec) {
				spec.NodeSelector = map[string]string{corev1.LabelHostname: "a"}
			})
		}, []string{"WorkloadSinglePointOfFailure blocker firing"}, "Or waive"},
		{"the one node that a selector allows is autoscaled", func(c *fixture.Cluster) {
			c.Node("a").Labels["karpenter.sh/nodepool"] = "db"
			c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a", "a"), func(spec *corev1.PodSpec) {
				spec.NodeSelector = map[string]string{"karpenter.sh/nodepool": "db"}
			})
		}, firing, ""},
		{"a single control-plane node with workers", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "a")
			c.Records = append(c.Records, &cluster.Infrastructure{ControlPlaneTopology: "SingleReplica"})
		}, firing, ""},
		{"cordons, condition taints and the fence pass", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "a")
			c.Node("b").Spec.Unschedulable = true
			taintNode(c, "b", corev1.TaintNodeNotReady)
			taintNode(c, "c", cluster.FenceTaint)
		}, firing, ""},
		{"a drain crowded them", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a", "a")
			c.Node("b").Spec.Unschedulable, c.Node("c").Spec.Unschedulable = true, true
		}, []string{"WorkloadSinglePointOfFailure blocker held"}, ""},
		{"one pod is lost, and its volume stays", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "a")
			c.Remove(c.Pod("db-1"))
		}, firing, "db-1 can only come back on node a"},
		{"one pod is lost, and its volume is elsewhere", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			c.Remove(c.Pod("db-1"))
		}, nil, ""},
		{"the third replica is lost, and could be anywhere", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a", "a", "a")
			c.Remove(c.Pod("db-2"))
		}, firing, "All 2 scheduled replicas"},
		{"no Nodes in the input", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a", "a")
			for _, node := range []string{"a", "b", "c"} {
				c.Remove(c.Node(node))
			}
			delete(c.Origin.Coverage, cluster.KindNode)
		}, firing, ""},
		{"the pods of another controller", func(c *fixture.Cluster) {
			c.OwnedPod("pg-1", fixture.Owner("postgresql.cnpg.io/v1", "Cluster", "pg"), fixture.NetworkVolumes, "a")
			c.OwnedPod("pg-2", fixture.Owner("postgresql.cnpg.io/v1", "Cluster", "pg"), fixture.NetworkVolumes, "a")
		}, firing, ""},
		{"the pods of a Job", func(c *fixture.Cluster) {
			c.OwnedPod("load-1", fixture.Owner("batch/v1", "Job", "load"), fixture.NetworkVolumes, "a")
			c.OwnedPod("load-2", fixture.Owner("batch/v1", "Job", "load"), fixture.NetworkVolumes, "a")
		}, nil, ""},
	})
}

func TestMajorityAndZones(t *testing.T) {
	runScenarios(t, finding.CheckSpread, []scenario{
		{"a quorum with a spare node", func(c *fixture.Cluster) {
			makeEtcd(c, c.StatefulSet("db", fixture.LocalVolumes, "a", "a", "b"))
		}, []string{"MajorityOnOneNode blocker firing"}, "2 of 3 replicas are on node a"},
		{"a quorum with no spare node", func(c *fixture.Cluster) {
			makeEtcd(c, c.StatefulSet("db", fixture.LocalVolumes, "a", "a", "b"))
			taintNode(c, "c", "dedicated")
		}, []string{"MajorityOnOneNode blocker firing"}, "Add a node"},
		{"no quorum system", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "a", "b")
		}, []string{"NotJudged unknown firing", "MajorityOnOneNode warning firing"}, ""},
		{"half of four", func(c *fixture.Cluster) {
			makeEtcd(c, c.StatefulSet("db", fixture.LocalVolumes, "a", "a", "b", "b"))
		}, []string{"MajorityOnOneNode blocker firing"}, ""},
		{"two of five", func(c *fixture.Cluster) {
			makeEtcd(c, c.StatefulSet("db", fixture.LocalVolumes, "a", "a", "b", "b", "c"))
		}, nil, ""},
		{"one zone of two", func(c *fixture.Cluster) {
			c.Zone("east", "a", "b")
			c.Zone("west", "c")
			c.StatefulSet("db", fixture.ZonalVolumes, "a", "b")
		}, []string{"SingleZone warning firing"}, "could also use west"},
		{"the other zone is tainted", func(c *fixture.Cluster) {
			c.Zone("east", "a", "b")
			c.Zone("west", "c")
			taintNode(c, "c", "dedicated")
			c.StatefulSet("db", fixture.ZonalVolumes, "a", "b")
		}, nil, ""},
		{"two zones of two", func(c *fixture.Cluster) {
			c.Zone("east", "a", "b")
			c.Zone("west", "c")
			c.StatefulSet("db", fixture.ZonalVolumes, "a", "c")
		}, nil, ""},
	})
}

func TestSeparationAndScheduling(t *testing.T) {
	requireApart := func(c *fixture.Cluster, set *appsv1.StatefulSet, app, key string) {
		set.Spec.Template.Spec.Affinity = fixture.Apart(app, key)
		c.Revise(set, "db-2", fixture.At(time.Minute))
	}
	unsatisfiable, unschedulable := "AntiAffinityUnsatisfiable blocker firing", []string{"ReplicaUnschedulable blocker firing"}
	runScenarios(t, finding.CheckSpread, []scenario{
		{"a new rule that the volumes cannot meet", func(c *fixture.Cluster) {
			requireApart(c, c.StatefulSet("db", fixture.LocalVolumes, "a", "a"), "db", corev1.LabelHostname)
		}, []string{unsatisfiable, "WorkloadSinglePointOfFailure blocker firing"}, "db-1 will have no place"},
		{"a new rule that moving can meet", func(c *fixture.Cluster) {
			requireApart(c, c.StatefulSet("db", fixture.NetworkVolumes, "a", "a"), "db", corev1.LabelHostname)
		}, []string{"WorkloadSinglePointOfFailure blocker firing"}, ""},
		{"a rule about other pods", func(c *fixture.Cluster) {
			requireApart(c, c.StatefulSet("db", fixture.LocalVolumes, "a", "a"), "cache", corev1.LabelHostname)
		}, []string{"WorkloadSinglePointOfFailure blocker firing"}, ""},
		{"a stranded replica is one finding", func(c *fixture.Cluster) {
			set := c.StatefulSet("db", fixture.LocalVolumes, "a", "a")
			c.EachPodSpec(set, func(spec *corev1.PodSpec) { spec.Affinity = fixture.Apart("db", corev1.LabelHostname) })
			fixture.Unschedule(c.Pod("db-0"), fixture.At(time.Minute))
		}, []string{unsatisfiable}, "db-0 is Pending"},
		{"more replicas than zones", func(c *fixture.Cluster) {
			c.Zone("east", "a", "b")
			c.Zone("west", "c")
			requireApart(c, c.StatefulSet("db", fixture.NetworkVolumes, "a", "b", "c"), "db", corev1.LabelTopologyZone)
		}, []string{unsatisfiable}, "only 2 for 3 replicas"},
		{"as many replicas as nodes", func(c *fixture.Cluster) {
			requireApart(c, c.StatefulSet("db", fixture.LocalVolumes, "a", "b", "c"), "db", corev1.LabelHostname)
		}, nil, ""},
		{"the volume's node is gone", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			fixture.Unschedule(c.Pod("db-1"), fixture.At(time.Minute))
			c.Remove(c.Node("b"))
		}, unschedulable, "volumes cannot be used from any node"},
		{"no node has room", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a", "b")
			fixture.Unschedule(c.Pod("db-1"), fixture.At(time.Minute))
			c.Pod("db-1").Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("5")},
			}}}
		}, unschedulable, "b has no room"},
		{"the volume's node is cordoned", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			fixture.Unschedule(c.Pod("db-1"), fixture.At(time.Minute))
			c.Node("b").Spec.Unschedulable = true
		}, []string{"ReplicaUnschedulable blocker held"}, "b is cordoned"},
		{"some other node is cordoned", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			fixture.Unschedule(c.Pod("db-1"), fixture.At(time.Minute))
			c.Node("c").Spec.Unschedulable = true
		}, unschedulable, ""},
		{"Pending for a minute", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			fixture.Unschedule(c.Pod("db-1"), fixture.At(59*time.Minute))
		}, []string{"ReplicaUnschedulable blocker pending"}, ""},
		{"nothing has run for an hour, which is an outage", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a")
			fixture.Unschedule(c.Pod("db-0"), fixture.At(time.Minute))
		}, []string{"ReplicaUnschedulable blocker firing"}, ""},
		{"nothing has run for two hours, so nothing is at stake", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "a")
			fixture.Unschedule(c.Pod("db-0"), fixture.At(-time.Hour))
		}, []string{"ReplicaUnschedulable warning firing"}, ""},
	})
}

func TestSpreadOfWhatIsNotInTheInput(t *testing.T) {
	notJudged := []string{"NotJudged unknown firing"}
	runScenarios(t, finding.CheckSpread, []scenario{
		{"no StatefulSet", func(c *fixture.Cluster) {
			c.Remove(c.StatefulSet("db", fixture.NoClaims, "a", "b"))
		}, notJudged, "StatefulSet db is not in the input"},
		{"no pods", func(c *fixture.Cluster) {
			c.Origin.FromFiles = true
			c.StatefulSet("db", fixture.NoClaims, "a")
			c.Remove(c.Pod("db-0"))
		}, notJudged, "pods of StatefulSet db"},
		{"no claim", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
			c.Remove(fixture.Get[*corev1.PersistentVolumeClaim](c, "data-db-1"))
		}, notJudged, "claim data-db-1"},
		{"a negative size", func(c *fixture.Cluster) {
			c.StatefulSet("db", fixture.NoClaims, "a", "b").Spec.Replicas = new(int32(-1))
		}, notJudged, "spec.replicas is -1"},
		{"scaled to zero", func(c *fixture.Cluster) {
			c.Origin.FromFiles = true
			c.StatefulSet("db", fixture.LocalVolumes)
		}, nil, ""},
	})
}

func TestSpreadCountsOnlyRunningReplicas(t *testing.T) {
	c := fixture.New("a", "b", "c")
	c.Zone("east", "a", "b", "c")
	c.StatefulSet("db", fixture.NetworkVolumes, "a", "a", "b", "c", "c")
	fixture.Terminate(c.Pod("db-3"), fixture.At(time.Minute), time.Minute)
	fixture.Unschedule(c.Pod("db-4"), fixture.At(time.Minute))
	db := v1.Workload{Namespace: fixture.Namespace, Kind: "StatefulSet", Name: "db"}
	want := []v1.Spread{
		{Workload: db, Topology: "node", Domains: 2, MaxReplicas: 2},
		{Workload: db, Topology: "zone", Domains: 1, MaxReplicas: 3},
	}
	if diff := cmp.Diff(want, anHourLater(c).Measurements.Spread); diff != "" {
		t.Errorf("spread (-want +got):\n%s", diff)
	}
}
