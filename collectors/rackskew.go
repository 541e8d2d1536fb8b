package collectors

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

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
		ref := s.workload.Address
		result.Racks[ref] = pictureRacks(s)
		result.Measurements.RackSkew = append(result.Measurements.RackSkew, v1.Count{Workload: ref, Value: s.Skew()})
		if !s.Terminating() {
			judgeSkew(in, s, &result)
			judgeSpec(in, s, &result)
		}
	}
	for _, s := range in.Health.Systems() {
		// The racks of a resource with a hook have been compared whole.
		if s.Definition.HasHook() {
			continue
		}
		judgeUnapplied(in, s, &result)
		for _, w := range s.Workloads {
			judgeImageSkew(in, s, w, &result)
		}
	}
	return result
}

// observeUnfinished starts an observation that only a rollout can mend. While
// one is under way, the remedy is to keep it moving.
func observeUnfinished(in *Input, s surveyed, reason v1.Reason, remedy finding.Remedy) finding.Observation {
	o := observe(s.workload, reason)
	rollout := s.Agenda().Rollout()
	if len(rollout.Current) > 0 {
		s.pace(in, &o, rollout)
		o.Remedy = s.actionRemedy(rollout.Current[0], o.Grace)
		return o
	}
	o.Remedy = remedy
	// With the operator idle, a pod that moves or upkeep that advances is no
	// progress. But it can look idle for a moment between two racks.
	const betweenRacks = 2 * time.Minute
	o.Since, o.Grace = cluster.Latest(s.LastProgress(s.Newest()), s.LastDone), rolloutGrace(s.workload)
	o.Structural = in.Now.Sub(o.Since) > betweenRacks && !slices.ContainsFunc(s.workload.Replicas, cluster.Replica.Outdated)
	return o
}

func judgeSkew(in *Input, s surveyed, result *finding.Result) {
	if s.Skew() == 0 {
		return
	}
	o := observeUnfinished(in, s, finding.RackRevisionSkew, s.Operator.SkewRemedy(s.Cluster))
	var sides, fields []string
	for _, alike := range s.Templates {
		sides = append(sides, rackList(alike))
	}
	for _, difference := range s.Differences() {
		o.Evidence = append(o.Evidence, describeDifference(difference))
		if name := fieldName(difference); !slices.Contains(fields, name) {
			fields = append(fields, name)
		}
	}
	o.Evidence = append(o.Evidence, s.Remarks...)
	o.Message = fmt.Sprintf("The racks run %d different templates (%s), which differ in %s",
		len(sides), strings.Join(sides, " against "), finding.List(fields))
	if rack := s.Checkpoint(); rack != nil {
		o.Message += "; the spec stops the rollout at " + rack.Name
		o.Remedy, o.Structural = s.Operator.CanaryRemedy(s.Cluster), false
		if rack.Ailing() {
			o.Remedy = diagnoseRemedy(s.workload, rack.Down()).Then(s.Operator.BadTemplateAdvice())
		} else {
			o.Hold = v1.HeldOnPurpose
		}
	}
	o.Message += "."
	result.Observe(o)
}

func fieldName(d racks.Difference) string {
	if d.Field == "" {
		return "container " + d.Container
	}
	return strings.TrimSpace(d.Container + " " + d.Field)
}

// describeDifference gives each side its racks, and takes no side for right.
// It can show no value but an image, as no other is kept.
func describeDifference(d racks.Difference) string {
	set := len(slices.DeleteFunc(slices.Clone(d.Sides), func(side racks.Side) bool { return side.Unset }))
	var parts []string
	values := 0
	for i, side := range d.Sides {
		var value string
		switch {
		case side.Unset:
			value = "absent"
		case side.Image != "":
			value = side.Image
		case set == 1:
			value = "present"
		case values == 0:
			value, values = "has one value", 1
		default:
			value = "a different value"
		}
		if i == 0 {
			value = fieldName(d) + " " + value
		}
		parts = append(parts, rackList(side.Racks)+": "+value)
	}
	return strings.Join(parts, "; ")
}

func judgeSpec(in *Input, s surveyed, result *finding.Result) {
	var faults, evidence []string
	if missing := s.Missing(); len(missing) > 0 {
		faults = append(faults, "there is no StatefulSet for "+rackList(missing))
		for _, rack := range missing {
			evidence = append(evidence, "rack "+rack.Name+" is declared and has no StatefulSet")
		}
	}
	if undeclared := s.Undeclared(); len(undeclared) > 0 {
		faults = append(faults, "it does not declare "+finding.Plural(len(undeclared), "StatefulSet")+" that the resource owns")
		for _, rack := range undeclared {
			evidence = append(evidence, describeUndeclared(s, rack))
		}
	}
	for _, demand := range s.Unmet() {
		faults = append(faults, fmt.Sprintf("no rack has %s %s", demand.Field, demand.Value))
		evidence = append(evidence, describeLag(s, demand)...)
	}
	// Scaling goes a pod at a time, and is an action while it does.
	if faults == nil && s.Size > 0 && s.Size != s.Replicas() && len(s.Agenda().Rollout().Current) == 0 {
		faults = append(faults, fmt.Sprintf("it asks for %s, and nothing is scaling", finding.Plural(s.Size, "pod")))
		evidence = append(evidence, "the racks' StatefulSets ask for "+finding.Plural(s.Replicas(), "pod"))
	}
	if faults == nil {
		return
	}
	o := observeUnfinished(in, s, finding.SpecNotApplied, s.Operator.SpecRemedy(s.Cluster))
	if len(s.Undeclared()) > 0 {
		o.Remedy = o.Remedy.Then("The pods of a StatefulSet that the spec does not declare may be members that hold data. " +
			"Decommission each before you delete the StatefulSet or its claims.")
	}
	o.Since = cluster.Latest(o.Since, s.Edited)
	o.Message = "The operator has not applied the spec: " + strings.Join(faults, "; ") + "."
	o.Evidence = slices.Concat(evidence, s.Remarks)
	result.Observe(o)
}

// describeUndeclared names both StatefulSets of a rack that has two, as nothing
// shows which of them the operator means to keep.
func describeUndeclared(s surveyed, rack *racks.Rack) string {
	if first := s.Rack(rack.Name); first != rack {
		return fmt.Sprintf("rack %s has two StatefulSets, %s and %s", rack.Name, first.Set.Name, rack.Set.Name)
	}
	return fmt.Sprintf("StatefulSet %s runs rack %s, which is not in the spec", rack.Set.Name, rack.Name)
}

func describeLag(s surveyed, demand racks.Demand) []string {
	container := cmp.Or(demand.Container, s.Server)
	var lines []string
	for _, rack := range s.InUse() {
		lines = append(lines, fmt.Sprintf("%s lags %s: its %s container has image %s",
			rack.Name, demand.Field, container, rack.Set.Template.Images[container]))
	}
	return lines
}

// pictureRacks names templates by letter, as a digest would say something of
// the values that went into it.
func pictureRacks(s surveyed) []finding.Rack {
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
