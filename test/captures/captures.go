// Package captures holds objects that real operators wrote, and the right
// answer for each.
package captures

import (
	"compress/gzip"
	"embed"
	"fmt"
	"io"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

//go:embed testdata
var testdata embed.FS

// Capture is one dump and what Holdpoint must make of it.
type Capture struct {
	Name  string
	Taken time.Time
	// Moving is true of a rollout, which is judged as of Taken. The rest are
	// judged an hour later.
	Moving  bool
	Verdict v1.Verdict
	// Findings is all of them, as Summarize writes them.
	Findings []string
}

// All returns every capture.
func All() []Capture {
	at := func(minute, second int) time.Time { return time.Date(2026, 12, 25, 4, minute, second, 0, time.UTC) }
	const skew, stuck, drift = "RackRevisionSkew blocker firing", "ActionStuck blocker firing", "ImageConfigDrift warning firing"
	rolling := []string{"ActionStuck blocker pending", "RackRevisionSkew blocker pending"}
	return []Capture{
		// cass-operator 1.22.1.
		{Name: "cassop-healthy", Taken: at(15, 58), Verdict: v1.Safe},
		// r1 is done, r2 is starting and r3 is old. It finished unaided.
		{Name: "cassop-rolling", Taken: at(17, 0), Moving: true, Verdict: v1.Settling, Findings: rolling},
		{Name: "cassop-rolling-done", Taken: at(18, 35), Verdict: v1.Safe},
		{Name: "cassop-canary", Taken: at(18, 15), Verdict: v1.Safe, Findings: []string{"RackRevisionSkew blocker held", "RolloutStuck blocker held"}},
		{Name: "cassop-stopped", Taken: at(17, 49), Verdict: v1.Safe},
		// The operator removed autoupdate-spec: once after r1, and reports full health.
		{Name: "cassop-partial-update", Taken: at(19, 10), Verdict: v1.Blocked, Findings: []string{skew}},
		{Name: "cassop-imageconfig-drift", Taken: at(16, 47), Verdict: v1.Safe, Findings: []string{drift}},

		// cass-operator at d5697290, after 1.32.0, with a v1beta2 ImageConfig.
		{Name: "cassop-head-healthy", Taken: at(39, 0), Verdict: v1.Safe},
		{Name: "cassop-head-imageconfig-drift", Taken: at(40, 2), Verdict: v1.Safe, Findings: []string{drift}},

		// CassKop 2.1.18.
		// This cluster's PodDisruptionBudget lets all three members go at once.
		{Name: "casskop-healthy", Taken: at(37, 8), Verdict: v1.Safe, Findings: []string{"BudgetMissing warning firing"}},
		// Resources and configuration differ by datacenter and by rack, as the spec asks.
		{Name: "casskop-healthy-two-dcs", Taken: at(37, 11), Verdict: v1.Safe},
		{Name: "casskop-rolling", Taken: at(37, 37), Moving: true, Verdict: v1.Settling, Findings: rolling},

		// CassKop 2.1.16, looping on rack1.
		{Name: "casskop-stuck", Taken: at(40, 52), Verdict: v1.Blocked, Findings: []string{stuck, "BudgetMissing warning firing", skew}},
		{Name: "casskop-stuck-fresh-install", Taken: at(37, 13), Verdict: v1.Blocked, Findings: []string{stuck, "SpecNotApplied blocker firing"}},

		// zookeeper-operator at 462635bc. The second was recreated over kept volumes.
		{Name: "zk-healthy", Taken: at(38, 20), Verdict: v1.Safe},
		{Name: "zk-metaroot-stuck", Taken: at(40, 39), Verdict: v1.Blocked, Findings: []string{"ZnodeStatusMismatch blocker firing"}},
	}
}

// Get returns the capture with this name. It panics if there is none.
func Get(name string) Capture {
	all := All()
	return all[slices.IndexFunc(all, func(c Capture) bool { return c.Name == name })]
}

// Now is the time for which the capture's result is given.
func (c Capture) Now() time.Time {
	if c.Moving {
		return c.Taken
	}
	return c.Taken.Add(time.Hour)
}

// Objects returns the capture's List, as YAML.
func (c Capture) Objects() ([]byte, error) { return read(c.Name + ".yaml.gz") }

// Timeline returns the changes that were recorded, one JSON object a line.
func (c Capture) Timeline() ([]byte, error) { return read(c.Name + ".jsonl.gz") }

func read(name string) ([]byte, error) {
	file, err := testdata.Open("testdata/" + name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return io.ReadAll(text)
}

// Summarize gives the reason, severity and state of each finding that no other
// explains, sorted.
func Summarize(findings []v1.Finding) []string {
	var lines []string
	for i := range findings {
		if f := &findings[i]; f.ExplainedBy == nil {
			lines = append(lines, fmt.Sprintf("%s %s %s", f.Reason, f.Severity, f.State))
		}
	}
	slices.Sort(lines)
	return lines
}
