package collectors

import (
	"slices"
	"strconv"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

func rackSkew() Collector {
	return Collector{
		Name:     finding.CheckRackSkew,
		Help:     "racks that run different templates, or not what their resource declares",
		Needs:    []cluster.Kind{cluster.KindPod, cluster.KindStatefulSet},
		Wants:    []cluster.Kind{cluster.KindControllerRevision},
		Subjects: rackKinds(systems.Builtin()),
		Collect:  collectRackSkew,
	}
}

func collectRackSkew(in *Input) finding.Result {
	result := finding.Result{Racks: map[v1.Workload][]finding.Rack{}}
	for s := range surveys(in, rackKinds(in.Systems), cluster.PartSets, &result) {
		ref := s.Workload.Address
		result.Racks[ref] = pictureRacks(s)
		result.Measurements.RackSkew = append(result.Measurements.RackSkew, v1.Count{Workload: ref, Value: s.Skew()})
		for _, match := range s.Lag() {
			judgeState(in, systemOf(s), match, &result)
		}
	}
	for _, s := range in.Health.Systems() {
		// The racks of a resource with a hook have been compared whole, and an unknown
		// operator may mean its StatefulSets to differ.
		if s.Definition.HasHook() || s.Owner != nil {
			continue
		}
		if s.Work.Is == systems.Unapplied && !s.Frozen() {
			judgeState(in, s, s.Work, &result)
		}
		for _, w := range s.Workloads {
			judgeImageSkew(in, s, w, &result)
		}
	}
	return result
}

// pictureRacks names templates by letter, as a digest would say something of
// the values that went into it.
func pictureRacks(s systems.Racked) []finding.Rack {
	pictures := make([]finding.Rack, len(s.Racks))
	for i, rack := range s.Racks {
		picture := finding.Rack{Name: rack.Name, Replicas: rack.RackSpec.Replicas}
		if rack.Set != nil {
			picture.Name, picture.Replicas = rack.Set.Rack, rack.Set.Replicas
		}
		if template := slices.IndexFunc(s.Templates, func(alike []*racks.Rack) bool { return slices.Contains(alike, rack) }); template >= 0 {
			picture.Template = templateName(template)
		}
		for _, replica := range rack.Replicas {
			if replica.Healthy() {
				picture.Ready++
			}
			if replica.Pod != nil && !replica.Outdated() {
				picture.Updated++
			}
		}
		pictures[i] = picture
	}
	return pictures
}

func templateName(index int) string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if index < len(letters) {
		return letters[index : index+1]
	}
	return strconv.Itoa(index + 1)
}
