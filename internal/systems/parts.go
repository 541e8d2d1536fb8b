package systems

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// The labels of PartsOf. Each prefix is followed by a name.
const (
	containerPrefix = "containers.holdpoint.io/"
	portPrefix      = "ports.holdpoint.io/"
	claimPrefix     = "claims.holdpoint.io/"
	configMapPrefix = "configmaps.holdpoint.io/"
	signPrefix      = "signs.holdpoint.io/"
	hasClaimsLabel  = "holdpoint.io/claims"
)

// PartsOf returns a label, with no value, for each container, named port, sign and
// volumeClaimTemplate of a StatefulSet. A chart often gives a product the same
// labels whether or not it votes, and then only these tell.
func PartsOf(set *appsv1.StatefulSet) cluster.Labels {
	parts := map[string]string{}
	for i := range set.Spec.Template.Spec.Containers {
		container := &set.Spec.Template.Spec.Containers[i]
		parts[containerPrefix+container.Name] = ""
		for _, port := range container.Ports {
			if port.Name != "" {
				parts[portPrefix+port.Name] = ""
			}
		}
	}
	for i := range set.Spec.VolumeClaimTemplates {
		parts[hasClaimsLabel] = ""
		parts[claimPrefix+set.Spec.VolumeClaimTemplates[i].Name] = ""
	}
	for _, sign := range append(SignsOf(&set.Spec.Template.Spec), keptSigns(set.Annotations[SignsAnnotation])...) {
		parts[signPrefix+sign] = ""
	}
	for i := range set.Spec.Template.Spec.Volumes {
		if configMap := set.Spec.Template.Spec.Volumes[i].ConfigMap; configMap != nil {
			parts[configMapPrefix+configMap.Name] = ""
		}
	}
	return cluster.NewLabels(parts)
}
