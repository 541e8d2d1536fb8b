package systems

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
)

// State is a rule that says how an instance is doing. A definition's states
// answer two questions: what its operator is at, and how its data is. For each,
// the first state whose tests all pass counts.
type State struct {
	Is   StateName `yaml:"state"`
	When []Test    `yaml:"when"`

	// Message is the finding's sentence. The fields that the tests read become its
	// evidence, and so do those of Detail.
	Message string `yaml:"message"`
	Detail  []Path `yaml:"detail"`
	Remedy  Remedy `yaml:"remedy"`
	// Severity is by default a blocker. For a pause it is by default that of a
	// dead operator, and unknown data is by default not judged.
	Severity Severity `yaml:"severity"`
	Refuses  Refusal  `yaml:"refuses"`

	// Since is a time at which the state began, and that the operator does not rewrite.
	Since Path `yaml:"since"`
	// Streams gives the hours of grace that copying data takes.
	Streams bool `yaml:"streams"`
	// Action is the label of progressing work in metrics.
	Action string `yaml:"action"`
	// KeepsStatus says that the operator goes on writing the status during a pause.
	KeepsStatus bool `yaml:"keepsStatus"`
}

// Validate refuses a state that could not be told or worded.
func (s *State) Validate() error {
	switch {
	case s.Is == "":
		return fmt.Errorf("each entry of states needs a state, one of %v", s.Is.Choices())
	case len(s.When) == 0:
		return fmt.Errorf("state %s needs a test under when", s.Is)
	case s.Message == "" && !s.Is.isWell():
		return fmt.Errorf("state %s needs a message", s.Is)
	case s.KeepsStatus && s.Is != Paused:
		return errors.New("keepsStatus goes with state: paused")
	case s.Action != "" && s.Is != Progressing:
		return errors.New("action goes with state: progressing")
	}
	return nil
}

func (s *State) tests() []*Test {
	var tests []*Test
	for i := range s.When {
		tests = append(tests, s.When[i].withInner()...)
	}
	return tests
}

func (s *State) reads() []read {
	var reads []read
	for _, test := range s.tests() {
		reads = append(reads, test.reads()...)
	}
	for _, path := range s.Detail {
		reads = append(reads, readText(path))
	}
	reads = append(reads, readText(s.Refuses.NamedIn), readTime(s.Since))
	return slices.DeleteFunc(reads, func(r read) bool { return !r.IsSet() })
}

// testsResource reports whether the state cannot be told without the resource.
func (s *State) testsResource() bool {
	return slices.ContainsFunc(s.tests(), func(t *Test) bool { return t.field().IsSet() })
}

// StateName is what a State says.
type StateName string

// What the operator is at.
const (
	// Stopped wants no replicas and gives no finding, once no pod runs.
	Stopped StateName = "stopped"
	// Paused leaves the instance running and unmanaged: NotReconciled.
	Paused StateName = "paused"
	// Failed is ActionFailed.
	Failed StateName = "failed"
	// Unapplied is SpecNotApplied.
	Unapplied StateName = "unapplied"
	// NeedsHuman is ActionStuck, held on purpose.
	NeedsHuman StateName = "needs-human"
	// Progressing is ActionStuck, which fires when no pod moves.
	Progressing StateName = "progressing"
	// Healthy gives no finding. Where a definition has it, an instance in none of
	// these states is progressing.
	Healthy StateName = "healthy"
)

// Skewed is RackRevisionSkew. Only a hook can find it, by comparing templates.
const Skewed StateName = "skewed"

// How the data is.
const (
	// Lost is SystemDegraded, after a short grace.
	Lost StateName = "lost"
	// Fragile is SystemDegraded: no member can be spared.
	Fragile StateName = "fragile"
	// Unknown is NotJudged or, given a severity, SystemDegraded.
	Unknown StateName = "unknown"
	// OK gives no finding. Where a definition has it, data in none of these states is unknown.
	OK StateName = "ok"
)

// Choices returns the values that can be written.
func (StateName) Choices() []StateName {
	return []StateName{Stopped, Paused, Failed, Unapplied, NeedsHuman, Progressing, Healthy, Lost, Fragile, Unknown, OK}
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *StateName) UnmarshalText(text []byte) error { return strictyaml.OneOf(n, text, n.Choices()) }

func (n StateName) isOfData() bool {
	return slices.Contains([]StateName{Lost, Fragile, Unknown, OK}, n)
}

func (n StateName) isWell() bool { return n == Stopped || n == Healthy || n == OK }

// Severity is what a state does to the verdict.
type Severity v1.Severity

// The severities.
const (
	Blocker = Severity(v1.Blocker)
	Warning = Severity(v1.Warning)
)

// Choices returns the values that can be written.
func (Severity) Choices() []Severity { return []Severity{Blocker, Warning} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Severity) UnmarshalText(text []byte) error { return strictyaml.OneOf(s, text, s.Choices()) }

// Refusal picks the members whose nodes may not be drained. If it picks none,
// that is every member.
type Refusal struct {
	Selector Selector `yaml:"selector"`
	// NamedIn is a text in the resource, in which the pods' names are words.
	NamedIn Path `yaml:"namedIn"`
}

// Operator says how to recognise the program that runs a product.
type Operator struct {
	// Pods lists the ways of selecting its pods, and Leases the names that its
	// leader's Lease may have.
	Pods   []Selector `yaml:"pods"`
	Leases []string   `yaml:"leases"`
	// PerNamespace says that it runs only the instances of its own namespace.
	PerNamespace bool `yaml:"perNamespace"`
	NeededFor    Need `yaml:"neededFor"`
	// Refuses picks the members that cannot be drained without it.
	Refuses Selector `yaml:"refuses"`
	// VouchesForData says that only its status shows whether the data is safe, so
	// that an instance is not judged while that status is frozen.
	VouchesForData bool `yaml:"vouchesForData"`
}

// Validate refuses an operator that could not be found.
func (o *Operator) Validate() error {
	switch {
	case len(o.Pods) == 0 && len(o.Leases) == 0:
		return errors.New("an operator needs pods or leases to be recognised by")
	case slices.ContainsFunc(o.Pods, func(s Selector) bool { return s.requiredLabel() == "" }):
		return errors.New("each selector of an operator's pods must require a label, such as app=db-operator")
	case o.NeededFor == "":
		return fmt.Errorf("an operator needs neededFor, one of %v", o.NeededFor.Choices())
	}
	for _, name := range o.Leases {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf("%q is not the name of a Lease", name)
		}
	}
	return nil
}

// Need is what goes wrong without an operator.
type Need string

// The needs.
const (
	// ForDrain: a drain would hang, or an evicted member would not come back.
	ForDrain Need = "drain"
	// ForStatus: changes wait, and the status is frozen.
	ForStatus Need = "status"
)

// Choices returns the values that can be written.
func (Need) Choices() []Need { return []Need{ForDrain, ForStatus} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Need) UnmarshalText(text []byte) error { return strictyaml.OneOf(n, text, n.Choices()) }

// Roller is what replaces the pods after a change. The default is Kubernetes.
type Roller string

// The rollers.
const (
	RolledByKubernetes Roller = "kubernetes"
	// RolledByOperator: OnDelete and partitions are how the operator rolls, and no hold.
	RolledByOperator Roller = "operator"
)

// Choices returns the values that can be written.
func (Roller) Choices() []Roller { return []Roller{RolledByKubernetes, RolledByOperator} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Roller) UnmarshalText(text []byte) error { return strictyaml.OneOf(r, text, r.Choices()) }
