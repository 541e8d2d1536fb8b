package casskop

import (
	"cmp"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/operators/cassandra"
)

// ConfigVariable is the environment variable that holds a rack's whole
// configuration, as JSON.
const ConfigVariable = "CONFIG_FILE_DATA"

func describe(set *appsv1.StatefulSet, record *cluster.StatefulSet) {
	label := func(key string) string { return cmp.Or(set.Labels[key], set.Spec.Template.Labels[key]) }
	record.Datacenter, record.Rack = label("cassandraclusters.db.orange.com.dc"), label("dc-rack")
	if rack := label("cassandraclusters.db.orange.com.rack"); record.Datacenter != "" && rack != "" {
		record.Rack = rackName(record.Datacenter, rack)
	}

	template := set.Spec.Template.DeepCopy()
	for _, container := range template.Spec.InitContainers {
		for i, variable := range container.Env {
			if variable.Name == ConfigVariable {
				container.Env[i].Value = WithoutSeeds(variable.Value)
			}
		}
	}
	record.Template = cassandra.Fingerprint(template, rule)
}

func rule(container, field string) (cluster.TemplateScope, bool) {
	switch field {
	case cassandra.FieldEnv("CASSANDRA_SEEDS"):
		// The seeds change by an action of their own, when the operator gets to it.
		return 0, false
	case cassandra.FieldEnv(ConfigVariable):
		return cluster.ScopeConfig, true
	case cassandra.FieldVolume("data"), cassandra.FieldMount("data"):
		return cluster.ScopeDatacenter, true
	case cassandra.FieldResources:
		if container == cassandra.Container {
			return cluster.ScopeDatacenter, true
		}
	}
	return cluster.ScopeCluster, true
}

// WithoutSeeds returns the value of ConfigVariable in the form in which racks
// are compared: in key order and without the seeds. Other text is unchanged.
func WithoutSeeds(config string) string {
	var sections map[string]any
	if json.Unmarshal([]byte(config), &sections) != nil {
		return config
	}
	if info, ok := sections["cluster-info"].(map[string]any); ok {
		delete(info, "seeds")
	}
	normal, _ := json.Marshal(sections) // It was decoded from JSON.
	return string(normal)
}
