package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/test/lab"
)

// startUp is long enough that pods which are evicted together are down together.
const startUp = 3 * time.Second

// randomCluster is a namespace with a pool of nodes to itself, so that many can
// share one control plane. The pool's nodes have the label pool=NAMESPACE.
type randomCluster struct {
	*lab.Cluster
	random    *rand.Rand
	namespace string
	nodes     []string
	groups    []watchedGroup
	observer  *observer
	// spreads puts the pods on one node after another, as in a cluster that is well kept.
	spreads bool
	placed  int
}

// groupShape is a tolerance, and the size of each of a group's StatefulSets.
type groupShape struct {
	tolerates string
	sets      []int
}

func groupShapes() []groupShape {
	return []groupShape{
		{"minority", []int{2, 1}}, {"all-but-one", []int{1, 1}}, {"one-domain", []int{2, 1, 1}}, {"1", []int{4}},
		{"minority", []int{5}}, {"2", []int{3, 2}}, {"all-but-one", []int{1, 2}},
	}
}

// newRandomCluster scatters two groups over some nodes. The seeds go through
// the shapes in turn, so that a few seeds cover every tolerance.
func newRandomCluster(t *testing.T, c *lab.Cluster, seed, nodes int) *randomCluster {
	t.Helper()
	r := &randomCluster{Cluster: c, random: rand.New(rand.NewPCG(uint64(seed), 0)), namespace: fmt.Sprint("seed-", seed), spreads: seed%3 != 0 && nodes != 5}
	r.Create(t, lab.Namespace(r.namespace))
	for _, letter := range "abcdefgh"[:nodes] {
		node := lab.Node(fmt.Sprintf("%s-%c", r.namespace, letter), "")
		node.Labels["pool"], node.Labels[corev1.LabelTopologyZone] = r.namespace, r.namespace
		r.Create(t, node)
		r.nodes = append(r.nodes, node.Name)
	}
	shapes := groupShapes()
	for i, name := range []string{"first", "second"} {
		r.addGroup(t, name, shapes[(2*seed+i)%len(shapes)])
	}
	r.observer = observe(t, c, r.namespace, r.groups)
	r.waitForBudgets(t)
	r.SetPodStates(t, r.namespace, func(*corev1.Pod) lab.PodState { return lab.PodState{StartsAfter: startUp} })
	return r
}

// addGroup gives a group local or zonal volumes, and no PodDisruptionBudget,
// one for each StatefulSet, or one over them all.
func (r *randomCluster) addGroup(t *testing.T, name string, shape groupShape) {
	t.Helper()
	local, budgets := r.random.IntN(3) == 0, r.random.IntN(3)
	group := watchedGroup{name: name, tolerates: shape.tolerates}
	for i, replicas := range shape.sets {
		set := lab.StatefulSet(r.namespace, fmt.Sprintf("%s-%c", name, 'x'+i), int32(replicas), lab.Claims("data"))
		set.Annotations = map[string]string{"holdpoint.io/group": name, "holdpoint.io/tolerates": shape.tolerates}
		set.Spec.Template.Labels["group"] = name
		// The set adopts the pods that are placed for it, and must not replace them.
		set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
		var pods []string
		for ordinal := range replicas {
			pods = append(pods, r.placePod(t, set, ordinal, local))
		}
		group.domains = append(group.domains, pods)
		r.Create(t, set)
		if budgets == 1 {
			r.Create(t, lab.Budget(r.namespace, set.Name, 1))
		}
	}
	if budgets == 2 {
		r.Create(t, lab.Budget(r.namespace, name, 1, func(budget *policyv1.PodDisruptionBudget) {
			budget.Spec.Selector.MatchLabels = map[string]string{"group": name}
		}))
	}
	r.groups = append(r.groups, group)
}

func (r *randomCluster) placePod(t *testing.T, set *appsv1.StatefulSet, ordinal int, local bool) string {
	t.Helper()
	name, node := fmt.Sprintf("%s-%d", set.Name, ordinal), r.nodes[r.random.IntN(len(r.nodes))]
	if r.spreads {
		node = r.nodes[r.placed%len(r.nodes)]
	}
	r.placed++
	volume := lab.ZonalVolume(r.namespace+"-"+name, r.namespace)
	if local {
		volume = lab.LocalVolume(volume.Name, node)
	}
	claim := set.Spec.VolumeClaimTemplates[0].DeepCopy()
	claim.Namespace, claim.Name, claim.Spec.VolumeName = r.namespace, "data-"+name, volume.Name
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}
	pod := lab.Pod(r.namespace, name, node)
	pod.Labels = map[string]string{appsv1.StatefulSetPodNameLabel: name}
	maps.Copy(pod.Labels, set.Spec.Template.Labels)
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
	}}}
	r.Create(t, volume, claim, pod)
	return name
}

// waitForBudgets returns once the controllers have caught up with the pods.
func (r *randomCluster) waitForBudgets(t *testing.T) {
	t.Helper()
	sets, err := r.Client.AppsV1().StatefulSets(r.namespace).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, set := range sets.Items {
		r.WaitReady(t, r.namespace, set.Name)
	}
	budgets, err := r.Client.PolicyV1().PodDisruptionBudgets(r.namespace).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, budget := range budgets.Items {
		waitForDisruptions(t, r.Cluster, r.namespace, budget.Name, 1)
	}
}

// upgrade drains a node and brings it back. It returns whether the drain was
// still waiting at the timeout, and the groups that went down.
func (r *randomCluster) upgrade(t *testing.T, node string, timeout time.Duration) (hung bool, outages []string) {
	t.Helper()
	setCordon(t, r.Cluster, node, true)
	hung = lab.Run(t, r.Command("kubectl", "drain", node, "--timeout", timeout.String())).Code != 0
	setCordon(t, r.Cluster, node, false)
	outages = r.observer.outagesOnceRecovered(t, r.Cluster, r.namespace)
	r.waitForBudgets(t)
	return hung, outages
}
