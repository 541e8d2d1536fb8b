package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/test/lab"
)

// TestPlacementAgreesWithTheScheduler submits pods with random rules one at a
// time. Each must be bound if and only if it was said to fit, and to a node on
// which it was said to. Every node has a taint of its own and most pods
// tolerate only one, so that the scheduler answers for that very node.
func TestPlacementAgreesWithTheScheduler(t *testing.T) {
	t.Parallel()
	const rounds, podsPerRound = 8, 25
	s := newSchedulerTrial(t)
	random := rand.New(rand.NewPCG(7, 8))
	seen := map[placement.Obstacle]int{}
	for round := range int32(rounds) {
		rules := fixture.RandomRules{
			Rand: random, Apps: []string{fmt.Sprint("a", round), fmt.Sprint("b", round)},
			Namespaces: []string{"one", "one", "one", "two"}, Zones: []string{"east", "west"}, HostPort: 8000 + round/4,
		}
		for i := range podsPerRound {
			pod := rules.Pod(fmt.Sprintf("pod-%d-%d", round, i))
			target := s.nodes[random.IntN(len(s.nodes))]
			if random.IntN(4) == 0 {
				target = ""
			}
			tolerateNode(pod, target)
			if pod.Namespace == "one" && random.IntN(6) == 0 {
				mountClaim(pod, s.claims[random.IntN(len(s.claims))])
			}
			seen[s.submit(t, pod)]++
		}
	}
	for obstacle := range placement.NoObstacle + 1 {
		t.Logf("%3d pods: the best node %s", seen[obstacle], obstacle)
		if seen[obstacle] == 0 {
			t.Errorf("for no pod was the answer that the node %s", obstacle)
		}
	}
}

const ownTaint = "example.com/node"

type schedulerTrial struct {
	*lab.Cluster
	// known is the objects that the scheduler has seen, as the server stored them.
	known         *fixture.Cluster
	nodes, claims []string
}

func newSchedulerTrial(t *testing.T) *schedulerTrial {
	s := &schedulerTrial{Cluster: lab.Start(t, lab.Options{Controllers: true}), known: fixture.New()}
	s.Create(t, lab.Namespace("one"), lab.Namespace("two"), lab.StorageClass())
	s.addNode(t, "cordoned", "north", "3", corev1.TaintNodeUnschedulable)
	s.addNode(t, "pressed", "west", "2", corev1.TaintNodeDiskPressure)
	s.addNode(t, "a", "east", "1", "")
	s.addNode(t, "b", "east", "1", "")
	s.addNode(t, "c", "east", "2", "")
	s.addNode(t, "d", "west", "", "")
	s.addNode(t, "e", "", "4", "")

	inTree := lab.ZonalVolume("in-tree", "east")
	inTree.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: "vol-1"}}
	betaCSI := lab.ZonalVolume("beta-csi", "east")
	for _, volume := range []*corev1.PersistentVolume{inTree, betaCSI} {
		volume.Spec.NodeAffinity.Required = fixture.NodesWith(corev1.LabelFailureDomainBetaZone, "east")
	}
	for _, volume := range []*corev1.PersistentVolume{lab.LocalVolume("local", "b"), lab.ZonalVolume("zonal", "west"), betaCSI, inTree} {
		s.addClaim(t, volume)
	}

	// Once these are bound, the scheduler has seen the last node and the last claim.
	for _, probe := range [...]struct{ node, claim string }{{"e", ""}, {"c", "in-tree"}} {
		pod := lab.Pod("one", "first-on-"+probe.node, "")
		tolerateNode(pod, probe.node)
		if probe.claim != "" {
			mountClaim(pod, probe.claim)
		}
		if obstacle := s.submit(t, pod); obstacle != placement.NoObstacle {
			t.Fatalf("node %s %s", probe.node, obstacle)
		}
	}
	return s
}

func (s *schedulerTrial) addNode(t *testing.T, name, zone, rack, taint string) {
	node := lab.Node(name, zone)
	node.Status.Allocatable[corev1.ResourceCPU], node.Status.Allocatable[corev1.ResourceMemory] = resource.MustParse("4"), resource.MustParse("4")
	node.Spec.Taints = []corev1.Taint{{Key: ownTaint, Value: name, Effect: corev1.TaintEffectNoSchedule}}
	node.Spec.Unschedulable = taint == corev1.TaintNodeUnschedulable
	if taint != "" {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: taint, Effect: corev1.TaintEffectNoSchedule})
	}
	if rack != "" {
		node.Labels[fixture.RackLabel] = rack
	}
	// The label and the CSINode are what the EBS driver and the kubelet would write.
	node.Labels["topology.ebs.csi.aws.com/zone"] = zone
	migrated := map[string]string{corev1.MigratedPluginsAnnotationKey: "kubernetes.io/aws-ebs"}
	s.Create(t, &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: migrated}}, node)
	s.known.Add(node)
	s.nodes = append(s.nodes, name)
}

func (s *schedulerTrial) addClaim(t *testing.T, volume *corev1.PersistentVolume) {
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: "one", Name: volume.Name},
		Spec: corev1.PersistentVolumeClaimSpec{
			VolumeName: volume.Name, StorageClassName: new(lab.ClassName), AccessModes: volume.Spec.AccessModes,
			Resources: corev1.VolumeResourceRequirements{Requests: volume.Spec.Capacity},
		},
	}
	s.Create(t, volume, claim)
	lab.Eventually(t, "claim "+claim.Name+" to be bound", func() error {
		stored, err := s.Client.CoreV1().PersistentVolumeClaims(claim.Namespace).Get(t.Context(), claim.Name, metav1.GetOptions{})
		if err == nil && stored.Status.Phase != corev1.ClaimBound {
			return fmt.Errorf("it is %s", stored.Status.Phase)
		}
		return err
	})
	s.known.Add(volume, claim)
	s.claims = append(s.claims, claim.Name)
}

// tolerateNode lets a pod onto one node, or onto all if the name is empty.
func tolerateNode(pod *corev1.Pod, node string) {
	toleration := corev1.Toleration{Key: ownTaint, Operator: corev1.TolerationOpEqual, Value: node}
	if node == "" {
		toleration.Operator = corev1.TolerationOpExists
	}
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
}

func mountClaim(pod *corev1.Pod, claim string) {
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
	}}}
}

// submit forecasts a pod's fate, has the scheduler decide it, and compares.
func (s *schedulerTrial) submit(t *testing.T, pod *corev1.Pod) placement.Obstacle {
	s.known.Add(pod)
	snapshot := s.known.Snapshot()
	s.known.Remove(pod)
	index, records := placement.New(snapshot), snapshot.Pods()
	record := records[slices.IndexFunc(records, func(r *cluster.Pod) bool { return r.Name == pod.Name })]
	fit := index.Fit(index.Successor(pod.Namespace, cluster.Replica{Pod: record, Claims: record.Claims}))
	forecast := fit.Outlook().Obstacle

	pods := s.Client.CoreV1().Pods(pod.Namespace)
	if _, err := pods.Create(t.Context(), pod, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	lab.Eventually(t, "the scheduler to decide on "+pod.Name, func() error {
		stored, err := pods.Get(t.Context(), pod.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		pod = stored
		// A refusal may come from a cache that lags, so a pod that should fit is given time.
		refused := len(pod.Status.Conditions) > 0 && pod.Status.Conditions[0].Reason == corev1.PodReasonUnschedulable
		if pod.Spec.NodeName != "" || (refused && forecast != placement.NoObstacle) {
			return nil
		}
		return fmt.Errorf("the best node %s, but the pod has %v\n%s", forecast, pod.Status.Conditions, &pod.Spec)
	})
	if pod.Spec.NodeName == "" {
		if err := pods.Delete(t.Context(), pod.Name, *metav1.NewDeleteOptions(0)); err != nil {
			t.Fatal(err)
		}
		return forecast
	}
	if obstacle := fit.On(snapshot.Node(pod.Spec.NodeName)); obstacle != placement.NoObstacle {
		t.Fatalf("pod %s was bound to node %s, which %s\n%s", pod.Name, pod.Spec.NodeName, obstacle, &pod.Spec)
	}
	s.known.Add(pod)
	return forecast
}
