package plan

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// Words puts a harm into words. It sets a Cost's message, remedy and excuse.
type Words func(*disruption.Harm) v1.Cost

// costs sums up the waves by workload and kind.
type costs struct {
	words    Words
	nodeTime time.Duration
	found    map[costKey]*v1.Cost
	// said has the message of each hang, which may span many waves.
	said map[*disruption.Harm]string
}

type costKey struct {
	kind     v1.CostKind
	workload v1.Workload
}

// isPossible is true of a workload that has stopped, too: the verdict takes it to have
// nothing left to lose.
func isPossible(h *disruption.Harm) bool {
	return !h.Certain || h.Guessed || h.AwaitsCordon || !h.Workload.Running()
}

// add files a harm. A cost has the words and the waves of what is certain, if any of
// it is, and of that the words of the first that nothing excuses.
func (c costs) add(wave int, h *disruption.Harm) {
	key, possible := costKey{h.Kind, h.Workload.Address}, isPossible(h)
	cost := c.found[key]
	switch {
	case cost == nil, cost.Possible && !possible:
		cost = c.describe(h)
		c.found[key] = cost
	case possible && !cost.Possible:
		return
	case cost.Excused != "":
		if graver := c.describe(h); graver.Excused == "" {
			cost.Message, cost.Remedy, cost.Excused = graver.Message, graver.Remedy, ""
		}
	}
	if i, isListed := slices.BinarySearch(cost.Waves, wave); !isListed {
		cost.Waves = slices.Insert(cost.Waves, i, wave)
	}
}

func (c costs) describe(h *disruption.Harm) *v1.Cost {
	cost := c.words(h)
	cost.Kind, cost.Workload, cost.Possible = h.Kind, h.Workload.Address, isPossible(h)
	if cost.Possible {
		cost.Excused = ""
	}
	if h.Kind != v1.CostDowntime {
		return &cost
	}
	lasts, remark := h.Lasts, ". It is down again if it moves to a node of a later wave."
	if h.WaitsForNode {
		lasts, remark = lasts+c.nodeTime, ", as it waits for its node."
	}
	cost.Seconds = seconds(lasts)
	cost.Message += " That takes about " + duration.HumanDuration(lasts) + remark
	return &cost
}

// list returns the costs, gravest first.
func (c costs) list() []v1.Cost {
	list := []v1.Cost{}
	for _, cost := range c.found {
		cost.Message += map[v1.Excuse]string{
			v1.ExcuseWaived:      " It does not block the verdict, as it is waived.",
			v1.ExcuseLowered:     " It does not block the verdict, as its reason was made a warning or its check is off.",
			v1.ExcuseOutsideGate: " It does not block the verdict, as its namespace is outside the gate.",
		}[cost.Excused]
		list = append(list, *cost)
	}
	gravity := []v1.CostKind{v1.CostLost, v1.CostOutage, v1.CostHang, v1.CostDowntime, v1.CostFailover}
	slices.SortFunc(list, func(a, b v1.Cost) int {
		return cmp.Or(cmp.Compare(slices.Index(gravity, a.Kind), slices.Index(gravity, b.Kind)),
			disruption.FirstIf(!a.Possible, !b.Possible), a.Workload.Compare(b.Workload))
	})
	return list
}

// hangsOn lists the hangs of a wave's nodes, the surest one for each node and workload.
func (c costs) hangsOn(nodes []string, hangs []*disruption.Harm) []v1.Hang {
	list := []v1.Hang{}
	for _, h := range hangs {
		if c.said[h] == "" {
			c.said[h] = c.words(h).Message
		}
		for _, node := range nodes {
			if _, isHeld := slices.BinarySearch(h.Nodes, node); isHeld {
				list = append(list, v1.Hang{Workload: h.Workload.Address, Node: node, Message: c.said[h], Possible: isPossible(h)})
			}
		}
	}
	slices.SortStableFunc(list, func(a, b v1.Hang) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), a.Workload.Compare(b.Workload), disruption.FirstIf(!a.Possible, !b.Possible))
	})
	return slices.CompactFunc(list, func(a, b v1.Hang) bool { return a.Node == b.Node && a.Workload == b.Workload })
}
