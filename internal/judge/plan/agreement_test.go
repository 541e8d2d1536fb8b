package plan_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// seededGroup is a group as a test has built it. Its methods share no code with the simulator.
type seededGroup struct {
	name, tolerates string
	members         []seededMember
	// budget is "", "set" for one over each StatefulSet, or "group".
	budget                    string
	slack                     int
	settles, apart, keepsData bool
	// spreadsOver is the topology key of a hard spread constraint, or "".
	spreadsOver  string
	maxSkew      int
	honorsTaints bool
}

type seededMember struct {
	set    string
	node   byte
	homes  string
	pinned bool
}

type seededCluster struct {
	*scene
	nodes    string
	groups   []*seededGroup
	guarded  bool
	replaces bool
}

func newSeededCluster(seed uint64) *seededCluster {
	random := rand.New(rand.NewPCG(seed, 3))
	nodes := allNodes[:1+seed%8]
	c := &seededCluster{scene: newScene(nodes), nodes: nodes, guarded: random.IntN(5) == 0, replaces: random.IntN(5) == 0}
	c.alternateZones(nodes)
	for _, name := range []string{"x", "y"}[:1+random.IntN(2)] {
		c.addGroup(random, name)
	}
	if c.guarded {
		c.Guard("a")
	}
	if c.replaces {
		c.policy.Strategy = disruption.Replace
	}
	return c
}

func (c *seededCluster) addGroup(random *rand.Rand, name string) {
	g := &seededGroup{
		name: name, tolerates: []string{"minority", "all-but-one", "1", "2", "one-domain"}[random.IntN(5)],
		budget: []string{"", "set", "group", "group"}[random.IntN(4)], slack: 1 + random.IntN(4)/3,
		settles: random.IntN(6) == 0, keepsData: random.IntN(8) > 0,
	}
	sizes := [][]int{{1}, {2}, {3}, {3}, {5}, {2, 1}, {1, 1, 1}, {2, 1, 1}}[random.IntN(8)]
	places := random.Perm(len(c.nodes))
	isSpread, storages := random.IntN(4) > 0, []fixture.Storage{fixture.LocalVolumes, fixture.ZonalVolumes, fixture.NetworkVolumes, fixture.NetworkVolumes}
	storage := storages[random.IntN(4)]
	g.apart = isSpread && random.IntN(4) == 0 && len(c.nodes) >= 5
	for i, size := range sizes {
		if random.IntN(4) == 0 {
			storage = storages[random.IntN(4)]
		}
		if !g.keepsData {
			storage = fixture.NoClaims
		}
		setName, layout := fmt.Sprint(name, i), ""
		for range size {
			place := random.IntN(len(c.nodes))
			if isSpread {
				place = places[len(g.members)%len(places)]
			}
			layout += c.nodes[place : place+1]
			g.members = append(g.members, seededMember{set: setName, node: c.nodes[place], homes: c.homes(storage, place), pinned: storage == fixture.LocalVolumes})
		}
		c.addSet(g, setName, layout, storage)
	}
	if g.budget == "group" {
		c.groupBudget(name, int32(g.slack))
	}
	c.groups = append(c.groups, g)
}

func (c *seededCluster) homes(storage fixture.Storage, place int) (homes string) {
	for i := range c.nodes {
		if i == place || (storage != fixture.LocalVolumes && (storage != fixture.ZonalVolumes || i%2 == place%2)) {
			homes += c.nodes[i : i+1]
		}
	}
	return homes
}

func (c *seededCluster) addSet(g *seededGroup, name, layout string, storage fixture.Storage) {
	set := c.group(name, g.tolerates, layout, storage)
	c.join(set, g.name)
	if g.settles {
		set.Annotations[cluster.SettleAnnotation] = "5m"
	}
	if g.apart {
		c.keepApartInGroup(set, g.name)
	}
	if g.budget == "set" {
		c.budget(name, name, int32(g.slack))
	}
}

func (s *scene) alternateZones(nodes string) {
	for i, node := range strings.Split(nodes, "") {
		s.Zone(fmt.Sprint(i%2), node)
	}
}

// join puts a StatefulSet in a group, and gives its pods the group's label.
func (s *scene) join(set *appsv1.StatefulSet, group string) {
	set.Annotations[cluster.GroupAnnotation] = group
	s.Label(set, "group="+group)
}

func (s *scene) keepApartInGroup(set *appsv1.StatefulSet, group string) {
	s.EachPodSpec(set, func(spec *corev1.PodSpec) {
		spec.Affinity = fixture.Apart("", corev1.LabelHostname)
		spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector.MatchLabels = map[string]string{"group": group}
	})
}

func (s *scene) groupBudget(group string, maxUnavailable int32) {
	s.budget(group, "", maxUnavailable)
	fixture.Get[*policyv1.PodDisruptionBudget](s.Cluster, group).Spec.Selector.MatchLabels = map[string]string{"group": group}
}

func isGrave(cost v1.Cost) bool { return cost.Kind != v1.CostDowntime && cost.Kind != v1.CostFailover }

func isCertainHarm(cost v1.Cost) bool { return isGrave(cost) && !cost.Possible }

func isCertainLoss(cost v1.Cost) bool { return cost.Kind == v1.CostLost && !cost.Possible }

// expectAgreement compares the verdict, the nodes, two plans and some upgrades, and counts what it has seen.
func (c *seededCluster) expectAgreement(t *testing.T, seed uint64, seen map[string]int) {
	t.Helper()
	report := c.evaluate().Report
	for _, parallel := range []int{1, 3} {
		made, err := report.Plan(t.Context(), v1.PlanOptions{MaxParallel: parallel})
		if err != nil {
			t.Fatal(err)
		}
		for _, fault := range slices.Concat(disagreements(report, made), uncounted(report, made), c.surprises(seed, made, seen)) {
			t.Errorf("seed %d, %d at a time: %s\n%s; waves %q; costs %q; guard %t; groups %+v", seed, parallel, fault, report.Summary, wavesOf(made), costsOf(made), c.guarded, c.describe())
		}
		for _, cost := range made.Costs {
			seen[fmt.Sprint(cost.Kind, " ", cost.Possible)]++
		}
	}
	seen[string(report.Verdict)]++
}

func TestTheVerdictTheNodesAndThePlanAgree(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(1600) {
		newSeededCluster(seed).expectAgreement(t, seed, seen)
	}
	for _, what := range []string{"safe", "blocked", "lost false", "outage false", "outage true", "hang false", "hang true", "downtime false", "real outage", "real hang"} {
		if seen[what] < 10 {
			t.Errorf("the seeds give only %d of %q", seen[what], what)
		}
	}
}

// spreadOverNodes gives a pod a hard topology spread constraint over group x.
func spreadOverNodes(spec *corev1.PodSpec) {
	spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule,
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"group": "x"}},
	}}
}

// tighten makes the workloads compete for the nodes, which the upgrade above cannot follow.
func (c *seededCluster) tighten(random *rand.Rand) {
	var places []byte
	for range 1 + random.IntN(4) {
		places = append(places, c.nodes[random.IntN(len(c.nodes))])
	}
	c.stateless("web", string(places))
	if random.IntN(2) == 0 {
		c.budget("web", "web", 1)
	}
	spreads, used := random.IntN(3) == 0, map[string]int64{}
	for _, object := range c.Objects {
		pod, isPod := object.(*corev1.Pod)
		if !isPod {
			continue
		}
		used[pod.Spec.NodeName]++
		if spreads && pod.Labels["group"] == "x" {
			spreadOverNodes(&pod.Spec)
		}
	}
	for node := range strings.SplitSeq(c.nodes, "") {
		c.Node(node).Status.Allocatable[corev1.ResourcePods] = *resource.NewQuantity(max(used[node], 1)+random.Int64N(3), resource.DecimalSI)
	}
}

func TestTheyAlsoAgreeWhereRoomIsShort(t *testing.T) {
	seen := map[v1.Verdict]int{}
	for seed := range uint64(800) {
		c := newSeededCluster(seed)
		c.tighten(rand.New(rand.NewPCG(seed, 5)))
		report := c.evaluate().Report
		made, err := report.Plan(t.Context(), v1.PlanOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for _, fault := range disagreements(report, made) {
			t.Errorf("seed %d: %s\n%s; waves %q; costs %q; guard %t; groups %+v", seed, fault, report.Summary, wavesOf(made), costsOf(made), c.guarded, c.describe())
		}
		seen[report.Verdict]++
	}
	if seen[v1.Safe] < 100 || seen[v1.Blocked] < 100 {
		t.Errorf("the seeds give only %v", seen)
	}
}

// unsettle adds what a cluster has on an ordinary day: budgets that span workloads, a
// cordon, a pod that is down, and rules that set one workload against another.
func (c *seededCluster) unsettle(random *rand.Rand) {
	pickSet := func() *appsv1.StatefulSet {
		members := c.groups[random.IntN(len(c.groups))].members
		return fixture.Get[*appsv1.StatefulSet](c.Cluster, members[random.IntN(len(members))].set)
	}
	set, other := pickSet(), pickSet()
	changes := []func(){
		func() {
			c.Objects = slices.DeleteFunc(c.Objects, func(o fixture.Object) bool {
				_, isBudget := o.(*policyv1.PodDisruptionBudget)
				return isBudget
			})
			c.budget("all", "", 1+random.Int32N(2))
			fixture.Get[*policyv1.PodDisruptionBudget](c.Cluster, "all").Spec.Selector.MatchLabels = nil
		},
		func() { c.Node(string(c.nodes[random.IntN(len(c.nodes))])).Spec.Unschedulable = true },
		func() { fixture.SetReady(c.Pod(set.Name+"-0"), false, fixture.At(time.Minute)) },
		func() { fixture.Unschedule(c.Pod(other.Name+"-0"), fixture.At(time.Minute)) },
		func() {
			c.EachPodSpec(set, func(spec *corev1.PodSpec) { spec.Affinity = fixture.Apart(other.Name, corev1.LabelTopologyZone) })
		},
	}
	for _, change := range changes {
		if random.IntN(4) == 0 {
			change()
		}
	}
}

func TestSafeStandsOverNoCertainHarmInAnUnsettledCluster(t *testing.T) {
	safeNodes := 0
	for seed := range uint64(1600) {
		c, random := newSeededCluster(seed), rand.New(rand.NewPCG(seed, 6))
		c.tighten(random)
		c.unsettle(random)
		report := c.evaluate().Report
		check := func(selector string, verdict v1.Verdict) {
			made, err := report.Plan(t.Context(), v1.PlanOptions{Selector: selector})
			if err != nil {
				t.Fatal(err)
			}
			if verdict == v1.Safe && slices.ContainsFunc(made.Costs, isCertainHarm) {
				t.Errorf("seed %d: nodes %q are safe, and cost %q; groups %+v", seed, selector, costsOf(made), c.describe())
			}
		}
		check("", report.Verdict)
		for _, node := range report.KnownNodes {
			answer, _ := report.ForNode(node)
			if check(corev1.LabelHostname+"="+node, answer.Verdict); answer.Verdict == v1.Safe {
				safeNodes++
			}
		}
	}
	if safeNodes < 1000 {
		t.Errorf("the seeds give only %d safe nodes", safeNodes)
	}
}

func (c *seededCluster) describe() (groups []seededGroup) {
	for _, g := range c.groups {
		groups = append(groups, *g)
	}
	return groups
}

func disagreements(report *finding.Report, made *v1.Plan) (faults []string) {
	if report.Verdict != v1.Blocked && slices.ContainsFunc(made.Costs, isCertainHarm) {
		faults = append(faults, "the plan has a certain harm that the verdict has not seen")
	}
	for i, cost := range made.Costs {
		if slices.ContainsFunc(made.Costs[:i], func(other v1.Cost) bool { return other.Kind == cost.Kind && other.Workload == cost.Workload }) {
			faults = append(faults, "a cost is listed twice")
		}
	}
	for _, node := range report.KnownNodes {
		answer, _ := report.ForNode(node)
		alone, _ := report.Plan(context.Background(), v1.PlanOptions{Selector: corev1.LabelHostname + "=" + node})
		if harms := slices.ContainsFunc(alone.Costs, isCertainHarm); harms != (answer.Verdict == v1.Blocked) {
			faults = append(faults, fmt.Sprintf("node %s is %s, and its own plan costs %q", node, answer.Verdict, costsOf(alone)))
		}
		if report.Verdict == v1.Safe && answer.Verdict != v1.Safe {
			faults = append(faults, "node "+node+" is refused under safe")
		}
	}
	return faults
}

// uncounted compares the summary of a safe cluster with its plan for one node at a time.
func uncounted(report *finding.Report, made *v1.Plan) (faults []string) {
	if report.Verdict != v1.Safe || made.MaxParallel > 1 {
		return nil
	}
	atRisk, surelyDown, down := map[v1.Workload]bool{}, 0, 0
	for _, cost := range made.Costs {
		switch {
		case isGrave(cost):
			atRisk[cost.Workload] = true
		case cost.Kind == v1.CostDowntime && cost.Possible:
			down++
		case cost.Kind == v1.CostDowntime:
			down, surelyDown = down+1, surelyDown+1
		}
	}
	for _, w := range report.Workloads {
		if strings.Contains(strings.Join(made.Notes, ""), w.Workload.String()) {
			atRisk[w.Workload] = true
		}
	}
	if totals := report.Totals; totals.PossibleHarms != len(atRisk) || totals.Downtimes < surelyDown || totals.Downtimes > down {
		return []string{fmt.Sprintf("the summary counts %d possible harms and %d downtimes", totals.PossibleHarms, totals.Downtimes)}
	}
	return nil
}

// surprises upgrades the cluster a few times, and compares what happens with the plan.
func (c *seededCluster) surprises(seed uint64, made *v1.Plan, seen map[string]int) (faults []string) {
	if len(c.nodes) == 1 {
		return nil
	}
	random := rand.New(rand.NewPCG(seed, 4))
	for _, g := range c.groups {
		costs := slices.DeleteFunc(slices.Clone(made.Costs), func(cost v1.Cost) bool { return !strings.HasPrefix(cost.Workload.Name, g.name) || !isGrave(cost) })
		// Where only some members can move, the order of the evictions decides a hang.
		dependsOnOrder := slices.ContainsFunc(g.members, func(m seededMember) bool { return len(m.homes) == 1 }) &&
			slices.ContainsFunc(g.members, func(m seededMember) bool { return len(m.homes) > 1 })
		// Under topology spread it does so wherever some have fewer homes than others.
		hasOtherHomes := func(m seededMember) bool { return m.homes != g.members[0].homes }
		dependsOnOrder = dependsOnOrder || (g.spreadsOver != "" && slices.ContainsFunc(g.members, hasOtherHomes) && !slices.ContainsFunc(costs, isCertainLoss))
		for range 8 {
			harm := c.upgrade(random, g, made.Waves)
			seen["real "+string(harm)]++
			switch {
			case harm != "" && len(costs) == 0 && g.keepsData:
				return append(faults, fmt.Sprintf("group %s had an %s that was not in the plan", g.name, harm))
			case harm == "" && slices.ContainsFunc(costs, isCertainHarm) && !dependsOnOrder && g.tolerates != "one-domain":
				return append(faults, fmt.Sprintf("group %s came through a certain harm", g.name))
			}
		}
	}
	return faults
}

func TestAPlanSaysWhyACertainHarmDoesNotBlock(t *testing.T) {
	for want, excuse := range map[v1.Excuse]func(*scene){
		"":              func(*scene) {},
		v1.ExcuseWaived: func(s *scene) { s.policy.Waivers = []v1.Waiver{{Reason: finding.BudgetMissing}} },
		v1.ExcuseLowered: func(s *scene) {
			s.policy.Reasons = map[v1.Reason]engine.ReasonPolicy{finding.BudgetMissing: {Severity: v1.Warning}}
		},
		v1.ExcuseOutsideGate: func(s *scene) { s.policy.Gating, _ = engine.ParseNamespaceFilter("!" + fixture.Namespace) },
	} {
		s := newScene("abc")
		s.group("db", "minority", "abc", fixture.NetworkVolumes)
		s.OwnedPod("web", fixture.Owner("apps/v1", "ReplicaSet", "web"), fixture.NoClaims, "a").Namespace = "shop"
		excuse(s)
		made := s.plan(t, v1.PlanOptions{})
		if len(made.Costs) != 1 || made.Costs[0].Possible || made.Costs[0].Excused != want || (made.Verdict == v1.Safe) != (want != "") {
			t.Errorf("want a certain outage that is %q; have %s and %+v", want, made.Verdict, made.Costs)
		}
	}
}

func TestTheFirstNodeIsAllowedThoughAWorkerIsCordoned(t *testing.T) {
	s := newScene("abc")
	s.group("db", "minority", "abc", fixture.LocalVolumes)
	s.budget("db", "db", 1)
	s.Node("a").Labels["node-role.kubernetes.io/control-plane"], s.Node("c").Spec.Unschedulable = "", true
	if waves := wavesOf(s.plan(t, v1.PlanOptions{})); waves != "c a b" {
		t.Errorf("waves %q", waves)
	}
}

func TestAPodThatHasMovedIsNotLostToItsOldPlace(t *testing.T) {
	s := newScene("abc")
	s.Zone("1", "a", "c")
	s.Zone("2", "b")
	s.Node("a").Spec.Unschedulable = true
	s.Label(s.StatefulSet("peer", fixture.LocalVolumes, "b"), "group=x")
	set := s.StatefulSet("db", fixture.NetworkVolumes, "a")
	s.Label(set, "group=x")
	s.EachPodSpec(set, func(spec *corev1.PodSpec) {
		spreadOverNodes(spec)
		spec.Affinity = fixture.Apart("db", corev1.LabelTopologyZone)
	})
	made := s.plan(t, v1.PlanOptions{})
	if costs := costsOf(made); made.Verdict != v1.Safe || !slices.Equal(costs, []string{"downtime db [1 2]", "downtime peer [3]"}) {
		t.Errorf("%s, with waves %q and costs %q", made.Verdict, wavesOf(made), costs)
	}
}

func TestTheSummaryCountsALossThatAnAutoscalerMayPrevent(t *testing.T) {
	for pool, want := range map[string]int{"karpenter.sh/nodepool": 1, "example.com/pool": 0} {
		s := newScene("ab")
		s.Node("a").Labels[pool] = "db"
		s.EachPodSpec(s.StatefulSet("db", fixture.NetworkVolumes, "a"), func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{"ssd": "yes"} })
		if report := s.evaluate().Report; report.Totals.PossibleHarms != want || (report.Verdict == v1.Safe) != (want == 1) {
			t.Errorf("under %s: %s", pool, report.Summary)
		}
	}
}

// A want of room may be mended, so it hangs a drain only possibly. Behind it here is a
// spread constraint, which the last pods on the node cannot meet however much room there is.
func TestAWantOfRoomDoesNotHideACertainHangFromThePlan(t *testing.T) {
	for spreads, want := range map[bool]string{true: "hang db [2]", false: "hang? db [2]"} {
		s := newScene("abc")
		// This node goes first, and neither takes a pod nor counts as a domain.
		s.Node("c").Labels, s.Node("c").Spec.Taints = nil, []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}
		set := s.group("db", "1", "abaaa", fixture.NetworkVolumes)
		s.Label(set, "group=x")
		if spreads {
			s.EachPodSpec(set, spreadOverNodes)
		}
		s.budget("db", "db", 1)
		// By its name this pod leaves first, and takes the last room.
		s.stateless("api", "a")
		s.Node("b").Status.Allocatable[corev1.ResourcePods] = resource.MustParse("2")

		costs := costsOf(s.plan(t, v1.PlanOptions{Selector: corev1.LabelHostname + "!=b"}))
		if !slices.Equal(costs, []string{want}) {
			t.Errorf("with a spread constraint %t: the costs are %q, want %q", spreads, costs, want)
		}
	}
}
