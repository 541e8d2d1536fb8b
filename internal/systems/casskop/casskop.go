// Package casskop reads CassKop's CassandraCluster.
package casskop

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/cassandra"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

type resource struct {
	Metadata struct {
		ManagedFields racks.ManagedFields `json:"managedFields"`
	} `json:"metadata"`
	Spec   *spec  `json:"spec"`
	Status status `json:"status"`
}

type spec struct {
	CassandraImage     string `json:"cassandraImage"`
	NodesPerRacks      int    `json:"nodesPerRacks"`
	NoCheckStsAreEqual bool   `json:"noCheckStsAreEqual"`
	Topology           struct {
		DC []datacenter `json:"dc"`
	} `json:"topology"`
}

type datacenter struct {
	Name          string `json:"name"`
	NodesPerRacks *int   `json:"nodesPerRacks"`
	Rack          []rack `json:"rack"`
}

type rack struct {
	Name             string         `json:"name"`
	RollingPartition int            `json:"rollingPartition"`
	Config           map[string]any `json:"config"`
}

// Convert reads a CassandraCluster.
func Convert(meta cluster.Meta, object []byte) (cluster.Record, error) {
	var r resource
	if err := json.Unmarshal(object, &r); err != nil {
		return nil, err
	}
	if r.Spec == nil {
		return nil, errors.New("spec is missing")
	}
	declared, err := r.Spec.racks()
	if err != nil {
		return nil, err
	}
	c := &racks.Cluster{Meta: meta, Operator: operator{}, Server: cassandra.Container, Racks: declared}
	c.Edited = r.Metadata.ManagedFields.Edited("cassandraImage", "topology")
	if image := r.Spec.CassandraImage; image != "" {
		c.Demands = []racks.Demand{{Field: "spec.cassandraImage", Value: image, Container: cassandra.Container}}
	}
	if r.Spec.NoCheckStsAreEqual {
		c.Remarks = append(c.Remarks, remarkNoCheck)
	}
	r.Status.read(c)
	return c, nil
}

// racks lists the declared racks, with the operator's defaults for a spec that
// it has not yet filled in.
func (s *spec) racks() ([]racks.RackSpec, error) {
	datacenters := s.Topology.DC
	if len(datacenters) == 0 {
		datacenters = []datacenter{{Name: "dc1"}}
	}
	var all []racks.RackSpec
	for i, dc := range datacenters {
		if len(dc.Rack) == 0 {
			dc.Rack = []rack{{Name: "rack1"}}
		}
		// The operator reverts a zero for the whole cluster, but not for a datacenter.
		replicas := ptr.Deref(dc.NodesPerRacks, max(s.NodesPerRacks, 1))
		for j, r := range dc.Rack {
			if dc.Name == "" || r.Name == "" {
				return nil, fmt.Errorf("spec.topology.dc[%d] or its rack[%d] has no name", i, j)
			}
			declared := racks.RackSpec{
				Name: rackName(dc.Name, r.Name), Replicas: replicas, Empty: replicas <= 0, Partitioned: r.RollingPartition > 0,
			}
			if len(r.Config) > 0 {
				config, _ := json.Marshal(r.Config) // It was decoded from JSON.
				declared.Config = racks.Digest(config)
			}
			all = append(all, declared)
		}
	}
	return all, nil
}

// rackName is how the status names a rack.
func rackName(datacenter, rack string) string { return datacenter + "-" + rack }
