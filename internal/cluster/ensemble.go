package cluster

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Probes is what ZooKeeper ensembles said when they were last asked. The zero
// value means that dialling is off. Nothing in it may be changed.
type Probes struct {
	Dialling bool
	// Ensembles is keyed by the UID of the ZookeeperCluster.
	Ensembles map[types.UID]*Ensemble
}

// Ensemble is one round of questions to the members of one ensemble.
type Ensemble struct {
	// Asked is when the round began.
	Asked time.Time
}
