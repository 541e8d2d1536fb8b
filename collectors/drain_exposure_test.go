package collectors_test

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// member adds a StatefulSet to the group db.
func (c *drainCluster) member(name, tolerates string, storage fixture.Storage, nodes ...string) *appsv1.StatefulSet {
	set := c.StatefulSet(name, storage, nodes...)
	set.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
	set.Annotations = map[string]string{cluster.GroupAnnotation: "db", cluster.ToleratesAnnotation: tolerates}
	return set
}

func (c *drainCluster) quorum(nodes ...string) *appsv1.StatefulSet {
	return c.member("db", "minority", fixture.NetworkVolumes, nodes...)
}

func TestBudgetMissing(t *testing.T) {
	warns, blocks := []string{"db BudgetMissing warning firing "}, []string{"db BudgetMissing blocker firing "}
	const create = "\n  kubectl -n data create poddisruptionbudget db --selector app=db --min-available 2"
	twoSets := func(c *drainCluster) {
		c.quorum("a", "b")
		c.member("arbiter", "minority", fixture.NoClaims, "c")
	}
	ofOperator := func(c *drainCluster, pairs string) {
		set := c.quorum("a", "b", "c")
		set.OwnerReferences = []metav1.OwnerReference{fixture.Owner("rabbitmq.com/v1beta1", "RabbitmqCluster", "db")}
		c.Label(set, pairs)
	}
	zones := func(c *drainCluster, protected string) {
		for _, node := range []string{"a", "b", "c"} {
			c.Label(c.StatefulSet("db-"+node, fixture.NetworkVolumes, node), "rollout-group=db")
		}
		c.Records = append(c.Records, &systems.Selecting{
			Meta:     cluster.Meta{Kind: "ZoneAwarePodDisruptionBudget.rollout-operator.grafana.com", Namespace: fixture.Namespace, Name: protected},
			Selector: labels.SelectorFromSet(labels.Set{"rollout-group": protected}),
		})
	}
	runDrainCases(t, map[string]drainCase{
		"a quorum":                         {func(c *drainCluster) { c.quorum("a", "b", "c") }, blocks, create},
		"with a node to spare":             {func(c *drainCluster) { c.quorum("a", "b", "c"); c.Add(fixture.New("d").Node("d")) }, warns, create},
		"on volumes that cannot move":      {func(c *drainCluster) { c.member("db", "minority", fixture.LocalVolumes, "a", "b", "c") }, warns, create},
		"two copies on the only two nodes": {func(c *drainCluster) { c.StatefulSet("db", fixture.NetworkVolumes, "a", "b"); c.taint("c") }, blocks, "--min-available 1"},
		"a budget does not wait for a member to settle": {func(c *drainCluster) {
			c.quorum("a", "b", "c").Annotations[cluster.SettleAnnotation] = "5m"
			c.budget("db", "max 1")
		}, blocks, "guard"},
		"on nodes that get replaced":    {func(c *drainCluster) { c.quorum("a", "b", "c"); c.strategy(disruption.Replace) }, blocks, create},
		"a budget that suffices":        {build: func(c *drainCluster) { c.quorum("a", "b", "c"); c.budget("db", "max 1") }},
		"two of five":                   {build: func(c *drainCluster) { c.quorum("a", "a", "b", "b", "c"); c.budget("db", "min 3") }},
		"no data":                       {build: func(c *drainCluster) { c.member("db", "minority", fixture.NoClaims, "a", "b", "c") }},
		"replicas that nothing knows":   {func(c *drainCluster) { c.StatefulSet("db", fixture.NetworkVolumes, "a", "b", "c") }, []string{"db BudgetMissing warning firing "}, "assumed to spare only 1"},
		"replicas of which one will do": {build: func(c *drainCluster) { c.member("db", "all-but-one", fixture.NetworkVolumes, "a", "b", "c") }},
		"two voters":                    {build: func(c *drainCluster) { c.quorum("a", "b") }},
		"a system with a preStop hook":  {build: func(c *drainCluster) { ofOperator(c, "tier=db") }},
		"whose hook is turned off":      {func(c *drainCluster) { ofOperator(c, "skipPreStopChecks=true") }, blocks, create},
		"a budget that is too loose": {func(c *drainCluster) { c.quorum("a", "b", "c"); c.budget("db", "max 50%") },
			blocks, `patch pdb db --type merge -p '{"spec":{"maxUnavailable":null,"minAvailable":2}}'`},
		"a budget for each set": {func(c *drainCluster) { twoSets(c); c.budget("db", "max 1"); c.budget("arbiter", "max 1") },
			warns, "\n  kubectl -n data delete pdb arbiter db\n  kubectl -n data create poddisruptionbudget db --selector 'app in (arbiter,db)' --min-available 2"},
		"an operator's budget over a part": {func(c *drainCluster) {
			twoSets(c)
			c.budget("db", "max 1").OwnerReferences = []metav1.OwnerReference{fixture.Owner("example.com/v1", "Database", "main")}
		}, warns, "That would overlap db and hang every drain"},
		"labels that other pods have too": {func(c *drainCluster) {
			c.quorum("a", "b", "c")
			c.deployment("exporter", "a")[0].Labels["app"] = "db"
		}, blocks, "Their labels do not tell them from other pods"},
		"a name that is taken": {func(c *drainCluster) { c.quorum("a", "b", "c"); c.budget("other", "max 1").Name = "db" },
			blocks, "create poddisruptionbudget db-2 "},
		"pairs that cannot leave their nodes": {func(c *drainCluster) { c.member("db", "minority", fixture.LocalVolumes, "a", "a", "b", "b", "c") },
			warns, "--min-available 3"},
		"a pair that cannot be spared": {func(c *drainCluster) { c.member("db", "1", fixture.LocalVolumes, "a", "a", "b", "c") },
			warns, "Pods db-0, db-1 cannot leave node a"},
		"zones with a zone-aware budget":  {build: func(c *drainCluster) { zones(c, "db") }},
		"whose budget is another group's": {func(c *drainCluster) { zones(c, "cache") }, blocks, "--selector rollout-group=db --min-available 2"},
		"a member that is away": {build: func(c *drainCluster) {
			c.quorum("a", "a", "b", "b", "c")
			c.budget("db", "min 3")
			c.Remove(c.Pod("db-4"))
		}},
	})
}

func TestBudgetMissingRefusesNoNode(t *testing.T) {
	c := newDrainCluster("a", "b", "c")
	c.quorum("a", "b", "c")
	c.strategy(disruption.Replace)
	report := c.evaluate(time.Hour)
	answer, err := report.ForNode("a")
	if err != nil || report.Verdict != v1.Blocked || answer.Verdict != v1.Safe {
		t.Errorf("the upgrade is %s and the node %+v (%v); want blocked and safe", report.Verdict, answer, err)
	}
}

func remedyOf(t *testing.T, report *finding.Report, reason v1.Reason) string {
	t.Helper()
	for _, f := range report.Findings {
		if f.Reason == reason {
			return string(f.Remedy)
		}
	}
	t.Fatalf("no %s among %+v", reason, report.Findings)
	return ""
}

func TestRemediesLeadSomewhere(t *testing.T) {
	lostZone := func(nodes ...string) func(*drainCluster) {
		return func(c *drainCluster) {
			c.Zone("east", "a", "b")
			c.Zone("west", "c")
			c.StatefulSet("db", fixture.ZonalVolumes, nodes...)
			c.Add(&storagev1.StorageClass{
				ObjectMeta:  metav1.ObjectMeta{Name: "disk", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
				Provisioner: "csi.example.com", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
			})
			c.Remove(c.Node("c"))
			fixture.Unschedule(c.Pod("db-0"), fixture.At(0))
		}
	}
	crowded := func(c *drainCluster) { c.StatefulSet("db", fixture.NetworkVolumes, "a", "a") }
	refused := func(c *drainCluster) {
		c.StatefulSet("db", fixture.NoClaims, "a", "b")
		fixture.Unschedule(c.Pod("db-0"), fixture.At(0))
		c.Pod("db-0").Status.Conditions[0].Message = "3 Insufficient example.com/gpu"
	}
	for name, test := range map[string]struct {
		build         func(*drainCluster)
		reason        v1.Reason
		begins, never string
	}{
		"a zone with no node":     {lostZone("c", "a"), finding.ReplicaUnschedulable, "Add a node that suits pod db-0 in zone west", "drop-pvc"},
		"that of the only copy":   {lostZone("c"), finding.ReplicaUnschedulable, "Pod db-0 cannot move as things are: it is the only replica with data, and so holds the only copy.\nAdd a node that suits pod db-0 in zone west", "rebalance"},
		"the rebalancer is off":   {crowded, finding.WorkloadSinglePointOfFailure, "Move pod db-1 to", "annotate"},
		"the rebalancer is on":    {func(c *drainCluster) { crowded(c); c.policy.Rebalanced = []string{fixture.Namespace} }, finding.WorkloadSinglePointOfFailure, "Let Holdpoint move pod db-1", "cordon"},
		"it is on somewhere else": {func(c *drainCluster) { crowded(c); c.policy.Rebalanced = []string{"other"} }, finding.WorkloadSinglePointOfFailure, "Move pod db-1 to", "annotate"},
		"a pod without a node":    {refused, finding.ReplicaUnavailable, `Give pod db-0 what it lacks. The scheduler says "3 Insufficient example.com/gpu"`, "logs"},
		"a shared claim": {func(c *drainCluster) {
			pods := c.podsOf(fixture.Owner("apps/v1", "ReplicaSet", "wiki"), "wiki", fixture.NetworkVolumes, "a", "a")
			pods[1].Spec.Volumes = pods[0].Spec.Volumes
		}, finding.WorkloadSinglePointOfFailure, "Pod wiki-0 cannot move as things are: claim data-wiki-0 is shared with another replica, and its volume serves one node at a time.\nCopy the data to a ReadWriteMany", "rebalance"},
		"a deadlock that the budget can end": {func(c *drainCluster) {
			c.member("db", "all-but-one", fixture.LocalVolumes, "a", "a", "b", "b", "c", "c")
			c.budget("db", "max 1")
		}, finding.DrainBlocked, "If the workload can stand pods db-0, db-1 being away together", "rebalance"},
		"a deadlock of a majority": {func(c *drainCluster) {
			c.member("db", "minority", fixture.LocalVolumes, "a", "a", "b")
			c.budget("db", "max 1")
		}, finding.DrainBlocked, "Pods db-0, db-1 cannot all be spared", "edit pdb"},
	} {
		c := newDrainCluster("a", "b", "c")
		test.build(c)
		if remedy := remedyOf(t, c.evaluate(time.Hour), test.reason); !strings.HasPrefix(remedy, test.begins) || strings.Contains(remedy, test.never) {
			t.Errorf("%s: the remedy should begin %q and never say %q:\n%s", name, test.begins, test.never, remedy)
		}
	}
}

func TestDeadlockNamesThePodsOfItsNode(t *testing.T) {
	c := newDrainCluster("a", "b", "c")
	c.StatefulSet("db", fixture.LocalVolumes, "a", "a", "b", "b", "c", "c")
	c.budget("db", "max 1")
	answer, err := c.evaluate(time.Hour).ForNode("b")
	if err != nil || len(answer.Findings) != 1 {
		t.Fatalf("%+v, %v", answer, err)
	}
	f := answer.Findings[0]
	text := f.Message + strings.Join(f.Evidence, "\n") + string(f.Remedy)
	for pod, onNode := range map[string]bool{"db-0": false, "db-2": true, "db-3": true, "db-5": false} {
		if strings.Contains(text, pod) != onNode {
			t.Errorf("pod %s is on the node: %t; the answer says %s", pod, onNode, text)
		}
	}
}

func TestOnDeleteChange(t *testing.T) {
	for blocks, want := range map[bool]v1.Verdict{false: v1.Safe, true: v1.Blocked} {
		c := newDrainCluster("a", "b", "c")
		set := c.StatefulSet("db", fixture.NetworkVolumes, "a", "b")
		set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
		c.Revise(set, "db-2", fixture.At(0))
		c.Pod("db-1").Labels[appsv1.StatefulSetRevisionLabel] = "db-2"
		c.policy.OnDeleteBlocks = blocks
		report := c.evaluate(time.Hour)
		outdated, _ := report.ForNode("a")
		updated, _ := report.ForNode("b")
		if len(report.Findings) != 1 || report.Verdict != want || outdated.Verdict != want || updated.Verdict != v1.Safe {
			t.Errorf("onDeleteBlocks %t: the upgrade is %s, node a %s and node b %s: %+v", blocks, report.Verdict, outdated.Verdict, updated.Verdict, report.Findings)
		}
	}
}
