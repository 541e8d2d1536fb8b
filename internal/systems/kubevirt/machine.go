// Package kubevirt reads what a VirtualMachineInstance does when its pod is evicted.
package kubevirt

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

type instance struct {
	Spec struct {
		EvictionStrategy string `json:"evictionStrategy"`
	} `json:"spec"`
	Status struct {
		Conditions []struct {
			Type   string `json:"type"`
			Status string `json:"status"`
			Reason string `json:"reason"`
		} `json:"conditions"`
	} `json:"status"`
}

// ConvertInstance follows KubeVirt's webhook on evictions.
func ConvertInstance(meta cluster.Meta, object []byte) (cluster.Record, error) {
	var vmi instance
	if err := json.Unmarshal(object, &vmi); err != nil {
		return nil, err
	}
	machine := &cluster.VirtualMachine{Meta: meta, WhyNotMigratable: "it has no condition LiveMigratable"}
	for _, condition := range vmi.Status.Conditions {
		switch {
		case condition.Type != "LiveMigratable":
		case condition.Status == "True":
			machine.WhyNotMigratable = ""
		default:
			machine.WhyNotMigratable = "LiveMigratable is " + condition.Status + ": " + cmp.Or(condition.Reason, "no reason is given")
		}
	}
	machine.OnEviction = onEviction(vmi.Spec.EvictionStrategy)
	return machine, nil
}

// ConvertSettings reads the KubeVirt resource. Its strategy also applies to a machine
// that was started before it was set.
func ConvertSettings(meta cluster.Meta, object []byte) (cluster.Record, error) {
	var settings struct {
		Spec struct {
			Configuration struct {
				EvictionStrategy string `json:"evictionStrategy"`
			} `json:"configuration"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(object, &settings); err != nil {
		return nil, err
	}
	return &cluster.MachineDefaults{Meta: meta, OnEviction: onEviction(settings.Spec.Configuration.EvictionStrategy)}, nil
}

func onEviction(strategy string) cluster.OnEviction {
	switch strategy {
	case "":
		return cluster.AsTheClusterSays
	case "LiveMigrate":
		return cluster.Migrates
	case "LiveMigrateIfPossible":
		return cluster.MigratesIfPossible
	case "External":
		return cluster.AwaitsController
	}
	return cluster.Restarts
}
