package rebalance

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

const namespace = fixture.Namespace

// sim is a cluster with one StatefulSet, db, and the controllers that act on
// it, each a method that does one small thing. test/e2e holds the real ones to
// the same behaviour.
type sim struct {
	now     time.Time
	serial  int
	set     cluster.StatefulSet
	nodes   map[string]*cluster.Node
	pods    map[string]*cluster.Pod
	claims  map[string]*cluster.Claim
	volumes map[string]*cluster.Volume
	// topology is the label that new volumes are tied to.
	topology string
	// assumed is where the scheduler has decided to put pods. It binds them
	// there later, whatever has changed by then.
	assumed map[types.UID]string
	// crashing pods do not become Ready.
	crashing map[string]bool
	// forgetful makes the controller create claims only along with a pod.
	forgetful bool
	// refusal replaces the scheduler's work with its words.
	refusal string
}

// newSim puts a replica with some claims on each of the homes. Nodes a and b are
// in one zone, and c in another.
func newSim(topology string, claims int, homes ...string) *sim {
	s := &sim{
		now: fixture.At(0), topology: topology, assumed: map[types.UID]string{}, crashing: map[string]bool{},
		nodes: map[string]*cluster.Node{}, pods: map[string]*cluster.Pod{}, claims: map[string]*cluster.Claim{}, volumes: map[string]*cluster.Volume{},
	}
	for name, zone := range map[string]string{"a": "east", "b": "east", "c": "west"} {
		s.nodes[name] = &cluster.Node{
			Meta: cluster.Meta{Kind: cluster.KindNode, Name: name}, Ready: true,
			Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: zone},
		}
	}
	s.set = cluster.StatefulSet{Meta: s.meta(cluster.KindStatefulSet, "db"), Replicas: len(homes)}
	for _, name := range []string{"data", "wal"}[:claims] {
		s.set.ClaimTemplates = append(s.set.ClaimTemplates, cluster.ClaimTemplate{Name: name, ClaimSpec: cluster.ClaimSpec{Class: "fast"}})
	}
	for ordinal, node := range homes {
		name := s.set.PodName(ordinal)
		s.now = s.now.Add(time.Minute)
		s.control(name)
		s.bind(s.pods[name], node)
		s.runPod(name)
	}
	return s
}

func (s *sim) meta(kind cluster.Kind, name string) cluster.Meta {
	s.serial++
	return cluster.Meta{Kind: kind, Namespace: namespace, Name: name, UID: types.UID(fmt.Sprint(name, "#", s.serial)), Created: s.now}
}

// records copies everything, so that a Snapshot stays as it was.
func (s *sim) records() []cluster.Record {
	records := []cluster.Record{
		new(s.set), &cluster.StorageClass{Meta: cluster.Meta{Kind: cluster.KindStorageClass, Name: "fast"}, WaitForConsumer: true},
	}
	for _, node := range s.nodes {
		records = append(records, new(*node))
	}
	for _, pod := range s.pods {
		records = append(records, new(*pod))
	}
	for _, claim := range s.claims {
		records = append(records, new(*claim))
	}
	for _, volume := range s.volumes {
		records = append(records, new(*volume))
	}
	return records
}

// actors are all that the control plane could do next.
func (s *sim) actors() []func() {
	var actors []func()
	for ordinal := range 4 {
		name := s.set.PodName(ordinal)
		if s.pods[name] != nil || s.set.Wants(ordinal) {
			actors = append(actors, func() { s.control(name) }, func() { s.schedule(name) }, func() { s.runPod(name) })
		}
	}
	return append(actors, s.releaseClaims)
}

func (s *sim) control(name string) {
	pod := s.pods[name]
	if ordinal, _ := strconv.Atoi(name[len("db-"):]); !s.set.Wants(ordinal) {
		s.deletePod(name)
		return
	}
	if pod != nil && (s.forgetful || pod.Node != "") {
		return
	}
	var claims []string
	for _, template := range s.set.ClaimTemplates {
		claim := template.Name + "-" + name
		if s.claims[claim] == nil {
			s.claims[claim] = &cluster.Claim{Meta: s.meta(cluster.KindClaim, claim), Phase: corev1.ClaimPending}
		}
		// A forgetful controller has a stale cache as well.
		if claims = append(claims, claim); s.claims[claim].Terminating() && !s.forgetful {
			return
		}
	}
	if pod == nil {
		pod = &cluster.Pod{Meta: s.meta(cluster.KindPod, name), Phase: corev1.PodPending, Claims: claims}
		pod.Meta = pod.OwnedBy(cluster.Owner{Kind: cluster.KindStatefulSet, Name: s.set.Name, UID: s.set.UID})
		s.pods[name] = pod
	}
}

func (s *sim) schedule(name string) {
	pod := s.pods[name]
	if pod == nil || pod.Node != "" {
		return
	}
	if node, ok := s.assumed[pod.UID]; ok {
		delete(s.assumed, pod.UID)
		s.bind(pod, node)
		return
	}
	if pod.Trouble = s.refusal; s.refusal != "" {
		return
	}
	if slices.ContainsFunc(pod.Claims, func(c string) bool { return s.claims[c] == nil || s.claims[c].Terminating() }) {
		pod.Trouble = "persistentvolumeclaim not found"
		return
	}
	pod.Trouble = "node(s) had untolerated taint"
	// In name order, which is the worst: it tries the crowded node first.
	for _, candidate := range slices.Sorted(maps.Keys(s.nodes)) {
		switch node := s.nodes[candidate]; {
		case node.Fenced || node.Cordoned || len(node.Taints) > 0:
		case slices.ContainsFunc(pod.Claims, func(c string) bool { return !s.reaches(s.claims[c], node) }):
			pod.Trouble = "node(s) didn't match PersistentVolume's node affinity"
		default:
			s.assumed[pod.UID] = candidate
			return
		}
	}
}

func (s *sim) reaches(claim *cluster.Claim, node *cluster.Node) bool {
	return claim.Volume == "" || s.volumes[claim.Volume].Reach == s.reachFrom(node)
}

func (s *sim) reachFrom(node *cluster.Node) cluster.Reach {
	return cluster.NewReach(fixture.NodesWith(s.topology, node.Labels[s.topology]))
}

func (s *sim) bind(pod *cluster.Pod, node string) {
	pod.Node, pod.Trouble = node, ""
	for _, name := range pod.Claims {
		if claim := s.claims[name]; claim != nil && claim.Volume == "" {
			claim.Volume, claim.Phase = "pv-"+string(claim.UID), corev1.ClaimBound
			s.volumes[claim.Volume] = &cluster.Volume{Meta: cluster.Meta{Kind: cluster.KindVolume, Name: claim.Volume}, Reach: s.reachFrom(s.nodes[node])}
		}
	}
}

func (s *sim) runPod(name string) {
	switch pod := s.pods[name]; {
	case pod == nil || pod.Node == "":
	case pod.Terminating():
		delete(s.pods, name)
	case !slices.ContainsFunc(pod.Claims, func(c string) bool { return s.claims[c] == nil }):
		pod.Phase, pod.ReadyCondition = corev1.PodRunning, !s.crashing[name]
	}
}

func (s *sim) deletePod(name string) {
	switch pod := s.pods[name]; {
	case pod == nil || pod.Terminating():
	case pod.Node == "":
		delete(s.pods, name)
	default:
		pod.Deletion = &cluster.Deletion{Asked: s.now}
	}
}

// releaseClaims lets go of the Terminating claims that no scheduled pod uses.
func (s *sim) releaseClaims() {
	maps.DeleteFunc(s.claims, func(name string, claim *cluster.Claim) bool {
		pod := s.pods[podOf(name)]
		return claim.Terminating() && (pod == nil || pod.Node == "")
	})
}

func podOf(claim string) string { return claim[len(claim)-len("db-0"):] }

func (s *sim) allowDrop(claims ...string) {
	for _, name := range claims {
		if claim := s.claims[name]; claim != nil {
			claim.Consent.Drop = string(claim.UID)
		}
	}
}

// deleteVolume leaves a claim's volume Terminating, as its finalizer does.
func (s *sim) deleteVolume(claim string) {
	if c := s.claims[claim]; c != nil && c.Volume != "" {
		s.volumes[c.Volume].Deletion = &cluster.Deletion{Asked: s.now}
	}
}

func (s *sim) claimNames() []string { return slices.Sorted(maps.Keys(s.claims)) }

func (s *sim) fenced() []string {
	var fenced []string
	for name, node := range s.nodes {
		if node.Fenced {
			fenced = append(fenced, name)
		}
	}
	return fenced
}
