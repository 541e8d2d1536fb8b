package cluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The annotations with which an admin consents to a move.
const (
	MoveAnnotation          = "holdpoint.io/move"
	DropAnnotation          = "holdpoint.io/drop-pvc"
	OpenShiftDropAnnotation = "openshift.io/cluster-monitoring-drop-pvc"
)

// Consent holds the values of a claim's consent annotations, unjudged.
type Consent struct {
	Move, Drop, OpenShiftDrop string
}

// ClaimSpec is what a claim or a claim template asks for.
type ClaimSpec struct {
	Class string
	// DefaultClass is true when no class is named, not even the empty one.
	DefaultClass bool
	Bytes        int64
	AccessModes  []corev1.PersistentVolumeAccessMode
	Block        bool
	// Selector limits the volumes by label, in labels.Parse's syntax.
	Selector string
}

// Claim is a PersistentVolumeClaim.
type Claim struct {
	Meta
	ClaimSpec
	Labels  Labels
	Phase   corev1.PersistentVolumeClaimPhase
	Volume  string
	Consent Consent
}

// Volume is a PersistentVolume.
type Volume struct {
	Meta
	Labels      Labels
	Class       string
	Bytes       int64
	AccessModes []corev1.PersistentVolumeAccessMode
	Block       bool
	Phase       corev1.PersistentVolumePhase
	Reclaim     corev1.PersistentVolumeReclaimPolicy
	// ClaimedBy is the claim that the volume is bound or reserved to.
	ClaimedBy    Ref
	ClaimedByUID types.UID
	Reach        Reach
	// OnNode is true of local and hostPath volumes, whatever their Reach.
	OnNode bool
	// Driver is the CSI driver that provides the volume, or "".
	Driver string
}

// CSINode says which CSI drivers run on the node of its name.
type CSINode struct {
	Meta
	// Limits has, for each driver, how many volumes it can attach. Zero is no limit.
	Limits map[string]int64
}

// Zones returns the zones that the volume's node affinity names. Each CSI driver
// may have a key of its own for them.
func (v *Volume) Zones() []string {
	if v.Reach.IsZero() {
		return nil
	}
	var zones []string
	for _, term := range v.Reach.Spec().Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, requirement := range term.MatchExpressions {
			if requirement.Operator == corev1.NodeSelectorOpIn && strings.HasSuffix(requirement.Key, "zone") {
				zones = append(zones, requirement.Values...)
			}
		}
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

// StorageClass says where new volumes can be had.
type StorageClass struct {
	Meta
	Provisioner     string
	WaitForConsumer bool
	Default         bool
	// Reach is the class's allowedTopologies.
	Reach Reach
}
