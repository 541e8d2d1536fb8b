// Package systems holds all that Holdpoint knows of products: a definition of
// each in YAML, and in the folders below it the Go hooks that say what data
// cannot. Users write definitions in the same format.
package systems

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
)

// Definition describes one product. Whatever it leaves out has the meaning
// that risks least.
type Definition struct {
	// Name identifies the definition. A user's replaces a built-in one of its name.
	Name string `yaml:"name"`
	// Title is the product's name in a sentence.
	Title       string    `yaml:"title"`
	InstalledBy Installer `yaml:"installedBy"`
	TestedOn    Evidence  `yaml:"testedOn"`

	// Webhooks are its admission webhooks on evictions.
	Webhooks []Webhook `yaml:"webhooks"`
	// CannotSee lists what bears on safety and does not show in the API.
	CannotSee []string `yaml:"cannotSee"`

	// Resource is the custom resource of which there is one for each instance.
	Resource *Resource `yaml:"resource"`
	// RelatedResources are other custom resources that a hook reads.
	RelatedResources []Resource `yaml:"relatedResources"`

	// Members lists the ways of recognising the product's pods. The first that matches counts.
	Members []Members `yaml:"members"`
	Naming  Naming    `yaml:"naming"`
	Groups  []Group   `yaml:"groups"`
	// Down lists the signs that a member does not serve, though it is Ready.
	Down []Down `yaml:"down"`
	// Probes ask the members how they are. ProbesOf names a definition whose probes this one takes.
	Probes   []Probe `yaml:"probes"`
	ProbesOf string  `yaml:"probesOf"`
	// ReadyBeforeCaughtUp says that a member turns Ready while it still copies from its peers.
	ReadyBeforeCaughtUp bool `yaml:"readyBeforeCaughtUp"`
	// Unseal is for a server that starts sealed. It says how to unseal {pod}.
	Unseal Remedy `yaml:"unseal"`
	// JSONAnnotations names the pod annotations that hold a JSON object. A
	// selector reads a member of one as NAME.MEMBER.
	JSONAnnotations []string `yaml:"jsonAnnotations"`

	States   []State   `yaml:"states"`
	Operator *Operator `yaml:"operator"`
	Rolls    Roller    `yaml:"rolls"`
	// Like names a definition whose states, operator and rolls this one takes, for
	// an operator that has several kinds of resource.
	Like string `yaml:"like"`

	Claims  Claims   `yaml:"claims"`
	Budgets []Budget `yaml:"budgets"`
	// ProtectedBy lists what keeps the system up in place of a PodDisruptionBudget.
	ProtectedBy []Protection `yaml:"protectedBy"`
	// Unguarded keeps Holdpoint's guard away from an operator that acts on evictions.
	Unguarded *Unguarded `yaml:"unguarded"`
}

// Validate checks what the parts of a definition cannot check alone.
func (d *Definition) Validate() error {
	hasGroupPath := slices.ContainsFunc(d.Groups, func(g Group) bool { return g.Desired.IsSet() || g.PrimaryInStatus != nil })
	hasStatePath := slices.ContainsFunc(d.States, func(s State) bool { return len(s.reads()) > 0 })
	switch {
	case len(validation.IsDNS1123Label(d.Name)) > 0:
		return errors.New("a system needs a name of lower-case letters, digits and dashes")
	case len(d.Members) == 0 && len(d.Budgets) == 0 && d.Resource == nil:
		return fmt.Errorf("system %s needs members, budgets or a resource", d.Name)
	case len(d.Members) == 0 && len(d.Groups)+len(d.Down) > 0:
		return fmt.Errorf("system %s needs members for its groups to select from", d.Name)
	case d.Resource == nil && d.Naming == NameByResource:
		return fmt.Errorf("system %s needs a resource to name its workloads by", d.Name)
	case hasGroupPath && (d.Resource == nil || d.Resource.Hook != ""):
		return fmt.Errorf("system %s needs a resource without a hook for desired and primaryInStatus to be read from", d.Name)
	case hasStatePath && (d.Resource == nil || d.Resource.Hook != ""):
		return fmt.Errorf("system %s needs a resource without a hook for the paths of its states to be read from", d.Name)
	case len(d.Members) == 0 && slices.ContainsFunc(d.Budgets, Budget.matchesAll):
		return fmt.Errorf("system %s has no members, so each of its budgets needs a name, an owner or pods", d.Name)
	}
	return nil
}

func (d *Definition) String() string {
	if d.Title != "" {
		return d.Title
	}
	return d.Name
}

// HasHook reports whether Go code reads the definition's resource.
func (d *Definition) HasHook() bool { return d.Resource != nil && d.Resource.Hook != "" }

// DescribesHealth reports whether the definition says more of an instance than its pods show.
func (d *Definition) DescribesHealth() bool {
	return len(d.States) > 0 || d.Operator != nil || d.Rolls == RolledByOperator
}

// Installer is what runs a product. The default is an operator.
type Installer string

// The installers.
const (
	ByOperator Installer = "operator"
	// ByChart definitions yield to operators', whose pods often carry the same labels.
	ByChart Installer = "chart"
)

// Choices returns the values that can be written.
func (Installer) Choices() []Installer { return []Installer{ByOperator, ByChart} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (i *Installer) UnmarshalText(text []byte) error { return strictyaml.OneOf(i, text, i.Choices()) }

// Evidence is what a definition was tested on.
type Evidence string

// Choices returns the values that can be written: objects that the real
// operator wrote, objects that the real chart renders, and objects modelled on
// the product's source.
func (Evidence) Choices() []Evidence { return []Evidence{"captures", "chart", "models"} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (e *Evidence) UnmarshalText(text []byte) error { return strictyaml.OneOf(e, text, e.Choices()) }

// Naming is how the controllers of one instance become workloads.
type Naming string

// The namings. The default is NameWhenJoined.
const (
	// NameWhenJoined leaves a lone controller its own name, and names several
	// after their resource or release.
	NameWhenJoined Naming = "when-joined"
	// NameByResource names the workload after its resource, whatever it joins.
	NameByResource Naming = "resource"
	// NameEach leaves each controller a workload of its own, as shards are.
	NameEach Naming = "each"
)

// Choices returns the values that can be written.
func (Naming) Choices() []Naming { return []Naming{NameWhenJoined, NameByResource, NameEach} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Naming) UnmarshalText(text []byte) error { return strictyaml.OneOf(n, text, n.Choices()) }

// Members is one way of recognising a product's pods.
type Members struct {
	Pods `yaml:",inline"`
	// Instance lists the labels whose values the members of one instance share.
	// The first gives its name. Without that label, the name is the owner's.
	Instance []string `yaml:"instance"`
	// ByResemblance is for labels that name the product but not the part that a
	// StatefulSet plays in it. Such sets may be shards, so they are joined only if
	// they resemble one another, and are still judged one by one.
	ByResemblance bool `yaml:"byResemblance"`
	// OnePerNamespace says that a namespace holds one instance at most.
	OnePerNamespace bool `yaml:"onePerNamespace"`
	// WithoutClaims takes in pods that are in no StatefulSet and have no claim.
	WithoutClaims bool `yaml:"withoutClaims"`
	// ControllerName renames the pods' controllers, so that several count as one.
	ControllerName *ControllerName `yaml:"controllerName"`
	// ReplicaLabel is the label in which each of the owner's claims names its
	// pod. Such a pod is wanted for as long as the claim exists.
	ReplicaLabel string `yaml:"replicaLabel"`
}

// Validate refuses a rule that could take in any pod.
func (m *Members) Validate() error {
	if m.Owner == "" && m.Selector.requiredLabel() == "" {
		return errors.New("members need an owner, or a selector that requires a label, such as app=db")
	}
	if m.ByResemblance && (len(m.Instance) > 0 || m.OnePerNamespace) {
		return errors.New("members take byResemblance, or instance and onePerNamespace, not both")
	}
	return checkLabelNames(slices.Concat(m.Instance, []string{m.ReplicaLabel})...)
}

// Pods selects pods. A field that is not set selects them all.
type Pods struct {
	// Selector is given the labels of the pod, then of its StatefulSet, then those
	// of PartsOf.
	Selector Selector `yaml:"selector"`
	// Owner is the controller of the pod or of its StatefulSet.
	Owner Kind `yaml:"owner"`
}

// IsSet reports whether any pod is left out.
func (p Pods) IsSet() bool { return p.Owner != "" || p.Selector.IsSet() }

// Matches reports whether the pods of a controller are selected.
func (p Pods) Matches(set labels.Labels, owner cluster.Kind) bool {
	return p.Owner.matches(owner) && p.Selector.Allows(set)
}

// ControllerName is the value of a pod label, and a suffix.
type ControllerName struct {
	Label  string `yaml:"label"`
	Suffix string `yaml:"suffix"`
}

// Validate refuses a name that every instance would share.
func (n *ControllerName) Validate() error {
	if n.Label == "" {
		return errors.New("controllerName needs a label")
	}
	return checkLabelNames(n.Label)
}

// Group describes members that stand in for one another. Members that no group
// selects are judged one controller at a time.
type Group struct {
	// Name is a plural noun such as "brokers" or, with SplitBy, a singular one
	// such as "shard", to which the label's value is added.
	Name     string   `yaml:"name"`
	Selector Selector `yaml:"selector"`
	// Or lists further selectors, any of which takes members in as well.
	Or []Selector `yaml:"or"`
	// SplitBy is a label. Each of its values makes a group.
	SplitBy string `yaml:"splitBy"`
	// PerStatefulSet makes a group of each StatefulSet.
	PerStatefulSet bool              `yaml:"perStatefulSet"`
	Tolerates      cluster.Tolerance `yaml:"tolerates"`
	// Domain is the pod label that names a member's rack or zone. By default each
	// StatefulSet is one.
	Domain string   `yaml:"domain"`
	Settle Duration `yaml:"settle"`
	// Desired is the group's size in the resource, for members that no
	// StatefulSet counts. Several values are added up.
	Desired Path     `yaml:"desired"`
	Primary Selector `yaml:"primary"`
	// FixedPrimary says that nothing promotes another member, so that writes stop
	// while the primary is away.
	FixedPrimary bool `yaml:"fixedPrimary"`
	// PrimaryInStatus is for a product that names its primary only in its resource.
	PrimaryInStatus *PrimaryInStatus `yaml:"primaryInStatus"`
	// Votes is for a product that gives only some of the members a vote.
	Votes Votes `yaml:"votes"`
	// WithoutData selects the members that hold no copy of the data, such as arbiters.
	WithoutData Selector `yaml:"withoutData"`
}

// Validate refuses fields that contradict one another.
func (g *Group) Validate() error {
	isSplit := g.SplitBy != "" || g.PerStatefulSet
	switch {
	case g.Name == "":
		return errors.New("a group needs a name, such as brokers")
	case len(g.Or) > 0 && !g.Selector.IsSet():
		return errors.New("or adds to a selector, and without one a group has every member already")
	case g.SplitBy != "" && g.PerStatefulSet:
		return errors.New("a group takes splitBy or perStatefulSet, not both")
	case isSplit && g.Desired.IsSet():
		return errors.New("desired gives one size, so it cannot go with splitBy or perStatefulSet")
	case g.Domain != "" && !g.Tolerates.ByDomain():
		return errors.New("domain goes with tolerates: one-domain")
	}
	return checkLabelNames(g.SplitBy, g.Domain)
}

// Selects reports whether the pods of a controller are in the group.
func (g *Group) Selects(labels cluster.LabelLayers) bool {
	return g.Selector.Allows(labels) || slices.ContainsFunc(g.Or, func(s Selector) bool { return s.Selects(labels) })
}

// Votes says how many of a group's members vote. The last that hold data go without.
type Votes struct {
	Most int `yaml:"most"`
	// Odd takes one more vote away where their number would be even.
	Odd bool `yaml:"odd"`
}

// Among returns the number of votes in a group of some size.
func (v Votes) Among(members int) int {
	if v.Most > 0 {
		members = min(members, v.Most)
	}
	// Of two members, either may be the one that the clients need.
	if v.Odd && members > 2 && members%2 == 0 {
		members--
	}
	return members
}

// Down is a sign that a Ready member does not serve.
type Down struct {
	Selector Selector `yaml:"selector"`
	// Annotations is a label selector that is given the pod's annotations.
	Annotations Selector `yaml:"annotations"`
	// Why completes "pod x is Ready, but ...".
	Why    string `yaml:"why"`
	Remedy Remedy `yaml:"remedy"`
}

// Validate refuses a sign that every member would show.
func (d *Down) Validate() error {
	if d.Why == "" || (!d.Selector.IsSet() && !d.Annotations.IsSet()) {
		return errors.New("each entry of down needs a why, and a selector or annotations")
	}
	return nil
}

// WhyDown returns the first sign that a pod does not serve, or nil.
func (d *Definition) WhyDown(pod *cluster.Pod) *Down {
	for i := range d.Down {
		down := &d.Down[i]
		if down.Selector.Allows(pod.Labels) && down.Annotations.Allows(pod.Annotations) {
			return down
		}
	}
	return nil
}

// Claims says what becomes of a member that loses its PersistentVolumeClaims.
type Claims struct {
	// Droppable lets the rebalancer delete the claims of a member that is not the
	// primary, given an admin's consent.
	Droppable bool `yaml:"droppable"`
	// HoldAllData says that a member with a claim keeps no data in its hostPath volumes.
	HoldAllData bool `yaml:"holdAllData"`
	// Replace is the product's own way of replacing a member.
	Replace Remedy `yaml:"replace"`
}
