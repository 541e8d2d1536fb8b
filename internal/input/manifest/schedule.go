package manifest

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

// scheduler spreads the pods as well as their rules allow, so that a finding is the
// manifests' fault and not bad luck.
type scheduler struct {
	*world
	before    *cluster.Snapshot
	index     *placement.Index
	rehearsal *placement.Rehearsal
	// load has all the pods, and neighbours those of each namespace's StatefulSets.
	load       tally
	neighbours map[string]tally
	// unbound are the claims that get their volume with their first pod.
	unbound map[cluster.Ref]*corev1.PersistentVolumeClaim
}

// tally counts pods by zone, and by node.
type tally map[[2]string]int

func (t tally) add(node *cluster.Node) {
	t[[2]string{node.Zone(), ""}]++
	t[[2]string{"", node.Name}]++
}

// compare puts the emptier zone first, and then the emptier node.
func (t tally) compare(a, b *cluster.Node) int {
	return cmp.Or(cmp.Compare(t[[2]string{a.Zone(), ""}], t[[2]string{b.Zone(), ""}]), cmp.Compare(t[[2]string{"", a.Name}], t[[2]string{"", b.Name}]))
}

func (w *world) schedule(families []*family, unbound []*corev1.PersistentVolumeClaim) {
	s := &scheduler{world: w, before: w.snapshot(), load: tally{}, neighbours: map[string]tally{}, unbound: map[cluster.Ref]*corev1.PersistentVolumeClaim{}}
	s.index = placement.New(s.before)
	s.rehearsal = s.index.Rehearse()
	for _, claim := range unbound {
		s.unbound[claimRef(claim.Namespace, claim.Name)] = claim
	}
	for _, f := range families {
		for _, claim := range f.claims {
			s.unbound[claimRef(claim.Namespace, claim.Name)] = claim
		}
		if f.Kind == kindDaemonSet {
			s.runEverywhere(f.pods[0])
			continue
		}
		siblings := tally{}
		for _, pod := range f.pods {
			s.place(f, pod, siblings)
		}
	}
}

func claimRef(namespace, name string) cluster.Ref {
	return cluster.Ref{Namespace: namespace, Kind: cluster.KindClaim, Name: name}
}

// place leaves a pod Pending if it fits nowhere.
func (s *scheduler) place(f *family, pod *corev1.Pod, siblings tally) {
	pending, ok := s.keep(cluster.KindPod, pod).(*cluster.Pod)
	if !ok {
		return
	}
	candidate := placement.Candidate{Name: pod.Name}
	candidate.Namespace, candidate.Labels, candidate.Scheduling, candidate.Requests = pod.Namespace, pending.Labels, pending.Scheduling, pending.Requests
	for _, name := range pending.Claims {
		if volume := s.volumeOf(claimRef(pod.Namespace, name)); volume != nil {
			candidate.Volumes = append(candidate.Volumes, volume)
		}
	}
	nodes := slices.Collect(s.rehearsal.Fit(candidate).Nodes())
	if nodes == nil && s.isInvented && s.rows < maxRows {
		for _, node := range s.inventRow() {
			s.rehearsal.AddNode(node)
		}
		nodes = slices.Collect(s.rehearsal.Fit(candidate).Nodes())
	}
	if nodes == nil {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "it would fit on no node"}}
		s.keep(cluster.KindPod, pod)
		return
	}
	if s.neighbours[pod.Namespace] == nil {
		s.neighbours[pod.Namespace] = tally{}
	}
	neighbours := s.neighbours[pod.Namespace]
	// On a real cluster a pod stays where it was, if it can.
	vacated := s.vacated[f.Ref]
	node := slices.MinFunc(nodes, func(a, b *cluster.Node) int {
		return cmp.Or(cmp.Compare(vacated[b.Name], vacated[a.Name]), siblings.compare(a, b), neighbours.compare(a, b), s.load.compare(a, b))
	})
	if vacated[node.Name] > 0 {
		vacated[node.Name]--
	}
	siblings.add(node)
	if s.load.add(node); f.Kind == cluster.KindStatefulSet {
		neighbours.add(node)
	}
	s.rehearsal.Bind(candidate, node)
	for _, name := range pending.Claims {
		s.provision(claimRef(pod.Namespace, name), node)
	}
	s.run(pod, node.Name)
}

// maxRows ends the search for a pod that no new node can help.
const maxRows = 40

func (s *scheduler) runEverywhere(model *corev1.Pod) {
	for _, node := range s.index.Eligible(cluster.NewScheduling(&model.Spec).Nodes).Nodes() {
		pod := *model
		pod.Name += "-" + node.Name
		s.stamp(&pod.ObjectMeta, cluster.KindPod)
		s.run(&pod, node.Name)
	}
}

func (s *scheduler) run(pod *corev1.Pod, node string) {
	since := metav1.NewTime(s.installed)
	pod.Spec.NodeName, pod.Status = node, corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: since},
		{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: since},
	}}
	s.keep(cluster.KindPod, pod)
}

func (s *scheduler) volumeOf(at cluster.Ref) *cluster.Volume {
	claim, _ := s.records[at].(*cluster.Claim)
	if claim == nil {
		return nil
	}
	volume, _ := s.records[cluster.Ref{Kind: cluster.KindVolume, Name: claim.Volume}].(*cluster.Volume)
	return volume
}

// provision binds a claim, which the manifests may only mention, to a volume of its class.
func (s *scheduler) provision(at cluster.Ref, node *cluster.Node) {
	if s.volumeOf(at) != nil {
		return
	}
	claim := cmp.Or(s.unbound[at], &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: at.Namespace, Name: at.Name}})
	s.stamp(&claim.ObjectMeta, cluster.KindClaim)
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "volume-of-" + at.Namespace + "." + at.Name}}
	s.stamp(&volume.ObjectMeta, cluster.KindVolume)
	volume.Spec.ClaimRef, volume.Status.Phase = &corev1.ObjectReference{Namespace: at.Namespace, Name: at.Name, UID: claim.UID}, corev1.VolumeBound
	claim.Spec.VolumeName, claim.Status.Phase = volume.Name, corev1.ClaimBound
	confine := func(key string) {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Labels[key]}}},
		}}}}
	}
	switch {
	case s.isLocal(claim.Spec.StorageClassName):
		volume.Spec.Local = &corev1.LocalVolumeSource{}
		confine(corev1.LabelHostname)
	case !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) && node.Labels[corev1.LabelTopologyZone] != "":
		confine(corev1.LabelTopologyZone)
	}
	s.keep(cluster.KindVolume, volume)
	s.keep(cluster.KindClaim, claim)
}

// isLocal goes by a volume of the class, or else by whether the class provisions any.
func (s *scheduler) isLocal(name *string) bool {
	i := slices.IndexFunc(s.before.StorageClasses, func(c *cluster.StorageClass) bool { return name == nil && c.Default || name != nil && c.Name == *name })
	if i < 0 {
		return false
	}
	class := s.before.StorageClasses[i]
	if j := slices.IndexFunc(s.before.Volumes, func(v *cluster.Volume) bool { return v.Class == class.Name }); j >= 0 {
		return s.index.TiedToNode(s.before.Volumes[j])
	}
	return class.Provisioner == "kubernetes.io/no-provisioner" && class.WaitForConsumer
}
