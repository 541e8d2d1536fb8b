package page

import (
	"cmp"
	"slices"

	"github.com/holdpoint/holdpoint/internal/finding"
)

type effect struct {
	finding.PodEffect
	Tone string
}

// harm counts the pods that suffer one effect.
type harm struct {
	Effect finding.Effect
	Tone   string
	Pods   int
}

// gravity is 0 for an effect that nobody notices, and higher for a graver one.
func gravity(e finding.Effect) int {
	return 1 + slices.Index([]finding.Effect{finding.EffectFailover, finding.EffectDowntime, finding.EffectOutage, finding.EffectLost}, e)
}

func gravestFirst(all []finding.PodEffect) []effect {
	effects := make([]effect, len(all))
	for i, e := range all {
		effects[i] = effect{PodEffect: e, Tone: toneAdvice}
		switch {
		case gravity(e.Effect) >= gravity(finding.EffectOutage):
			effects[i].Tone = string(finding.Blocked)
		case gravity(e.Effect) > 0:
			effects[i].Tone = string(finding.Unknown)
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
