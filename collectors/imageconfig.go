package collectors

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/cassoperator"
	"github.com/holdpoint/holdpoint/internal/systems/cassoperator/imageconfig"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

func imageConfig() Collector {
	return Collector{
		Name:     finding.CheckImageConfig,
		Help:     "cass-operator datacenters that run other images than the ImageConfig resolves to",
		Needs:    []cluster.Kind{cluster.KindStatefulSet},
		Wants:    []cluster.Kind{cluster.KindConfigMap},
		Subjects: []cluster.Kind{cassoperator.DatacenterKind},
		Collect:  collectImageConfig,
	}
}

func collectImageConfig(in *Input) finding.Result {
	var result finding.Result
	// With some ConfigMaps unread, the one that was read need not be the one in force.
	blind := in.Snapshot.Coverage.Of(cluster.KindConfigMap).Availability.Broken()
	found := cluster.All[*imageconfig.ConfigMap](in.Snapshot)
	for s := range surveys(in, []cluster.Kind{cassoperator.DatacenterKind}, cluster.PartSets, &result) {
		if blind || s.Terminating() || len(s.Templates) == 0 {
			continue
		}
		source, err := imageconfig.Choose(found, in.ImageConfigs, s.Namespace)
		switch {
		case err != nil:
			result.DoWithout(s.Workload.Address, err.Error())
		case source.Problem != "":
			result.Observe(doubtImageConfig(s.Workload, source))
		case s.Skew() == 0 && len(s.Unmet()) == 0:
			// Otherwise rackskew has the graver finding, of the same cause.
			judgeImages(s, source, &result)
		}
	}
	return result
}

func doubtImageConfig(w *cluster.Workload, source *imageconfig.ConfigMap) finding.Observation {
	return notJudged(w, finding.Advise("Correct the ImageConfig. The operator cannot start with it as it is:",
		finding.Kubectl(source.Namespace, "edit", "configmap", source.Name)),
		fmt.Sprintf("%s in ConfigMap %s/%s cannot be read: %s", imageconfig.Key, source.Namespace, source.Name, source.Problem))
}

func judgeImages(s systems.Racked, source *imageconfig.ConfigMap, result *finding.Result) {
	o := observe(s.Workload, finding.ImageConfigDrift)
	location := source.Namespace + "/" + source.Name
	running := s.Templates[0][0].Set.Template.Images
	var drifted []string
	for _, choice := range s.Images {
		image, present := running[choice.Container]
		if !present {
			continue
		}
		switch expected, pinnedBy := resolveImage(choice, source.Config); {
		case expected == nil:
			result.DoWithout(s.Workload.Address, fmt.Sprintf("ImageConfig %s gives no image for container %s", location, choice.Container))
		case !slices.Contains(expected, image):
			drifted = append(drifted, choice.Container)
			o.Evidence = append(o.Evidence, fmt.Sprintf("%s runs %s; %s gives %s",
				choice.Container, image, cmp.Or(pinnedBy, "ImageConfig "+location), expected[0]))
		}
	}
	if drifted == nil {
		return
	}
	o.Message = fmt.Sprintf("The racks agree, but the operator would now choose another image for %s.", finding.List(drifted))
	o.Evidence, o.Remedy = append(o.Evidence, s.Remarks...), cassoperator.DriftRemedy(s.Cluster, source.Namespace)
	// A ConfigMap does not say when it changed, only that it was after the last rollout.
	o.Since, o.Structural = s.LastProgress(nil), true
	result.Observe(o)
}

// resolveImage returns the images that the operator might choose for a
// container, and the field of the spec that decides it if one does.
func resolveImage(choice racks.ImageChoice, config imageconfig.Config) (images []string, pinnedBy string) {
	for _, source := range choice.Sources {
		switch {
		case source.Image != "":
			return []string{source.Image}, source.Field
		case source.Version != "":
			images = config.Server(source.Component, source.Version)
		default:
			images = config.Component(source.Component)
		}
		if images != nil {
			break
		}
	}
	return images, ""
}
