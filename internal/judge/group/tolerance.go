package group

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// inferTolerance is for a group of which nobody has said that it needs several members.
func (b *builder) inferTolerance(d *draft) {
	// An operator's definition knows its product. A chart's may have met labels that
	// another chart gives to something else.
	if d.Desired < 2 || (b.system != nil && b.system.InstalledBy != systems.ByChart) {
		return
	}
	// Sets that are large enough to stand alone are shards, each with a group of its own.
	standsAlone := func(c *controller) bool { return c.set != nil && c.set.Replicas >= fewestThatNeedSeveral }
	joinsShards := b.basis == byResemblance && len(d.controllers) > 1 && slices.ContainsFunc(d.controllers, standsAlone)
	if tolerance, shows := toleranceBySign(d.controllers); shows {
		if !joinsShards {
			d.Tolerates, d.isSigned = tolerance, true
		}
		return
	}
	d.Assumed = b.system == nil
	if d.Assumed && d.Desired >= fewestThatNeedSeveral && !joinsShards && b.hasVolumesOfItsOwn(d) {
		d.Tolerates = cluster.OneMember()
	}
}

// fewestThatNeedSeveral is the size from which a group can both spare a member and need two.
const fewestThatNeedSeveral = 3

// toleranceBySign needs every controller to show a sign, since one that only runs
// beside voters does not vote.
func toleranceBySign(controllers []*controller) (tolerance cluster.Tolerance, shows bool) {
	for _, c := range controllers {
		if c.set == nil {
			return tolerance, false
		}
		if tolerance, shows = systems.ToleranceBySign(c.set.Parts); !shows {
			break
		}
	}
	return tolerance, shows
}

// hasVolumesOfItsOwn is false of pods that share their claims, as each then has all the data.
func (b *builder) hasVolumesOfItsOwn(d *draft) bool {
	return slices.ContainsFunc(d.indexes, func(i int) bool {
		replica := b.w.Replicas[i]
		hasHostPath := replica.Pod != nil && len(replica.Pod.HostData) > 0
		return hasHostPath || !slices.Equal(replica.Claims, b.w.Replicas[d.indexes[0]].Claims)
	})
}

// leaveOutNonVoters shrinks each group to the members that have a vote. The others
// still hold copies, so a second group has them all.
func (b *builder) leaveOutNonVoters(drafts []*draft) []*draft {
	for _, d := range drafts {
		if d.rule == nil || d.rule.Votes.Among(d.Desired) == d.Desired {
			continue
		}
		drafts = append(drafts, &draft{
			Group:   cluster.Group{Name: d.Name + " and the members without a vote", Desired: d.Desired},
			indexes: slices.Clone(d.indexes), controllers: d.controllers,
		})
		d.Desired = d.rule.Votes.Among(d.Desired)
		for i := len(d.indexes) - 1; i >= 0 && len(d.indexes) > d.Desired; i-- {
			if b.w.Replicas[d.indexes[i]].HoldsData {
				d.indexes = slices.Delete(d.indexes, i, i+1)
			}
		}
	}
	return drafts
}
