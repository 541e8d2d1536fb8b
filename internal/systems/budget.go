package systems

import (
	"errors"
	"fmt"
	"path"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
)

// Budget describes a PodDisruptionBudget that is not what it seems, because an
// operator moves the pod or changes the budget when a drain begins.
type Budget struct {
	// Name and Namespace are globs, and Owner is the budget's controller.
	Name      Glob `yaml:"name"`
	Namespace Glob `yaml:"namespace"`
	Owner     Kind `yaml:"owner"`
	// Pods selects the pods that the budget holds. By default they are the
	// definition's members.
	Pods Pods `yaml:"pods"`

	OpensOn Opening `yaml:"opensOn"`
	// Helper selects the pods of the program that OpensOnHelper waits for, and
	// HelperName names it. Under OpensOnHandover, each node needs one of its own.
	Helper     Selector `yaml:"helper"`
	HelperName string   `yaml:"helperName"`
	// Until completes "the budget holds the pod until ...".
	Until string `yaml:"until"`
	// CannotSee completes "Holdpoint cannot see ...". With it, a budget that should
	// open still gives a warning.
	CannotSee string `yaml:"cannotSee"`
	Remedy    Remedy `yaml:"remedy"`
	// Within is how soon after a cordon the pod has gone, if all is well.
	Within Duration `yaml:"within"`
	// MovesLonePrimary says that a cordon makes the operator delete a primary that
	// has no replica, which costs downtime and hangs nothing.
	MovesLonePrimary bool `yaml:"movesLonePrimary"`

	definition *Definition
}

// Definition returns the definition that describes the budget.
func (b *Budget) Definition() *Definition { return b.definition }

// Validate refuses a budget that lacks what its opening needs.
func (b *Budget) Validate() error {
	switch {
	case b.OpensOn == "":
		return fmt.Errorf("a budget needs opensOn, one of %v", b.OpensOn.Choices())
	case b.Until == "":
		return errors.New(`a budget needs until, which completes "the budget holds the pod until"`)
	case (b.OpensOn == OpensOnHelper) != (b.Helper.IsSet() && b.HelperName != "") && b.OpensOn != OpensOnHandover:
		return errors.New("opensOn: helper goes with helper and helperName")
	case b.OpensOn.unseen() && b.CannotSee == "":
		return fmt.Errorf("opensOn: %s needs cannotSee, since the API does not show whether it will", b.OpensOn)
	}
	return nil
}

func (b Budget) matchesAll() bool { return b.Name == "" && b.Owner == "" && !b.Pods.IsSet() }

// Matches reports whether this describes a PodDisruptionBudget, whichever pods that holds.
func (b *Budget) Matches(budget *cluster.Budget) bool {
	return b.Name.Allows(budget.Name) && b.Namespace.Allows(budget.Namespace) && b.Owner.matches(budget.Owner().Kind)
}

// Opening is what lets the pods under a closed budget go.
type Opening string

// The openings.
const (
	// OpensOnSwitchover: a cordon makes the operator promote a Ready replica on
	// another schedulable node.
	OpensOnSwitchover Opening = "switchover"
	// OpensOnHelper: a program sees the refused eviction, and restarts the pod.
	OpensOnHelper Opening = "helper"
	// OpensOnMigration: the pod is copied to another node that suits it.
	OpensOnMigration Opening = "migration"
	// OpensOnHandover: the pod's data or work passes to any other node.
	OpensOnHandover Opening = "handover"
	// OpensOnCompletion: the pod is a task, and ends.
	OpensOnCompletion Opening = "completion"
	// OpensOnFirstEviction: once one pod has gone, the rest of its domain may.
	OpensOnFirstEviction Opening = "first-eviction"
	// OpensOnRecovery: the operator keeps the budget closed while the system is unwell.
	OpensOnRecovery Opening = "recovery"
	// OpensOnOtherDomain: the budget is closed while another domain is drained.
	OpensOnOtherDomain Opening = "other-domain"
	// OpensOnControlPlane: each control-plane node has one pod, which its
	// operator creates again when the node is uncordoned.
	OpensOnControlPlane Opening = "control-plane"
)

// Choices returns the values that can be written.
func (Opening) Choices() []Opening {
	return []Opening{
		OpensOnSwitchover, OpensOnHelper, OpensOnMigration, OpensOnHandover, OpensOnCompletion,
		OpensOnFirstEviction, OpensOnRecovery, OpensOnOtherDomain, OpensOnControlPlane,
	}
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Opening) UnmarshalText(text []byte) error { return strictyaml.OneOf(o, text, o.Choices()) }

func (o Opening) unseen() bool { return o == OpensOnHandover || o == OpensOnCompletion }

// Glob is a pattern for names, in which * stands for any text.
type Glob string

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Glob) UnmarshalText(text []byte) error {
	*g = Glob(text)
	if _, err := path.Match(string(text), ""); err != nil {
		return fmt.Errorf("%q is not a name or a glob such as prod-*", text)
	}
	return nil
}

// Allows is true of every name if the glob is not set.
func (g Glob) Allows(name string) bool {
	matches, _ := path.Match(string(g), name) // UnmarshalText has checked the pattern.
	return matches || g == ""
}
