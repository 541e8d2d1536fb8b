package systems

import (
	"maps"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
	"github.com/holdpoint/holdpoint/internal/systems/casskop"
	"github.com/holdpoint/holdpoint/internal/systems/cassoperator"
	"github.com/holdpoint/holdpoint/internal/systems/kubevirt"
	"github.com/holdpoint/holdpoint/internal/systems/longhorn"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
	"github.com/holdpoint/holdpoint/internal/systems/strimzi"
)

// Hook is Go code that reads what a definition's paths cannot express.
type Hook struct {
	// Convert reads the resource's JSON. An error should name the field.
	Convert func(meta cluster.Meta, object []byte) (cluster.Record, error)
	// Describe, if set, completes the record of a StatefulSet that the resource controls.
	Describe func(object *appsv1.StatefulSet, record *cluster.StatefulSet)
	Model    Model

	// ComparedValue, if set, returns an environment variable's value in the form
	// in which racks are compared, so that a snapshot can hash that form.
	ComparedValue func(name, value string) string
	// PlainVariable names an environment variable whose value a check reads.
	PlainVariable string
}

// Model is the type of record that a hook makes for the shared checks.
type Model int

// The models.
const (
	// OwnModel records are for a check of the product's own.
	OwnModel Model = iota
	// PodSetModel records are a cluster.PodSet.
	PodSetModel
	// VirtualMachineModel records are a cluster.VirtualMachine or their cluster.MachineDefaults.
	VirtualMachineModel
	// RacksModel records are a racks.Cluster, whose templates are compared whole.
	RacksModel
	// TaskModel records are a racks.Task.
	TaskModel
	// SelectingModel records are a Selecting.
	SelectingModel
	// VolumeCopyModel and LastCopyPolicyModel records are those of package cluster.
	VolumeCopyModel
	LastCopyPolicyModel
)

var hooks = sync.OnceValue(func() map[HookName]Hook {
	return map[HookName]Hook{
		"kubevirt-instance": {Convert: kubevirt.ConvertInstance, Model: VirtualMachineModel},
		"kubevirt-settings": {Convert: kubevirt.ConvertSettings, Model: VirtualMachineModel},
		"longhorn-replica":  {Convert: longhorn.ConvertReplica, Model: VolumeCopyModel},
		"longhorn-setting":  {Convert: longhorn.ConvertSetting, Model: LastCopyPolicyModel},
		"strimzi-pod-set":   {Convert: strimzi.ConvertPodSet, Model: PodSetModel},
		"casskop": {
			Convert: casskop.Convert, Describe: casskop.Describe, Model: RacksModel, ComparedValue: casskop.ComparedValue,
		},
		"cass-operator-datacenter": {
			Convert: cassoperator.ConvertDatacenter, Describe: cassoperator.Describe, Model: RacksModel, PlainVariable: cassoperator.VersionVariable,
		},
		"cass-operator-task": {Convert: cassoperator.ConvertTask, Model: TaskModel},
		"pod-selector":       {Convert: convertSelecting, Model: SelectingModel},
		"pravega":            {Convert: pravega.Convert, Describe: pravega.Describe},
	}
})

// HookName is how a definition refers to a Hook.
type HookName string

// Choices returns the values that can be written.
func (HookName) Choices() []HookName { return slices.Sorted(maps.Keys(hooks())) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *HookName) UnmarshalText(text []byte) error { return strictyaml.OneOf(n, text, n.Choices()) }

// Hook returns the hook of this name, or the zero Hook for none.
func (n HookName) Hook() Hook { return hooks()[n] }
