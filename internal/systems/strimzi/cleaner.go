package strimzi

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Cleaner is how the Drain Cleaner has been set up.
type Cleaner struct {
	// LetsEvictionsPass is true if it leaves the refusal to the PodDisruptionBudget.
	LetsEvictionsPass bool
	// Namespaces is empty for all.
	Namespaces []string
}

// ReadCleaner takes a variable whose value is in another object for one that is not set.
func ReadCleaner(spec *corev1.PodSpec) Cleaner {
	var cleaner Cleaner
	for i := range spec.Containers {
		for _, variable := range spec.Containers[i].Env {
			switch {
			case variable.Name == "STRIMZI_DENY_EVICTION":
				cleaner.LetsEvictionsPass = strings.EqualFold(variable.Value, "false")
			case variable.Name == "STRIMZI_DRAIN_NAMESPACES" && !strings.Contains(variable.Value, "*"):
				cleaner.Namespaces = strings.Fields(strings.ReplaceAll(variable.Value, ",", " "))
			}
		}
	}
	return cleaner
}
