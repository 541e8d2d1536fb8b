package group_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// inventions are definitions of the test's own, so that it does not depend on any product's.
const inventions = `
- name: widget
  resource: {group: example.com, version: v1, kind: Widget, plural: widgets}
  members: [{owner: Widget.example.com}]
  groups:
    - {name: voters, selector: votes=true, tolerates: minority, desired: .spec.voters}
    - {name: stores, selector: stores=true, tolerates: 1, primary: role=main}
  claims: {droppable: true}
- name: gadget
  installedBy: chart
  members: [{selector: product=gadget, instance: [release]}]
  groups: [{name: shard, splitBy: shard, primary: role=main, withoutData: role=witness}]
  down: [{selector: sealed=true, why: it is sealed}]
  claims: {droppable: true}
- name: gizmo
  installedBy: chart
  members: [{selector: product=gizmo, instance: [release]}]
  groups: [{name: zones, tolerates: one-domain}]
`

func inventedRules(t *testing.T) group.Rules {
	t.Helper()
	var definitions []*systems.Definition
	if err := strictyaml.Unmarshal([]byte(inventions), &definitions); err != nil {
		t.Fatal(err)
	}
	catalog, err := systems.Builtin().With(definitions)
	if err != nil {
		t.Fatal(err)
	}
	return group.Rules{Systems: catalog}
}

// describe writes a workload as "Kind/name: [group desired tolerance] ... !gap".
func describe(w *cluster.Workload) string {
	line := w.Address.Kind + "/" + w.Name + ":"
	if !w.Stateful {
		return line + " stateless"
	}
	for _, g := range w.Groups {
		line += " [" + strings.TrimSpace(fmt.Sprintf("%s %d %s", g.Name, g.Desired, g.Tolerates)) + "]"
	}
	for _, gap := range w.Gaps {
		line += " !" + gap.Detail
	}
	return line
}

type site struct {
	*fixture.Cluster
	t     *testing.T
	rules group.Rules
}

func newSite(t *testing.T) *site { return &site{fixture.New("a"), t, inventedRules(t)} }

func (s *site) set(name string, replicas int, labels string) *appsv1.StatefulSet {
	set := s.StatefulSet(name, fixture.LocalVolumes, slices.Repeat([]string{"a"}, replicas)...)
	s.Image(set, "example.com:5000/app:"+name)
	if labels != "" {
		s.Label(set, labels)
	}
	return set
}

func (s *site) owned(apiVersion, kind string, sets ...*appsv1.StatefulSet) {
	for _, set := range sets {
		set.OwnerReferences = []metav1.OwnerReference{fixture.Owner(apiVersion, kind, "main")}
	}
}

func (s *site) widget(spec string) {
	meta := cluster.Meta{Kind: "Widget.example.com", Namespace: fixture.Namespace, Name: "main", UID: "uid-main"}
	record, err := s.rules.Systems.Named("widget").Resource.Convert(meta, []byte(`{"spec":`+spec+`}`))
	if err != nil {
		record = &cluster.Malformed{Meta: meta, OfOneWorkload: true, Problem: err.Error()}
	}
	s.Records = append(s.Records, record)
}

func (s *site) configure(namespace, selector string, tolerates *cluster.Tolerance) {
	configured := group.Configured{Namespace: systems.Glob(namespace), Name: "mine", Tolerates: tolerates}
	if err := configured.Selector.UnmarshalText([]byte(selector)); err != nil {
		s.t.Fatal(err)
	}
	s.rules.Workloads = append(s.rules.Workloads, configured)
}

func (s *site) gather() []*cluster.Workload { return group.Gather(s.Snapshot(), s.rules).All }

func annotate(object metav1.Object, pairs ...string) {
	annotations := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		annotations["holdpoint.io/"+pair[0]] = pair[1]
	}
	object.SetAnnotations(annotations)
}

const release = "app.kubernetes.io/name=thing,app.kubernetes.io/instance=rel"

func TestGather(t *testing.T) {
	const resembling = "[the StatefulSets that resemble one another 3 1] [StatefulSet x 2 all-but-one] [StatefulSet y 1 all-but-one]"
	zookeeper := func(s *site, apiVersion, uid string) {
		s.owned(apiVersion, "ZookeeperCluster", s.set("zk", 3, ""))
		meta := cluster.Meta{Kind: pravega.Kind, Namespace: fixture.Namespace, Name: "main", UID: fixture.Owner("", "", uid).UID}
		s.Records = append(s.Records, &pravega.Cluster{Meta: meta})
	}
	for name, tc := range map[string]struct {
		build func(*site)
		want  []string
	}{
		"a resource with a hook takes its set": {
			func(s *site) { zookeeper(s, "zookeeper.pravega.io/v1beta1", "main") },
			[]string{"ZookeeperCluster/main: [3 minority]"},
		},
		"a later resource of the same name does not": {
			func(s *site) { zookeeper(s, "zookeeper.pravega.io/v1beta1", "later") },
			[]string{"ZookeeperCluster/main:", "StatefulSet/zk: [3 1]"},
		},
		"nor does another project's kind of that name": {
			func(s *site) { zookeeper(s, "zookeeper.example.com/v1", "main") },
			[]string{"ZookeeperCluster/main:", "StatefulSet/zk: [3 1]"},
		},
		"two kinds of one name have an address each": {
			func(s *site) {
				s.set("db", 2, "")
				s.OwnedPod("other-0", fixture.Owner("apps.example.com/v1", "StatefulSet", "db"), fixture.LocalVolumes, "a")
			},
			[]string{"StatefulSet/db: [2 all-but-one]", "StatefulSet.apps.example.com/db: [1 all-but-one]"},
		},
		"a lone set keeps its name": {
			func(s *site) { s.owned("example.com/v1", "Widget", s.set("x", 3, "votes=true")); s.widget(`{}`) },
			[]string{"StatefulSet/x: [3 minority]"},
		},
		"joined sets take their resource's, and a pod can be in two groups or in none": {
			func(s *site) {
				s.owned("example.com/v1", "Widget", s.set("x", 3, "votes=true,stores=true"), s.set("y", 2, "stores=true"), s.set("z", 2, ""))
			},
			[]string{"Widget/main: [the voters 3 minority] [the stores 5 1] [StatefulSet z 2 all-but-one]"},
		},
		"the resource knows of members that are missing": {
			func(s *site) {
				s.owned("example.com/v1", "Widget", s.set("x", 2, "votes=true"))
				s.widget(`{"voters":5}`)
			},
			[]string{"StatefulSet/x: [5 minority]"},
		},
		"a field of another type spoils that workload alone": {
			func(s *site) {
				s.owned("example.com/v1", "Widget", s.set("x", 2, "votes=true"))
				s.set("y", 2, "")
				s.widget(`{"voters":"five"}`)
			},
			[]string{"StatefulSet/x: [2 minority] !Widget main is malformed: spec.voters should be a whole number", "StatefulSet/y: [2 all-but-one]"},
		},
		"a release is named after itself, and split into shards": {
			func(s *site) {
				s.set("x", 1, "product=gadget,release=rel,shard=0")
				s.set("y", 1, "product=gadget,release=rel,shard=0")
				s.set("z", 2, "product=gadget,release=rel,shard=1")
				s.set("other", 2, "product=gadget,release=other")
			},
			[]string{"StatefulSet/other: [2 all-but-one]", "Workload/rel: [shard 0 2 all-but-one] [shard 1 2 all-but-one]"},
		},
		"two systems of one release have a name each": {
			func(s *site) {
				for _, name := range []string{"rel-gadget-a", "rel-gadget-b", "rel-gizmo-a", "rel-gizmo-b"} {
					s.set(name, 1, "release=rel,product="+strings.Split(name, "-")[1])
				}
			},
			[]string{"Workload/rel-gadget: [2 all-but-one]", "Workload/rel-gizmo: [2 one-domain]"},
		},
		"sets of one release and image resemble one another": {
			func(s *site) { s.set("x", 2, release); s.set("y", 1, release) },
			[]string{"Workload/rel: " + resembling},
		},
		"as do those of one controller": {
			func(s *site) { s.owned("unknown.example.com/v1", "Thing", s.set("x", 2, ""), s.set("y", 1, "")) },
			[]string{"Thing/main: " + resembling},
		},
		"but not with another image or component": {
			func(s *site) {
				s.set("x", 2, release)
				s.Image(s.set("y", 1, release), "example.com:5000/proxy:1")
				s.set("z", 1, release+",app.kubernetes.io/component=cache")
			},
			[]string{"StatefulSet/x: [2 all-but-one]", "StatefulSet/y: [1 all-but-one]", "StatefulSet/z: [1 all-but-one]"},
		},
		"annotations join sets, on the set or on a pod, ahead of a definition": {
			func(s *site) {
				annotate(s.set("x", 2, "product=gizmo"), "group", "ring", "tolerates", "2")
				s.set("y", 2, "")
				annotate(s.Pod("y-1"), "group", "ring")
			},
			[]string{"Workload/ring: [4 2]"},
		},
		"a tolerance alone leaves the group whole": {
			func(s *site) {
				annotate(s.set("x", 2, "product=gizmo,release=rel"), "tolerates", "minority")
				s.set("y", 1, "product=gizmo,release=rel")
			},
			[]string{"Workload/rel: [3 minority]"},
		},
		"a bad annotation is named with its choices": {
			func(s *site) { annotate(s.set("x", 2, ""), "tolerates", "most") },
			[]string{`StatefulSet/x: [2 all-but-one] !annotation holdpoint.io/tolerates of StatefulSet x: "most" is not minority, one-domain, all-but-one or a number from 1 up`},
		},
		"annotations that differ are not chosen between": {
			func(s *site) {
				annotate(s.set("x", 1, ""), "group", "ring", "settle", "1m")
				annotate(s.set("y", 1, ""), "group", "ring", "settle", "2m")
			},
			[]string{"Workload/ring: [2 all-but-one] !annotation holdpoint.io/settle differs between StatefulSet x and StatefulSet y, which are in one group"},
		},
		"the configuration comes first, in the namespaces of its glob": {
			func(s *site) {
				annotate(s.set("x", 2, "tier=1"), "group", "ring", "tolerates", "2")
				s.set("y", 1, "tier=1")
				s.set("z", 1, "tier=2")
				s.configure("da*", "tier=1", new(cluster.Minority()))
				s.configure("elsewhere", "tier=2", nil)
			},
			[]string{"Workload/mine: [3 minority]", "StatefulSet/z: [1 all-but-one]"},
		},
		"and leaves a definition its groups if it names no tolerance": {
			func(s *site) {
				s.set("x", 2, "product=gadget,shard=0")
				s.set("y", 2, "product=gadget,shard=1")
				s.configure("data", "product=gadget", nil)
			},
			[]string{"Workload/mine: [shard 0 2 all-but-one] [shard 1 2 all-but-one]"},
		},
		"quorumSystems vote": {
			func(s *site) { s.set("x", 3, release); s.rules.QuorumSystems = []string{"thing"} },
			[]string{"StatefulSet/x: [3 minority]"},
		},
		"an instance is wanted while it has a claim": {
			func(s *site) {
				owner := fixture.Owner("postgresql.cnpg.io/v1", "Cluster", "pg")
				for _, name := range []string{"pg-1", "pg-2"} {
					s.OwnedPod(name, owner, fixture.LocalVolumes, "a")
					claim := fixture.Get[*corev1.PersistentVolumeClaim](s.Cluster, "data-"+name)
					claim.OwnerReferences, claim.Labels = []metav1.OwnerReference{owner}, map[string]string{"cnpg.io/instanceName": name}
				}
				s.Remove(s.Pod("pg-2"))
			},
			[]string{"Cluster/pg: [2 all-but-one]"},
		},
		"Strimzi's pools count as one for each role": {
			func(s *site) {
				for _, pool := range []string{"x", "y"} {
					s.OwnedPod("bus-"+pool, fixture.Owner("core.strimzi.io/v1", "StrimziPodSet", pool), fixture.LocalVolumes, "a").Labels = map[string]string{
						"strimzi.io/cluster": "bus", "strimzi.io/name": "bus-kafka", "strimzi.io/broker-role": "true",
					}
				}
			},
			[]string{"StrimziPodSet/bus-kafka: [2 1]"},
		},
		"pods without claims, a DaemonSet's and a task's are stateless": {
			func(s *site) {
				web := s.OwnedPod("web-1", fixture.Owner("apps/v1", "ReplicaSet", "web-5d4"), fixture.NoClaims, "a")
				web.Labels = map[string]string{"pod-template-hash": "5d4", "product": "gadget"}
				s.OwnedPod("logs-1", fixture.Owner("apps/v1", "DaemonSet", "logs"), fixture.NetworkVolumes, "a")
				s.OwnedPod("ci-1", fixture.Owner("tekton.dev/v1", "TaskRun", "ci"), fixture.NetworkVolumes, "a").Spec.RestartPolicy = corev1.RestartPolicyNever
			},
			[]string{"TaskRun/ci: stateless", "DaemonSet/logs: stateless", "Deployment/web: stateless"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			tc.build(s)
			var got []string
			for _, w := range s.gather() {
				got = append(got, describe(w))
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestWhichGroupsRebuild(t *testing.T) {
	pair := func(s *site, first, second string) { s.set("x", 1, first); s.set("y", 1, second) }
	for name, tc := range map[string]struct {
		build func(*site)
		// want is part of the reason for keeping claims, or "" if they may go.
		want string
	}{
		"a plain StatefulSet":      {func(s *site) { s.set("x", 2, "") }, ""},
		"a definition that allows": {func(s *site) { s.set("x", 2, "product=gadget"); s.Pod("x-0").Labels["role"] = "main" }, ""},
		"no primary to be seen":    {func(s *site) { s.set("x", 2, "product=gadget") }, "labelled as the primary"},
		"a definition that is silent": {
			func(s *site) { s.set("x", 2, "product=gizmo") }, "must be replaced",
		},
		"an operator without a definition": {
			func(s *site) { s.owned("unknown.example.com/v1", "Thing", s.set("x", 2, "")) }, "no definition says",
		},
		"a chart's labels under such an operator": {
			func(s *site) { s.owned("unknown.example.com/v1", "Thing", s.set("x", 2, "product=gadget,role=main")) }, "no definition says",
		},
		"resemblance": {func(s *site) { pair(s, release, release) }, "only resemble"},
		"a selector over one application": {
			func(s *site) { pair(s, "tier=1,app=db", "tier=1,app=db"); s.configure("data", "tier=1", nil) }, "",
		},
		"a selector over two": {
			func(s *site) { pair(s, "tier=1,app=db", "tier=1,app=cache"); s.configure("data", "tier=1", nil) }, "different applications",
		},
		"a selector over two images": {
			func(s *site) {
				s.set("x", 1, "tier=1,app=db")
				s.Image(s.set("y", 1, "tier=1,app=db"), "other:1")
				s.configure("data", "tier=1", nil)
			}, "different applications",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			tc.build(s)
			for _, g := range s.gather()[0].Groups {
				if g.Rebuilds != (tc.want == "") || !strings.Contains(g.WhyNoRebuild, tc.want) {
					t.Errorf("group %q: Rebuilds is %t (%s), want the reason %q", g.Name, g.Rebuilds, g.WhyNoRebuild, tc.want)
				}
			}
		})
	}
}

func TestWhatIsKnownOfAMember(t *testing.T) {
	s := newSite(t)
	set := s.set("x", 4, "product=gadget")
	set.Spec.MinReadySeconds = 60
	s.Pod("x-0").Labels["role"], s.Pod("x-1").Labels["role"], s.Pod("x-2").Labels["sealed"] = "main", "witness", "true"
	members := s.gather()[0].Groups[0].Members

	if !members[0].Primary || members[3].Primary {
		t.Errorf("x-0 alone should be the primary: %+v", members)
	}
	if members[1].HoldsData || !members[3].HoldsData {
		t.Errorf("the witness alone should hold no data: %+v", members)
	}
	if members[2].Healthy() || members[2].DescribeTrouble() != "is Ready, but it is sealed" {
		t.Errorf("the sealed member is healthy, or says %q", members[2].DescribeTrouble())
	}
	if members[3].Up(fixture.At(59*time.Second)) || !members[3].Up(fixture.At(time.Minute)) {
		t.Error("a member should be up once it has been Ready for minReadySeconds")
	}
	annotate(set, "settle", "5m")
	if member := s.gather()[0].Replicas[3]; member.Up(fixture.At(4*time.Minute)) || !member.Up(fixture.At(5*time.Minute)) {
		t.Error("a member should be up once it has been Ready for the group's settle time")
	}
}
