package rebalance

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

var seeds = flag.Uint64("seeds", 200, "how many random histories to try")

// storm is a rig in which anything may happen before and after each request.
type storm struct {
	*rig
	random *rand.Rand
	// unrest is the chance, per request, of each kind of trouble.
	unrest float64
	nested bool
}

func newStorm(t *testing.T, seed uint64) *storm {
	s := &storm{random: rand.New(rand.NewPCG(seed, 0))}
	homes := pick(s, []string{"a a", "a a", "c c", "a a b", "a a a"})
	topology := pick(s, []string{corev1.LabelHostname, corev1.LabelHostname, corev1.LabelTopologyZone})
	s.rig = newRig(t, newSim(topology, 1+s.random.IntN(2), strings.Fields(homes)...))
	s.forgetful, s.rivalry, s.unrest = s.chance(0.3), s.chance(0.2), pick(s, []float64{0.01, 0.04, 0.1})
	s.dropDelay = pick(s, []time.Duration{0, 5 * time.Second})
	s.before = func(p *process, request string) error {
		s.meanwhile()
		return s.mishap(p, request)
	}
	s.after = s.mishap
	return s
}

func pick[T any](s *storm, from []T) T { return from[s.random.IntN(len(from))] }

func (s *storm) chance(p float64) bool { return s.random.Float64() < p }

// mishap favours the deletion of a claim, the moment that matters most.
func (s *storm) mishap(p *process, request string) error {
	chance := s.unrest
	if claim, deleting := strings.CutPrefix(request, string(drop)+" "); deleting && s.unrest > 0 {
		chance = 0.3
		if s.chance(0.2) {
			s.assumeHome(podOf(claim))
			s.schedule(podOf(claim))
		}
		if s.chance(0.2) {
			s.crashing["db-0"] = true
			s.runPod("db-0")
		}
	}
	if !s.chance(chance) {
		return nil
	}
	p.dead = s.chance(0.5)
	return errors.New("connection reset")
}

func (s *storm) meanwhile() {
	for s.chance(0.7) {
		pick(s, s.actors())()
	}
	if s.chance(s.unrest) {
		s.meddle()
	}
	// The process that is in mid-pass has lost the lease, and does not know.
	if s.rivalry && !s.nested && s.chance(0.1) {
		s.nested, s.leader = true, s.start()
		for range 1 + s.random.IntN(12) {
			s.round(time.Second)
		}
		s.nested = false
	}
}

// meddle does one thing that an admin, an operator or a fault might.
func (s *storm) meddle() {
	pod, node := s.set.PodName(s.random.IntN(s.set.Replicas)), s.nodes[pick(s, []string{"a", "b", "c"})]
	claim := s.claims[pick(s, s.set.ClaimTemplates).Name+"-"+pod]
	if claim == nil {
		claim = &cluster.Claim{}
	}
	pick(s, []func(){
		func() { s.crashing[pod] = true; s.runPod(pod) },
		func() { clear(s.crashing) },
		func() { clear(s.crashing) },
		func() { s.deletePod(pod) },
		func() { claim.Deletion = &cluster.Deletion{Asked: s.now} },
		func() { s.deleteVolume(claim.Name) },
		func() { s.allowDrop(claim.Name) },
		func() { s.allowDrop(s.claimNames()...) },
		func() { claim.Consent = cluster.Consent{} },
		func() { claim.Consent = cluster.Consent{} },
		func() { claim.Consent = cluster.Consent{Move: "yes", Drop: "another-uid", OpenShiftDrop: "yes"} },
		func() { node.Cordoned = !node.Cordoned },
		func() { node.Fenced = false },
		func() { s.set.Replicas = 1 + s.random.IntN(3) },
		func() { s.now = s.now.Add(10 * time.Minute) },
		// The scheduler has not seen the fence.
		func() { s.assumeHome(pod) },
	})()
}

func (r *rig) assumeHome(name string) {
	if pod, m := r.pods[name], r.journal().Current; pod != nil && pod.Node == "" && m != nil && m.From != "" {
		r.assumed[pod.UID] = m.From
	}
}

func (s *storm) blow() {
	s.evaluate()
	for i := range 120 {
		if i%40 == 0 {
			s.allowDrop(slices.DeleteFunc(s.claimNames(), func(string) bool { return s.chance(0.2) })...)
		}
		s.now = s.now.Add(time.Second)
		s.meanwhile()
		// The cache lags.
		if s.chance(0.7) {
			s.evaluate()
		}
		s.pass()
	}
	s.unrest = 0
	s.before = s.after
	for _, claim := range s.claims {
		claim.Consent = cluster.Consent{}
	}
	s.settle()
}

// TestRandomHistories leaves the guarantees to the rig, which checks each write.
func TestRandomHistories(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	var ran uint64
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			ran++
			s := newStorm(t, seed)
			s.blow()
			if s.journal().Current != nil || s.fenced() != nil {
				s.violated("after the storm there is still a move, or a fence on %v", s.fenced())
			}
			for _, m := range s.journal().Ended {
				seen[fmt.Sprintf("%s, dropping: %t", m.Outcome, m.Dropping)]++
			}
		})
	}
	t.Log(seen)
	// A run that replays single seeds cannot be expected to reach every ending.
	if ran < *seeds {
		return
	}
	for _, ending := range []string{"succeeded, dropping: true", "succeeded, dropping: false", "backed_out, dropping: true", "backed_out, dropping: false", "failed, dropping: true"} {
		if seen[ending] == 0 {
			t.Errorf("no history ended in %q, so the test proves little", ending)
		}
	}
}
