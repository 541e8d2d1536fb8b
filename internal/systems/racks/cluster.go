// Package racks is the model of racks and actions that the hooks of operators
// fill in, so that the checks need know no operator.
package racks

import (
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// Cluster is the record of a resource that runs its servers in racks.
type Cluster struct {
	cluster.Meta
	Operator Operator
	// Server is the name of the server's container.
	Server string

	// Racks are those that the spec declares, in the order in which the
	// operator works on them.
	Racks []RackSpec
	// Canary is true when the operator is told to update the first rack only.
	Canary bool
	// Demands are what the spec asks of every rack's template.
	Demands []Demand
	// Size is the number of pods that the spec asks for. It is set only while
	// the operator admits to not having applied the spec.
	Size int
	// Edited is when the spec last changed, or zero if the object does not say.
	Edited time.Time
	// Images is nil unless the operator takes images from an ImageConfig.
	Images []ImageChoice

	// Actions are unfinished, in the order in which the operator gets to them.
	Actions  []Action
	Failures []Failure
	// LastDone is when the operator last finished an action, if it says.
	LastDone time.Time
	// Remarks are what else the resource says that may explain a finding.
	Remarks []string
	// Problems name the fields of the status that cannot be understood.
	Problems []string
	// Unreported are the racks of which the status says nothing.
	Unreported []Unreported
}

// Unreported is a rack and the field that should describe it.
type Unreported struct{ Rack, Field string }

// Operator is what only an operator's hook knows.
type Operator interface {
	// Paused returns the operation that a pod holds back until a person says, or "".
	Paused(pod *cluster.Pod) string
	// AwaitsStart reports whether a running pod has yet to have its server started.
	AwaitsStart(pod *cluster.Pod) bool

	// The rest say how to mend each trouble.
	SkewRemedy(c *Cluster) finding.Remedy
	CanaryRemedy(c *Cluster) finding.Remedy
	SpecRemedy(c *Cluster) finding.Remedy
	ActionRemedy(c *Cluster, action Action) finding.Remedy
	FailureRemedy(c *Cluster, failure Failure) finding.Remedy
	// BadTemplateAdvice is for a rollout that waits for a pod which cannot start.
	BadTemplateAdvice() string
}

// RackSpec is a rack as its resource declares it.
type RackSpec struct {
	// Name is unique within the resource.
	Name string
	// Config is equal for racks that declare the same configuration.
	Config cluster.Digest
	// Empty is true of a rack that is meant to have no pod.
	Empty bool
	// Replicas is zero unless the spec gives the rack's own size.
	Replicas int
	// Partitioned is true when the spec asks to hold some of the rack's pods back.
	Partitioned bool
}

// Demand is a field of the spec that shows in a template once it is applied.
type Demand struct {
	Field, Value string
	// Container runs the image that Value names. If it is empty, Value is the
	// server's version.
	Container string
}

// ImageChoice is how the operator chooses a container's image.
type ImageChoice struct {
	Container string
	// Sources are in order of precedence. The first that has an image counts.
	Sources []ImageSource
}

// ImageSource is an image that a field of the spec pins, or else a component
// of the ImageConfig.
type ImageSource struct {
	Field, Image string
	// Component is a server type if Version is set.
	Component, Version string
}

// Action is work that an operator has taken on and not finished.
type Action struct {
	// Name is one of a fixed few, since it becomes a label.
	Name string
	// Rack is empty when the operator does not say which rack it is working on.
	Rack string
	// Source says where the action is recorded: a field, or a task.
	Source string
	Work   Work
	Stage  Stage
	// Recycles is true when the action makes pods anew from an unchanged template.
	Recycles bool
	// Task names the Task that asks for the action, if one does.
	Task string
	// Started is zero unless the operator keeps a time that no loop resets.
	Started time.Time
	// Advanced is when it last finished with a pod, if the operator says.
	Advanced time.Time
	// Pods are being worked on, and Done names the steps achieved.
	Pods, Done []string
}

// Work is what an action does, which decides how long it may take.
type Work uint8

// The kinds of work.
const (
	// Rolling restarts pods, one at a time.
	Rolling Work = iota
	// Starting brings a rack up for the first time.
	Starting
	// Streaming moves data between members.
	Streaming
	// Rewriting goes through the data of each member, which takes as long.
	Rewriting
	// Adjusting is anything else.
	Adjusting
)

// Stage is how far an action has come.
type Stage uint8

// The stages.
const (
	Running Stage = iota
	// Queued actions have not begun.
	Queued
	// Paused actions wait for a person.
	Paused
	// Inferred actions stand in for an operator that is busy and does not say
	// with what. Any other action explains them.
	Inferred
)

// Failure is an action that the operator has given up on.
type Failure struct {
	Name, Rack, Source, Task string
	Detail                   string
	// Pods are those that it failed on, if known.
	Pods  []string
	Ended time.Time
	Harm  Harm
}

// Harm is what a failure leaves behind.
type Harm uint8

// The degrees of harm.
const (
	// Lasting harm, such as a member without its data, does not heal.
	Lasting Harm = iota
	// Unfinished is the tail of a change, such as the cleanup after a scale-up.
	Unfinished
	// Harmless is routine upkeep.
	Harmless
)

// Task is the record of a request for an action, made in an object of its own.
type Task struct {
	cluster.Meta
	// Target has no name if the task does not legibly give one.
	Target cluster.Ref
	Action Action
	Harm   Harm
	// Scope is what the task is limited to.
	Scope TaskScope

	// Due is when the task may start, and Ended is zero until it has ended.
	Due, Ended time.Time
	// Failure is empty unless the task ended in failure, on FailedPods if known.
	Failure    string
	FailedPods []string
	// Problem names a field that cannot be understood.
	Problem string
}

// IsShared is true of a task for a resource in another namespace.
func (t *Task) IsShared() bool { return t.Target.Name != "" && t.Target.Namespace != t.Namespace }

// TaskScope limits a task. An empty field limits nothing.
type TaskScope struct {
	Rack, Pod, Keyspace string
}
