package group

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// controller is the pods of one StatefulSet, Deployment or other controller,
// or one pod that has none. A workload is made of one or more.
type controller struct {
	cluster.Ref
	uid types.UID
	// set is nil unless the controller is a StatefulSet in the Snapshot.
	set *cluster.Set
	// podSet is nil unless the controller is a pod set in the Snapshot.
	podSet    *cluster.PodSet
	pods      []*cluster.Pod
	malformed []*cluster.Malformed
	stateful  bool
	// retired is true if its operator has given its pod up.
	retired    bool
	configured *Configured
	systems.Membership
}

// controllerKey splits a controller whose pods the configuration tells apart.
type controllerKey struct {
	cluster.Ref
	configured *Configured
}

// controllerIndex finds each pod its controller.
type controllerIndex struct {
	*gatherer
	all    []*controller
	sets   map[cluster.Ref]*controller
	others map[controllerKey]*controller
}

// findControllers returns the controllers of a Snapshot in order, each with the
// definition that recognises it.
func (g *gatherer) findControllers() []*controller {
	index := &controllerIndex{
		gatherer: g, sets: make(map[cluster.Ref]*controller, len(g.snapshot.StatefulSets())), others: map[controllerKey]*controller{},
	}
	malformed := cluster.All[*cluster.Malformed](g.snapshot)
	for _, set := range g.snapshot.StatefulSets() {
		index.addSet(set)
	}
	for _, m := range malformed {
		if m.Kind == cluster.KindStatefulSet {
			index.addSet(&cluster.StatefulSet{Meta: m.Meta}).noteMalformed(m)
		}
	}
	for _, pod := range g.snapshot.Pods() {
		index.addPod(pod)
	}
	for _, m := range malformed {
		if m.Kind == cluster.KindPod {
			index.addPod(&cluster.Pod{Meta: m.Meta}).noteMalformed(m)
		}
	}
	for _, set := range cluster.All[*cluster.PodSet](g.snapshot) {
		index.addPodSet(set)
	}
	for _, c := range index.all {
		slices.SortFunc(c.pods, byName)
		if c.set != nil {
			c.set.Pods = c.pods
		}
		g.recognise(c)
	}
	slices.SortStableFunc(index.all, func(a, b *controller) int { return a.Compare(b.Ref) })
	return index.all
}

func byName(a, b *cluster.Pod) int { return cmp.Compare(a.Name, b.Name) }

func (c *controller) noteMalformed(m *cluster.Malformed) {
	c.stateful = true
	c.malformed = append(c.malformed, m)
}

func (x *controllerIndex) addSet(set *cluster.StatefulSet) *controller {
	c := &controller{
		Ref: set.Ref(), uid: set.UID, set: &cluster.Set{StatefulSet: set}, stateful: true,
		configured: x.configuredFor(set.Namespace, set.PodLabels),
	}
	x.sets[c.Ref] = c
	x.all = append(x.all, c)
	return c
}

// addPod returns nil for a pod that has ended and that nothing waits for.
func (x *controllerIndex) addPod(pod *cluster.Pod) *controller {
	owner := pod.Owner()
	ofSet := owner.Kind == cluster.KindStatefulSet
	if ofSet {
		if c := x.sets[pod.OwnerRef()]; c != nil && c.uid == owner.UID {
			c.pods = append(c.pods, pod)
			return c
		}
	}
	// A drain waits for a pod that is being deleted, even after it has ended.
	if pod.Finished() && !pod.Terminating() {
		return nil
	}
	ref, uid := x.controllerOf(pod)
	key := controllerKey{ref, x.configuredFor(pod.Namespace, pod.Labels)}
	c := x.others[key]
	if c == nil {
		c = &controller{Ref: ref, uid: uid, configured: key.configured}
		x.others[key] = c
		x.all = append(x.all, c)
	}
	c.pods = append(c.pods, pod)
	c.stateful = c.stateful || ofSet || c.configured != nil || x.keepsData(pod)
	return c
}

// keepsData is false of tasks, and of pods that belong to their node or to another pod.
// A pod that may land on any node finds an empty hostPath there, so it keeps nothing in one.
func (g *gatherer) keepsData(pod *cluster.Pod) bool {
	hasData := len(pod.Claims) > 0 || (len(pod.HostData) > 0 && placement.NamesMachine(pod.Scheduling.Nodes, pod.Node))
	if !hasData || pod.OfJob() || pod.OfDaemonSet() || pod.Mirror || pod.Owner().Kind == cluster.KindPod {
		return false
	}
	return !g.catalog.IsTask(pod) && !g.migratesLive[pod.OwnerRef()]
}

// runsForGood says which pods without data can be members of a system.
func runsForGood(pod *cluster.Pod) bool {
	return pod.Owner().Kind != "" && !pod.OfJob() && !pod.OfDaemonSet() && !pod.Mirror && !pod.RunsOnce
}

func (g *gatherer) configuredFor(namespace string, podLabels cluster.Labels) *Configured {
	for i := range g.rules.Workloads {
		if c := &g.rules.Workloads[i]; c.Namespace.Allows(namespace) && c.Selector.Selects(podLabels) {
			return c
		}
	}
	return nil
}

// controllerOf names the controller of a pod that no known StatefulSet controls.
func (g *gatherer) controllerOf(pod *cluster.Pod) (cluster.Ref, types.UID) {
	switch {
	case pod.Owner().Kind == "" || pod.Mirror:
		return pod.Ref(), pod.UID
	case pod.Owner().Kind == cluster.KindReplicaSet:
		return g.deploymentOf(pod)
	}
	return pod.OwnerRef(), pod.Owner().UID
}

func (g *gatherer) deploymentOf(pod *cluster.Pod) (cluster.Ref, types.UID) {
	set := g.snapshot.ReplicaSetOf(pod)
	if set != nil && set.Owner().Kind != "" {
		return set.OwnerRef(), set.Owner().UID
	}
	// Dumps seldom hold ReplicaSets, and a Deployment's are named by rule.
	if name, ok := strings.CutSuffix(pod.Owner().Name, "-"+pod.Labels.Get("pod-template-hash")); ok && set == nil {
		return cluster.Ref{Namespace: pod.Namespace, Kind: cluster.KindDeployment, Name: name}, ""
	}
	return pod.OwnerRef(), pod.Owner().UID
}

// labels returns what is known of the labels that the controller's pods have.
func (c *controller) labels() cluster.LabelLayers {
	if len(c.pods) == 0 {
		return c.labelsOf(nil)
	}
	return c.labelsOf(c.pods[0])
}

// labelsOf returns the labels of one of the controller's pods, which may be missing.
func (c *controller) labelsOf(pod *cluster.Pod) cluster.LabelLayers {
	var layers cluster.LabelLayers
	if pod != nil {
		layers[0] = pod.Labels
	}
	if c.podSet != nil {
		layers[1] = c.podSet.Wanted[0].Labels
	}
	if c.set != nil {
		layers[1], layers[2], layers[3] = c.set.PodLabels, c.set.Labels, c.set.Parts
	}
	return layers
}

// owner returns the controller of the StatefulSet, or else of the pods.
func (c *controller) owner() cluster.Owner {
	switch {
	case c.set != nil:
		return c.set.Owner()
	case c.podSet != nil:
		return cluster.Owner{Kind: c.podSet.Kind, Name: c.podSet.Name, UID: c.podSet.UID}
	}
	return c.pods[0].Owner()
}

// operator returns the custom resource that runs the pods, if one does.
func (c *controller) operator() cluster.Owner {
	if owner := c.owner(); owner.Kind.IsCustom() {
		return owner
	}
	return cluster.Owner{}
}

// image returns the first container's image, without its tag or digest.
func (c *controller) image() string {
	switch {
	case c.set != nil:
		return cluster.Repository(c.set.Image)
	case len(c.pods) == 0:
		return ""
	}
	return cluster.Repository(c.pods[0].Image)
}

func (g *gatherer) recognise(c *controller) {
	if !c.stateful && !runsForGood(c.pods[0]) {
		return
	}
	c.Membership = g.catalog.Recognise(c.labels(), c.owner().Kind, c.stateful)
	if c.Definition == nil {
		return
	}
	if g.outlivedResource(c) {
		c.Membership = systems.Membership{}
		return
	}
	c.stateful = true
	if renamed := c.Rule.ControllerName; renamed != nil && c.set == nil {
		c.Name, c.uid = cmp.Or(c.labels().Get(renamed.Label), c.Name)+renamed.Suffix, ""
	}
}

// outlivedResource reports whether the controller's owner has given way to a
// later resource of the same name, which does not run it.
func (g *gatherer) outlivedResource(c *controller) bool {
	owner := c.owner()
	resource := g.resourceAt[cluster.Ref{Namespace: c.Namespace, Kind: owner.Kind, Name: owner.Name}]
	return resource != nil && resource.Metadata().UID != owner.UID
}
