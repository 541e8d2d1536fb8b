package racks

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Survey sets what a resource declares beside what exists.
type Survey struct {
	*Cluster
	// Racks are in the operator's order, those that the spec does not declare last.
	Racks []*Rack
	// Templates has the racks that run pods, grouped by the template they run.
	Templates [][]*Rack
	// Unplaced names the StatefulSets that belong to no rack.
	Unplaced []string
	Clock    cluster.Clock

	snapshot *cluster.Snapshot
	tasks    []*Task
}

// Rack is a rack with its StatefulSet, which is nil if it has none.
type Rack struct {
	RackSpec
	Set      *cluster.Set
	Replicas []cluster.Replica
	// undeclared is true of a StatefulSet that is of no rack in the spec, or is a rack's second.
	undeclared bool
}

// NewSurvey surveys a workload, or returns nil if its resource is not a
// Cluster. tasks may include those of other workloads.
func NewSurvey(snapshot *cluster.Snapshot, w *cluster.Workload, tasks []*Task, clock cluster.Clock) *Survey {
	c, ok := w.Resource.(*Cluster)
	if !ok {
		return nil
	}
	s := &Survey{Cluster: c, snapshot: snapshot, Clock: clock}
	for _, spec := range c.Racks {
		s.Racks = append(s.Racks, &Rack{RackSpec: spec})
	}
	for _, set := range w.Sets {
		s.place(set, w.Replicas)
	}
	for _, task := range tasks {
		if task.concerns(c) {
			s.tasks = append(s.tasks, task)
		}
	}
	s.Templates = groupByTemplate(s.Racks)
	return s
}

func (s *Survey) place(set *cluster.Set, replicas []cluster.Replica) {
	if set.Terminating() {
		return
	}
	if set.Rack == "" || set.Template == nil {
		s.Unplaced = append(s.Unplaced, set.Name)
		return
	}
	rack := s.Rack(set.Rack)
	if rack == nil || rack.Set != nil {
		rack = &Rack{RackSpec: RackSpec{Name: set.Rack, Empty: true}, undeclared: true}
		s.Racks = append(s.Racks, rack)
	}
	rack.Set = set
	for _, replica := range replicas {
		if replica.Set == set {
			rack.Replicas = append(rack.Replicas, replica)
		}
	}
}

// Rack returns the rack with this name or label, or nil. To make a label of a
// name, operators drop characters by rules that have changed over time.
func (s *Survey) Rack(name string) *Rack {
	i := slices.IndexFunc(s.Racks, func(r *Rack) bool { return r.Name == name })
	if i < 0 && name != "" {
		i = slices.IndexFunc(s.Racks, func(r *Rack) bool { return essence(r.Name) == essence(name) })
	}
	if i < 0 {
		return nil
	}
	return s.Racks[i]
}

func essence(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// inUse reports whether the rack has a template that pods run or are to run.
func (r *Rack) inUse() bool {
	return r.Set != nil && (!r.Empty || r.Set.Replicas > 0)
}

// Down returns the rack's replicas that are not serving.
func (r *Rack) Down() []cluster.Replica {
	return slices.DeleteFunc(slices.Clone(r.Replicas), cluster.Replica.Healthy)
}

// Settled reports whether every pod of the rack is serving on its template.
func (r *Rack) Settled() bool {
	return r.Set != nil && r.Set.Observed() && !slices.ContainsFunc(r.Replicas, func(replica cluster.Replica) bool {
		return !replica.Healthy() || replica.Outdated()
	})
}

// atPartition reports whether the rack's rollout has gone as far as the spec
// lets it. Without pods to go by, the partition is taken at its word.
func (r *Rack) atPartition() bool {
	if !r.Partitioned || len(r.Set.Pods) == 0 {
		return r.Partitioned && r.Set.Partition > 0
	}
	outdated := slices.DeleteFunc(slices.Clone(r.Replicas), func(replica cluster.Replica) bool { return !replica.Outdated() })
	return len(outdated) > 0 && !slices.ContainsFunc(outdated, func(replica cluster.Replica) bool { return !r.Set.HoldsBack(replica.Ordinal) })
}

// Ailing reports whether a pod that no partition holds back is not serving.
func (r *Rack) Ailing() bool {
	return slices.ContainsFunc(r.Down(), func(replica cluster.Replica) bool {
		return replica.Pod != nil && !r.Set.HoldsBack(replica.Ordinal)
	})
}

// Missing returns the racks that should have a StatefulSet and have none.
func (s *Survey) Missing() []*Rack {
	return s.racksWhere(func(r *Rack) bool { return r.Set == nil && !r.Empty })
}

// Undeclared returns the racks that the spec does not ask for, and that run pods.
func (s *Survey) Undeclared() []*Rack {
	return s.racksWhere(func(r *Rack) bool { return r.undeclared && r.inUse() })
}

// InUse returns the racks that run pods or are about to.
func (s *Survey) InUse() []*Rack { return s.racksWhere((*Rack).inUse) }

func (s *Survey) racksWhere(keep func(*Rack) bool) []*Rack {
	return slices.DeleteFunc(slices.Clone(s.Racks), func(r *Rack) bool { return !keep(r) })
}

// Unmet returns the demands of the spec that no rack meets. One that some
// racks meet is skew.
func (s *Survey) Unmet() []Demand {
	racks := s.InUse()
	return slices.DeleteFunc(slices.Clone(s.Demands), func(d Demand) bool {
		return len(racks) == 0 || slices.ContainsFunc(racks, func(r *Rack) bool { return !d.deniedBy(r.Set.Template) })
	})
}

// deniedBy is false of a template that does not show the field at all.
func (d Demand) deniedBy(template *cluster.Template) bool {
	actual := template.ServerVersion
	if d.Container != "" {
		actual = template.Images[d.Container]
	}
	return actual != "" && actual != d.Value
}

// Replicas returns how many pods the racks' StatefulSets ask for.
func (s *Survey) Replicas() int {
	total := 0
	for _, rack := range s.InUse() {
		total += rack.Set.Replicas
	}
	return total
}

// firstStart is how soon after it is scheduled a pod's turning Ready is taken
// for its first. A later change is a probe that flapped or a restart.
const firstStart = 30 * time.Minute

// LastProgress estimates when these racks last moved, from timestamps that no
// loop resets. A new revision in any rack counts.
func (s *Survey) LastProgress(racks []*Rack) time.Time {
	last := s.Created
	for _, rack := range s.InUse() {
		last = cluster.Latest(last, rack.Set.Created, s.snapshot.RevisionCreated(rack.Set.StatefulSet))
	}
	for _, rack := range racks {
		if rack.Set == nil {
			continue
		}
		for _, pod := range rack.Set.Pods {
			started := cluster.Latest(pod.Created, pod.Scheduled)
			last = cluster.Latest(last, started, pod.Deleted())
			if pod.Healthy() && pod.ReadyChanged.Sub(started) < firstStart {
				last = cluster.Latest(last, pod.ReadyChanged)
			}
		}
	}
	return last
}

// Newest returns the racks whose template was written last, or all of them if
// the Snapshot does not tell.
func (s *Survey) Newest() []*Rack {
	racks := s.InUse()
	written := func(r *Rack) time.Time { return s.snapshot.RevisionCreated(r.Set.StatefulSet) }
	var newest time.Time
	for _, rack := range racks {
		if written(rack).IsZero() {
			return racks
		}
		newest = cluster.Latest(newest, written(rack))
	}
	return slices.DeleteFunc(racks, func(r *Rack) bool { return written(r).Before(newest) && r.Settled() })
}

// Names returns the names of some racks.
func Names(racks []*Rack) []string {
	names := make([]string, len(racks))
	for i, rack := range racks {
		names[i] = rack.Name
	}
	return names
}

func byName(a, b *Rack) int { return cmp.Compare(a.Name, b.Name) }
