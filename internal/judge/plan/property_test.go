package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

const (
	seeds    = 60
	allNodes = "abcdefgh"
)

// randomScene scatters three groups, some of them under a budget, and a stateless workload.
func randomScene(random *rand.Rand, storages ...fixture.Storage) *scene {
	s := newScene(allNodes)
	scatter := func(count int) string {
		var nodes []byte
		for range count {
			nodes = append(nodes, allNodes[random.IntN(len(allNodes))])
		}
		return string(nodes)
	}
	for _, name := range []string{"x", "y", "z"} {
		tolerates := []string{"minority", "all-but-one", "1", "2"}[random.IntN(4)]
		s.group(name, tolerates, scatter(1+random.IntN(5)), storages[random.IntN(len(storages))])
		if random.IntN(2) == 0 {
			s.budget(name, name, random.Int32N(3))
		}
	}
	if random.IntN(4) == 0 {
		fixture.SetReady(s.Pod("x-0"), false, fixture.At(0))
	}
	s.stateless("web", scatter(4))
	return s
}

func TestEveryNodeIsInOneWave(t *testing.T) {
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := randomScene(random, fixture.LocalVolumes, fixture.NetworkVolumes)
		if random.IntN(2) == 0 {
			s.policy.Strategy = disruption.Replace
		}
		options := v1.PlanOptions{MaxParallel: 1 + random.IntN(4)}
		made := s.plan(t, options)
		var nodes []string
		for _, wave := range made.Waves {
			nodes = append(nodes, wave.Nodes...)
			if len(wave.Nodes) > options.MaxParallel {
				t.Errorf("seed %d: wave %v has more than %d nodes", seed, wave.Nodes, options.MaxParallel)
			}
		}
		if slices.Sort(nodes); strings.Join(nodes, "") != allNodes {
			t.Errorf("seed %d: waves %q", seed, wavesOf(made))
		}
		random.Shuffle(len(s.Objects), func(i, j int) { s.Objects[i], s.Objects[j] = s.Objects[j], s.Objects[i] })
		if diff := cmp.Diff(made, s.plan(t, options)); diff != "" {
			t.Errorf("seed %d: the plan depends on the order of the objects:\n%s", seed, diff)
		}
	}
}

// harms lists, by pod or node, what goes down or hangs in a plan.
func harms(p *v1.Plan) []string {
	var harms []string
	for _, wave := range p.Waves {
		for _, effect := range wave.Effects {
			if effect.Effect == v1.EffectOutage || effect.Effect == v1.EffectDowntime {
				harms = append(harms, fmt.Sprint(effect.Effect, " ", effect.Pod))
			}
		}
		for _, hang := range wave.Hangs {
			harms = append(harms, fmt.Sprint("hang ", hang.Workload.Name, " ", hang.Node))
		}
	}
	slices.Sort(harms)
	return harms
}

// With local volumes no stateful pod moves, so the order of the nodes cannot matter.
func TestWavesDoTheHarmOfSingleNodesAndNoMore(t *testing.T) {
	joined, harmed := 0, 0
	for seed := range uint64(seeds) {
		s := randomScene(rand.New(rand.NewPCG(seed, 1)), fixture.LocalVolumes)
		single, waves := s.plan(t, v1.PlanOptions{}), s.plan(t, v1.PlanOptions{MaxParallel: 4})
		if diff := cmp.Diff(harms(single), harms(waves)); diff != "" {
			t.Errorf("seed %d, waves %q (-single +waves):\n%s", seed, wavesOf(waves), diff)
		}
		joined, harmed = joined+len(single.Waves)-len(waves.Waves), harmed+len(harms(single))
	}
	if joined < seeds || harmed < seeds {
		t.Errorf("the seeds give only %d nodes that joined a wave, and %d harms", joined, harmed)
	}
}

func TestTheFirstWaveIsTheAnswerForItsNode(t *testing.T) {
	for seed := range uint64(seeds) {
		report := randomScene(rand.New(rand.NewPCG(seed, 2)), fixture.LocalVolumes, fixture.NetworkVolumes).evaluate().Report
		for _, node := range report.KnownNodes {
			made, err := report.Plan(t.Context(), v1.PlanOptions{Selector: "kubernetes.io/hostname=" + node})
			if err != nil {
				t.Fatal(err)
			}
			answer, err := report.ForNode(node)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(answer.Effects, made.Waves[0].Effects, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("seed %d, node %s (-answer +plan):\n%s", seed, node, diff)
			}
			hangs := slices.ContainsFunc(answer.Findings, func(f v1.Finding) bool { return f.Reason == "DrainBlocked" })
			if planned := made.Waves[0].Hangs; hangs != (len(planned) > 0) {
				t.Errorf("seed %d, node %s: the answer has a hang: %t, and the plan has %+v", seed, node, hangs, planned)
			}
		}
	}
}
