package engine

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"runtime"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// collection is what the checks returned, sorted by workload.
type collection struct {
	statuses     []v1.CheckStatus
	measurements v1.Measurements
	observations map[v1.Workload][]observation
	masks        map[v1.Workload][]finding.Mask
	racks        map[v1.Workload][]finding.Rack
	// partialIn has the namespaces that make a check partial, by the check and the cause.
	partialIn map[string][]string
}

// collect runs each check that can run.
func collect(checks []collectors.Collector, input *collectors.Input, workloads *cluster.Workloads, policy Policy, filer filer) collection {
	c := collection{
		observations: map[v1.Workload][]observation{},
		masks:        map[v1.Workload][]finding.Mask{},
		racks:        map[v1.Workload][]finding.Rack{},
		partialIn:    map[string][]string{},
	}
	for _, check := range checks {
		status, result := run(check, input, policy)
		status.Note = finding.Truncate(finding.Printable(status.Note), maxNote)
		c.statuses = append(c.statuses, status)
		c.addMeasurements(result.Measurements)
		maps.Copy(c.racks, result.Racks)
		for cause, namespaces := range result.PartialIn {
			c.partialIn[check.Name+": "+cause] = namespaces
		}
		for _, o := range result.Observations {
			o.Workload = filer.workloadFor(check.Name, &o)
			c.observations[o.Workload] = addInstance(c.observations[o.Workload], check.Name, o)
		}
		for workload, masks := range result.Masks {
			c.masks[workload] = append(c.masks[workload], masks...)
		}
	}
	for address, observed := range c.observations {
		// A finding of the platform is about something that has no pods.
		w := cmp.Or(workloads.At(address), &cluster.Workload{})
		for i := range observed {
			observed[i].merge(policy)
			observed[i].describe(w, policy)
		}
	}
	sortByNamespace(c.measurements.Spread, namespaceOfSpread)
	sortByNamespace(c.measurements.RackSkew, namespaceOfCount)
	sortByNamespace(c.measurements.ZnodeMismatches, namespaceOfCount)
	sortByNamespace(c.measurements.Actions, namespaceOfAction)
	return c
}

func (c *collection) addMeasurements(more v1.Measurements) {
	m := &c.measurements
	m.Spread = append(m.Spread, more.Spread...)
	m.RackSkew = append(m.RackSkew, more.RackSkew...)
	m.ZnodeMismatches = append(m.ZnodeMismatches, more.ZnodeMismatches...)
	m.Actions = append(m.Actions, more.Actions...)
}

// run runs one check. A panic fails that check alone: every replica of the
// exporter reads the same objects, so a crash would take them all down.
func run(check collectors.Collector, input *collectors.Input, policy Policy) (status v1.CheckStatus, result finding.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			status = v1.CheckStatus{Name: check.Name, Status: v1.Failed, Note: fmt.Sprintf(
				"a bug in Holdpoint stopped it at %s (%v); report that with the file from `holdpoint snapshot`", panicSite(), cause)}
		}
	}()
	status = statusOf(check, input, policy)
	if !status.Ran() {
		return status, finding.Result{}
	}
	result = check.Collect(input)
	return withResult(status, &result), result
}

// panicSite returns the file and line that panicked. Only the deferred function
// that recovers may call it.
func panicSite() string {
	const ownFrames = 3 // runtime.Callers, panicSite and the deferred function
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers)])
	for {
		frame, more := frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") || !more {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
	}
}
