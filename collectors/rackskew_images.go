package collectors

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/health"
)

// judgeImageSkew observes the groups of a system whose StatefulSets ask for
// different images. Pods that lag behind their own StatefulSet are a rollout's matter.
func judgeImageSkew(in *Input, s *health.System, w *cluster.Workload, result *finding.Result) {
	if len(w.Sets) < 2 || w.Lacks(cluster.PartSets|cluster.PartGroups) {
		return
	}
	skew := 0
	for i := range w.Groups {
		g := &w.Groups[i]
		if byImage := setsByImage(g); len(byImage) > 1 {
			skew = max(skew, len(byImage)-1)
			result.Observe(observeImageSkew(in, s, w, g, byImage))
		}
	}
	result.Measurements.RackSkew = append(result.Measurements.RackSkew, v1.Count{Workload: w.Address, Value: skew})
}

// setsByImage names a group's StatefulSets by the image of their first container.
func setsByImage(g *cluster.Group) map[string][]string {
	byImage := map[string][]string{}
	for _, member := range g.Members {
		if set := member.Set; set != nil && !slices.Contains(byImage[set.Image], set.Name) {
			byImage[set.Image] = append(byImage[set.Image], set.Name)
		}
	}
	return byImage
}

func observeImageSkew(in *Input, s *health.System, w *cluster.Workload, g *cluster.Group, byImage map[string][]string) finding.Observation {
	o := observe(w, finding.RackRevisionSkew)
	o.FollowsFrom = unfinishedWork()
	var sides []string
	for _, image := range slices.Sorted(maps.Keys(byImage)) {
		sides = append(sides, finding.List(byImage[image]))
		o.Evidence = append(o.Evidence, finding.List(byImage[image])+": image "+image)
	}
	o.Message = fmt.Sprintf("The StatefulSets%s run %d different images (%s).", g.Of(), len(sides), strings.Join(sides, " against "))
	o.Remedy = finding.Advise("Give them one image, in the resource or the chart that they are made from. If they have one there, read the operator's log:",
		finding.Kubectl(w.Namespace, "get", "statefulsets", "-o", "wide"))
	paceState(in, s, s.Work, &o)
	if slices.ContainsFunc(w.Sets, s.WaitsForPerson) {
		o.Hold = v1.HeldOnPurpose
	}
	return o
}
