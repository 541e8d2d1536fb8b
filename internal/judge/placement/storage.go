package placement

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Storage says where new claims could get volumes. Unlike its Index, it is not
// safe for concurrent use.
type Storage struct {
	index *Index
	// freeOn holds each node's volumes that nobody has claimed, smallest first.
	freeOn map[*cluster.Node][]*cluster.Volume
	// serving is keyed by a ClaimSpec's text, since the struct holds a slice.
	serving map[string]*NodeSet
}

// Storage surveys the Snapshot's unclaimed volumes.
func (x *Index) Storage() *Storage {
	s := &Storage{index: x, freeOn: map[*cluster.Node][]*cluster.Volume{}, serving: map[string]*NodeSet{}}
	var free []*cluster.Volume
	for _, volume := range x.snapshot.Volumes {
		if volume.Phase == corev1.VolumeAvailable && volume.ClaimedBy.Name == "" && !volume.Terminating() {
			free = append(free, volume)
		}
	}
	slices.SortFunc(free, func(a, b *cluster.Volume) int {
		return cmp.Or(cmp.Compare(a.Bytes, b.Bytes), cmp.Compare(a.Name, b.Name))
	})
	for _, volume := range free {
		for _, node := range x.Reach(volume.Reach).nodes {
			s.freeOn[node] = append(s.freeOn[node], volume)
		}
	}
	return s
}

// class returns the class that a new claim would have, or nil. Of several
// default classes the newest applies.
func (s *Storage) class(spec cluster.ClaimSpec) *cluster.StorageClass {
	var chosen *cluster.StorageClass
	for _, class := range s.index.snapshot.StorageClasses {
		if !spec.DefaultClass && class.Name == spec.Class {
			return class
		}
		if spec.DefaultClass && class.Default &&
			(chosen == nil || cmp.Or(class.Created.Compare(chosen.Created), cmp.Compare(chosen.Name, class.Name)) > 0) {
			chosen = class
		}
	}
	return chosen
}

// Serving returns the nodes on which one new claim could have a volume. Several
// claims may not all be served there; an Order tells.
func (s *Storage) Serving(spec cluster.ClaimSpec) *NodeSet {
	key := fmt.Sprintf("%+v", spec)
	if s.serving[key] == nil {
		order := s.Order([]cluster.ClaimSpec{spec})
		s.serving[key] = s.index.all.where(func(node *cluster.Node) bool { return order != nil && order.FilledOn(node) })
	}
	return s.serving[key]
}

// Order is some new claims that one pod needs together.
type Order struct {
	storage *Storage
	specs   []cluster.ClaimSpec
	classes []*cluster.StorageClass
}

// Order returns nil if a claim's class does not wait for its consumer: it
// would pick a volume before the scheduler has picked the node.
func (s *Storage) Order(specs []cluster.ClaimSpec) *Order {
	// The scheduler too serves the smallest claim first.
	bySize := func(a, b cluster.ClaimSpec) int { return cmp.Compare(a.Bytes, b.Bytes) }
	o := &Order{storage: s, specs: slices.SortedStableFunc(slices.Values(specs), bySize)}
	for _, spec := range o.specs {
		class := s.class(spec)
		if class == nil || !class.WaitForConsumer {
			return nil
		}
		o.classes = append(o.classes, class)
	}
	return o
}

// FilledOn reports whether each claim could have a volume of its own on a node.
func (o *Order) FilledOn(node *cluster.Node) bool {
	var taken []*cluster.Volume
	for i, spec := range o.specs {
		if o.storage.provisions(o.classes[i], spec, node) {
			continue
		}
		free := o.storage.freeOn[node]
		found := slices.IndexFunc(free, func(volume *cluster.Volume) bool {
			return volume.Class == o.classes[i].Name && satisfies(volume, spec) && !slices.Contains(taken, volume)
		})
		if found < 0 {
			return false
		}
		taken = append(taken, free[found])
	}
	return true
}

// provisions is false of a claim with a selector, which provisioners refuse.
func (s *Storage) provisions(class *cluster.StorageClass, spec cluster.ClaimSpec, node *cluster.Node) bool {
	return class.Provisioner != storagehelpers.NotSupportedProvisioner && spec.Selector == "" &&
		s.index.Reach(class.Reach).Has(node.Name)
}

func satisfies(volume *cluster.Volume, spec cluster.ClaimSpec) bool {
	lacks := func(mode corev1.PersistentVolumeAccessMode) bool { return !slices.Contains(volume.AccessModes, mode) }
	if volume.Bytes < spec.Bytes || volume.Block != spec.Block || slices.ContainsFunc(spec.AccessModes, lacks) {
		return false
	}
	selector, err := labels.Parse(spec.Selector)
	return err == nil && selector.Matches(volume.Labels)
}
