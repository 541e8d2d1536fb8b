package cluster

import "cmp"

// VirtualMachine is one that runs in a pod, of which it is the controller.
type VirtualMachine struct {
	Meta
	OnEviction OnEviction
	// WhyNotMigratable is empty unless the machine says that it cannot move.
	WhyNotMigratable string
}

// OnEviction is what a virtual machine does when its pod is evicted.
type OnEviction int

// Under the last three a webhook refuses the eviction, with or without a PodDisruptionBudget.
const (
	AsTheClusterSays OnEviction = iota
	Restarts
	Migrates
	MigratesIfPossible
	// AwaitsController stays until some other controller removes it.
	AwaitsController
)

// MachineDefaults applies to the virtual machines that say nothing themselves.
type MachineDefaults struct {
	Meta
	OnEviction OnEviction
}

// IsShared implements Shared.
func (*MachineDefaults) IsShared() bool { return true }

// HeldMachines returns the virtual machines whose pods a webhook holds, with the defaults applied.
func (s *Snapshot) HeldMachines() map[Ref]*VirtualMachine {
	byDefault := Restarts
	for _, defaults := range All[*MachineDefaults](s) {
		byDefault = max(byDefault, defaults.OnEviction)
	}
	held := map[Ref]*VirtualMachine{}
	for _, record := range All[*VirtualMachine](s) {
		machine := *record
		machine.OnEviction = cmp.Or(machine.OnEviction, byDefault)
		restarts := machine.OnEviction == Restarts || (machine.OnEviction == MigratesIfPossible && machine.WhyNotMigratable != "")
		if !restarts {
			held[machine.Ref()] = &machine
		}
	}
	return held
}
