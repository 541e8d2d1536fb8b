package group

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// draft is a group whose members are indexes into the workload's replicas.
type draft struct {
	cluster.Group
	// rule is nil for a group that no definition describes.
	rule        *systems.Group
	indexes     []int
	controllers []*controller
	// isSigned is true if a sign has given the tolerance.
	isSigned bool
}

func (b *builder) addGroups() {
	b.describeReplicas()
	b.addReplies()
	drafts := b.leaveOutNonVoters(b.draftGroups())
	for _, d := range drafts {
		b.applyStated(d)
		b.addMissing(d)
		b.decideRebuild(d)
	}
	// Members that vote are there to replace a primary, wherever they run.
	if slices.ContainsFunc(drafts, func(d *draft) bool { return d.isSigned || (d.rule != nil && d.rule.Tolerates.Votes()) }) {
		for i := range b.w.Replicas {
			b.w.Replicas[i].Fixed = false
		}
	}
	// A replica can be in two groups, so it is copied only once both have had their say.
	b.w.Groups = make([]cluster.Group, len(drafts))
	for i, d := range drafts {
		b.w.Groups[i] = d.Group
		b.w.Groups[i].Members = b.replicasAt(d.indexes)
		b.w.Groups[i].Down = cluster.Down(b.w.Groups[i].Members)
		if len(drafts) == 1 {
			b.w.Groups[i].Name = ""
		}
	}
}

func (b *builder) replicasAt(indexes []int) []cluster.Replica {
	if len(indexes) == len(b.w.Replicas) {
		return b.w.Replicas
	}
	members := make([]cluster.Replica, len(indexes))
	for i, index := range indexes {
		members[i] = b.w.Replicas[index]
	}
	return members
}

// draftGroups divides the replicas by the first source that says how.
func (b *builder) draftGroups() []*draft {
	joinedByUser := b.basis == byConfiguration || b.basis == byAnnotation
	if joinedByUser {
		if said, _ := b.statedOf(b.controllers); said.tolerates != nil || b.system == nil {
			all := b.draftOf("", b.controllers)
			if slices.ContainsFunc(b.controllers, votesByDefinition) {
				all.Tolerates = cluster.Minority()
			}
			return []*draft{all}
		}
	}
	var drafts []*draft
	switch {
	case b.system != nil:
		drafts = b.draftByDefinition()
	case len(b.controllers) > 1:
		drafts = []*draft{b.draftOf("the StatefulSets that resemble one another", b.controllers)}
	}
	// Sets that only resemble one another may be shards, so each is also a group.
	mayBeShards := b.basis == byResemblance && len(b.controllers) > 1
	for _, c := range b.controllers {
		isDrafted := slices.ContainsFunc(drafts, func(d *draft) bool { return slices.Contains(d.controllers, c) })
		if !isDrafted || mayBeShards {
			drafts = append(drafts, b.draftOf(c.Kind.Name()+" "+c.Name, []*controller{c}))
		}
	}
	return drafts
}

func votesByDefinition(c *controller) bool {
	return c.Definition != nil && slices.ContainsFunc(c.Definition.Groups, func(rule systems.Group) bool {
		return rule.Tolerates.Votes() && rule.Selects(c.labels())
	})
}

// draftOf starts a group of all the replicas of some controllers.
func (b *builder) draftOf(name string, controllers []*controller) *draft {
	d := &draft{Group: cluster.Group{Name: name}, controllers: controllers, indexes: make([]int, 0, len(b.w.Replicas))}
	for _, c := range controllers {
		listed := 0
		for i, owner := range b.controllerOf {
			if owner == c {
				d.indexes = append(d.indexes, i)
				listed++
			}
		}
		if c.set != nil && !c.set.Terminating() {
			listed = c.set.Replicas
		}
		d.Desired += listed
	}
	return d
}

// draftByDefinition selects whole controllers, since a label that comes and
// goes on a pod must not take it out of its group.
func (b *builder) draftByDefinition() []*draft {
	var drafts []*draft
	for i := range b.system.Groups {
		rule := &b.system.Groups[i]
		var names []string
		byName := map[string][]*controller{}
		for _, c := range b.controllers {
			if !rule.Selects(c.labels()) {
				continue
			}
			name := groupName(rule, c)
			if byName[name] == nil {
				names = append(names, name)
			}
			byName[name] = append(byName[name], c)
		}
		// A group that has lost every pod is still wanted if the resource says so.
		if names == nil && b.resource != nil && b.desiredByResource(rule) > 0 {
			names = []string{"the " + rule.Name}
		}
		for _, name := range names {
			d := b.draftOf(name, byName[name])
			d.rule, d.Tolerates = rule, rule.Tolerates
			drafts = append(drafts, d)
		}
	}
	return drafts
}

func groupName(rule *systems.Group, c *controller) string {
	switch {
	case rule.PerStatefulSet:
		return rule.Name + " " + c.Name
	case rule.SplitBy != "":
		return rule.Name + " " + cmp.Or(c.labels().Get(rule.SplitBy), "(unnamed)")
	}
	return "the " + rule.Name
}

// applyStated lets the configuration and the annotations overrule a definition,
// and then gives the members what follows from the group.
func (b *builder) applyStated(d *draft) {
	said, problems := b.statedOf(d.controllers)
	for _, problem := range problems {
		b.noteMalformed(cluster.PartGroups, problem)
	}
	var settle time.Duration
	if d.rule != nil {
		settle = time.Duration(d.rule.Settle)
	}
	if said.settle != nil {
		settle = *said.settle
	}
	if said.tolerates != nil {
		d.Tolerates = *said.tolerates
	} else if d.Tolerates.AllButOne() {
		b.inferTolerance(d)
	}
	d.Settles = settle > 0
	for _, i := range d.indexes {
		replica := &b.w.Replicas[i]
		replica.Settle = max(replica.Settle, settle)
		if said.settle != nil || settle > 0 || d.Desired < 2 {
			replica.CatchUp = 0
		}
		if d.Tolerates.ByDomain() {
			replica.Domain = b.domainOf(d, replica)
		}
	}
}

// domainOf names the rack or zone of a replica, or returns "" if it is not known.
func (b *builder) domainOf(d *draft, replica *cluster.Replica) string {
	definedByDomain := d.rule != nil && d.rule.Tolerates.ByDomain()
	switch {
	case definedByDomain && d.rule.Domain != "":
		return replica.Labels().Get(d.rule.Domain)
	case replica.Set != nil && (definedByDomain || len(d.controllers) > 1):
		return cmp.Or(replica.Set.Rack, replica.Set.Name)
	}
	return b.snapshot.ZoneOf(replica.Node())
}

func (b *builder) desiredByResource(rule *systems.Group) int {
	record, ok := b.w.Resource.(*systems.Record)
	if !ok || rule == nil || !rule.Desired.IsSet() {
		return 0
	}
	return record.Sum(rule.Desired)
}

// addMissing adds the members that the resource asks for and nothing else shows.
func (b *builder) addMissing(d *draft) {
	desired := b.desiredByResource(d.rule)
	// A workload that holds a part of the resource's pods cannot tell who is missing.
	holdsAll := b.basis == byDefinition
	if desired <= d.Desired || !holdsAll {
		return
	}
	for _, replica := range unnamedReplicas(b.w.Name+" "+d.rule.Name, d.Desired, desired) {
		d.indexes = append(d.indexes, len(b.w.Replicas))
		b.w.Replicas = append(b.w.Replicas, replica)
	}
	b.w.Desired += desired - d.Desired
	d.Desired = desired
}

// describeReplicas adds what the node, the StatefulSet and the definition say
// of each replica, whoever has drawn the groups.
func (b *builder) describeReplicas() {
	for i, c := range b.controllerOf {
		replica := &b.w.Replicas[i]
		replica.HoldsData = len(replica.Claims) > 0
		if node := b.snapshot.Node(replica.Node()); node != nil {
			replica.OnDownNode = node.Down
		} else if replica.Node() != "" && replica.Pod.Healthy() {
			replica.OnDeletedNode = b.snapshot.NodeDeleted(replica.Node())
		}
		// A dump can be later than its newest event, so there the controller's count decides.
		if c.set != nil && (!b.snapshot.FromFiles || c.set.StatusAvailable < c.set.Replicas) {
			replica.Settle = c.set.MinReady
		}
		if c.Definition != nil {
			b.describeByDefinition(replica, c)
		}
	}
}

func (b *builder) describeByDefinition(replica *cluster.Replica, c *controller) {
	record, _ := b.w.Resource.(*systems.Record)
	labels := c.labelsOf(replica.Pod)
	for i := range c.Definition.Groups {
		if rule := &c.Definition.Groups[i]; rule.Selects(c.labels()) {
			replica.Primary = replica.Primary || rule.Primary.Selects(labels) || rule.PrimaryInStatus.Names(record, replica.Name)
			replica.Fixed = replica.Fixed || (replica.Primary && rule.FixedPrimary)
			replica.HoldsData = replica.HoldsData && !rule.WithoutData.Selects(labels)
		}
	}
	if replica.Pod == nil {
		return
	}
	if down := c.Definition.WhyDown(replica.Pod); down != nil {
		replica.NotServing = down.Why
	}
}
