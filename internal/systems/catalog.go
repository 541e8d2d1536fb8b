package systems

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
)

//go:embed definitions/*.yaml
var files embed.FS

// builtin is a constant that takes a few milliseconds to compute.
var builtin = sync.OnceValue(func() *Catalog {
	catalog, err := compileFiles(files)
	if err != nil {
		// The files are part of the program, and every test reads them.
		panic(err)
	}
	return catalog
})

// Builtin returns the definitions that come with Holdpoint.
func Builtin() *Catalog { return builtin() }

// IsBuiltin is false of a definition from the configuration.
func (d *Definition) IsBuiltin() bool { return Builtin().Named(d.Name) == d }

// Catalog is a compiled set of definitions. It never changes.
type Catalog struct {
	// All is in order of precedence.
	All []*Definition

	byName map[string]*Definition
	byKind map[cluster.Kind]*Definition
	// Each rule for members is filed under its owner, or else a label that it
	// requires, so that a controller is tried against a few rules only.
	rulesByOwner map[cluster.Kind][]Membership
	rulesByLabel map[string][]Membership
	annotations  []annotationReader
	helpers      []Selector
}

// Membership is the rule by which a definition recognises some pods.
type Membership struct {
	Definition *Definition
	Rule       *Members
	precedence int
}

func compileFiles(folder fs.FS) (*Catalog, error) {
	names, err := fs.Glob(folder, "definitions/*.yaml")
	if err != nil {
		return nil, err
	}
	definitions := make([]*Definition, len(names))
	for i, name := range names {
		text, err := fs.ReadFile(folder, name)
		if err != nil {
			return nil, err
		}
		definitions[i] = &Definition{}
		if err := strictyaml.Unmarshal(text, definitions[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if err := complete(definitions, nil); err != nil {
		return nil, err
	}
	yields := func(d *Definition) int { return slices.Index([]Installer{ByChart}, d.InstalledBy) }
	slices.SortStableFunc(definitions, func(a, b *Definition) int { return cmp.Compare(yields(a), yields(b)) })
	return compile(definitions)
}

// With returns a catalog in which these definitions come first, and replace
// those of the same names. It takes the definitions over. Its error is a
// *ConflictError.
func (c *Catalog) With(definitions []*Definition) (*Catalog, error) {
	if err := complete(definitions, c.All); err != nil {
		return nil, err
	}
	replaced := func(old *Definition) bool {
		return slices.ContainsFunc(definitions, func(d *Definition) bool { return d.Name == old.Name })
	}
	return compile(slices.Concat(definitions, slices.DeleteFunc(slices.Clone(c.All), replaced)))
}

// complete fills in what follows from the text of new definitions.
func complete(definitions, earlier []*Definition) error {
	for _, d := range definitions {
		if err := d.takeOverLike(slices.Concat(definitions, earlier)); err != nil {
			return err
		}
		if err := d.takeOverProbes(slices.Concat(definitions, earlier)); err != nil {
			return err
		}
		if d.Resource != nil {
			d.Resource.reads = d.resourceReads()
		}
		for i := range d.Budgets {
			d.Budgets[i].definition = d
		}
	}
	return nil
}

func (d *Definition) takeOverLike(all []*Definition) error {
	if d.Like == "" {
		return nil
	}
	i := slices.IndexFunc(all, func(other *Definition) bool { return other.Name == d.Like })
	switch {
	case i < 0 || all[i].Like != "":
		return fmt.Errorf("system %s is like %s, which must be a system that is like no other", d.Name, d.Like)
	case d.DescribesHealth() || d.Rolls != "":
		return fmt.Errorf("system %s is like %s, and so takes no states, operator or rolls of its own", d.Name, d.Like)
	}
	d.States, d.Operator, d.Rolls = all[i].States, all[i].Operator, all[i].Rolls
	return d.Validate()
}

func compile(definitions []*Definition) (*Catalog, error) {
	c := &Catalog{
		All: definitions, byName: map[string]*Definition{}, byKind: map[cluster.Kind]*Definition{},
		rulesByOwner: map[cluster.Kind][]Membership{}, rulesByLabel: map[string][]Membership{},
	}
	rules := 0
	for _, d := range definitions {
		if c.byName[d.Name] != nil {
			return nil, &ConflictError{Definition: d, problem: fmt.Sprintf("system %s is defined twice", d.Name)}
		}
		c.byName[d.Name] = d
		for _, resource := range d.Resources() {
			if other := c.byKind[resource.GroupKind()]; other != nil {
				return nil, readTwice(resource.GroupKind(), other, d)
			}
			c.byKind[resource.GroupKind()] = d
		}
		for i := range d.Members {
			c.file(Membership{Definition: d, Rule: &d.Members[i], precedence: rules})
			rules++
		}
		c.annotations = append(c.annotations, d.annotationReaders()...)
		c.addHelpers(d)
	}
	return c, nil
}

func (c *Catalog) file(m Membership) {
	if owner := cluster.Kind(m.Rule.Owner); owner != "" {
		c.rulesByOwner[owner] = append(c.rulesByOwner[owner], m)
		return
	}
	label := m.Rule.Selector.requiredLabel()
	c.rulesByLabel[label] = append(c.rulesByLabel[label], m)
}

// Resources returns the definition's resource and the related ones.
func (d *Definition) Resources() []*Resource {
	var resources []*Resource
	if d.Resource != nil {
		resources = append(resources, d.Resource)
	}
	for i := range d.RelatedResources {
		resources = append(resources, &d.RelatedResources[i])
	}
	return resources
}

// Resources returns every resource that a definition reads.
func (c *Catalog) Resources() []*Resource {
	var resources []*Resource
	for _, d := range c.All {
		resources = append(resources, d.Resources()...)
	}
	return resources
}

// KindsWith returns the kinds whose hooks make records of these models.
func (c *Catalog) KindsWith(models ...Model) []cluster.Kind {
	var kinds []cluster.Kind
	for _, resource := range c.Resources() {
		if resource.Hook != "" && slices.Contains(models, resource.Hook.Hook().Model) {
			kinds = append(kinds, resource.GroupKind())
		}
	}
	return kinds
}

// Hashed returns the chain of keys to each object that a snapshot of a kind hashes.
func (c *Catalog) Hashed(kind cluster.Kind) [][]string {
	var chains [][]string
	for _, resource := range c.Resources() {
		for _, path := range resource.Hash {
			if resource.GroupKind() == kind {
				chains = append(chains, path.keys())
			}
		}
	}
	return chains
}

// Leases returns the sorted names of the operators' Leases.
func (c *Catalog) Leases() []string {
	var names []string
	for _, d := range c.All {
		if d.Operator != nil {
			names = append(names, d.Operator.Leases...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ReadsByConvention reports whether a kind's status is read as any owner's is.
func (c *Catalog) ReadsByConvention(kind cluster.Kind) bool {
	return kind.IsCustom() && !kind.IsPlatforms() && c.byKind[kind] == nil && len(validation.IsDNS1123Subdomain(kind.Group())) == 0
}

// Named returns the definition of this name, or nil.
func (c *Catalog) Named(name string) *Definition { return c.byName[name] }

// OfResource returns the definition whose instances are of this kind, or nil.
func (c *Catalog) OfResource(kind cluster.Kind) *Definition {
	d := c.byKind[kind]
	if d == nil || d.Resource == nil || d.Resource.GroupKind() != kind {
		return nil
	}
	return d
}

// HookOf returns the hook that reads a kind of instance, or the zero Hook.
func (c *Catalog) HookOf(kind cluster.Kind) Hook {
	if d := c.OfResource(kind); d != nil {
		return d.Resource.Hook.Hook()
	}
	return Hook{}
}

// Recognise returns the first rule that takes in the pods of a controller. Its
// Definition is nil if there is none.
func (c *Catalog) Recognise(layers cluster.LabelLayers, owner cluster.Kind, stateful bool) Membership {
	// The conversion allocates, so it is made once and not for each rule.
	set := labels.Labels(layers)
	var first Membership
	try := func(rules []Membership) {
		for _, m := range rules {
			if first.Definition != nil && first.precedence <= m.precedence {
				return
			}
			if (stateful || m.Rule.WithoutClaims) && m.Rule.Matches(set, owner) {
				first = m
			}
		}
	}
	try(c.rulesByOwner[owner])
	for _, layer := range layers {
		for key := range layer.All() {
			try(c.rulesByLabel[key])
		}
	}
	return first
}

// Explain returns what a definition says of a budget that holds a pod of a
// workload, or nil if the budget is what it seems.
func (c *Catalog) Explain(budget *cluster.Budget, w *cluster.Workload, pod *cluster.Pod) *Budget {
	for _, d := range c.All {
		for i := range d.Budgets {
			rule := &d.Budgets[i]
			ofMembersOnly := len(d.Members) > 0 && !rule.Pods.IsSet() && rule.Owner == ""
			if ofMembersOnly && w.Definition != d.Name {
				continue
			}
			if rule.Matches(budget) && rule.Pods.Matches(cluster.LabelLayers{pod.Labels}, pod.Owner().Kind) {
				return rule
			}
		}
	}
	return nil
}
