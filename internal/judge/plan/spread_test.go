package plan_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// spread gives the first group a hard topology spread constraint.
func (c *seededCluster) spread(random *rand.Rand) {
	g := c.groups[0]
	g.spreadsOver = []string{corev1.LabelHostname, corev1.LabelTopologyZone}[random.IntN(2)]
	g.maxSkew, g.honorsTaints = 1+random.IntN(4)/3, random.IntN(4) == 0
	for _, member := range g.members {
		c.EachPodSpec(fixture.Get[*appsv1.StatefulSet](c.Cluster, member.set), func(spec *corev1.PodSpec) {
			spreadOverNodes(spec)
			constraint := &spec.TopologySpreadConstraints[0]
			constraint.TopologyKey, constraint.MaxSkew = g.spreadsOver, int32(g.maxSkew)
			if g.honorsTaints {
				constraint.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
			}
		})
	}
}

func TestTheyAlsoAgreeUnderHardTopologySpread(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(1600) {
		c := newSeededCluster(seed)
		c.spread(rand.New(rand.NewPCG(seed, 7)))
		c.expectAgreement(t, seed, seen)
	}
	for _, what := range []string{"safe", "blocked", "real outage", "real hang", "real lost"} {
		if seen[what] < 10 {
			t.Errorf("the seeds give only %d of %q", seen[what], what)
		}
	}
}

// spreadSet adds a StatefulSet to group x, whose pods are under one hard spread over the nodes.
func (s *scene) spreadSet(name, tolerates, nodes string, storage fixture.Storage, maxSkew int32) {
	set := s.group(name, tolerates, nodes, storage)
	s.join(set, "x")
	s.EachPodSpec(set, func(spec *corev1.PodSpec) {
		spreadOverNodes(spec)
		spec.TopologySpreadConstraints[0].MaxSkew = maxSkew
	})
}

func TestWhatTopologySpreadCosts(t *testing.T) {
	zonal := func(nodes string) func(*scene) {
		return func(s *scene) {
			s.spreadSet("db", "all-but-one", nodes, fixture.ZonalVolumes, 1)
			s.groupBudget("x", 2)
		}
	}
	pinnedBeside := func(storage fixture.Storage, nodes string) func(*scene) {
		return func(s *scene) {
			s.spreadSet("pinned", "2", "d", fixture.LocalVolumes, 1)
			s.spreadSet("other", "2", nodes, storage, 1)
			s.groupBudget("x", 2)
		}
	}
	zonalPairBeside := func(storage fixture.Storage) func(*scene) {
		return func(s *scene) {
			s.spreadSet("pair", "2", "dd", fixture.ZonalVolumes, 1)
			s.spreadSet("other", "2", "ac", storage, 1)
			s.groupBudget("x", 1)
		}
	}
	voters := func(maxSkew int32) func(*scene) {
		return func(s *scene) { s.spreadSet("db", "minority", "abc", fixture.NetworkVolumes, maxSkew) }
	}
	for name, test := range map[string]struct {
		nodes    string
		build    func(*scene)
		parallel int
		cost     v1.CostKind
		want     string
	}{
		"the third pod to return is one too many":         {"abc", zonal("aaa"), 1, v1.CostLost, "certain"},
		"four pods do not fit three nodes again":          {"abcdef", zonal("ddff"), 1, v1.CostLost, "certain"},
		"three do":                                        {"abcdef", zonal("ddf"), 1, v1.CostLost, "none"},
		"of two, one moves and one returns":               {"abc", zonal("aa"), 1, v1.CostLost, "none"},
		"a pinned pod stays out beside a pinned peer":     {"cd", pinnedBeside(fixture.LocalVolumes, "d"), 1, v1.CostLost, "certain"},
		"a peer that leaves with it evens the nodes out":  {"cd", pinnedBeside(fixture.NetworkVolumes, "d"), 1, v1.CostLost, "none"},
		"a peer may take its node when two come back":     {"abcd", pinnedBeside(fixture.NetworkVolumes, "abc"), 2, v1.CostLost, "possible"},
		"one node at a time, it has its node to itself":   {"abcd", pinnedBeside(fixture.NetworkVolumes, "abc"), 1, v1.CostLost, "none"},
		"a peer may fill the only refuge of a zonal pair": {"abcde", zonalPairBeside(fixture.NetworkVolumes), 1, v1.CostHang, "possible"},
		"no peer can reach that refuge":                   {"abcde", zonalPairBeside(fixture.ZonalVolumes), 1, v1.CostHang, "none"},
		"a skew of two lets voters gather":                {"abcd", voters(2), 1, v1.CostOutage, "possible"},
		"a skew of one keeps them apart":                  {"abcd", voters(1), 1, v1.CostOutage, "none"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(test.nodes)
			s.alternateZones(test.nodes)
			test.build(s)
			made, have := s.plan(t, v1.PlanOptions{MaxParallel: test.parallel}), "none"
			for _, cost := range made.Costs {
				if cost.Kind == test.cost {
					have = map[bool]string{false: "certain", true: "possible"}[cost.Possible]
				}
			}
			if have != test.want || (have == "certain" && made.Verdict != v1.Blocked) {
				t.Errorf("%s is %s, want %s; %s, waves %q, costs %q", test.cost, have, test.want, made.Verdict, wavesOf(made), costsOf(made))
			}
		})
	}
}

// The peer can go to b, and then both zonal pods fit again. On a it leaves a place for only one.
func TestALossThatRestsOnWhereAPeerGoesIsOnlyAWarning(t *testing.T) {
	for storage, want := range map[fixture.Storage]v1.Severity{fixture.NetworkVolumes: v1.Warning, fixture.ZonalVolumes: v1.Blocker} {
		s := newScene("abc")
		s.Zone("east", "a", "c")
		s.Zone("west", "b")
		s.spreadSet("peer", "2", "c", storage, 1)
		s.spreadSet("zonal", "2", "cc", fixture.ZonalVolumes, 1)
		findings := s.evaluate().Report.Findings
		i := slices.IndexFunc(findings, func(f v1.Finding) bool { return f.Reason == finding.ReplicaCannotReturn })
		if i < 0 || findings[i].Severity != want {
			t.Errorf("want ReplicaCannotReturn as a %s; have %+v", want, findings)
		}
	}
}

func TestAPeerMayTakeAPinnedPodsNodeOnlyIfItFindsNoOther(t *testing.T) {
	for nodes, want := range map[string]bool{"abcd": true, "abcde": false} {
		s := newScene(nodes)
		s.apartInGroup(s.group("free", "2", "abc", fixture.NetworkVolumes), s.group("pinned", "2", "d", fixture.LocalVolumes))
		s.groupBudget("x", 2)
		risks := s.evaluate().Disruption.Risks([][]string{{"c", "d"}})
		if loses := slices.ContainsFunc(risks, func(r disruption.Risk) bool { return r.Kind == v1.CostLost }); loses != want {
			t.Errorf("on nodes %s the risks are %+v", nodes, risks)
		}
	}
}

// apartInGroup makes group x of some StatefulSets, with anti-affinity among all their pods.
func (s *scene) apartInGroup(sets ...*appsv1.StatefulSet) {
	for _, set := range sets {
		s.join(set, "x")
		s.keepApartInGroup(set, "x")
	}
}

func TestWhicheverMembersKeepApartMayShareAWave(t *testing.T) {
	for storage, want := range map[fixture.Storage]bool{fixture.LocalVolumes: true, fixture.NetworkVolumes: false} {
		s := newScene("abcdefgh")
		s.apartInGroup(s.group("free", "2", "ef", fixture.NetworkVolumes), s.group("last", "2", "h", storage))
		s.groupBudget("x", 1)
		risks := s.evaluate().Disruption.Risks([][]string{{"e"}, {"f"}, {"a", "h"}})
		if hangs := len(risks) == 1 && risks[0].Kind == v1.CostHang; hangs != want {
			t.Errorf("with storage %v for the last member, the risks are %+v", storage, risks)
		}
	}
}
