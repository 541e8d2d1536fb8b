package cassoperator

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/cassandra"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

// VersionVariable is the environment variable that tells which spec.serverVersion
// a template was made for.
const VersionVariable = "PRODUCT_VERSION"

// Describe adds the rack and the template to the record of a StatefulSet.
func Describe(set *appsv1.StatefulSet, record *cluster.StatefulSet) {
	const rackLabel = "cassandra.datastax.com/rack"
	// The datacenter label changed meaning in 1.23, and one datacenter can have both.
	record.Datacenter = record.Owner().Name
	record.Rack = cmp.Or(set.Labels[rackLabel], set.Spec.Template.Labels[rackLabel])
	record.Template = racks.Fingerprint(&set.Spec.Template, rule)
	for _, c := range set.Spec.Template.Spec.InitContainers {
		for _, variable := range c.Env {
			if c.Name == containerConfig && variable.Name == VersionVariable {
				record.Template.ServerVersion = variable.Value
			}
		}
	}
}

func rule(container, field string) (cluster.TemplateScope, bool) {
	// The operator keeps this volume on the StatefulSets that were made with it.
	const legacyVolume = "encryption-cred-storage"
	switch field {
	case racks.FieldVolume(legacyVolume), racks.FieldMount(legacyVolume), racks.FieldAnnotation(cassandra.RestartAnnotation):
		return 0, false
	case racks.FieldEnv("RACK_NAME"):
		return cluster.ScopeCluster, container != containerConfig
	}
	return cluster.ScopeCluster, true
}
