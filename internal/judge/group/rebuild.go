package group

import (
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// decideRebuild says whether a member of a group may lose its claims.
func (b *builder) decideRebuild(d *draft) {
	d.WhyNoRebuild = b.whyNoRebuild(d)
	d.Rebuilds = d.WhyNoRebuild == ""
	if b.system == nil || b.system.Claims.Replace == nil {
		return
	}
	steps, names := b.system.Claims.Replace, systems.NamesOf(b.w)
	d.Replace = func(pod string) finding.Remedy { return steps.For(names.WithPod(pod)) }
}

func (b *builder) whyNoRebuild(d *draft) string {
	for _, c := range d.controllers {
		knowsOperator := c.Definition != nil && c.Definition.InstalledBy != systems.ByChart
		switch {
		case c.Definition != nil && !c.Definition.Claims.Droppable:
			return fmt.Sprintf("a member of %s must be replaced, not emptied", c.Definition)
		case c.operator().Kind != "" && !knowsOperator:
			return fmt.Sprintf("no definition says whether the operator of %s refills an empty replica", c.operator().Kind)
		}
	}
	isPrimary := func(i int) bool { return b.w.Replicas[i].Primary }
	switch {
	case slices.ContainsFunc(d.controllers, hasPrimaryByDefinition) && !slices.ContainsFunc(d.indexes, isPrimary):
		return "no pod is labelled as the primary, so any may be"
	case b.basis == byResemblance && len(b.controllers) > 1:
		return "its StatefulSets only resemble one another, and may hold different data"
	case slices.ContainsFunc(d.controllers, func(c *controller) bool { return c.product() != d.controllers[0].product() }):
		return "its group joins different applications, which are no copies of one another"
	}
	return ""
}

func hasPrimaryByDefinition(c *controller) bool {
	return c.Definition != nil && slices.ContainsFunc(c.Definition.Groups, func(rule systems.Group) bool {
		return rule.Primary.IsSet() || rule.PrimaryInStatus != nil
	})
}

// product is all that shows which application a controller runs.
type product struct {
	definition       *systems.Definition
	image, name, app string
}

func (c *controller) product() product {
	labels := c.labels()
	return product{definition: c.Definition, image: c.image(), name: labels.Get(nameLabel), app: labels.Get("app")}
}
