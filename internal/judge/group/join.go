package group

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// The labels that Kubernetes recommends.
const (
	nameLabel      = "app.kubernetes.io/name"
	instanceLabel  = "app.kubernetes.io/instance"
	componentLabel = "app.kubernetes.io/component"
)

// basis is what joins the controllers of a union.
type basis int

const (
	alone basis = iota
	byConfiguration
	byAnnotation
	byDefinition
	byResemblance
)

// union is the controllers that make one workload.
type union struct {
	basis       basis
	controllers []*controller
	// ref and uid start as the name that the union has if it needs one.
	ref cluster.Ref
	uid types.UID
	// resource is set only when no controller leads to it.
	resource cluster.Record
}

// unionKey is equal for the controllers of one union.
type unionKey struct {
	basis      basis
	definition *systems.Definition
	ref        cluster.Ref
	// detail tells apart what has one name.
	detail string
}

// join gathers controllers by the first basis that applies to each.
func (g *gatherer) join(controllers []*controller) []*union {
	unions := make([]*union, 0, len(controllers))
	byKey := make(map[unionKey]*union, len(controllers))
	reached := map[cluster.Record]bool{}
	for _, c := range controllers {
		if resource := g.resourceOf(c); resource != nil {
			reached[resource] = true
		}
		keys, uid := g.keysOf(c)
		var u *union
		for _, key := range keys {
			u = cmp.Or(u, byKey[key])
		}
		if u == nil {
			u = &union{basis: keys[0].basis, ref: keys[0].ref, uid: uid}
			unions = append(unions, u)
		}
		u.controllers = append(u.controllers, c)
		for _, key := range keys {
			byKey[key] = u
		}
	}
	// A resource without a pod is a workload too: it may be meant to have some.
	for _, resource := range g.resources {
		if meta := resource.Metadata(); !reached[resource] {
			unions = append(unions, &union{basis: byDefinition, ref: meta.Ref(), uid: meta.UID, resource: resource})
		}
	}
	return unions
}

// keysOf returns the keys under which a controller meets the others of its
// union, and the UID of the object that the first names.
func (g *gatherer) keysOf(c *controller) ([]unionKey, types.UID) {
	// A hook compares all the StatefulSets of its resource, so nothing parts them.
	inseparable := c.Definition != nil && c.Definition.HasHook()
	named := func(name string) cluster.Ref {
		return cluster.Ref{Namespace: c.Namespace, Kind: cluster.KindWorkload, Name: name}
	}
	switch group := c.annotatedGroup(); {
	case c.configured != nil && !inseparable:
		return []unionKey{{basis: byConfiguration, ref: named(c.configured.Name)}}, ""
	case group != "" && !inseparable:
		return []unionKey{{basis: byAnnotation, ref: named(group)}}, ""
	case c.Definition != nil && c.Definition.Naming == systems.NameEach:
		return []unionKey{{basis: alone, ref: c.Ref}}, c.uid
	case c.Definition != nil && !c.Rule.ByResemblance:
		if ref, uid := g.instanceOf(c); ref.Name != "" {
			return []unionKey{{basis: byDefinition, definition: c.Definition, ref: ref, detail: c.instanceDetail()}}, uid
		}
	case c.set != nil:
		if keys := c.resemblanceKeys(); keys != nil {
			return keys, c.owner().UID
		}
	}
	return []unionKey{{basis: alone, ref: c.Ref}}, c.uid
}

// instanceOf names the instance of its definition that a controller belongs
// to. The name is empty if nothing shows it.
func (g *gatherer) instanceOf(c *controller) (cluster.Ref, types.UID) {
	ref := cluster.Ref{Namespace: c.Namespace, Kind: cluster.KindWorkload}
	if c.Definition.Resource != nil {
		ref.Kind = c.Definition.Resource.GroupKind()
	}
	if resource := g.resourceAt[ref]; resource != nil && c.Rule.OnePerNamespace {
		return resource.Metadata().Ref(), resource.Metadata().UID
	}
	if len(c.Rule.Instance) > 0 {
		ref.Name = c.labels().Get(c.Rule.Instance[0])
	}
	operator := c.operator()
	switch {
	case operator.Kind == ref.Kind:
		ref.Name = operator.Name
		return ref, operator.UID
	case ref.Name == "" && c.Rule.OnePerNamespace:
		ref.Name = c.Definition.Name
	case ref.Name == "" && operator.Kind != "":
		return cluster.Ref{Namespace: c.Namespace, Kind: operator.Kind, Name: operator.Name}, operator.UID
	}
	if resource := g.resourceAt[ref]; resource != nil && ref.Name != "" {
		return ref, resource.Metadata().UID
	}
	return ref, ""
}

// instanceDetail joins the values of the instance's labels after the first.
func (c *controller) instanceDetail() string {
	var detail strings.Builder
	for _, key := range c.Rule.Instance[min(1, len(c.Rule.Instance)):] {
		detail.WriteString(c.labels().Get(key) + "/")
	}
	return detail.String()
}

// resourceOf returns the resource of a controller's instance, or nil.
func (g *gatherer) resourceOf(c *controller) cluster.Record {
	if c.Definition == nil || c.Definition.Resource == nil {
		return nil
	}
	if ref, _ := g.instanceOf(c); ref.Name != "" {
		return g.resourceAt[ref]
	}
	return nil
}

// resemblanceKeys join StatefulSets that run the same image as the same
// component, under one controller or in one release of one application.
func (c *controller) resemblanceKeys() []unionKey {
	labels := c.labels()
	looks := c.image() + " " + labels.Get(componentLabel)
	var keys []unionKey
	if c.owner().Kind != "" {
		keys = append(keys, unionKey{basis: byResemblance, ref: c.set.OwnerRef(), detail: looks})
	}
	if application, release := labels.Get(nameLabel), labels.Get(instanceLabel); application != "" && release != "" {
		ref := cluster.Ref{Namespace: c.Namespace, Kind: cluster.KindWorkload, Name: release}
		keys = append(keys, unionKey{basis: byResemblance, ref: ref, detail: looks + " " + application})
	}
	return keys
}

// name gives each union the name of its workload. One that joins nothing keeps
// its controller's, so that what users have stored under that name stays valid.
func name(unions []*union) {
	wanted := make(map[cluster.Ref]int, len(unions))
	for _, u := range unions {
		if !u.needsOwnName() {
			u.ref, u.uid = u.controllers[0].Ref, u.controllers[0].uid
		}
		wanted[u.ref]++
	}
	// One release or resource can hold several systems. Each then takes the name
	// that its controllers' names begin with.
	for _, u := range unions {
		if wanted[u.ref] == 1 || !u.needsOwnName() || u.hasFixedName() {
			continue
		}
		ref := cluster.Ref{Namespace: u.ref.Namespace, Kind: cluster.KindWorkload, Name: u.sharedPrefix()}
		if wanted[ref] > 0 || ref.Name == "" {
			ref.Name = u.controllers[0].Name
		}
		u.ref, u.uid = ref, ""
		wanted[ref]++
	}
}

func (u *union) needsOwnName() bool {
	return u.hasFixedName() || slices.ContainsFunc(u.controllers, func(c *controller) bool { return c.Ref != u.controllers[0].Ref })
}

func (u *union) hasFixedName() bool {
	switch {
	case u.basis == byConfiguration, u.resource != nil:
		return true
	case u.basis == byDefinition:
		definition := u.controllers[0].Definition
		return definition.Naming == systems.NameByResource || definition.HasHook()
	}
	return false
}

// sharedPrefix returns the words that the names of all the controllers begin with.
func (u *union) sharedPrefix() string {
	shared := strings.Split(u.controllers[0].Name, "-")
	for _, c := range u.controllers {
		words := strings.Split(c.Name, "-")
		for len(shared) > len(words) || !slices.Equal(shared, words[:len(shared)]) {
			shared = shared[:len(shared)-1]
		}
	}
	return strings.Join(shared, "-")
}

// definition returns the one that recognises every controller, or nil.
func (u *union) definition(catalog *systems.Catalog) *systems.Definition {
	if u.resource != nil {
		return catalog.OfResource(u.resource.Metadata().Kind)
	}
	first := u.controllers[0].Definition
	if slices.ContainsFunc(u.controllers, func(c *controller) bool { return c.Definition != first }) {
		return nil
	}
	return first
}
