package casskop

import (
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

// status gives actions by rack. lastClusterAction mirrors the last unfinished
// rack, which may be only waiting, and is read for refused edits alone.
type status struct {
	LastClusterAction string                `json:"lastClusterAction"`
	Racks             map[string]rackStatus `json:"cassandraRackStatus"`
}

type rackStatus struct {
	Action    step `json:"cassandraLastAction"`
	Operation step `json:"podLastOperation"`
}

// step is an action, or an operation on some pods.
type step struct {
	Name      string          `json:"name"`
	Status    string          `json:"status"`
	StartTime racks.Timestamp `json:"startTime"`
	EndTime   racks.Timestamp `json:"endTime"`
	Pods      []string        `json:"pods"`
	PodsOK    []string        `json:"podsOK"`
	PodsKO    []string        `json:"podsKO"`
}

const (
	actionUpdateStatefulSet = "UpdateStatefulSet"
	actionScaleDown         = "ScaleDown"
	operationDecommission   = "decommission"
	statusDone              = "Done"
)

func actionWork(name string) (work racks.Work, known bool) {
	switch name {
	case "UpdateConfigMap", "UpdateDockerImage", "UpdateSeedList", "RollingRestart", "UpdateResources", actionUpdateStatefulSet:
		return racks.Rolling, true
	case "Initializing":
		return racks.Starting, true
	case "ScaleUp", actionScaleDown:
		return racks.Streaming, true
	case "StorageUpsize", "CorrectCRDConfig", "ActionDeleteDC", "ActionDeleteRack":
		return racks.Adjusting, true
	}
	return 0, false
}

func operationHarm(name string) (harm racks.Harm, known bool) {
	switch name {
	case "cleanup", "upgradesstables":
		return racks.Unfinished, true
	case "rebuild", "remove", operationDecommission:
		return racks.Lasting, true
	}
	return 0, false
}

func stageOf(status string) (stage racks.Stage, known bool) {
	switch status {
	case "Ongoing", "Continue", "Finalizing", statusDone:
		return racks.Running, true
	case "ToDo", "Configuring":
		return racks.Queued, true
	}
	return 0, false
}

// read takes the declared racks in order. What the status says of others is
// left over from before they were removed.
func (s status) read(c *racks.Cluster) {
	if len(s.Racks) == 0 {
		c.Problems = append(c.Problems, "status.cassandraRackStatus is missing")
		return
	}
	if s.LastClusterAction == "CorrectCRDConfig" {
		c.Remarks = append(c.Remarks, "the operator refused and reverted an edit of the spec (CorrectCRDConfig)")
	}
	for _, rack := range c.Racks {
		path := "status.cassandraRackStatus." + rack.Name
		if recorded, ok := s.Racks[rack.Name]; ok {
			recorded.readAction(c, rack.Name, path+".cassandraLastAction")
			recorded.readOperation(c, rack.Name, path+".podLastOperation")
		} else {
			c.Unreported = append(c.Unreported, racks.Unreported{Rack: rack.Name, Field: path})
		}
	}
}

// understood notes a problem unless the step's name and status are both known.
func (s step) understood(c *racks.Cluster, path string, nameKnown bool) bool {
	_, statusKnown := stageOf(s.Status)
	switch {
	case !nameKnown:
		c.Problems = append(c.Problems, fmt.Sprintf("%s.name is %.64q, which is not known", path, s.Name))
	case !statusKnown:
		c.Problems = append(c.Problems, fmt.Sprintf("%s.status is %.64q, which is not known", path, s.Status))
	}
	return nameKnown && statusKnown
}

func (r rackStatus) readAction(c *racks.Cluster, rack, path string) {
	last := r.Action
	work, known := actionWork(last.Name)
	if !last.understood(c, path, known) {
		return
	}
	if last.Status == statusDone {
		// An end of UpdateStatefulSet may be the loop's, caught between two starts.
		if last.Name != actionUpdateStatefulSet {
			c.LastDone = cluster.Latest(c.LastDone, last.EndTime.Time)
		}
		return
	}
	action := racks.Action{Name: last.Name, Rack: rack, Source: path + " is " + last.Name + "/" + last.Status, Work: work}
	action.Stage, _ = stageOf(last.Status)
	// The loop of cscetbon/casskop#108 rewrites the start of a rolling action twice a minute.
	if work != racks.Rolling {
		action.Started = last.StartTime.Time
	}
	// A scale-down says ToDo for as long as its pod is being decommissioned.
	if op := r.Operation; last.Name == actionScaleDown && op.Name == operationDecommission && op.Status != statusDone {
		action.Started = cluster.Latest(action.Started, op.StartTime.Time)
		action.Pods, action.Done = op.Pods, milestones(op.Name, op.PodsOK)
		if op.Status != "ToDo" {
			action.Stage = racks.Running
		}
	}
	c.Actions = append(c.Actions, action)
}

func (r rackStatus) readOperation(c *racks.Cluster, rack, path string) {
	op := r.Operation
	if op.Name == "" && op.Status == "" {
		return
	}
	harm, known := operationHarm(op.Name)
	if known && (op.Status == "Manual" || op.Status == "Paused") {
		c.Actions = append(c.Actions, racks.Action{Name: op.Name, Rack: rack, Work: racks.Rewriting, Stage: racks.Paused, Pods: op.Pods})
		return
	}
	ended := op.Status == statusDone || op.Status == "Error"
	if ended {
		op.Status = statusDone
	}
	switch {
	case !op.understood(c, path, known):
	case ended:
		// A failed operation ends Done like any other.
		failed := slices.DeleteFunc(slices.Clone(op.PodsKO), func(pod string) bool { return slices.Contains(op.PodsOK, pod) })
		if len(failed) > 0 || r.Operation.Status != statusDone {
			c.Failures = append(c.Failures, racks.Failure{
				Name: op.Name, Rack: rack, Source: path + ".podsKO", Pods: failed, Ended: op.EndTime.Time, Harm: harm,
			})
		}
	case op.Name != operationDecommission || r.Action.Name != actionScaleDown || r.Action.Status == statusDone:
		c.Actions = append(c.Actions, racks.Action{
			Name: op.Name, Rack: rack, Source: path + " is " + op.Name + "/" + op.Status, Work: racks.Rewriting,
			Started: op.StartTime.Time, Pods: op.Pods, Done: milestones(op.Name, op.PodsOK),
		})
	}
}

func milestones(operation string, pods []string) []string {
	var done []string
	for _, pod := range pods {
		done = append(done, operation+" done on pod "+pod)
	}
	return done
}
