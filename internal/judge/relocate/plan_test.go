package relocate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
)

// scene is StatefulSet db on nodes a and b of zone east and c of zone west,
// with a default class that provisions anywhere.
type scene struct {
	*fixture.Cluster
	set   *appsv1.StatefulSet
	class *storagev1.StorageClass
}

func newScene(storage fixture.Storage, nodes ...string) *scene {
	s := &scene{Cluster: fixture.New("a", "b", "c")}
	s.Zone("east", "a", "b")
	s.Zone("west", "c")
	s.set = s.StatefulSet("db", storage, nodes...)
	s.class = &storagev1.StorageClass{
		ObjectMeta:        metav1.ObjectMeta{Name: "fast", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner:       "disk.example.com",
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
	s.Add(s.class)
	return s
}

func (s *scene) claim(name string) *corev1.PersistentVolumeClaim {
	return fixture.Get[*corev1.PersistentVolumeClaim](s.Cluster, name)
}

func (s *scene) volume(name string) *corev1.PersistentVolume {
	return fixture.Get[*corev1.PersistentVolume](s.Cluster, name)
}

// spare adds an unclaimed local volume, and stops the class from provisioning.
func (s *scene) spare(name, node string) *corev1.PersistentVolume {
	s.class.Provisioner = "kubernetes.io/no-provisioner"
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}}
	volume.Spec.StorageClassName, volume.Status.Phase = s.class.Name, corev1.VolumeAvailable
	volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: fixture.NodesWith(corev1.LabelHostname, node)}
	s.Add(volume)
	return volume
}

// secondClaims gives each of two pods a claim wal-POD, on a volume that reaches
// the nodes with a label.
func (s *scene) secondClaims(key, value string) {
	s.set.Spec.VolumeClaimTemplates = append(s.set.Spec.VolumeClaimTemplates, corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "wal"}})
	for _, pod := range []string{"db-0", "db-1"} {
		claim, volume := s.claim("data-"+pod).DeepCopy(), s.volume("pv-"+pod).DeepCopy()
		claim.Name, claim.UID, claim.Spec.VolumeName = "wal-"+pod, claim.UID+"-wal", "pv-wal-"+pod
		volume.Name, volume.Spec.Local, volume.Spec.NodeAffinity.Required = claim.Spec.VolumeName, nil, fixture.NodesWith(key, value)
		s.Add(claim, volume)
		mount(&s.Pod(pod).Spec, claim.Name)
	}
}

func mount(spec *corev1.PodSpec, claim string) {
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: claim, VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
	}})
}

func (s *scene) each(change func(*corev1.PodSpec)) { s.EachPodSpec(s.set, change) }

func (s *scene) fill(node string) {
	s.Node(node).Status.Allocatable[corev1.ResourceCPU] = resource.MustParse("1")
	s.each(func(spec *corev1.PodSpec) {
		spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")},
		}}}
	})
}

// strand rolls hard anti-affinity out as far as db-1, which stays Pending.
func (s *scene) strand(key string) {
	s.Revise(s.set, "db-2", fixture.At(time.Hour))
	s.set.Spec.Template.Spec.Affinity, s.Pod("db-1").Spec.Affinity = fixture.Apart("db", key), fixture.Apart("db", key)
	fixture.Recreate(s.Pod("db-1"), "db-2", fixture.At(time.Hour))
	fixture.Unschedule(s.Pod("db-1"), fixture.At(time.Hour))
}

func (s *scene) planner() (*relocate.Planner, *cluster.Workload) {
	snapshot := s.Snapshot()
	view := fixture.View(snapshot, time.Hour)
	i := slices.IndexFunc(view.Workloads, func(w *cluster.Workload) bool { return w.Kind == cluster.KindStatefulSet && w.Name == "db" })
	return relocate.New(view), view.Workloads[i]
}

func (s *scene) best() (*relocate.Planner, *relocate.Move) {
	planner, w := s.planner()
	if move, ok := planner.Best(w); ok {
		return planner, &move
	}
	return planner, nil
}

func describe(m *relocate.Move) string {
	if m == nil {
		return "no move"
	}
	if m.Obstacle != "" {
		return m.Pod + ": " + m.Obstacle
	}
	var drop []string
	for _, loss := range m.Drop {
		drop = append(drop, loss.Claim)
	}
	return fmt.Sprintf("%s to %v fence %v drop %v", m.Pod, m.To, m.Fence, drop)
}

func TestBest(t *testing.T) {
	const local, zonal, network = fixture.LocalVolumes, fixture.ZonalVolumes, fixture.NetworkVolumes
	spreadBy := func(key string) func(*corev1.PodSpec) {
		return func(spec *corev1.PodSpec) {
			spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule,
				LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
			}}
		}
	}
	for _, test := range []struct {
		name    string
		storage fixture.Storage
		nodes   string
		change  func(*scene)
		want    string
	}{
		{"well spread", local, "a b", nil, "no move"},
		{"a pair among five is no crowd", local, "a a b c d", func(s *scene) {
			s.set.Annotations = map[string]string{cluster.ToleratesAnnotation: "all-but-one"}
		}, "no move"},
		{"local volumes are dropped", local, "a a", nil, "db-1 to [b c] fence [a] drop [data-db-1]"},
		{"a zonal volume follows within its zone", zonal, "a a", nil, "db-1 to [b] fence [a] drop []"},
		{"a network volume follows anywhere", network, "a a", nil, "db-1 to [b c] fence [a] drop []"},
		{"a zonal volume alone in its zone", zonal, "c c", nil, "db-1 to [a b] fence [c] drop [data-db-1]"},
		{"every node that would only swap the crowd is fenced", local, "a b a", nil, "db-2 to [c] fence [a b] drop [data-db-2]"},
		{"a node that the pod does not tolerate needs no fence, unless it is being left", local, "a b a", func(s *scene) {
			taints := []corev1.Taint{{Key: "theirs", Effect: corev1.TaintEffectNoSchedule}}
			s.Node("a").Spec.Taints, s.Node("b").Spec.Taints = taints, taints
		}, "db-2 to [c] fence [a] drop [data-db-2]"},
		{"a node with fewer replicas will do", network, "a a a b", nil, "db-2 to [b c] fence [a] drop []"},
		{"the newest data goes", local, "a a", func(s *scene) {
			s.claim("data-db-0").CreationTimestamp = metav1.NewTime(fixture.At(time.Hour))
		}, "db-0 to [b c] fence [a] drop [data-db-0]"},
		{"a move that loses nothing comes first", local, "a a", func(s *scene) {
			s.volume("pv-db-0").Spec.Local, s.volume("pv-db-0").Spec.NodeAffinity = nil, nil
		}, "db-0 to [b c] fence [a] drop []"},
		{"a replica that is down comes first", local, "a a", func(s *scene) {
			fixture.SetReady(s.Pod("db-0"), false, fixture.At(0))
		}, "db-0 to [b c] fence [a] drop [data-db-0]"},
		{"only the claim that must is dropped", local, "a a", func(s *scene) {
			s.secondClaims(corev1.LabelTopologyZone, "east")
		}, "db-1 to [b] fence [a] drop [data-db-1]"},
		{"two pinning claims", local, "a a", func(s *scene) {
			s.secondClaims(corev1.LabelHostname, "a")
		}, "db-1 to [b c] fence [a] drop [data-db-1 wal-db-1]"},

		{"stranded by host anti-affinity", local, "a a", func(s *scene) { s.strand(corev1.LabelHostname) }, "db-1 to [b c] fence [a] drop [data-db-1]"},
		{"stranded by zone anti-affinity", zonal, "a b", func(s *scene) { s.strand(corev1.LabelTopologyZone) }, "db-1 to [c] fence [a] drop [data-db-1]"},
		{"stranded by a deleted node", local, "a b", func(s *scene) {
			s.Remove(s.Node("b"))
			fixture.Unschedule(s.Pod("db-1"), fixture.At(0))
		}, "db-1 to [c] fence [a] drop [data-db-1]"},
		{"waiting for a cordoned node", local, "a b", func(s *scene) {
			s.Node("b").Spec.Unschedulable = true
			fixture.Unschedule(s.Pod("db-1"), fixture.At(0))
		}, "db-1: node b could take it with its volumes, but is cordoned or not ready"},
		{"Pending for another reason", local, "a b", func(s *scene) {
			fixture.Unschedule(s.Pod("db-1"), fixture.At(0))
		}, "db-1: its volumes are not what keeps it from a node"},
		{"the only replica", local, "b", func(s *scene) {
			s.Remove(s.Node("b"))
			fixture.Unschedule(s.Pod("db-0"), fixture.At(0))
		}, "db-0: it is the only replica with data, and so holds the only copy"},
		{"the only replica with a claim", local, "a a", func(s *scene) {
			s.Pod("db-0").Spec.Volumes = nil
			fixture.SetReady(s.Pod("db-1"), false, fixture.At(0))
		}, "db-1: it is the only replica with data, and so holds the only copy"},

		{"a cordon is no reason to drop a zonal volume", zonal, "a a", func(s *scene) {
			s.Node("b").Spec.Unschedulable = true
		}, "db-1: node b could take it with its volumes, but is cordoned or not ready"},
		{"nor is a pool that can grow", zonal, "c c", func(s *scene) {
			s.Node("c").Labels["karpenter.sh/nodepool"] = "default"
		}, "db-1 to [] fence [c] drop []"},
		{"nor is a node that is full", zonal, "a a", func(s *scene) { s.fill("b") }, "db-1: node b could take it with its volumes, but has no room"},
		{"a full node that the volume does not reach is no reason to wait", local, "a a", func(s *scene) {
			s.fill("b")
		}, "db-1 to [c] fence [a] drop [data-db-1]"},
		{"nor is a full node that would not improve the spread", zonal, "a b a", func(s *scene) {
			s.fill("b")
		}, "db-2 to [c] fence [a b] drop [data-db-2]"},
		{"waiting for room on the node of its local volume", local, "a b", func(s *scene) {
			s.fill("b")
			fixture.Unschedule(s.Pod("db-1"), fixture.At(0))
		}, "db-1: node b could take it with its volumes, but has no room"},
		{"no drop while a survivor's claim is being deleted", local, "a b a", func(s *scene) {
			s.claim("data-db-1").DeletionTimestamp = new(metav1.NewTime(fixture.At(0)))
		}, "db-2: its data cannot follow it, and claim data-db-1 of replica db-1 is being deleted, and goes when its pod does"},
		{"or its volume", local, "a b a", func(s *scene) {
			s.volume("pv-db-1").DeletionTimestamp = new(metav1.NewTime(fixture.At(0)))
		}, "db-2: its data cannot follow it, and the volume of claim data-db-1 of replica db-1 is being deleted"},
		{"a move that deletes nothing is still planned", network, "a b a", func(s *scene) {
			s.volume("pv-db-1").DeletionTimestamp = new(metav1.NewTime(fixture.At(0)))
		}, "db-2 to [c] fence [a b] drop []"},
		{"no room", local, "a a", func(s *scene) { s.fill("b"); s.fill("c") }, "db-1: no node can take it: b has no room, c has no room"},
		{"no other node suits", local, "a a", func(s *scene) {
			s.each(func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{corev1.LabelHostname: "a"} })
		}, "db-1: no node that suits it would improve the spread"},
		{"topology spread", local, "a a", func(s *scene) { s.each(spreadBy(corev1.LabelTopologyZone)) }, "db-1 to [c] fence [a] drop [data-db-1]"},
		{"topology spread that allows both", local, "a a", func(s *scene) { s.each(spreadBy(corev1.LabelHostname)) }, "db-1 to [b c] fence [a] drop [data-db-1]"},
		{"pod affinity", local, "a a", func(s *scene) {
			terms := fixture.Apart("db", corev1.LabelTopologyZone).PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
			s.each(func(spec *corev1.PodSpec) {
				spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
			})
		}, "db-1 to [b] fence [a] drop [data-db-1]"},

		{"a spare volume", local, "a a", func(s *scene) { s.spare("spare", "c") }, "db-1 to [c] fence [a] drop [data-db-1]"},
		{"spares that are taken or too small", local, "a a", func(s *scene) {
			s.set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1")}
			s.spare("small", "b")
			taken := s.spare("taken", "c")
			taken.Spec.Capacity, taken.Spec.ClaimRef = s.set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests, &corev1.ObjectReference{Name: "other"}
		}, "db-1: no node can take it: b has no replacement volume, c has no replacement volume"},
		{"two claims need two spares", local, "a a", func(s *scene) {
			s.secondClaims(corev1.LabelHostname, "a")
			s.spare("b-0", "b")
			s.spare("c-0", "c")
			s.spare("c-1", "c")
		}, "db-1 to [c] fence [a] drop [data-db-1 wal-db-1]"},
		{"allowed topologies", local, "a a", func(s *scene) {
			s.class.AllowedTopologies = []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{
				{Key: corev1.LabelTopologyZone, Values: []string{"west"}},
			}}}
		}, "db-1 to [c] fence [a] drop [data-db-1]"},
		{"immediate binding", local, "a a", func(s *scene) {
			s.Remove(s.Node("c"))
			s.class.VolumeBindingMode = nil
		}, "db-1: no node can take it: b is not sure of a replacement volume without a WaitForFirstConsumer storage class"},

		{"tolerates the fence", local, "a a", func(s *scene) {
			s.each(func(spec *corev1.PodSpec) {
				spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
			})
		}, "db-1: it tolerates the taint holdpoint.io/rebalancing, so nothing would keep it off its node"},
		{"a shared claim", local, "a a", func(s *scene) {
			mount(&s.Pod("db-0").Spec, "data-db-1")
		}, "db-1: claim data-db-1 is shared with another replica, and its volume serves one node at a time"},
		{"a host directory without affinity", local, "a a", func(s *scene) {
			s.volume("pv-db-0").Spec.NodeAffinity, s.volume("pv-db-1").Spec.NodeAffinity = nil, nil
		}, "db-1: the volume of claim data-db-1 is a directory that is not tied to its node, so elsewhere the pod would start without its data"},
		{"ZooKeeper is never emptied", local, "a a b", func(s *scene) {
			s.Pod("db-0").Labels["app"], s.Pod("db-1").Labels["app"] = "zookeeper", "zookeeper"
		}, "db-1: the volume of claim data-db-1 cannot follow, and a member of ZooKeeper must be replaced, not emptied"},
		{"Cassandra may move with its volume", zonal, "a a", func(s *scene) {
			s.Pod("db-1").Labels["app.kubernetes.io/name"] = "cassandra"
		}, "db-1 to [b] fence [a] drop []"},
		{"no claims", fixture.NoClaims, "a a", nil, "db-1: it has no claim to carry the consent"},
		{"volumes missing from a dump", local, "a a", func(s *scene) {
			s.Remove(s.volume("pv-db-0"))
			s.Remove(s.volume("pv-db-1"))
		}, "db-1: the volume of claim data-db-1 is not in the input"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScene(test.storage, strings.Fields(test.nodes)...)
			if test.change != nil {
				test.change(s)
			}
			if _, move := s.best(); describe(move) != test.want {
				t.Errorf("have %s\nwant %s", describe(move), test.want)
			}
		})
	}
}

func TestRemedy(t *testing.T) {
	retained := newScene(fixture.LocalVolumes, "a", "a")
	retained.volume("pv-db-1").Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	ensemble := newScene(fixture.LocalVolumes, "a", "b", "a")
	ensemble.Pod("db-0").Labels["app"], ensemble.Pod("db-2").Labels["app"] = "zookeeper", "zookeeper"
	for want, s := range map[string]*scene{
		"Let Holdpoint move pod db-1 to a node such as b or c, if --rebalance.namespaces lists data. " +
			"This deletes claim data-db-1, which cannot follow: the data is lost, and the replica starts empty:\n" +
			"  kubectl -n data annotate --overwrite pvc data-db-1 holdpoint.io/drop-pvc=uid-data-db-1": newScene(fixture.LocalVolumes, "a", "a"),
		"the data stays on the released volume, but the replica starts empty": retained,
		"to node b, if --rebalance.namespaces lists data. Its volumes follow it, and nothing is deleted:\n" +
			"  kubectl -n data annotate --overwrite pvc data-db-1 holdpoint.io/move=yes": newScene(fixture.ZonalVolumes, "a", "a"),
		"/pods/db-1/eviction -f - && kubectl -n data wait --for=delete --timeout=10m pod --field-selector metadata.name=db-1,spec.nodeName=a\n" +
			"  kubectl -n data wait --for=create --timeout=10m pod db-1\n" +
			"  kubectl -n data wait --for=condition=PodScheduled --timeout=10m pod db-1\n  kubectl uncordon a": newScene(fixture.NoClaims, "a", "a"),
		"while it is a follower and all the others serve.\nThe steps:\n  holdpoint explain WorkloadSinglePointOfFailure": ensemble,
	} {
		if _, move := s.best(); !strings.Contains(string(move.Remedy()), want) {
			t.Errorf("have %s\nwant %s", move.Remedy(), want)
		}
	}
}
