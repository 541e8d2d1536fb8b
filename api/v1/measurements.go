package v1

import "time"

// Measurements are the numbers that the checks export, healthy or not.
type Measurements struct {
	Spread          []Spread `json:"spread,omitempty"`
	RackSkew        []Count  `json:"rackSkew,omitempty"`
	ZnodeMismatches []Count  `json:"znodeMismatches,omitempty"`
	Actions         []Action `json:"actions,omitempty"`
}

// Count is one number about one workload.
type Count struct {
	Workload Workload `json:"workload"`
	Value    int      `json:"value"`
}

// Spread is how a workload's replicas lie over nodes or zones.
type Spread struct {
	Workload    Workload `json:"workload"`
	Topology    string   `json:"topology"`
	Domains     int      `json:"domains"`
	MaxReplicas int      `json:"maxReplicas"`
}

// Action is an operator's unfinished action. Rack and Name become labels, so
// they are bounded, and unique within a workload.
type Action struct {
	Workload Workload `json:"workload"`
	Rack     string   `json:"rack"`
	Name     string   `json:"action"`
	// Since is that of the workload's ActionStuck finding.
	Since time.Time `json:"since,omitzero"`
}
