package source

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/cassoperator/imageconfig"
)

// ImageConfigs returns the value for Scope.ConfigMaps: the configured locations
// of cass-operator's ImageConfig or, without any, the places where it usually
// is.
func ImageConfigs(configured []cluster.Ref) []Selection {
	var selections []Selection
	for _, at := range configured {
		if selection := (Selection{Namespace: at.Namespace, Name: at.Name}); !slices.Contains(selections, selection) {
			selections = append(selections, selection)
		}
	}
	if selections != nil {
		return selections
	}
	return []Selection{
		{LabelSelector: imageconfig.LabelKey + "=" + imageconfig.LabelValue},
		// Up to 1.26 there is no label. These are the names that the operator's
		// manifests and the usual Helm releases give.
		{Name: "cass-operator-manager-config"},
		{Name: "k8ssandra-operator-cass-operator-manager-config"},
		{Name: "k8ssandra-cass-operator-manager-config"},
	}
}

func configMapKind() Kind {
	return builtin(cluster.KindConfigMap, corev1.SchemeGroupVersion.WithResource("configmaps"), true, convertConfigMap)
}

// convertConfigMap keeps an unreadable ImageConfig as a record of its own,
// since it casts doubt only on the datacenters that use it.
func convertConfigMap(meta cluster.Meta, configMap *corev1.ConfigMap) (cluster.Record, error) {
	if text := configMap.Data[systems.ServerConfigKey]; text != "" {
		return systems.ReadServerConfig(meta, text), nil
	}
	text := configMap.Data[imageconfig.Key]
	if text == "" {
		return nil, nil
	}
	record := &imageconfig.ConfigMap{Meta: meta, Labelled: configMap.Labels[imageconfig.LabelKey] == imageconfig.LabelValue}
	var err error
	if record.Config, err = imageconfig.Parse(text); err != nil {
		record.Problem = err.Error()
	}
	return record, nil
}
