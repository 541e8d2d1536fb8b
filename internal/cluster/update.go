package cluster

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Update returns a Snapshot in which some namespaces have other records. The objects
// that have no namespace go by "". It shares the rest, so it costs little more than
// those namespaces do. The zero Snapshot is one to start from.
//
// The Leases are those among renewed, since a renewal counts as no change.
func (s *Snapshot) Update(origin Origin, changed map[string][]Record, renewed []Record) *Snapshot {
	next := *s
	next.Origin, next.Leases = origin, ofType[*Lease](renewed)
	slices.SortFunc(next.Leases, func(a, b *Lease) int { return a.Ref().Compare(b.Ref()) })
	if len(changed) > 0 || s.contents == nil {
		next.replace(changed)
	}
	next.noteUnreadable()
	next.noteMissingNodes()
	return &next
}

func (s *Snapshot) replace(changed map[string][]Record) {
	before := s.contents
	s.contents = make(map[string]*contents, len(before)+1)
	s.contents[metav1.NamespaceNone] = &contents{}
	maps.Copy(s.contents, before)
	for namespace, records := range changed {
		s.contents[namespace] = newContents(records)
		if len(records) == 0 && namespace != metav1.NamespaceNone {
			delete(s.contents, namespace)
		}
	}
	c := s.contents[metav1.NamespaceNone]
	s.Nodes, s.Volumes, s.StorageClasses, s.Infrastructure, s.Upgrading = c.nodes, c.volumes, c.storageClasses, c.infrastructure, c.upgrading
	s.nodes, s.volumes = c.nodesByName, c.volumesByName
	s.lists, s.others = s.list(slices.Sorted(maps.Keys(s.contents))), nil
	for _, namespace := range s.listed {
		s.others = append(s.others, s.in(namespace).others...)
	}
	s.movePods(changed, before)
}

// movePods writes the lists of the nodes that had a pod of the changed namespaces, or have one now.
func (s *Snapshot) movePods(changed map[string][]Record, before map[string]*contents) {
	isChanged := func(pod *Pod) bool { _, found := changed[pod.Namespace]; return found }
	rewritten := map[string][]*Pod{}
	stayOn := func(node string) []*Pod {
		if pods, begun := rewritten[node]; begun {
			return pods
		}
		return slices.DeleteFunc(slices.Clone(s.podsByNode[node]), isChanged)
	}
	for namespace := range changed {
		if old := before[namespace]; old != nil {
			for _, pod := range old.pods {
				rewritten[pod.Node] = stayOn(pod.Node)
			}
		}
		for _, pod := range s.PodsIn(namespace) {
			if pod.Node != "" && !pod.Finished() {
				rewritten[pod.Node] = append(stayOn(pod.Node), pod)
			}
		}
	}
	byNode := make(map[string][]*Pod, len(s.Nodes))
	maps.Copy(byNode, s.podsByNode)
	maps.Copy(byNode, rewritten)
	maps.DeleteFunc(byNode, func(_ string, pods []*Pod) bool { return len(pods) == 0 })
	s.podsByNode = byNode
}

// ChangedSince names the namespaces whose records may differ from those of an earlier
// Snapshot. It has "" for an object that has none, or is Shared. It leaves the Leases aside.
func (s *Snapshot) ChangedSince(earlier *Snapshot) []string {
	changed := sets.New[string]()
	for _, namespaces := range [][]string{s.listed, earlier.listed} {
		for _, namespace := range namespaces {
			if s.contents[namespace] == earlier.contents[namespace] {
				continue
			}
			changed.Insert(namespace)
			if !slices.Equal(s.in(namespace).shared, earlier.in(namespace).shared) {
				changed.Insert(metav1.NamespaceNone)
			}
		}
	}
	return changed.UnsortedList()
}

// Only returns a Snapshot whose lists have the records of some namespaces, which are in
// order, and the Shared ones of all. Whatever is asked for by name or by node is still found.
func (s *Snapshot) Only(namespaces []string) *Snapshot {
	some := *s
	some.lists, some.others = s.list(namespaces), nil
	for _, namespace := range s.listed {
		if _, isListed := slices.BinarySearch(namespaces, namespace); isListed {
			some.others = append(some.others, s.in(namespace).others...)
		} else {
			some.others = append(some.others, s.in(namespace).shared...)
		}
	}
	return &some
}
