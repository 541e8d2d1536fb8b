package source

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

func convertClaim(meta cluster.Meta, claim *corev1.PersistentVolumeClaim) (cluster.Record, error) {
	spec, err := convertClaimSpec(claim)
	if err != nil {
		return nil, err
	}
	return &cluster.Claim{
		Meta:      meta,
		ClaimSpec: spec,
		Labels:    shared(cluster.NewLabels(claim.Labels)),
		Phase:     claim.Status.Phase,
		Volume:    claim.Spec.VolumeName,
		Consent:   convertConsent(claim),
	}, nil
}

func convertClaimSpec(claim *corev1.PersistentVolumeClaim) (cluster.ClaimSpec, error) {
	spec := cluster.ClaimSpec{
		Class:        shared(storagehelpers.GetPersistentVolumeClaimClass(claim)),
		DefaultClass: !storagehelpers.PersistentVolumeClaimHasClass(claim),
		Bytes:        claim.Spec.Resources.Requests.Storage().Value(),
		AccessModes:  claim.Spec.AccessModes,
		Block:        ptr.Deref(claim.Spec.VolumeMode, "") == corev1.PersistentVolumeBlock,
	}
	if claim.Spec.Selector != nil {
		selector, err := metav1.LabelSelectorAsSelector(claim.Spec.Selector)
		if err != nil {
			return spec, fmt.Errorf("spec.selector: %w", err)
		}
		spec.Selector = selector.String()
	}
	return spec, nil
}

func convertConsent(claim *corev1.PersistentVolumeClaim) cluster.Consent {
	return cluster.Consent{
		Move:          claim.Annotations[cluster.MoveAnnotation],
		Drop:          claim.Annotations[cluster.DropAnnotation],
		OpenShiftDrop: claim.Annotations[cluster.OpenShiftDropAnnotation],
	}
}

func convertVolume(meta cluster.Meta, volume *corev1.PersistentVolume) (cluster.Record, error) {
	record := &cluster.Volume{
		Meta:        meta,
		Labels:      shared(cluster.NewLabels(volume.Labels)),
		Class:       shared(storagehelpers.GetPersistentVolumeClass(volume)),
		Bytes:       volume.Spec.Capacity.Storage().Value(),
		AccessModes: volume.Spec.AccessModes,
		Block:       ptr.Deref(volume.Spec.VolumeMode, "") == corev1.PersistentVolumeBlock,
		Phase:       volume.Status.Phase,
		Reclaim:     volume.Spec.PersistentVolumeReclaimPolicy,
		Reach:       cluster.NewReach(volumeSelector(volume)),
		OnNode:      volume.Spec.Local != nil || volume.Spec.HostPath != nil,
	}
	if csi := volume.Spec.CSI; csi != nil {
		record.Driver = shared(csi.Driver)
	}
	if claim := volume.Spec.ClaimRef; claim != nil {
		record.ClaimedBy = cluster.Ref{Namespace: shared(claim.Namespace), Kind: cluster.KindClaim, Name: claim.Name}
		record.ClaimedByUID = claim.UID
	}
	return record, nil
}

// volumeSelector returns a volume's node affinity or, for one that predates
// it, the equivalent of the zone label that the scheduler honours as well.
func volumeSelector(volume *corev1.PersistentVolume) *corev1.NodeSelector {
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		if mayBeInTree(volume) {
			return withCurrentTopologyKeys(affinity.Required)
		}
		return affinity.Required
	}
	keys := []string{corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone}
	zones := cmp.Or(volume.Labels[keys[0]], volume.Labels[keys[1]])
	if zones == "" {
		return nil
	}
	selector := &corev1.NodeSelector{}
	for _, key := range keys {
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, corev1.NodeSelectorTerm{
			MatchExpressions: []corev1.NodeSelectorRequirement{nodeIn(key, strings.Split(zones, "__"))},
		})
	}
	return selector
}

// mayBeInTree reports whether a volume may be a cloud disk from before CSI. It
// goes by what the volume is not, since a snapshot keeps no other sources.
func mayBeInTree(volume *corev1.PersistentVolume) bool {
	return volume.Spec.CSI == nil && volume.Spec.Local == nil && volume.Spec.HostPath == nil
}

// withCurrentTopologyKeys adds, for each term that has a beta zone or region
// key, the same term with today's keys. The scheduler translates the affinity
// of an in-tree disk likewise, so nodes need no beta labels.
func withCurrentTopologyKeys(selector *corev1.NodeSelector) *corev1.NodeSelector {
	current := map[string]string{
		corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
		corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
	}
	both := selector.DeepCopy()
	for _, term := range selector.DeepCopy().NodeSelectorTerms {
		translated := false
		for i, requirement := range term.MatchExpressions {
			if key, beta := current[requirement.Key]; beta {
				term.MatchExpressions[i].Key, translated = key, true
			}
		}
		if translated {
			both.NodeSelectorTerms = append(both.NodeSelectorTerms, term)
		}
	}
	return both
}

func nodeIn(key string, values []string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

func convertStorageClass(meta cluster.Meta, class *storagev1.StorageClass) (cluster.Record, error) {
	record := &cluster.StorageClass{
		Meta:            meta,
		Provisioner:     class.Provisioner,
		WaitForConsumer: ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer,
		Default:         class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true",
	}
	var terms []corev1.NodeSelectorTerm
	for _, topology := range class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, requirement := range topology.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions, nodeIn(requirement.Key, requirement.Values))
		}
		terms = append(terms, term)
	}
	if terms != nil {
		record.Reach = cluster.NewReach(&corev1.NodeSelector{NodeSelectorTerms: terms})
	}
	return record, nil
}

func convertCSINode(meta cluster.Meta, node *storagev1.CSINode) (cluster.Record, error) {
	record := &cluster.CSINode{Meta: meta, Limits: map[string]int64{}}
	for _, driver := range node.Spec.Drivers {
		record.Limits[shared(driver.Name)] = int64(ptr.Deref(ptr.Deref(driver.Allocatable, storagev1.VolumeNodeResources{}).Count, 0))
	}
	return record, nil
}
