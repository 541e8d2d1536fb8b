package v1

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"time"
)

// PlanKind is the kind of a Plan.
const PlanKind = "Plan"

// Plan is the rehearsal of a whole upgrade. It is an estimate: the scheduler may
// choose other nodes than the rehearsal did.
type Plan struct {
	APIVersion string  `json:"apiVersion"`
	Kind       string  `json:"kind"`
	Cluster    Cluster `json:"cluster"`
	// Verdict, Summary and EvaluatedAt are those of the Report that was planned from.
	// If no node is known there are no waves, and the verdict is unknown at best.
	Verdict     Verdict   `json:"verdict"`
	Summary     string    `json:"summary"`
	EvaluatedAt time.Time `json:"evaluatedAt,omitzero"`

	// Selector, MaxParallel and NodeSeconds are the options that were planned with.
	Selector    string `json:"selector,omitempty"`
	MaxParallel int    `json:"maxParallel"`
	NodeSeconds int64  `json:"nodeSeconds"`

	// Seconds is the sum over the waves. It counts no time for a hang.
	Seconds int64 `json:"seconds"`
	// Costs sum up the waves by workload, the gravest first.
	Costs []Cost `json:"costs"`
	Waves []Wave `json:"waves"`
	// OtherServices counts the Services that are down for a while, and are in no cost.
	OtherServices int `json:"otherServices,omitempty"`
	// Upgraded counts the nodes that are in no wave because they run the wanted version.
	Upgraded int `json:"upgraded,omitempty"`
	// Unplanned names the nodes that are in no wave because the plan was cut short.
	Unplanned []string `json:"unplanned,omitempty"`
	// Notes say what the plan assumes, and what it could not see.
	Notes []string `json:"notes"`
}

// Wave is nodes that may be drained together, once the wave before is over and
// its pods are Ready.
type Wave struct {
	Nodes []string `json:"nodes"`
	// Replaced names those of the nodes that give way to a new machine.
	Replaced []string `json:"replaced,omitempty"`
	Seconds  int64    `json:"seconds"`
	// Effects says what the wave does to each stateful pod.
	Effects []PodEffect `json:"effects"`
	Hangs   []Hang      `json:"hangs"`
}

// Hang is a workload that keeps a node's drain from finishing.
type Hang struct {
	Workload Workload `json:"workload"`
	Node     string   `json:"node"`
	Message  string   `json:"message"`
	// Possible is true if something that Holdpoint cannot see may resolve it.
	Possible bool `json:"possible,omitempty"`
}

// Cost is one kind of harm that an upgrade does to one workload.
type Cost struct {
	Kind     CostKind `json:"kind"`
	Workload Workload `json:"workload"`
	// Possible is true of what depends on the scheduler's choices, or on something
	// else that Holdpoint cannot see.
	Possible bool `json:"possible,omitempty"`
	// Waves has the numbers of the waves in which it falls, counting from 1. What
	// depends on the scheduler may also fall in any later one.
	Waves []int `json:"waves"`
	// Seconds is how long a downtime is expected to last, each time.
	Seconds int64 `json:"seconds,omitempty"`
	// Excused says why a certain loss, outage or hang does not block the verdict.
	Excused Excuse `json:"excused,omitempty"`
	Message string `json:"message"`
	// Remedy says what would avoid it.
	Remedy Remedy `json:"remedy"`
}

// CertainlyGrave reports whether the cost blocks the verdict unless it is excused.
func (c Cost) CertainlyGrave() bool { return c.Kind.Grave() && !c.Possible }

// Excuse is what the user has done to take a harm out of the verdict.
type Excuse string

// The excuses.
const (
	ExcuseWaived Excuse = "waived"
	// ExcuseLowered is a reason that was made a warning, or whose check is off.
	ExcuseLowered     Excuse = "lowered"
	ExcuseOutsideGate Excuse = "outside-gate"
)

// CostKind is a hang, or one of the effects that do harm.
type CostKind string

// The kinds of cost, gravest first.
const (
	CostLost     CostKind = "lost"
	CostOutage   CostKind = "outage"
	CostHang     CostKind = "hang"
	CostDowntime CostKind = "downtime"
	CostFailover CostKind = "failover"
)

// Grave reports whether a cost of this kind blocks an upgrade when it is certain.
// A kind that only a newer exporter knows is taken to.
func (k CostKind) Grave() bool { return k != CostDowntime && k != CostFailover }

// The defaults of PlanOptions, and their limits.
const (
	DefaultMaxParallel = 1
	DefaultNodeTime    = 10 * time.Minute

	mostParallel    = 1000
	longestNodeTime = 24 * time.Hour
)

// PlanOptions says which upgrade to plan. A zero field takes its default.
type PlanOptions struct {
	// Selector is a label selector for the nodes. By default all are upgraded.
	Selector string
	// MaxParallel is the most nodes in a wave.
	MaxParallel int
	// NodeTime is what upgrading one node takes, once it is drained.
	NodeTime time.Duration
}

// WithDefaults returns the options with no number left at zero.
func (o PlanOptions) WithDefaults() PlanOptions {
	o.MaxParallel, o.NodeTime = cmp.Or(o.MaxParallel, DefaultMaxParallel), cmp.Or(o.NodeTime, DefaultNodeTime)
	return o
}

// Validate refuses a number that is out of range. Zero is, so call WithDefaults first.
func (o PlanOptions) Validate() error {
	switch {
	case o.MaxParallel < 1 || o.MaxParallel > mostParallel:
		return fmt.Errorf("max-parallel must be a number of nodes from 1 to %d", mostParallel)
	case o.NodeTime < time.Second || o.NodeTime > longestNodeTime:
		return fmt.Errorf("node-time must be a duration from 1s to %.0fh, such as 10m", longestNodeTime.Hours())
	}
	return nil
}

// Query returns the options as the parameters of /api/v1/plan.
func (o PlanOptions) Query() url.Values {
	o = o.WithDefaults()
	query := url.Values{"max-parallel": {strconv.Itoa(o.MaxParallel)}, "node-time": {o.NodeTime.String()}}
	if o.Selector != "" {
		query.Set("selector", o.Selector)
	}
	return query
}

// ParsePlanOptions reads what Query writes, and validates it. It passes over
// other parameters.
func ParsePlanOptions(query url.Values) (PlanOptions, error) {
	o := PlanOptions{Selector: query.Get("selector")}.WithDefaults()
	// What cannot be parsed comes out as zero or out of range, which Validate words.
	if text := query.Get("max-parallel"); text != "" {
		o.MaxParallel, _ = strconv.Atoi(text)
	}
	if text := query.Get("node-time"); text != "" {
		o.NodeTime, _ = time.ParseDuration(text)
	}
	return o, o.Validate()
}
