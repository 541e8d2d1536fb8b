package cassoperator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

type taskTarget struct {
	Spec struct {
		Datacenter struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
		} `json:"datacenter"`
	} `json:"spec"`
}

type task struct {
	Spec struct {
		ScheduledTime racks.Timestamp `json:"scheduledTime"`
		Jobs          []job           `json:"jobs"`
	} `json:"spec"`
	Status taskStatus `json:"status"`
}

type job struct {
	Command string `json:"command"`
	Args    struct {
		Rack     string `json:"rack"`
		Pod      string `json:"pod_name"`
		Keyspace string `json:"keyspace_name"`
	} `json:"args"`
}

type taskStatus struct {
	StartTime      racks.Timestamp `json:"startTime"`
	CompletionTime racks.Timestamp `json:"completionTime"`
	Active         int             `json:"active"`
	Succeeded      int             `json:"succeeded"`
	Failed         int             `json:"failed"`
	Conditions     []condition     `json:"conditions"`
	PodStatuses    map[string]struct {
		Status         string          `json:"status"`
		CompletionTime racks.Timestamp `json:"completionTime"`
	} `json:"podStatuses"`
}

func commandNature(command string) (work racks.Work, harm racks.Harm, known bool) {
	switch command {
	case "rebuild", "replacenode", "move":
		return racks.Streaming, racks.Lasting, true
	case "cleanup", "upgradesstables":
		return racks.Rewriting, racks.Unfinished, true
	case "compact", "scrub", "garbagecollect":
		return racks.Rewriting, racks.Harmless, true
	case "restart", "refresh":
		return racks.Rolling, racks.Unfinished, true
	case "flush", "tsreload":
		return racks.Adjusting, racks.Harmless, true
	}
	return 0, 0, false
}

// ConvertTask never fails: a task that cannot be read casts doubt on its own
// datacenter, where a malformed record would cast it on every one.
func ConvertTask(meta cluster.Meta, object []byte) (cluster.Record, error) {
	var (
		target taskTarget
		t      task
	)
	record := &racks.Task{Meta: meta}
	err := cmp.Or(json.Unmarshal(object, &target), json.Unmarshal(object, &t))
	named := target.Spec.Datacenter
	record.Target = cluster.Ref{Namespace: cmp.Or(named.Namespace, meta.Namespace), Kind: DatacenterKind, Name: named.Name}
	switch {
	case err != nil:
		record.Problem = cluster.DescribeDecodeError(err)
	case named.Name == "":
		record.Problem = "spec.datacenter.name is missing"
	case len(t.Spec.Jobs) == 0:
		record.Problem = "spec.jobs is missing"
	default:
		t.read(record)
	}
	return record, nil
}

func (t *task) read(record *racks.Task) {
	// The operator runs only tasks of one job.
	j := t.Spec.Jobs[0]
	work, harm, known := commandNature(j.Command)
	record.Harm, record.Scope = harm, racks.TaskScope(j.Args)
	record.Due = cluster.Latest(record.Created, t.Spec.ScheduledTime.Time)
	record.Action = racks.Action{
		Name: j.Command, Rack: j.Args.Rack, Source: "CassandraTask " + record.Name, Work: work, Task: record.Name,
		Started: t.Status.StartTime.Time, Recycles: j.Command == "replacenode",
	}
	t.Status.readEnd(record)
	t.Status.readPods(record)
	if record.Action.Pods == nil && j.Args.Pod != "" {
		record.Action.Pods = []string{j.Args.Pod}
	}
	if record.Action.Started.IsZero() {
		record.Action.Started = record.Due
		if t.Status.Active == 0 && record.Ended.IsZero() && !holds(t.Status.Conditions, "Running") {
			record.Action.Stage = racks.Queued
		}
	}
	if succeeded := !record.Ended.IsZero() && record.Failure == ""; !known && !succeeded {
		record.Problem = fmt.Sprintf("spec.jobs[0].command is %.64q, which is not known", j.Command)
	}
}

// readEnd looks past Complete, which is True of a failed task too.
func (s *taskStatus) readEnd(record *racks.Task) {
	record.Ended = s.CompletionTime.Time
	for _, cond := range s.Conditions {
		if cond.Status != isTrue || cond.Type != "Complete" && cond.Type != "Failed" {
			continue
		}
		if record.Ended.IsZero() {
			record.Ended = cluster.Latest(cond.Changed.Time, record.Created)
		}
		if cond.Type == "Failed" {
			record.Failure = cmp.Or(explain(cond), cond.Type)
		}
	}
	if s.Failed > 0 && !record.Ended.IsZero() && record.Failure == "" {
		record.Failure = finding.Plural(s.Failed, "pod") + " failed"
	}
}

func (s *taskStatus) readPods(record *racks.Task) {
	action, completed := &record.Action, 0
	for _, pod := range slices.Sorted(maps.Keys(s.PodStatuses)) {
		switch state := s.PodStatuses[pod]; state.Status {
		case "RUNNING":
			action.Pods = append(action.Pods, pod)
		case "ERROR":
			record.FailedPods = append(record.FailedPods, pod)
		case "COMPLETED":
			completed++
			action.Advanced = cluster.Latest(action.Advanced, state.CompletionTime.Time)
		}
	}
	if done := max(s.Succeeded, completed); done > 0 {
		action.Done = []string{fmt.Sprintf("task %s done on %s", record.Name, finding.Plural(done, "pod"))}
	}
}
