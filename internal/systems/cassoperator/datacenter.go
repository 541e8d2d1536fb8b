// Package cassoperator reads cass-operator's CassandraDatacenter and CassandraTask.
package cassoperator

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/cassandra"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

// DatacenterKind is the kind that ConvertDatacenter reads.
const DatacenterKind cluster.Kind = "CassandraDatacenter.cassandra.datastax.com"

type datacenter struct {
	Metadata struct {
		Generation    int64               `json:"generation"`
		Annotations   map[string]string   `json:"annotations"`
		ManagedFields racks.ManagedFields `json:"managedFields"`
	} `json:"metadata"`
	Spec   *spec  `json:"spec"`
	Status status `json:"status"`
}

type spec struct {
	Size          int  `json:"size"`
	Stopped       bool `json:"stopped"`
	CanaryUpgrade bool `json:"canaryUpgrade"`
	Racks         []struct {
		Name string `json:"name"`
	} `json:"racks"`

	ServerType         string `json:"serverType"`
	ServerVersion      string `json:"serverVersion"`
	ServerImage        string `json:"serverImage"`
	ConfigBuilderImage string `json:"configBuilderImage"`
	SystemLoggerImage  string `json:"systemLoggerImage"`
	PodTemplateSpec    struct {
		Spec struct {
			InitContainers []container `json:"initContainers"`
			Containers     []container `json:"containers"`
		} `json:"spec"`
	} `json:"podTemplateSpec"`
}

type container struct {
	Name  string `json:"name"`
	Image string `json:"image"`
	Env   []struct {
		Name string `json:"name"`
	} `json:"env"`
}

// ConvertDatacenter reads a CassandraDatacenter.
func ConvertDatacenter(meta cluster.Meta, object []byte) (cluster.Record, error) {
	var dc datacenter
	if err := json.Unmarshal(object, &dc); err != nil {
		return nil, err
	}
	if dc.Spec == nil {
		return nil, errors.New("spec is missing")
	}
	declared, err := dc.Spec.racks()
	if err != nil {
		return nil, err
	}
	c := &racks.Cluster{Meta: meta, Operator: operator{}, Server: cassandra.Container, Racks: declared, Canary: dc.Spec.CanaryUpgrade, Images: dc.imageChoices()}
	c.Edited = dc.Metadata.ManagedFields.Edited("serverVersion", "size", "racks", "serverImage", "systemLoggerImage", "configBuilderImage", "podTemplateSpec")
	dc.readDemands(c)
	dc.Status.read(c)
	return c, nil
}

func (s *spec) racks() ([]racks.RackSpec, error) {
	all := []racks.RackSpec{{Name: "default", Empty: s.Stopped}}
	if len(s.Racks) > 0 {
		all = nil
	}
	for i, rack := range s.Racks {
		if rack.Name == "" {
			return nil, fmt.Errorf("spec.racks[%d].name is missing", i)
		}
		all = append(all, racks.RackSpec{Name: rack.Name, Empty: s.Stopped})
	}
	all[0].Partitioned = s.CanaryUpgrade
	return all, nil
}

// readDemands notes what the spec asks for. A lagging observedGeneration is no
// fault by itself, since through 1.20.0 a healthy datacenter's can lag for
// ever. It does tell an edit that was not applied from an image that admission
// rewrote.
func (dc *datacenter) readDemands(c *racks.Cluster) {
	if dc.Spec.ServerVersion != "" && !dc.Spec.overridesVersion() {
		c.Demands = append(c.Demands, racks.Demand{Field: "spec.serverVersion", Value: dc.Spec.ServerVersion})
	}
	observed, generation := dc.Status.ObservedGeneration, dc.Metadata.Generation
	if observed >= generation || dc.Spec.Stopped {
		return
	}
	c.Remarks = append(c.Remarks, fmt.Sprintf("the operator has applied generation %d of the spec, not %d", observed, generation))
	c.Size = dc.Spec.Size
	for _, choice := range c.Images {
		if pin := choice.Sources[0]; pin.Image != "" && choice.Container != containerConfigBase {
			c.Demands = append(c.Demands, racks.Demand{Field: pin.Field, Value: pin.Image, Container: choice.Container})
		}
	}
}

func (s *spec) overridesVersion() bool {
	for _, variable := range s.override(containerConfig).Env {
		if variable.Name == VersionVariable {
			return true
		}
	}
	return false
}
