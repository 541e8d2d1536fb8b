package cluster

// VirtualMachine is one that runs in a pod, of which it is the controller.
type VirtualMachine struct {
	Meta
	// MustMigrate is true if every eviction of its pod is refused until the machine
	// has moved to another node, with or without a PodDisruptionBudget.
	MustMigrate bool
	// WhyNotMigratable is empty unless the machine says that it cannot move.
	WhyNotMigratable string
}
