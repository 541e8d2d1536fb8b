package collectors_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// zkScene is a healthy ensemble "zk" on nodes a, b and c, led by zk-2, for a
// test to spoil. It is an hour old.
type zkScene struct {
	*fixture.Cluster
	resource *pravega.Cluster
	set      *appsv1.StatefulSet
	// said is nil if there is no result.
	said     *pravega.Ensemble
	dialling bool
	now      time.Time
	policy   engine.Policy
	memory   engine.Memory
}

func newZKScene() *zkScene {
	s := &zkScene{Cluster: fixture.New("a", "b", "c", "spare"), dialling: true, now: fixture.At(time.Hour)}
	s.resource, s.set = s.ZooKeeper("zk", "a", "b", "c")
	s.heal()
	return s
}

func (s *zkScene) heal() {
	s.said = &pravega.Ensemble{
		Znodes: pravega.Znodes{State: pravega.ZnodesPresent, Data: "CLUSTER_SIZE=3"},
		Members: []pravega.Member{
			{Pod: "zk-0", PodUID: "uid-zk-0", Mode: pravega.ModeFollower},
			{Pod: "zk-1", PodUID: "uid-zk-1", Mode: pravega.ModeFollower},
			{Pod: "zk-2", PodUID: "uid-zk-2", Mode: pravega.ModeLeader},
		},
	}
	s.membership(1, 2, 3)
}

// membership has every member report these servers; a negative ID observes.
func (s *zkScene) membership(ids ...int) {
	for i := range s.said.Members {
		s.said.Members[i].Servers = nil
		for _, id := range ids {
			s.said.Members[i].Servers = append(s.said.Members[i].Servers, pravega.Server{ID: max(id, -id), Observer: id < 0})
		}
	}
}

func (s *zkScene) says(mode pravega.Mode, ordinals ...int) {
	for _, ordinal := range ordinals {
		member := &s.said.Members[ordinal]
		member.Mode, member.Servers, member.Problem = mode, nil, "refused the connection"
	}
	if s.said.Split() || !slices.ContainsFunc(s.said.Members, func(m pravega.Member) bool { return m.Mode.Serving() }) {
		s.said.Znodes = pravega.Znodes{}
	}
}

// neverReconciled is the status of an operator that has not got past its znodes.
func (s *zkScene) neverReconciled() {
	s.resource.MetaRootCreated, s.resource.CurrentVersion = false, ""
	s.resource.PodsReady, s.resource.ReadyMembers = metav1.ConditionFalse, []string{"zk-0"}
}

func (s *zkScene) znodes(state pravega.ZnodeState) { s.said.Znodes = pravega.Znodes{State: state} }

func (s *zkScene) scale(spec, set int) { s.resource.Replicas, *s.set.Spec.Replicas = spec, int32(set) }

func (s *zkScene) unready(pod string, ago time.Duration) {
	fixture.SetReady(s.Pod(pod), false, s.now.Add(-ago))
	s.set.Status.ReadyReplicas--
}

func (s *zkScene) evaluate() *finding.Report {
	inputs := engine.Inputs{Snapshot: s.Snapshot()}
	if s.dialling {
		inputs.Probes = pravega.Probes{Dialling: true, Ensembles: map[cluster.Ref]*pravega.Ensemble{s.resource.Ref(): s.said}}
	}
	var evaluation engine.Evaluation
	evaluation, s.memory = engine.Evaluate(inputs, s.memory, s.policy, engine.At(s.now))
	return evaluation.Report
}

func zkFindings(report *finding.Report) []v1.Finding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f v1.Finding) bool {
		return f.Check != finding.CheckZnode || f.ExplainedBy != nil
	})
}

// zkSummary lists the rules of a mismatch and the reasons of other findings,
// with their state unless it is firing.
func zkSummary(report *finding.Report) string {
	var names []string
	for _, f := range zkFindings(report) {
		var state string
		if f.State != v1.Firing {
			state = "(" + string(f.State) + ")"
		}
		if f.Reason != finding.ZnodeStatusMismatch {
			names = append(names, string(f.Reason)+state)
			continue
		}
		for _, line := range f.Evidence {
			rule, _, _ := strings.Cut(line, ":")
			names = append(names, rule+state)
		}
	}
	return strings.Join(names, " ")
}

type zkCase struct {
	name  string
	spoil func(*zkScene)
	want  string
	// count is the measurement, or zkNoCount.
	count int
}

const zkNoCount = -1

func runZKCases(t *testing.T, dialling bool, cases []zkCase) {
	t.Helper()
	for _, tt := range cases {
		t.Run(tt.name, func(t *testing.T) {
			s := newZKScene()
			s.dialling = dialling
			tt.spoil(s)
			report := s.evaluate()
			count := zkNoCount
			for _, measured := range report.Measurements.ZnodeMismatches {
				count = measured.Value
			}
			if got := zkSummary(report); got != tt.want || count != tt.count {
				t.Errorf("got %q and a count of %d, want %q and %d\n%+v", got, count, tt.want, tt.count, report.Findings)
			}
		})
	}
}

func TestZnodeRules(t *testing.T) {
	runZKCases(t, true, []zkCase{
		{"healthy", func(*zkScene) {}, "", 0},
		{"the incident", (*zkScene).neverReconciled, "flag_false_znode_exists", 1},
		{"the incident with a pod down", func(s *zkScene) { s.neverReconciled(); s.unready("zk-0", 10*time.Minute) }, "flag_false_znode_exists", 1},
		{"the incident and a wrong size", func(s *zkScene) { s.neverReconciled(); s.said.Znodes.Data = "CLUSTER_SIZE=5" }, "flag_false_znode_exists size_drift", 2},
		{"the incident just repaired", func(s *zkScene) { s.neverReconciled(); s.resource.MetaRootCreated = true }, "", 0},
		{"being deleted", func(s *zkScene) { s.neverReconciled(); s.resource.Deletion = &cluster.Deletion{Asked: s.now} }, "", zkNoCount},

		{"parent only", func(s *zkScene) { s.neverReconciled(); s.znodes(pravega.ZnodesParentOnly) }, "half_created", 1},
		{"child deleted", func(s *zkScene) { s.znodes(pravega.ZnodesParentOnly) }, "flag_true_znode_missing", 1},
		{"both deleted", func(s *zkScene) { s.znodes(pravega.ZnodesAbsent) }, "flag_true_znode_missing", 1},
		{"never created", func(s *zkScene) { s.neverReconciled(); s.znodes(pravega.ZnodesAbsent) }, "never_created", 1},
		{"not created while a pod is unready", func(s *zkScene) { s.neverReconciled(); s.znodes(pravega.ZnodesAbsent); s.unready("zk-0", time.Hour) }, "", 0},
		{"scaled before the znode", func(s *zkScene) { s.neverReconciled(); s.znodes(pravega.ZnodesAbsent); s.scale(5, 3) }, "scale_blocked", 1},
		{"scaled without the znode", func(s *zkScene) { s.znodes(pravega.ZnodesAbsent); s.scale(5, 3) }, "flag_true_znode_missing scale_blocked", 2},

		{"size too small", func(s *zkScene) { s.said.Znodes.Data = "CLUSTER_SIZE=2" }, "size_drift", 1},
		{"size garbled", func(s *zkScene) { s.said.Znodes.Data = "3" }, "size_invalid", 1},
		{"scaling, size not yet written", func(s *zkScene) { s.scale(5, 3) }, "", 0},
		{"scaling, size written", func(s *zkScene) { s.scale(5, 3); s.said.Znodes.Data = "CLUSTER_SIZE=5" }, "", 0},
		{"scaling, size neither", func(s *zkScene) { s.scale(5, 3); s.said.Znodes.Data = "CLUSTER_SIZE=4" }, "size_drift", 1},

		{"a server without a pod", func(s *zkScene) { s.membership(1, 2, 3, 4) }, "stale_member", 1},
		{"a server whose pod is leaving", func(s *zkScene) {
			s.scale(2, 2)
			s.said.Znodes.Data = "CLUSTER_SIZE=2"
			fixture.Terminate(s.Pod("zk-2"), s.now, time.Minute)
		}, "", 0},
		{"a server whose pod is being replaced", func(s *zkScene) { s.Remove(s.Pod("zk-0")); s.set.Status.ReadyReplicas-- }, "", 0},
		{"a Ready pod without a server", func(s *zkScene) { s.membership(2, 3) }, "missing_member", 1},
		{"a Ready observer", func(s *zkScene) { s.membership(-1, 2, 3) }, "observer_stuck", 1},
		{"a joining observer", func(s *zkScene) { s.membership(-1, 2, 3); fixture.Recreate(s.Pod("zk-0"), "zk-1", s.now) }, "", 0},
		{"a pod not yet added", func(s *zkScene) { s.membership(2, 3); fixture.Recreate(s.Pod("zk-0"), "zk-1", s.now) }, "", 0},
		{"a member with another membership", func(s *zkScene) { s.said.Members[0].Servers = []pravega.Server{{ID: 1}} }, "split_ensemble", 1},
		{"no membership to be had", func(s *zkScene) { s.membership() }, "", 0},
	})
}

func TestZnodeQuorum(t *testing.T) {
	const silent, notServing = pravega.ModeUnknown, pravega.ModeNotServing
	followers := func(s *zkScene, count int) { s.said.Members[2].Followers = &count }
	runZKCases(t, true, []zkCase{
		{"two stopped", func(s *zkScene) { s.says(silent, 1, 2); s.says(notServing, 0) }, "QuorumLost", zkNoCount},
		{"none serves", func(s *zkScene) { s.says(notServing, 0, 1, 2) }, "QuorumLost", zkNoCount},
		{"no quorum explains the flag", func(s *zkScene) { s.says(notServing, 0, 1, 2); s.neverReconciled() }, "QuorumLost", zkNoCount},
		{"two leaders", func(s *zkScene) { s.says(pravega.ModeLeader, 0) }, "QuorumLost", zkNoCount},
		{"an election", func(s *zkScene) { s.says(notServing, 0, 1, 2); s.said.Unconfirmed = true }, "NotJudged", zkNoCount},
		{"Ready and not serving", func(s *zkScene) { s.says(notServing, 0) }, "ReplicaUnavailable", 0},
		{"unready and not serving", func(s *zkScene) { s.says(notServing, 0); s.unready("zk-0", time.Second) }, "", 0},

		{"all silent", func(s *zkScene) { s.says(silent, 0, 1, 2) }, "NotJudged", zkNoCount},
		{"all silent in the incident", func(s *zkScene) { s.says(silent, 0, 1, 2); s.neverReconciled() }, "flag_false_pods_ready NotJudged", 1},
		{"one silent, and missed by the leader", func(s *zkScene) { s.says(silent, 0); followers(s, 1) }, "ReplicaUnavailable", 0},
		{"one silent, and counted by the leader", func(s *zkScene) { s.says(silent, 0); followers(s, 2) }, "", 0},
		{"two silent, one of them counted", func(s *zkScene) { s.says(silent, 0, 1); followers(s, 1) }, "NotJudged", 0},
		{"one silent, and a terminating one counted", func(s *zkScene) {
			s.says(silent, 1)
			followers(s, 1)
			s.said.Members = s.said.Members[1:]
			fixture.Terminate(s.Pod("zk-0"), s.now.Add(-5*time.Minute), time.Hour)
		}, "NotJudged", 0},
		{"the leader silent", func(s *zkScene) { s.says(silent, 2) }, "NotJudged", 0},
		{"znodes unreadable", func(s *zkScene) { s.said.Znodes = pravega.Znodes{Problem: "pod zk-2 wants credentials"} }, "NotJudged", zkNoCount},

		{"no result yet", func(s *zkScene) { s.said = nil }, "NotJudged", zkNoCount},
		{"one pod replaced since", func(s *zkScene) { s.Pod("zk-0").UID = "new" }, "NotJudged", 0},
		{"every pod replaced since", func(s *zkScene) {
			s.says(notServing, 0, 1, 2)
			s.Pod("zk-0").UID, s.Pod("zk-1").UID, s.Pod("zk-2").UID = "x", "y", "z"
		}, "NotJudged", zkNoCount},
	})
}

func TestZnodeRulesThatNeedNoDialling(t *testing.T) {
	rolling := func(s *zkScene) {
		s.resource.Tag, s.resource.Upgrading, s.resource.PodsReady = "2.0", true, metav1.ConditionFalse
		s.Revise(s.set, "zk-2", fixture.At(0))
	}
	runZKCases(t, false, []zkCase{
		{"healthy", func(*zkScene) {}, "", zkNoCount},
		{"the incident", (*zkScene).neverReconciled, "flag_false_pods_ready", 1},
		{"flag lost later", func(s *zkScene) { s.resource.MetaRootCreated = false }, "flag_false_pods_ready", 1},
		{"bootstrap", func(s *zkScene) { s.neverReconciled(); s.unready("zk-2", time.Hour) }, "", zkNoCount},
		{"bootstrap, just Ready", func(s *zkScene) {
			s.neverReconciled()
			s.policy.OneShot = true
			fixture.SetReady(s.Pod("zk-2"), true, s.now.Add(-20*time.Second))
		}, "flag_false_pods_ready(pending)", 1},
		{"no znode is made in an upgrade", func(s *zkScene) { s.neverReconciled(); rolling(s) }, "", zkNoCount},
		{"the resource alone", func(s *zkScene) {
			s.neverReconciled()
			s.Objects, s.Origin.FromFiles = nil, true
			delete(s.Origin.Coverage, cluster.KindStatefulSet)
		}, "flag_false_pods_ready", 1},
		{"scaled with no flag", func(s *zkScene) { s.neverReconciled(); s.scale(5, 3) }, "scale_blocked", 1},
		{"scaling", func(s *zkScene) { s.scale(5, 3) }, "", zkNoCount},

		{"upgrading", rolling, "", zkNoCount},
		{"Upgrading at rest", func(s *zkScene) { s.resource.Upgrading = true }, "upgrade_stale", 1},
		{"upgrade given up", func(s *zkScene) { rolling(s); s.resource.UpgradeFailed = true }, "upgrade_stale", 1},
		{"old version at rest", func(s *zkScene) { s.resource.CurrentVersion = "0.9" }, "upgrade_stale", 1},
		{"old version, set not yet observed", func(s *zkScene) { s.resource.CurrentVersion = "0.9"; s.set.Generation = 2 }, "", zkNoCount},

		{"count behind", func(s *zkScene) { s.resource.ReadyReplicas = 2 }, "status_stale", 1},
		{"count copied from the set", func(s *zkScene) { s.resource.ReadyReplicas, s.set.Status.ReadyReplicas = 2, 2 }, "", zkNoCount},
		{"PodsReady behind", func(s *zkScene) { s.resource.PodsReady = metav1.ConditionFalse }, "status_stale", 1},
		{"member unlisted", func(s *zkScene) { s.resource.ReadyMembers = []string{"zk-0", "zk-1"} }, "status_stale", 1},
		{"member long gone", func(s *zkScene) { s.resource.UnreadyMembers = []string{"zk-3"} }, "status_stale", 1},
		{"a stranger with the label", func(s *zkScene) { s.resource.UnreadyMembers = []string{"zk-backup-x7", "7"} }, "", zkNoCount},
		{"pod just unready", func(s *zkScene) { s.unready("zk-0", 20*time.Second) }, "", zkNoCount},
		{"pod long unready", func(s *zkScene) { s.unready("zk-0", 10*time.Minute) }, "status_stale", 1},
		{"pod long unready on a cordoned node", func(s *zkScene) {
			s.unready("zk-0", 10*time.Minute)
			s.Node("a").Spec.Unschedulable = true
		}, "status_stale(held)", 1},
		{"pod long unready, and noted", func(s *zkScene) { s.unready("zk-0", 10*time.Minute); s.resource.ReadyReplicas = 2 }, "", zkNoCount},
		{"frozen by an upgrade", func(s *zkScene) { rolling(s); s.resource.ReadyReplicas = 1 }, "", zkNoCount},
	})
}

func TestZnodeStatusSaysWhatWasNotSeen(t *testing.T) {
	for name, tt := range map[string]struct {
		spoil func(*zkScene)
		want  v1.Status
	}{
		"dialled":          {func(*zkScene) {}, v1.OK},
		"not dialled":      {func(s *zkScene) { s.dialling = false }, v1.Partial},
		"nothing to dial":  {func(s *zkScene) { s.dialling, s.Records, s.set.OwnerReferences = false, nil, nil }, v1.OK},
		"no membership":    {func(s *zkScene) { s.membership() }, v1.Partial},
		"a member unheard": {func(s *zkScene) { s.says(pravega.ModeUnknown, 0); s.said.Members[2].Followers = new(2) }, v1.Partial},
	} {
		s := newZKScene()
		tt.spoil(s)
		checks := s.evaluate().Checks
		if got := checks[slices.IndexFunc(checks, func(c v1.CheckStatus) bool { return c.Name == finding.CheckZnode })]; got.Status != tt.want {
			t.Errorf("%s: got %+v, want %s", name, got, tt.want)
		}
	}
}

func TestZnodeRepairCommands(t *testing.T) {
	const (
		patch   = "kubectl -n data patch zookeeperclusters.zookeeper.pravega.io zk "
		setFlag = patch + `--subresource=status --type=merge -p '{"status":{"metaRootCreated":true}}'`
		zkCli   = "kubectl -n data exec zk-0 -c zookeeper -- zkCli.sh "
	)
	for name, tt := range map[string]struct {
		spoil func(*zkScene)
		want  []string
	}{
		"the incident":   {(*zkScene).neverReconciled, []string{setFlag}},
		"without a dial": {func(s *zkScene) { s.neverReconciled(); s.dialling = false }, []string{zkCli + "get /zookeeper-operator/zk", setFlag}},
		"half created": {
			func(s *zkScene) { s.neverReconciled(); s.znodes(pravega.ZnodesParentOnly) },
			[]string{zkCli + "create /zookeeper-operator/zk CLUSTER_SIZE=3", setFlag},
		},
		"stale members": {func(s *zkScene) { s.membership(1, 2, 3, 4, 5) }, []string{zkCli + "reconfig -remove 4,5"}},
		"through a member that serves": {
			func(s *zkScene) { s.said.Znodes.Data = "$(reboot)"; s.says(pravega.ModeNotServing, 0) },
			[]string{"kubectl -n data exec zk-1 -c zookeeper -- zkCli.sh set /zookeeper-operator/zk CLUSTER_SIZE=3"},
		},
		"scale blocked": {
			func(s *zkScene) { s.neverReconciled(); s.znodes(pravega.ZnodesAbsent); s.scale(5, 3) },
			[]string{patch + `--type=merge -p '{"spec":{"replicas":3}}'`},
		},
		"a tag that the set never got": {func(s *zkScene) { s.resource.Tag = "2.0" }, []string{"kubectl get pods --all-namespaces | grep zookeeper-operator"}},
	} {
		s := newZKScene()
		tt.spoil(s)
		var got []string
		for _, f := range zkFindings(s.evaluate()) {
			for _, line := range f.Remedy.Lines() {
				if line.Command && f.Reason == finding.ZnodeStatusMismatch {
					got = append(got, line.Text)
				}
			}
		}
		if diff := cmp.Diff(tt.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestOnlyTheNodeOfAMemberThatIsNotServingMayBeDrained(t *testing.T) {
	s := newZKScene()
	s.evaluate()
	s.says(pravega.ModeNotServing, 0)
	report := s.evaluate()
	for node, want := range map[string]v1.Verdict{"a": v1.Safe, "b": v1.Blocked, "c": v1.Blocked} {
		if scoped := forNode(t, report, node); scoped.Verdict != want {
			t.Errorf("node %s: got %+v, want %s", node, scoped, want)
		}
	}

	s.Pod("zk-1").Spec.NodeName = "a"
	if scoped := forNode(t, s.evaluate(), "a"); len(zkFindings(scoped)) != 1 {
		t.Errorf("a node with a serving member as well: got %+v", scoped)
	}
}

// Each member is Ready long before it serves, and the status trails each pod.
func TestASlowRollingRestartOfZooKeeperFiresNothing(t *testing.T) {
	s := newZKScene()
	pass := func(d time.Duration) {
		for end := s.now.Add(d); s.now.Before(end); s.now = s.now.Add(10 * time.Second) {
			if report := s.evaluate(); report.Verdict != v1.Safe && report.Verdict != v1.Settling {
				t.Fatalf("at %s: %+v", s.now, report.Findings)
			}
		}
	}
	pass(time.Minute)
	for range 4 {
		for ordinal, name := range []string{"zk-0", "zk-1", "zk-2"} {
			fixture.Recreate(s.Pod(name), "zk-1", s.now)
			s.set.Status.ReadyReplicas = 2
			s.says(pravega.ModeUnknown, ordinal)
			pass(30 * time.Second)

			fixture.SetReady(s.Pod(name), true, s.now)
			s.set.Status.ReadyReplicas, s.resource.ReadyReplicas = 3, 2
			s.says(pravega.ModeNotServing, ordinal)
			pass(30 * time.Second)

			s.resource.ReadyReplicas = 3
			pass(time.Minute)
			s.heal()
		}
	}
}

func TestAMismatchOutlastsAnUnreachableSpell(t *testing.T) {
	s := newZKScene()
	s.znodes(pravega.ZnodesAbsent)
	s.evaluate()
	s.says(pravega.ModeUnknown, 0, 1, 2)
	s.evaluate()
	s.now = s.now.Add(time.Hour)
	s.evaluate()
	s.heal()
	s.znodes(pravega.ZnodesAbsent)
	if got := zkSummary(s.evaluate()); got != "flag_true_znode_missing" {
		t.Errorf("got %q, want it firing at once", got)
	}
}
