package cluster

// PodSet is a custom resource that stands in for a StatefulSet, and lists the
// pods that it should have.
type PodSet struct {
	Meta
	// Wanted is in name order.
	Wanted []WantedPod
}

// WantedPod is a pod that a PodSet asks for, whether or not it exists.
type WantedPod struct {
	Name   string
	Labels Labels
	Claims []string
}
