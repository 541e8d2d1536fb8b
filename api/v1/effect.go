package v1

// Effect is something that a drain does to a pod.
type Effect string

// The effects. A pod can have several.
const (
	// EffectMoves is a pod that comes up on another node.
	EffectMoves Effect = "moves"
	// EffectWaits is a pod that waits for its node to return.
	EffectWaits Effect = "waits"
	// EffectFailover is a primary.
	EffectFailover Effect = "failover"
	// EffectUpdate is a pod that comes back on a newer revision.
	EffectUpdate Effect = "update"
	// EffectDowntime is the only replica of its group.
	EffectDowntime Effect = "downtime"
	// EffectOutage is one of the pods that take their group down.
	EffectOutage Effect = "outage"
	// EffectLost is a pod that does not come back, or not with its data.
	EffectLost Effect = "lost"
)

// PodEffect is one effect on one pod.
type PodEffect struct {
	Workload Workload `json:"workload"`
	Pod      string   `json:"pod"`
	Effect   Effect   `json:"effect"`
	// Why is the cause of a wait or of a downtime, as a phrase.
	Why string `json:"why,omitempty"`
}
