package systems

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	v1 "github.com/holdpoint/holdpoint/api/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// Instance is one installation of a product, as its states see it.
type Instance struct {
	// Record is nil if the definition has no resource, or it was not read.
	Record *Record
	// Workloads has several when they share the resource, as shards do.
	Workloads []*cluster.Workload
	// Clock shows when the objects were read. For a dump that may be long before now.
	Clock cluster.Clock
}

// Pods returns the pods of all the instance's workloads.
func (in Instance) Pods() []*cluster.Pod {
	var pods []*cluster.Pod
	for _, w := range in.Workloads {
		pods = append(pods, w.Pods...)
	}
	return pods
}

// Sets returns the StatefulSets of all the instance's workloads.
func (in Instance) Sets() []*cluster.Set {
	var sets []*cluster.Set
	for _, w := range in.Workloads {
		sets = append(sets, w.Sets...)
	}
	return sets
}

// Desired returns how many replicas all the instance's workloads want.
func (in Instance) Desired() int {
	desired := 0
	for _, w := range in.Workloads {
		desired += w.Desired
	}
	return desired
}

func (in Instance) countReadyAndUpdated(selector Selector) int {
	count := 0
	for _, w := range in.Workloads {
		for _, replica := range w.Replicas {
			if replica.Healthy() && !replica.Outdated() && selector.Selects(replica.Pod.Labels) {
				count++
			}
		}
	}
	return count
}

// Refused returns the pods that a refusal picks.
func (in Instance) Refused(refusal Refusal) []*cluster.Pod {
	names := strings.FieldsFunc(strings.Join(in.Record.Values(refusal.NamedIn), " "), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '.'
	})
	picked := slices.DeleteFunc(in.Pods(), func(pod *cluster.Pod) bool {
		return !refusal.Selector.Selects(pod.Labels) && !slices.Contains(names, pod.Name)
	})
	if len(picked) == 0 {
		return in.Pods()
	}
	return picked
}

// Match is the state that an instance is in. The zero Match is no state.
type Match struct {
	State
	Evidence []string
	// Began is the time at the state's Since, or zero.
	Began time.Time
	// Sets are those that a test of StatefulSets selected.
	Sets []*cluster.Set
	// Missing is true when the resource lacks every field that could show it to be well.
	Missing bool

	// Only a hook can tell the rest. Advice stands in for the state's Remedy.
	Advice finding.Remedy
	// OncePodsAreUp follows the diagnosis of any pod that the work waits for.
	OncePodsAreUp string
	// Milestones are progress that pods and revisions do not show.
	Milestones []string
	// Actions are the unfinished ones, without their workload.
	Actions []v1.Action
	// Idle is true if the operator is not at work on it, and OnPurpose if it was told not to be.
	Idle, OnPurpose bool
}

func (m *Match) addEvidence(line string) {
	if !slices.Contains(m.Evidence, line) {
		m.Evidence = append(m.Evidence, line)
	}
}

func (m *Match) quote(in Instance, paths ...Path) {
	for _, path := range paths {
		values := slices.Compact(slices.Clone(in.Record.Values(path)))
		switch {
		case len(values) > 0:
			m.addEvidence(fmt.Sprintf("%s is %s", path.Describe(), finding.List(values)))
		case path.IsSet():
			m.addEvidence(path.Describe() + " is missing")
		}
	}
}

func (m *Match) quoteDetail(in Instance) {
	for _, path := range m.Detail {
		if strings.Join(in.Record.Values(path), "") != "" {
			m.quote(in, path)
		}
	}
}

// Work returns what the operator of an instance is at.
func (d *Definition) Work(in Instance) Match {
	// While a member still runs, an instance that is told to stop has something to lose.
	runs := slices.ContainsFunc(in.Workloads, (*cluster.Workload).Running)
	return d.firstMatch(in, func(name StateName) bool { return !name.isOfData() && (name != Stopped || !runs) },
		Healthy, State{Is: Progressing, Message: "The status is not the one that " + d.String() + " writes when all is well."})
}

// Data returns how the data of an instance is.
func (d *Definition) Data(in Instance) Match {
	return d.firstMatch(in, StateName.isOfData,
		OK, State{Is: Unknown, Message: "The status does not say that the data is safe."})
}

// firstMatch returns otherwise if nothing matches though the definition says
// what well looks like, so that an unknown value is never taken for good news.
func (d *Definition) firstMatch(in Instance, applies func(StateName) bool, well StateName, otherwise State) Match {
	var wellState *State
	for i := range d.States {
		state := &d.States[i]
		if !applies(state.Is) || (in.Record == nil && state.testsResource()) {
			continue
		}
		if match, ok := state.match(in); ok {
			return match
		}
		if state.Is == well {
			wellState = state
		}
	}
	if wellState == nil {
		return Match{}
	}
	return wellState.mismatch(in, otherwise)
}

func (s *State) match(in Instance) (Match, bool) {
	match := Match{State: *s, Began: in.Record.Time(s.Since)}
	for i := range s.When {
		if !s.When[i].passes(in, &match) {
			return Match{}, false
		}
	}
	match.quoteDetail(in)
	return match, true
}

// mismatch puts an instance that is not in this state into another, which takes
// this one's detail, remedy, severity and time.
func (s *State) mismatch(in Instance, other State) Match {
	other.Detail, other.Remedy, other.Severity = s.Detail, s.Remedy, s.Severity
	match := Match{State: other, Began: in.Record.Time(s.Since), Missing: s.testsResource()}
	for _, test := range s.tests() {
		match.quote(in, test.field())
		match.Missing = match.Missing && len(in.Record.Values(test.field())) == 0
	}
	match.quoteDetail(in)
	return match
}
