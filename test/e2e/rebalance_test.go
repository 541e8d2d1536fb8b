package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/relocate"
	"github.com/holdpoint/holdpoint/test/lab"
)

// moveCase is a site, what is done to it, and how Holdpoint must answer.
type moveCase struct {
	moveLayout
	// arrange gives the consent too; by default, to drop data-db-1.
	arrange func(*testing.T, *moveSite)
	dropped []string
	refusal string
}

const moveApart = `{"spec": {"template": {"spec": {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
	{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "db"}}}]}}}}}}`

func movesThatSucceed() map[string]moveCase {
	return map[string]moveCase{
		// The consent is given later, with the command that the plan prints.
		"move-local": {dropped: []string{"data-db-1"}, arrange: func(t *testing.T, s *moveSite) { s.budget(t, 1) }},
		"move-stranded": {dropped: []string{"data-db-1"}, arrange: func(t *testing.T, s *moveSite) {
			s.budget(t, 1)
			s.patchSet(t, moveApart)
			s.waitPod(t, "db-1", "stranded", func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
			s.allowDrop(t, "data-db-1")
		}},
		"move-zonal":    {moveLayout: moveLayout{zonal: true, bare: true}},
		"move-only":     {moveLayout: moveLayout{zonal: true, bare: true}, arrange: func(t *testing.T, s *moveSite) { s.annotate(t, "data-db-1", cluster.MoveAnnotation, "yes") }},
		"move-all-four": {moveLayout: moveLayout{claims: []string{"data", "wal"}}, dropped: []string{"data-db-1", "wal-db-1"}, arrange: func(t *testing.T, s *moveSite) { s.allowDrop(t) }},
		"move-openshift": {dropped: []string{"data-db-1"}, arrange: func(t *testing.T, s *moveSite) {
			s.annotate(t, "data-db-0", cluster.OpenShiftDropAnnotation, "yes")
			s.annotate(t, "data-db-1", cluster.OpenShiftDropAnnotation, "yes")
		}},
	}
}

func movesThatAreRefused() map[string]moveCase {
	then := func(change func(*testing.T, *moveSite)) func(*testing.T, *moveSite) {
		return func(t *testing.T, s *moveSite) {
			change(t, s)
			s.allowDrop(t, "data-db-1")
		}
	}
	set := func(change func(*appsv1.StatefulSet)) moveLayout { return moveLayout{set: change} }
	lingers := func(*corev1.Pod) lab.PodState { return lab.PodState{Lingering: true} }
	leaving := func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }
	return map[string]moveCase{
		"half-consent": {moveLayout: moveLayout{claims: []string{"data", "wal"}}, refusal: "the volume of claim wal-db-1 cannot follow"},
		"peer-unready": {refusal: "replica db-0 is not Ready", arrange: then(func(t *testing.T, s *moveSite) {
			s.SetPodStates(t, s.name, func(*corev1.Pod) lab.PodState { return lab.PodState{Unready: true} })
			for _, name := range []string{"db-0", "db-1"} {
				s.waitPod(t, name, "unready", func(pod *corev1.Pod) bool { return !pod.Status.ContainerStatuses[0].Ready })
			}
		})},
		"peer-doomed": {refusal: "claim data-db-0 of replica db-0 is being deleted", arrange: then(func(t *testing.T, s *moveSite) {
			s.Kubectl(t, "-n", s.name, "delete", "pvc", "data-db-0", "--wait=false")
		})},
		"rollout": {moveLayout: moveLayout{replicas: 3}, refusal: "a rollout of StatefulSet db is under way", arrange: then(func(t *testing.T, s *moveSite) {
			s.SetPodStates(t, s.name, lingers)
			s.patchSet(t, `{"spec": {"template": {"metadata": {"labels": {"release": "2"}}}}}`)
			s.waitPod(t, "db-2", "leaving", leaving)
		})},
		"scaling": {moveLayout: moveLayout{replicas: 3}, refusal: "StatefulSet db is scaling down", arrange: then(func(t *testing.T, s *moveSite) {
			s.SetPodStates(t, s.name, lingers)
			s.patchSet(t, `{"spec": {"replicas": 2}}`)
			s.waitPod(t, "db-2", "leaving", leaving)
		})},
		"budget": {refusal: "PodDisruptionBudget db forbids the eviction", arrange: then(func(t *testing.T, s *moveSite) { s.budget(t, 0) })},
		"no-room": {refusal: "no-room-b has no room", moveLayout: moveLayout{
			set: func(set *appsv1.StatefulSet) {
				set.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}
			},
			b: func(node *corev1.Node) { node.Status.Allocatable[corev1.ResourceCPU] = resource.MustParse("1") },
		}},
		"no-storage": {moveLayout: moveLayout{bare: true}, refusal: "no-storage-b has no replacement volume"},
		"tolerant": {refusal: "it tolerates the taint", moveLayout: set(func(set *appsv1.StatefulSet) {
			set.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		})},
		"shared": {refusal: "claim data-db-1 is shared with pod backup", arrange: then(func(t *testing.T, s *moveSite) {
			s.Create(t, lab.Pod(s.name, "backup", s.node("a"), func(pod *corev1.Pod) {
				pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
					PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-db-1"},
				}}}
			}))
			s.waitPod(t, "backup", "Running", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
		})},
		"cassandra": {refusal: "a member of Cassandra and ScyllaDB must be replaced, not emptied", moveLayout: set(func(set *appsv1.StatefulSet) {
			set.Spec.Template.Labels["app.kubernetes.io/name"] = "cassandra"
		})},
		"template": {refusal: "deleting the claim takes its annotation", arrange: func(*testing.T, *moveSite) {}, moveLayout: set(func(set *appsv1.StatefulSet) {
			set.Spec.VolumeClaimTemplates[0].Annotations = map[string]string{cluster.OpenShiftDropAnnotation: "yes"}
		})},
		// These two get less than the usual rights.
		"no-eviction": {refusal: "the API server would not evict pod db-1"},
		"no-deletion": {refusal: "this account may not delete persistentvolumeclaims"},
	}
}

func (s *moveSite) budget(t *testing.T, allowed int32) {
	t.Helper()
	s.Create(t, lab.Budget(s.name, "db", allowed))
	lab.Eventually(t, "the budget to be computed", func() error {
		budget, err := s.Client.PolicyV1().PodDisruptionBudgets(s.name).Get(t.Context(), "db", metav1.GetOptions{})
		if err == nil && budget.Status.CurrentHealthy != 2 {
			return errors.New(budget.Status.String())
		}
		return err
	})
}

func TestRebalancer(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true, OpenShift: true})
	c.Create(t, lab.Namespace("holdpoint"), lab.StorageClass())
	succeeding, refused := movesThatSucceed(), movesThatAreRefused()
	cases := map[string]moveCase{"unlisted": {}}
	maps.Copy(cases, succeeding)
	maps.Copy(cases, refused)
	layouts := map[string]moveLayout{"upgrade": {}}
	for name, each := range cases {
		layouts[name] = each.moveLayout
	}
	sites := newMoveSites(t, c, layouts)
	for name, each := range cases {
		if each.arrange == nil {
			sites[name].allowDrop(t, "data-db-1")
		} else {
			each.arrange(t, sites[name])
		}
	}
	before := map[string]map[string]string{}
	for name, s := range sites {
		before[name] = s.versions(t)
	}

	listed := slices.DeleteFunc(slices.Collect(maps.Keys(sites)), func(name string) bool { return name == "unlisted" })
	user := moveAccount(t, c, slices.DeleteFunc(slices.Collect(maps.Keys(sites)), func(name string) bool { return name == "no-eviction" || name == "no-deletion" })...)
	c.Grant(t, user, "no-eviction", lab.Rule("", "persistentvolumeclaims", "patch,delete"))
	c.Grant(t, user, "no-deletion", lab.Rule("", "persistentvolumeclaims", "patch"), lab.Rule("", "pods/eviction", "create"))
	server := lab.Serve(t, "--kubeconfig", user.Kubeconfig, "--state.configmap=holdpoint/state", "--grace=0s", "--gate.clear-after=0s",
		"--gate.namespaces=move-*", "--rebalance.namespaces="+strings.Join(listed, ","), "--rebalance.openshift-annotation", "--rebalance.drop-delay=2s")

	t.Run("the gate's message and the plan give the command", func(t *testing.T) { expectMovePlan(t, sites["move-local"], server) })
	var deletions []string
	for name, each := range succeeding {
		t.Run(name, func(t *testing.T) {
			sites[name].waitEvent(t, "MoveSucceeded", "Moved pod db-1 to node "+name+"-b")
			// The rollout that the stranded replica held up goes on to db-0.
			sites[name].waitPod(t, "db-0", "current", func(pod *corev1.Pod) bool {
				return pod.Spec.NodeName != "" && (pod.Spec.Affinity != nil) == (name == "move-stranded")
			})
			sites[name].expectEnd(t, "db-1", each.dropped...)
		})
		for _, claim := range each.dropped {
			deletions = append(deletions, name+"/"+claim)
		}
	}
	t.Run("the gate opens, and the metrics count", func(t *testing.T) {
		// These can move, so the first drain would put them together again.
		c.Create(t, lab.Budget("move-zonal", "db", 1), lab.Budget("move-only", "db", 1))
		lab.Eventually(t, "the gate to open", lab.Answers(t.Context(), nil, server.URL+"/gate"))
		metrics := server.Scrape(t)
		if err := errors.Join(
			metrics.Expect(float64(len(succeeding)), "holdpoint_rebalance_moves_total", "outcome=succeeded"),
			metrics.Expect(0, "holdpoint_rebalance_moves_total", "outcome=backed_out"),
			metrics.Expect(float64(len(succeeding)), "holdpoint_rebalance_steps_total", "step=evict"),
			metrics.Expect(4, "holdpoint_rebalance_steps_total", "step=drop"),
		); err != nil {
			t.Error(err)
		}
	})

	for name, each := range refused {
		t.Run("refuses "+name, func(t *testing.T) { sites[name].expectRefusal(t, each.refusal, before[name]) })
	}
	t.Run("refuses during an upgrade", func(t *testing.T) {
		c.Apply(t, moveClusterVersion)
		c.Kubectl(t, "patch", "clusterversion", "version", "--subresource=status", "--type=merge", "-p", moveUpgrading)
		s := sites["upgrade"]
		s.allowDrop(t, "data-db-1")
		s.expectRefusal(t, "a cluster upgrade is under way", s.versions(t))
	})
	if s := sites["unlisted"]; len(s.events(t)) > 0 || !maps.Equal(before[s.name], s.versions(t)) {
		t.Error("consent was answered outside --rebalance.namespaces")
	}
	slices.Sort(deletions)
	if diff := cmp.Diff(deletions, moveDeletions(t, c, user)); diff != "" {
		t.Errorf("the audit log has other deletions: %s", diff)
	}
	t.Run("a corrupt journal is reported, and keeps the fences until it is removed", func(t *testing.T) { expectCorruptJournal(t, sites["move-local"], server) })
}

func (s *moveSite) expectRefusal(t *testing.T, why string, before map[string]string) {
	t.Helper()
	s.waitEvent(t, "MoveRefused", why)
	if diff := cmp.Diff(before, s.versions(t)); diff != "" {
		t.Errorf("something was changed: %s", diff)
	}
}

const (
	moveClusterVersion = `{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, spec: {clusterID: 1f0b2c3d-0000-4000-8000-000000000000}}`
	moveUpgrading      = `{"status": {"availableUpdates": [], "desired": {"version": "4.20.0", "image": "example.com/release"}, "observedGeneration": 1, "versionHash": "",
	"history": [{"state": "Partial", "version": "4.20.0", "image": "example.com/release", "verified": true,
	"startedTime": "2026-05-16T05:00:00Z", "completionTime": "2026-05-16T05:00:00Z"}]}}`
)

// expectMovePlan ends by running the command, as an admin would.
func expectMovePlan(t *testing.T, s *moveSite, server *lab.Server) {
	command := fmt.Sprintf("kubectl -n %s annotate --overwrite pvc data-db-1 holdpoint.io/drop-pvc=%s", s.name, s.born["data-db-1"])
	defer func() { s.Kubectl(t, strings.Fields(command)[1:]...) }()

	dump := lab.WriteFile(t, "dump.yaml", s.Kubectl(t, "get", "-n", s.name, "-o", "yaml", "pods,statefulsets,pvc,pv,nodes,storageclasses,pdb"))
	for _, from := range [][]string{{"--kubeconfig", s.Kubeconfig, "-n", s.name}, {"-f", dump}} {
		var survey relocate.Survey
		result := lab.Holdpoint(t, append([]string{"rebalance", "-o", "json"}, from...)...)
		if err := json.Unmarshal([]byte(result.Stdout), &survey); err != nil || result.Code != 0 || len(survey.Plans) != 1 {
			t.Fatalf("%v: %s", err, result)
		}
		p := survey.Plans[0]
		if have, want := fmt.Sprint(p.Move.Pod, p.Move.To, p.Refusal, p.Commands), fmt.Sprint("db-1", []string{s.node("b")}, "", []string{command}); withoutKubeconfig(have) != want {
			t.Errorf("from %v the plan is %s, want %s", from, have, want)
		}
	}
	if result := lab.Holdpoint(t, "rebalance", "-f", dump); !strings.Contains(result.Stdout, "Deletes:  claim data-db-1") || !strings.Contains(result.Stdout, command) {
		t.Errorf("the text lacks the cost or the command: %s", result)
	}
	if response := server.Get(t, "/api/v1/report"); !strings.Contains(withoutKubeconfig(response.Body), command) || server.Get(t, "/gate").Code != http.StatusServiceUnavailable {
		t.Errorf("the gate is open, or the report lacks the command: %s", response.Body)
	}
}

func expectCorruptJournal(t *testing.T, s *moveSite, server *lab.Server) {
	patch := []byte(`{"data": {"journal.v1": "{\"current\": 7}"}}`)
	moveMust(s.Client.CoreV1().ConfigMaps("holdpoint").Patch(t.Context(), "state", types.MergePatchType, patch, metav1.PatchOptions{}))(t)
	server.WaitForLog(t, "no pod will be moved")
	s.Kubectl(t, "taint", "node", s.node("b"), cluster.FenceTaint+":NoSchedule", "example.com/theirs:NoSchedule")
	lab.Consistently(t, 3*time.Second, "the fence to stay", func() error {
		if taints := s.nodes(t)[1].Spec.Taints; len(taints) != 2 {
			return fmt.Errorf("the taints are %v", taints)
		}
		return nil
	})
	s.Kubectl(t, "-n=holdpoint", "patch", "configmap", "state", "-p", `{"data":{"journal.v1":null}}`)
	lab.Eventually(t, "the fence to be lifted", func() error {
		if taints := s.nodes(t)[1].Spec.Taints; len(taints) != 1 || taints[0].Key != "example.com/theirs" {
			return fmt.Errorf("the taints are %v", taints)
		}
		return nil
	})
}

func TestGoOnlyRebalanceUsage(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"serve --rebalance.namespaces=shop":                                             "needs --state.configmap",
		"serve --rebalance.namespaces=* --state.configmap=a/b":                          "is not the name of a namespace",
		"serve --rebalance.openshift-annotation":                                        "needs --rebalance.namespaces",
		"serve --rebalance.namespaces=shop --state.configmap=a/b -n other":              "which --namespace leaves out",
		"serve --rebalance.namespaces=shop --state.configmap=a/b --no-collector.spread": "cannot go with --no-collector.spread",
		"cleanup -f -": "needs a cluster",
	} {
		if result := lab.Holdpoint(t, strings.Fields(args)...); result.Code != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: want %q, have %s", args, want, result)
		}
	}
	nodes := lab.WriteFile(t, "nodes.yaml", "{apiVersion: v1, kind: Node, metadata: {name: a}}")
	if result := lab.Holdpoint(t, "rebalance", "-f", nodes); result.Code != 3 || !strings.Contains(result.Stdout, "Not known") {
		t.Errorf("a dump without pods must not pass for one that is well spread: %s", result)
	}
}
