package casskop

import (
	"cmp"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/cassandra"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

// configVariable is the environment variable that holds a rack's whole
// configuration, as JSON.
const configVariable = "CONFIG_FILE_DATA"

// Describe adds the rack and the template to the record of a StatefulSet.
func Describe(set *appsv1.StatefulSet, record *cluster.StatefulSet) {
	label := func(key string) string { return cmp.Or(set.Labels[key], set.Spec.Template.Labels[key]) }
	record.Datacenter, record.Rack = label("cassandraclusters.db.orange.com.dc"), label("dc-rack")
	if rack := label("cassandraclusters.db.orange.com.rack"); record.Datacenter != "" && rack != "" {
		record.Rack = rackName(record.Datacenter, rack)
	}

	template := set.Spec.Template.DeepCopy()
	for _, container := range template.Spec.InitContainers {
		for i, variable := range container.Env {
			container.Env[i].Value = ComparedValue(variable.Name, variable.Value)
		}
	}
	record.Template = racks.Fingerprint(template, rule)
}

func rule(container, field string) (cluster.TemplateScope, bool) {
	switch field {
	case racks.FieldAnnotation(cassandra.RestartAnnotation):
		return 0, false
	case racks.FieldEnv("CASSANDRA_SEEDS"):
		// The seeds change by an action of their own, when the operator gets to it.
		return 0, false
	case racks.FieldEnv(configVariable):
		return cluster.ScopeConfig, true
	case racks.FieldVolume("data"), racks.FieldMount("data"):
		return cluster.ScopeDatacenter, true
	case racks.FieldResources:
		if container == cassandra.Container {
			return cluster.ScopeDatacenter, true
		}
	}
	return cluster.ScopeCluster, true
}

// ComparedValue returns the value of a variable in the form in which racks are
// compared. Only the configuration changes: it loses its key order and its seeds.
func ComparedValue(name, config string) string {
	var sections map[string]any
	if name != configVariable || json.Unmarshal([]byte(config), &sections) != nil {
		return config
	}
	if info, ok := sections["cluster-info"].(map[string]any); ok {
		delete(info, "seeds")
	}
	normal, _ := json.Marshal(sections) // It was decoded from JSON.
	return string(normal)
}
