package systems

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
)

// Condition is comparisons with "and" between them, such as
//
//	role{value="replica"} == 1 and count(followers) < peers
//
// A comparison holds if any series passes it. peers is the number of the group's other
// members that are healthy. A Condition that is not set never holds.
type Condition struct{ comparisons []comparison }

type comparison struct {
	series       string
	label, value string
	counts       bool
	operator     string
	number       float64
	withPeers    bool
}

var comparisonSyntax = regexp.MustCompile(`^(count\()?([a-zA-Z_:][\w:]*)(?:\{(\w+)="([^"]*)"\})?(\))? (==|!=|<|>|>=) (peers|-?\d+(?:\.\d+)?)$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Condition) UnmarshalText(text []byte) error {
	for part := range strings.SplitSeq(strings.Join(strings.Fields(string(text)), " "), " and ") {
		found := comparisonSyntax.FindStringSubmatch(part)
		if found == nil || (found[1] == "") != (found[5] == "") {
			return fmt.Errorf(`%q is not a comparison such as db_lag_seconds > 30 or count(db_replica{state="up"}) < peers`, part)
		}
		number, _ := strconv.ParseFloat(found[7], 64) // It is a number, or peers.
		c.comparisons = append(c.comparisons, comparison{
			counts: found[1] != "", series: found[2], label: found[3], value: found[4], operator: found[6], number: number, withPeers: found[7] == "peers",
		})
	}
	return nil
}

func (c Condition) holds(samples model.Vector, peers int) bool {
	return c.comparisons != nil && !slices.ContainsFunc(c.comparisons, func(part comparison) bool { return !part.holds(samples, peers) })
}

// isDecidedBy reports whether the series that the condition is about are there at all.
func (c Condition) isDecidedBy(samples model.Vector) bool {
	return c.comparisons != nil && slices.ContainsFunc(samples, func(s *model.Sample) bool {
		return string(s.Metric[model.MetricNameLabel]) == c.comparisons[0].series
	})
}

func (c comparison) holds(samples model.Vector, peers int) bool {
	var values []float64
	for _, sample := range samples {
		if string(sample.Metric[model.MetricNameLabel]) == c.series && string(sample.Metric[model.LabelName(c.label)]) == c.value {
			values = append(values, float64(sample.Value))
		}
	}
	if c.counts {
		values = []float64{float64(len(values))}
	}
	if c.withPeers {
		c.number = float64(peers)
	}
	return slices.ContainsFunc(values, c.passes)
}

func (c comparison) passes(value float64) bool {
	switch c.operator {
	case "==":
		return value == c.number
	case "!=":
		return value != c.number
	case "<":
		return value < c.number
	case ">":
		return value > c.number
	}
	return value >= c.number
}
