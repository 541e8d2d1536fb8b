package cluster

import (
	"strconv"
	"strings"
	"time"
)

// StatefulSet is what the checks need of a StatefulSet.
type StatefulSet struct {
	Meta
	Labels Labels
	// Annotations has only those that a check reads, the pod template's included.
	Annotations        Labels
	Generation         int64
	ObservedGeneration int64

	// Replicas is the number that the spec asks for, from FirstOrdinal up.
	Replicas     int
	FirstOrdinal int
	// These three are the controller's summary. Count pods
	// instead, wherever there are pods to count.
	StatusReplicas  int
	StatusReady     int
	StatusAvailable int

	UpdateRevision string
	Partition      int
	OnDelete       bool
	MinReady       time.Duration

	// Selector is spec.selector.matchLabels.
	Selector Labels
	// PodLabels, the first container's Image and Scheduling come from the pod template.
	Image      string
	PodLabels  Labels
	Scheduling Scheduling
	// Parts says what the pods are made of, as labels that a definition can select.
	Parts Labels
	// SharedClaims are the claims that the pod template names outright.
	SharedClaims   []string
	ClaimTemplates []ClaimTemplate

	// The rest is filled in by the hook of the controlling resource, if any.
	Datacenter string
	Rack       string
	Template   *Template
}

// ClaimTemplate is one of a StatefulSet's volumeClaimTemplates.
type ClaimTemplate struct {
	Name string
	ClaimSpec
	// CarriesConsent is true when new claims are born with a consent annotation.
	CarriesConsent bool
}

// Observed reports whether the status describes the present spec.
func (s *StatefulSet) Observed() bool { return s.ObservedGeneration >= s.Generation }

// PodName returns the name that Kubernetes gives the pod with this ordinal.
func (s *StatefulSet) PodName(ordinal int) string { return s.Name + "-" + strconv.Itoa(ordinal) }

// Ordinal returns the ordinal in the name of one of the set's pods.
func (s *StatefulSet) Ordinal(pod *Pod) (int, bool) {
	ordinal, err := strconv.Atoi(pod.Name[strings.LastIndexByte(pod.Name, '-')+1:])
	return ordinal, err == nil
}

// Wants reports whether the spec asks for a pod with this ordinal.
func (s *StatefulSet) Wants(ordinal int) bool {
	return ordinal >= s.FirstOrdinal && ordinal < s.FirstOrdinal+s.Replicas
}

// HoldsBack reports whether the partition keeps this ordinal on its old revision.
func (s *StatefulSet) HoldsBack(ordinal int) bool { return ordinal-s.FirstOrdinal < s.Partition }

// ReplicaSet links pods to their Deployment.
type ReplicaSet struct {
	Meta
	Replicas int
	// OwnerReplicas is the size of the Deployment, without surge, when noted.
	OwnerReplicas int
}

// ControllerRevision dates a StatefulSet's revision.
type ControllerRevision struct {
	Meta
}
