package racks

import (
	"cmp"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// peers reports whether two racks must agree on the fields of a scope.
func peers(a, b *Rack, scope cluster.TemplateScope) bool {
	return scope == cluster.ScopeCluster ||
		a.Set.Datacenter == b.Set.Datacenter && (scope == cluster.ScopeDatacenter || a.Config == b.Config)
}

func agree(a, b *Rack) bool {
	for scope, digest := range a.Set.Template.Digests {
		if digest != b.Set.Template.Digests[scope] && peers(a, b, cluster.TemplateScope(scope)) {
			return false
		}
	}
	return true
}

func agreesWithAll(rack *Rack, others []*Rack) bool {
	return !slices.ContainsFunc(others, func(other *Rack) bool { return !agree(rack, other) })
}

// groupByTemplate puts each rack in the first group that it wholly agrees
// with. Agreement is not transitive across datacenters, so the racks are taken
// by name, which keeps the groups from depending on the spec's order.
func groupByTemplate(racks []*Rack) [][]*Rack {
	var groups [][]*Rack
	for _, rack := range slices.SortedStableFunc(slices.Values(racks), byName) {
		if !rack.inUse() {
			continue
		}
		i := slices.IndexFunc(groups, func(group []*Rack) bool { return agreesWithAll(rack, group) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], rack)
	}
	return groups
}

// Skew is the number of distinct templates less one.
func (s *Survey) Skew() int { return max(len(s.Templates)-1, 0) }

// Checkpoint returns the rack at which the spec tells the rollout to stop, if
// it has stopped there and that explains all the skew there is. A canary or a
// partition that was left in the spec excuses nothing else.
func (s *Survey) Checkpoint() *Rack {
	racks := s.InUse()
	for i, rack := range racks {
		if rack.atPartition() || s.Canary && i == 0 && s.Skew() > 0 {
			if len(groupByTemplate(racks[:i+1])) == 1 && len(groupByTemplate(racks[i+1:])) <= 1 {
				return rack
			}
			break
		}
	}
	return nil
}

// Difference is a field on which racks that should agree do not.
type Difference struct {
	// Container is empty for a field of the pod, and Field is empty when some
	// racks lack the whole container.
	Container, Field string
	Sides            []Side
}

// Side is the racks that have the same value for a field.
type Side struct {
	Racks []*Rack
	Unset bool
	// Image is the value if it is an image. No other value is known.
	Image string

	digest cluster.Digest
}

// Differences lists how the racks' templates differ, images first.
func (s *Survey) Differences() []Difference {
	racks := slices.SortedStableFunc(slices.Values(s.InUse()), byName)
	var fields []cluster.TemplateField
	for _, rack := range racks {
		fields = append(fields, rack.Set.Template.Fields...)
	}
	slices.SortFunc(fields, compareFields)
	fields = slices.CompactFunc(fields, func(a, b cluster.TemplateField) bool { return compareFields(a, b) == 0 })

	var differences []Difference
	for _, field := range fields {
		for _, group := range groupPeers(racks, field.Scope) {
			if difference := compareField(group, field); len(difference.Sides) > 1 {
				differences = append(differences, difference)
			}
		}
	}
	slices.SortStableFunc(differences, func(a, b Difference) int { return cmp.Compare(a.rank(), b.rank()) })
	return differences
}

func (d Difference) rank() int {
	switch d.Field {
	case "":
		return 0
	case fieldImage:
		return 1
	}
	return 2
}

func groupPeers(racks []*Rack, scope cluster.TemplateScope) [][]*Rack {
	var groups [][]*Rack
	for _, rack := range racks {
		i := slices.IndexFunc(groups, func(group []*Rack) bool { return peers(rack, group[0], scope) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], rack)
	}
	return groups
}

// compareField sorts racks by their value for a field. A container that some
// lack is one difference, reported for its name, and not one for each field.
func compareField(racks []*Rack, field cluster.TemplateField) Difference {
	difference := Difference{Container: field.Container, Field: field.Name}
	if field.Container != "" && field.Name == "name" {
		difference.Field = ""
	}
	for _, rack := range racks {
		template := rack.Set.Template
		image, present := template.Images[field.Container]
		if !present && field.Container != "" && difference.Field != "" {
			continue
		}
		side := Side{Unset: true}
		if i, found := slices.BinarySearchFunc(template.Fields, field, compareFields); found {
			side = Side{digest: template.Fields[i].Digest}
		}
		if field.Name == fieldImage {
			side.Image = image
		}
		i := slices.IndexFunc(difference.Sides, func(other Side) bool { return other.digest == side.digest })
		if i < 0 {
			i, difference.Sides = len(difference.Sides), append(difference.Sides, side)
		}
		difference.Sides[i].Racks = append(difference.Sides[i].Racks, rack)
	}
	return difference
}
