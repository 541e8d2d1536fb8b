package placement_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

const (
	host, zone = corev1.LabelHostname, corev1.LabelTopologyZone

	fits, unsuitable, volume = placement.NoObstacle, placement.Unsuitable, placement.VolumeAffinity
	affinity, anti, skew     = placement.PodAffinity, placement.AntiAffinity, placement.TopologySpread
	port, notReady, full     = placement.HostPort, placement.NotReady, placement.NoRoom
	cordoned                 = placement.Cordoned
)

// scene is nodes a and b in zone east, c in zone west and d in none. Pod db-0
// is on a, and is the one that is asked about.
type scene struct {
	*fixture.Cluster
	spec *corev1.PodSpec
}

func newScene() *scene {
	s := &scene{Cluster: fixture.New("a", "b", "c", "d")}
	s.Zone("east", "a", "b")
	s.Zone("west", "c")
	s.StatefulSet("db", fixture.NetworkVolumes, "a")
	s.spec = &s.Pod("db-0").Spec
	return s
}

// pod adds a pod with the label app.
func (s *scene) pod(app, node string) *corev1.Pod {
	pod := s.OwnedPod(app+"-on-"+node, fixture.Owner("apps/v1", "ReplicaSet", app), fixture.NoClaims, node)
	pod.Labels["app"] = app
	return pod
}

func (s *scene) taint(node, key string, effect corev1.TaintEffect) {
	s.Node(node).Spec.Taints = append(s.Node(node).Spec.Taints, corev1.Taint{Key: key, Effect: effect})
}

func (s *scene) volume() *corev1.PersistentVolumeSpec {
	return &fixture.Get[*corev1.PersistentVolume](s.Cluster, "pv-db-0").Spec
}

func (s *scene) pin(key, value string) {
	s.volume().NodeAffinity = &corev1.VolumeNodeAffinity{Required: fixture.NodesWith(key, value)}
}

func (s *scene) apart(app, key string) *corev1.PodAffinityTerm {
	s.spec.Affinity = fixture.Apart(app, key)
	return &s.spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
}

func (s *scene) near(terms ...corev1.PodAffinityTerm) {
	s.spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
}

func selecting(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}

func term(app, key string) corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{LabelSelector: selecting("app", app), TopologyKey: key}
}

func spread(spec *corev1.PodSpec, app, key string) *corev1.TopologySpreadConstraint {
	spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
		MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selecting("app", app),
	})
	return &spec.TopologySpreadConstraints[len(spec.TopologySpreadConstraints)-1]
}

func request(spec *corev1.PodSpec, name corev1.ResourceName, amount string) {
	spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{name: resource.MustParse(amount)}}}}
}

func listen(spec *corev1.PodSpec, port corev1.ContainerPort) {
	spec.Containers = []corev1.Container{{Ports: []corev1.ContainerPort{port}}}
}

func replicaOf(snapshot *cluster.Snapshot, name string) cluster.Replica {
	pod := snapshot.Pods()[slices.IndexFunc(snapshot.Pods(), func(pod *cluster.Pod) bool { return pod.Name == name })]
	return cluster.Replica{Name: name, Pod: pod, Claims: pod.Claims}
}

// view is a Snapshot with its Index.
type view struct {
	*cluster.Snapshot
	*placement.Index
}

func viewOf(c *fixture.Cluster) view {
	snapshot := c.Snapshot()
	return view{snapshot, placement.New(snapshot)}
}

func (v view) candidate(name string) placement.Candidate {
	replica := replicaOf(v.Snapshot, name)
	return v.Successor(replica.Pod.Namespace, replica)
}

func TestFit(t *testing.T) {
	type on = [4]placement.Obstacle
	for _, test := range []struct {
		name   string
		change func(*scene)
		want   on
	}{
		{"no rules", func(*scene) {}, on{fits, fits, fits, fits}},
		{"a node selector", func(s *scene) { s.spec.NodeSelector = map[string]string{zone: "east"} }, on{fits, fits, unsuitable, unsuitable}},
		{"taints", func(s *scene) {
			s.taint("a", "tolerated", corev1.TaintEffectNoExecute)
			s.taint("b", "theirs", corev1.TaintEffectNoSchedule)
			s.taint("c", "theirs", corev1.TaintEffectPreferNoSchedule)
			s.taint("d", corev1.TaintNodeDiskPressure, corev1.TaintEffectNoSchedule)
			s.spec.Tolerations = []corev1.Toleration{{Key: "tolerated", Operator: corev1.TolerationOpExists}}
		}, on{fits, unsuitable, fits, notReady}},
		{"closed nodes", func(s *scene) {
			s.Node("a").Spec.Unschedulable = true
			s.taint("b", "karpenter.sh/disrupted", corev1.TaintEffectNoSchedule)
			s.Node("c").Status.Conditions = nil
			s.Node("d").Spec.Unschedulable, s.Node("d").Status.Conditions = true, nil
		}, on{cordoned, cordoned, notReady, cordoned}},
		{"a tolerated cordon", func(s *scene) {
			s.Node("a").Spec.Unschedulable = true
			s.taint("b", "karpenter.sh/disrupted", corev1.TaintEffectNoSchedule)
			s.spec.Tolerations = []corev1.Toleration{{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists}}
		}, on{fits, cordoned, fits, fits}},

		{"a zonal volume", func(s *scene) { s.pin(zone, "east") }, on{fits, fits, volume, volume}},
		{"an in-tree volume with the beta zone key", func(s *scene) {
			s.pin(corev1.LabelFailureDomainBetaZone, "east")
			s.volume().GCEPersistentDisk = &corev1.GCEPersistentDiskVolumeSource{}
			s.Node("d").Labels[corev1.LabelFailureDomainBetaZone] = "east"
		}, on{fits, fits, volume, fits}},
		{"a CSI volume with the beta zone key", func(s *scene) {
			s.pin(corev1.LabelFailureDomainBetaZone, "east")
			s.volume().CSI = &corev1.CSIPersistentVolumeSource{}
		}, on{volume, volume, volume, volume}},

		{"room, of which the pod frees its own", func(s *scene) {
			request(s.spec, corev1.ResourceCPU, "3")
			request(&s.pod("job", "b").Spec, corev1.ResourceCPU, "1001m")
			request(&s.pod("job", "c").Spec, corev1.ResourceCPU, "1")
			finished := s.pod("job", "d")
			request(&finished.Spec, corev1.ResourceCPU, "4")
			finished.Status.Phase = corev1.PodSucceeded
		}, on{fits, full, fits, fits}},
		{"memory and pod slots, but not what the pod does not ask for", func(s *scene) {
			request(s.spec, corev1.ResourceMemory, "10Gi")
			request(&s.pod("job", "b").Spec, corev1.ResourceMemory, "10Gi")
			s.pod("job", "c")
			s.Node("c").Status.Allocatable[corev1.ResourcePods] = resource.MustParse("1")
			request(&s.pod("job", "d").Spec, corev1.ResourceCPU, "5")
		}, on{fits, full, full, fits}},

		{"host ports, a DaemonSet's too", func(s *scene) {
			listen(s.spec, corev1.ContainerPort{HostPort: 80})
			daemon := s.OwnedPod("daemon", fixture.Owner("apps/v1", "DaemonSet", "daemon"), fixture.NoClaims, "b")
			listen(&daemon.Spec, corev1.ContainerPort{HostPort: 80, HostIP: "127.0.0.2"})
			listen(&s.pod("web", "c").Spec, corev1.ContainerPort{HostPort: 80, Protocol: corev1.ProtocolUDP})
			listen(&s.pod("web", "d").Spec, corev1.ContainerPort{ContainerPort: 80})
		}, on{fits, port, fits, fits}},
		{"a host port on one address", func(s *scene) {
			listen(s.spec, corev1.ContainerPort{HostPort: 80, HostIP: "127.0.0.2"})
			listen(&s.pod("web", "b").Spec, corev1.ContainerPort{HostPort: 80, HostIP: "127.0.0.3"})
			listen(&s.pod("web", "c").Spec, corev1.ContainerPort{HostPort: 80, HostIP: "0.0.0.0"})
			router := s.pod("router", "d")
			router.Spec.HostNetwork = true
			listen(&router.Spec, corev1.ContainerPort{ContainerPort: 80})
		}, on{fits, fits, port, port}},

		{"anti-affinity by host", func(s *scene) { s.apart("db", host); s.pod("db", "b") }, on{fits, anti, fits, fits}},
		{"anti-affinity by zone, which a node without one escapes", func(s *scene) {
			s.apart("db", zone)
			s.pod("db", "b")
			s.pod("db", "d")
		}, on{anti, anti, fits, fits}},
		{"another pod's anti-affinity, across its zone", func(s *scene) {
			s.pod("web", "b").Spec.Affinity = fixture.Apart("db", zone)
			s.pod("web", "c").Spec.Affinity = fixture.Apart("cache", zone)
		}, on{anti, anti, fits, fits}},
		{"anti-affinity to a terminating pod, but not to another namespace", func(s *scene) {
			s.apart("db", host)
			fixture.Terminate(s.pod("db", "b"), fixture.At(0), time.Minute)
			s.pod("db", "c").Namespace = "other"
		}, on{fits, anti, fits, fits}},
		{"anti-affinity in all namespaces", func(s *scene) {
			s.apart("db", host).NamespaceSelector = &metav1.LabelSelector{}
			s.pod("db", "c").Namespace = "other"
		}, on{fits, fits, anti, fits}},
		{"anti-affinity by a namespace's label, which is not read", func(s *scene) {
			s.apart("db", host).NamespaceSelector = selecting("team", "data")
			s.pod("db", "b")
			s.pod("db", "c").Namespace = "other"
		}, on{fits, anti, fits, fits}},
		{"anti-affinity within a revision", func(s *scene) {
			s.apart("db", host).MatchLabelKeys = []string{"controller-revision-hash"}
			s.pod("db", "b").Labels["controller-revision-hash"] = "db-1"
			s.pod("db", "c").Labels["controller-revision-hash"] = "db-2"
		}, on{fits, anti, fits, fits}},

		{"affinity", func(s *scene) { s.near(term("web", zone)); s.pod("web", "b") }, on{fits, fits, affinity, affinity}},
		{"affinity to nobody", func(s *scene) { s.near(term("web", zone)) }, on{affinity, affinity, affinity, affinity}},
		{"the first of pods that seek one another", func(s *scene) { s.near(term("db", zone)) }, on{fits, fits, fits, affinity}},
		{"the second", func(s *scene) { s.near(term("db", zone)); s.pod("db", "c") }, on{affinity, affinity, fits, affinity}},
		{"one pod must match every affinity term", func(s *scene) {
			s.near(term("web", host), corev1.PodAffinityTerm{LabelSelector: selecting("tier", "front"), TopologyKey: host})
			s.pod("web", "b").Labels["tier"] = "front"
			s.pod("web", "c")
			s.pod("cache", "c").Labels["tier"] = "front"
		}, on{affinity, fits, affinity, affinity}},

		{"spread by zone", func(s *scene) { spread(s.spec, "db", zone); s.pod("db", "b") }, on{skew, skew, fits, skew}},
		{"spread leaves a terminating pod out", func(s *scene) {
			spread(s.spec, "db", host)
			fixture.Terminate(s.pod("db", "b"), fixture.At(0), time.Minute)
			s.pod("db", "c")
		}, on{fits, fits, skew, fits}},
		{"spread counts a cordoned node", func(s *scene) {
			spread(s.spec, "db", zone)
			s.pod("db", "b")
			s.Node("c").Spec.Unschedulable = true
		}, on{skew, skew, cordoned, skew}},
		{"unless it honours taints", func(s *scene) {
			spread(s.spec, "db", zone).NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
			s.pod("db", "b")
			s.Node("c").Spec.Unschedulable = true
		}, on{fits, fits, cordoned, skew}},
		{"spread counts only the selected nodes", func(s *scene) {
			spread(s.spec, "db", zone)
			s.pod("db", "b")
			s.spec.NodeSelector = map[string]string{zone: "east"}
		}, on{fits, fits, unsuitable, unsuitable}},
		{"unless it ignores the selector", func(s *scene) {
			spread(s.spec, "db", zone).NodeAffinityPolicy = new(corev1.NodeInclusionPolicyIgnore)
			s.pod("db", "b")
			s.spec.NodeSelector = map[string]string{zone: "east"}
		}, on{skew, skew, unsuitable, unsuitable}},
		{"too few domains", func(s *scene) {
			spread(s.spec, "db", zone).MinDomains = new(int32(3))
			s.pod("db", "b")
			s.pod("db", "c")
		}, on{skew, skew, skew, skew}},
		{"a node that lacks one constraint's key counts in neither", func(s *scene) {
			spread(s.spec, "db", host)
			spread(s.spec, "db", zone).MaxSkew = 5
			s.pod("db", "a")
			s.pod("db", "b")
			s.pod("db", "c")
		}, on{fits, fits, fits, skew}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScene()
			test.change(s)
			v := viewOf(s.Cluster)
			fit := v.Fit(v.candidate("db-0"))
			for i, node := range v.Nodes {
				if have := fit.On(node); have != test.want[i] {
					t.Errorf("node %s %s; want: %s", node.Name, have, test.want[i])
				}
			}
			if have, want := fit.Outlook().Obstacle, slices.Max(test.want[:]); have != want {
				t.Errorf("the best node %s; want: %s", have, want)
			}
		})
	}
}

func TestWaitsForCordon(t *testing.T) {
	apart := func(spec *corev1.PodSpec) { spec.Affinity = fixture.Apart("db", host) }
	spreadOut := func(spec *corev1.PodSpec) { spread(spec, "db", host) }
	for _, test := range []struct {
		name    string
		rules   func(*corev1.PodSpec)
		cordon  string
		pending bool
		want    bool
	}{
		{"on the cordoned node", apart, "a", false, true},
		{"on another node", apart, "b", false, false},
		{"Pending under anti-affinity", apart, "a", true, true},
		{"Pending under topology spread", spreadOut, "a", true, true},
		{"Pending though it fits on an open node", spreadOut, "b", true, false},
		{"Pending, and too large for the cordoned node", func(spec *corev1.PodSpec) { request(spec, corev1.ResourceCPU, "5") }, "a", true, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := fixture.New("a", "b", "c")
			c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a", "b", "c"), test.rules)
			c.Node(test.cordon).Spec.Unschedulable = true
			if test.pending {
				fixture.Unschedule(c.Pod("db-0"), fixture.At(0))
			}
			v := viewOf(c)
			if have := v.WaitsForCordon(fixture.Namespace, replicaOf(v.Snapshot, "db-0")); have != test.want {
				t.Errorf("have %t, want %t", have, test.want)
			}
		})
	}
}

func TestAntiAffinityWith(t *testing.T) {
	s := newScene()
	s.apart("db", host)
	s.pod("db", "c")
	s.pod("web", "b").Spec.Affinity = fixture.Apart("db", zone)
	v := viewOf(s.Cluster)
	for node, want := range map[string]string{"a": "web-on-b", "b": "web-on-b", "c": "db-on-c", "d": ""} {
		have := ""
		if pod := v.AntiAffinityWith(v.candidate("db-0"), v.Node(node)); pod != nil {
			have = pod.Name
		}
		if have != want {
			t.Errorf("node %s: have %q, want %q", node, have, want)
		}
	}
}
