package v1

import "time"

// UpgradeRecordKind is the kind of an UpgradeRecord.
const UpgradeRecordKind = "UpgradeRecord"

// UpgradeRecord is what one run of holdpoint upgrade or holdpoint drain did, beside
// what was foretold.
type UpgradeRecord struct {
	APIVersion string  `json:"apiVersion"`
	Kind       string  `json:"kind"`
	Cluster    Cluster `json:"cluster"`
	// Name is the upgrade's. A drain has none.
	Name string `json:"name,omitempty"`
	// Stopped says why the run ended early. It is empty if the run finished.
	Stopped         string    `json:"stopped,omitempty"`
	Began           time.Time `json:"began"`
	Ended           time.Time `json:"ended"`
	ForetoldSeconds int64     `json:"foretoldSeconds,omitempty"`
	// Nodes are those that the run began, in that order.
	Nodes []NodeTimes `json:"nodes"`
	// Remaining names the nodes that are not finished, and Cordoned those that the run left cordoned.
	Remaining []string `json:"remaining,omitempty"`
	Cordoned  []string `json:"cordoned,omitempty"`
	// Joined names the nodes that were left alone as they are newer than the upgrade.
	Joined []string     `json:"joined,omitempty"`
	Costs  []CostAsSeen `json:"costs"`
}

// NodeTimes has the end of each step of a node. It is zero for one that this run did not complete.
type NodeTimes struct {
	Name     string    `json:"name"`
	Cordoned time.Time `json:"cordoned,omitzero"`
	Drained  time.Time `json:"drained,omitzero"`
	// Upgraded is when the command ended, and Finished when the node and its pods were back.
	Upgraded time.Time `json:"upgraded,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
}

// CostAsSeen is one kind of harm to one workload that was foretold, or seen, or both.
type CostAsSeen struct {
	Kind     CostKind `json:"kind"`
	Workload Workload `json:"workload"`
	Foretold bool     `json:"foretold"`
	// ForetoldSeconds is how long a downtime was expected to last, each time.
	ForetoldSeconds int64      `json:"foretoldSeconds,omitempty"`
	Seen            []Sighting `json:"seen"`
}

// Sighting is one time that a workload was down, going by its pods, or changed its primary.
type Sighting struct {
	Began time.Time `json:"began"`
	// Ended is zero if the workload was still down when the run ended. For a failover it equals Began.
	Ended time.Time `json:"ended,omitzero"`
}

// UpgradeProgress is a holdpoint upgrade that has nodes in hand, whether or not it still runs.
type UpgradeProgress struct {
	Name string `json:"name"`
	// Nodes are in hand, and Finished counts those that are done.
	Nodes    []string `json:"nodes"`
	Finished int      `json:"finished"`
}
