package page

import (
	"cmp"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

type effect struct {
	v1.PodEffect
	Tone, Link string
}

// harm counts the pods that suffer one effect.
type harm struct {
	Effect v1.Effect
	Tone   string
	Pods   int
}

// gravity is 0 for an effect that nobody notices, and higher for a graver one.
func gravity(e v1.Effect) int {
	return 1 + slices.Index([]v1.Effect{v1.EffectFailover, v1.EffectDowntime, v1.EffectOutage, v1.EffectLost}, e)
}

func gravestFirst(all []v1.PodEffect, links workloadLinks) []effect {
	effects := make([]effect, len(all))
	for i, e := range all {
		effects[i] = effect{PodEffect: e, Tone: toneAdvice, Link: links[e.Workload]}
		switch {
		case gravity(e.Effect) >= gravity(v1.EffectOutage):
			effects[i].Tone = string(v1.Blocked)
		case gravity(e.Effect) > 0:
			effects[i].Tone = string(v1.Unknown)
		}
	}
	slices.SortStableFunc(effects, func(a, b effect) int { return cmp.Compare(gravity(b.Effect), gravity(a.Effect)) })
	return effects
}

// harms sums up effects that are sorted by gravestFirst.
func harms(effects []effect) []harm {
	var all []harm
	for _, e := range effects {
		if gravity(e.Effect) == 0 {
			break
		}
		if len(all) == 0 || all[len(all)-1].Effect != e.Effect {
			all = append(all, harm{Effect: e.Effect, Tone: e.Tone})
		}
		all[len(all)-1].Pods++
	}
	return all
}
