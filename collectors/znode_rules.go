package collectors

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

const (
	operatorFails = "the operator fails at every reconcile and no longer keeps the status"
	cannotScale   = "the operator can neither scale nor update the ensemble"
)

// znodeMismatches compares the flag and the sizes with the operator's znodes.
// The rules about znodes that exist or should wait for no condition, since the
// faults that they find keep the conditions from ever being met.
func (z *ensemble) znodeMismatches() []mismatch {
	if z.answers.Znodes.State == pravega.ZnodesPresent {
		return append(z.flagUnsetOverZnode(), z.sizeMismatches()...)
	}
	return append(z.missingZnode(), z.scaleBlocked()...)
}

func (z *ensemble) flagUnsetOverZnode() []mismatch {
	if z.resource.MetaRootCreated {
		return nil
	}
	return []mismatch{{
		rule:   "flag_false_znode_exists",
		detail: "status.metaRootCreated is false, but znode " + z.resource.Znode() + " exists",
		effect: operatorFails,
		remedy: finding.Advise("Set the flag:", z.setFlag()).Then(restartOperator),
	}}
}

func (z *ensemble) sizeMismatches() []mismatch {
	data := z.answers.Znodes.Data
	m := mismatch{
		detail: fmt.Sprintf("znode %s holds %q, but the StatefulSet has %s", z.resource.Znode(), data, finding.Plural(z.set.Replicas, "replica")),
		effect: "a scale-down may leave dead members in the quorum",
		remedy: finding.Advise("Write the right size:", z.zkCli("set", z.resource.Znode(), pravega.FormatSize(z.set.Replicas))),
	}
	switch size, valid := pravega.ParseSize(data); {
	case !valid:
		m.rule = "size_invalid"
	case size == z.set.Replicas, size == z.resource.Replicas:
		// The operator writes a new size before it scales the set.
		return nil
	case size < z.set.Replicas:
		m.rule, m.effect = "size_drift", "an ordinary drain would remove a member from the ensemble"
	default:
		m.rule = "size_drift"
	}
	return []mismatch{m}
}

// missingZnode is for a metadata znode that is absent or not known.
func (z *ensemble) missingZnode() []mismatch {
	flag, state, path := z.resource.MetaRootCreated, z.answers.Znodes.State, z.resource.Znode()
	due := !flag && !z.resource.StatusFrozen()
	switch {
	case state == pravega.ZnodesUnknown && due && z.allReady():
		return []mismatch{z.flagUnset()}
	case state == pravega.ZnodesUnknown:
		return nil
	case flag:
		return []mismatch{{
			rule: "flag_true_znode_missing", detail: "status.metaRootCreated is true, but znode " + path + " does not exist",
			effect: "the operator cannot scale the ensemble",
			remedy: finding.Advise("Create the znode, since the operator never will:", z.createZnodes()...),
		}}
	case state == pravega.ZnodesParentOnly:
		return []mismatch{{
			rule: "half_created", detail: "status.metaRootCreated is false, and znode " + pravega.ParentZnode + " exists without " + path,
			effect: operatorFails,
			remedy: finding.Advise("Finish what the operator began:", append(z.createZnodes(), z.setFlag())...).Then(restartOperator),
		}}
	case due && z.settled():
		return []mismatch{{
			rule: "never_created", detail: "every pod is Ready, but status.metaRootCreated is false and znode " + path + " does not exist",
			effect: "the operator is down or cannot reach the ensemble",
			remedy: findOperatorRemedy(), awaitsOperator: true,
		}}
	}
	return nil
}

// flagUnset is what the API alone shows of flag_false_znode_exists, and of the
// two rules that cannot be told from it without reading the znodes.
func (z *ensemble) flagUnset() mismatch {
	size := z.resource.Replicas
	return mismatch{
		rule:   "flag_false_pods_ready",
		detail: fmt.Sprintf("status.metaRootCreated is false, but %d of %d replicas are Ready", size, size),
		effect: "the operator is stuck on its metadata znode, most likely because that exists already (flag_false_znode_exists)",
		remedy: finding.Advise("Read the znode:", z.zkCli("get", z.resource.Znode())).
			Then("If it holds "+pravega.FormatSize(size)+", set the flag:", z.setFlag()).
			Then(restartOperator).
			Then("If it does not exist, see half_created and never_created in the runbook."),
		awaitsOperator: true,
	}
}

// statusAlone diagnoses what it can from a resource without its pods.
func (z *ensemble) statusAlone() []mismatch {
	r := z.resource
	if r == nil || r.MetaRootCreated || r.StatusFrozen() || r.ReadyReplicas != r.Replicas {
		return nil
	}
	return []mismatch{z.flagUnset()}
}

// scaleBlocked is for a metadata znode that is absent or not known. Where it
// exists the operator scales at once, whatever the flag says.
func (z *ensemble) scaleBlocked() []mismatch {
	known := z.answers.Znodes.State != pravega.ZnodesUnknown
	if z.resource.Replicas == z.set.Replicas || !known && z.resource.MetaRootCreated {
		return nil
	}
	m := mismatch{rule: "scale_blocked", effect: cannotScale}
	m.detail = fmt.Sprintf("spec.replicas is %d, but the StatefulSet has %d and ", z.resource.Replicas, z.set.Replicas)
	if known {
		m.detail += "znode " + z.resource.Znode() + " does not exist"
	} else {
		m.detail += "status.metaRootCreated is false"
	}
	m.remedy = finding.Advise("Return to the present size, and scale again once the znode exists:",
		z.patch(fmt.Sprintf(`{"spec":{"replicas":%d}}`, z.set.Replicas)))
	return []mismatch{m}
}

// servers returns the membership as the leader knows it, else as any serving
// member does, else nil.
func (z *ensemble) servers() []pravega.Server {
	for _, member := range slices.Concat(z.answers.InMode(pravega.ModeLeader), z.answers.InMode(pravega.ModeFollower)) {
		if member.Servers != nil {
			return member.Servers
		}
	}
	return nil
}

// membershipMismatches compares the dynamic configuration with the pods.
func (z *ensemble) membershipMismatches() []mismatch {
	servers := z.servers()
	if servers == nil {
		return nil
	}
	mismatches := z.staleMembers(servers)
	// A new pod joins as an observer, and its readiness probe then removes it
	// and adds it again with a vote. The others hear of each step a little late.
	if z.w.Starting() {
		return mismatches
	}
	var missing, observing, differing []string
	for _, replica := range z.w.Replicas {
		if !replica.Healthy() || z.answers.Member(replica.Pod) == nil {
			continue
		}
		own := z.answers.Member(replica.Pod).Servers
		switch i := slices.IndexFunc(servers, func(s pravega.Server) bool { return s.ID == pravega.ServerID(replica.Ordinal) }); {
		case i < 0:
			missing = append(missing, replica.Name)
		case servers[i].Observer:
			observing = append(observing, replica.Name)
		case own != nil && !slices.Equal(own, servers):
			differing = append(differing, replica.Name)
		}
	}
	return slices.Concat(mismatches,
		z.outsiders("missing_member", "has no server for", missing),
		z.outsiders("observer_stuck", "gives no vote to", observing),
		z.outsiders("split_ensemble", "is not the one known to", differing))
}

// staleMembers finds servers that were scaled away and never removed. Each
// one's own shutdown hook removes it, so it may stay for as long as its pod does.
func (z *ensemble) staleMembers(servers []pravega.Server) []mismatch {
	var stale []string
	for _, server := range servers {
		ordinal := server.ID - pravega.ServerID(0)
		if !z.set.Wants(ordinal) && !slices.ContainsFunc(z.set.Pods, func(p *cluster.Pod) bool { return p.Name == z.set.PodName(ordinal) }) {
			stale = append(stale, strconv.Itoa(server.ID))
		}
	}
	if stale == nil {
		return nil
	}
	return []mismatch{{
		rule:   "stale_member",
		detail: fmt.Sprintf("the membership is servers %s, but the StatefulSet has %s", listServers(servers), finding.Plural(z.set.Replicas, "replica")),
		effect: "a server that is gone still counts towards the quorum",
		remedy: finding.Advise("Remove what has no pod:", z.zkCli("reconfig", "-remove", strings.Join(stale, ","))),
	}}
}

// outsiders is a rule about Ready pods that are not full members.
func (z *ensemble) outsiders(rule, relation string, pods []string) []mismatch {
	if pods == nil {
		return nil
	}
	return []mismatch{{
		rule:   rule,
		detail: fmt.Sprintf("the membership, servers %s, %s Ready pod %s", listServers(z.servers()), relation, finding.List(pods)),
		effect: "the ensemble can spare fewer members than its pods suggest",
		remedy: z.rejoinRemedy("A pod's start and readiness scripts make it a member. See why they did not", pods[0]),
	}}
}

func listServers(servers []pravega.Server) string {
	ids := make([]string, len(servers))
	for i, server := range servers {
		ids[i] = strconv.Itoa(server.ID)
		if server.Observer {
			ids[i] += " (observer)"
		}
	}
	return finding.Truncate(strings.Join(ids, ", "), 100)
}

// upgradeMismatches finds an upgrade that the operator has given up, or has
// not noticed the end of.
func (z *ensemble) upgradeMismatches() []mismatch {
	r := z.resource
	m := mismatch{rule: "upgrade_stale", remedy: z.upgradeRemedy(), awaitsOperator: true}
	switch {
	case r.UpgradeFailed:
		m.detail = fmt.Sprintf("the status says UpgradeFailed, with currentVersion %q and spec.image.tag %q", r.CurrentVersion, r.Tag)
		m.effect, m.awaitsOperator = "the operator applies no more changes, not even a rollback", false
	case !z.settled():
		return nil
	case r.Upgrading:
		m.detail = "the status says Upgrading, but every pod is Ready on revision " + z.set.UpdateRevision
		m.effect = "the operator no longer keeps the status"
	case r.CurrentVersion != "" && r.Tag != "" && r.CurrentVersion != r.Tag:
		m.detail = fmt.Sprintf("status.currentVersion is %q, but spec.image.tag is %q and nothing is rolling", r.CurrentVersion, r.Tag)
		m.effect = "the operator is wrong about what runs"
	default:
		return nil
	}
	return []mismatch{m}
}

// statusMismatches finds a status that the operator has stopped refreshing.
func (z *ensemble) statusMismatches() []mismatch {
	// Nothing dates the loss of a pod, so the status may yet catch up with it.
	moving := z.justChanged() != nil || len(z.set.Pods) < z.set.Replicas
	if z.resource.StatusFrozen() || moving && !z.settled() {
		return nil
	}
	details := z.staleFields()
	if details == nil {
		return nil
	}
	m := mismatch{
		rule: "status_stale", detail: strings.Join(details, "; "), effect: "the operator is down or failing",
		remedy: findOperatorRemedy(), awaitsOperator: true,
	}
	// The operator's own pod may be what a drain has taken down.
	if down := slices.DeleteFunc(slices.Clone(z.w.Replicas), cluster.Replica.Healthy); len(down) > 0 {
		m.hold = observeDown(z.in, z.w, finding.ZnodeStatusMismatch, down).Hold
	}
	return []mismatch{m}
}

func (z *ensemble) staleFields() []string {
	r := z.resource
	var details, ready, unlisted []string
	for _, pod := range z.set.Pods {
		if pod.Healthy() {
			ready = append(ready, pod.Name)
		}
	}
	// The operator copies the set's count, and is not to blame if that is wrong.
	if r.ReadyReplicas != len(ready) && r.ReadyReplicas != z.set.StatusReady {
		details = append(details, fmt.Sprintf("status.readyReplicas is %d, but the Ready pods are %d", r.ReadyReplicas, len(ready)))
	}
	// The operator writes the flag and the first version together. With the flag
	// alone, someone has just set it, and the operator is still backing off.
	if r.CurrentVersion == "" {
		return details
	}
	if r.PodsReady == metav1.ConditionFalse && z.settled() {
		details = append(details, "condition PodsReady is False, but every pod is Ready")
	}
	// It lists as ready any pod with no unready container, even an unscheduled
	// one, so a pod that is listed wrongly shows nothing.
	for _, name := range ready {
		if len(r.ReadyMembers)+len(r.UnreadyMembers) > 0 && !slices.Contains(r.ReadyMembers, name) {
			unlisted = append(unlisted, name)
		}
	}
	if unlisted != nil {
		details = append(details, "status.members.ready lacks Ready pod "+finding.List(unlisted))
	}
	if gone := z.listedButGone(); gone != nil {
		details = append(details, "status.members lists "+finding.List(gone)+", for which there is no pod")
	}
	return details
}

// listedButGone passes over names that are not the set's: the operator lists
// any pod that has the right label.
func (z *ensemble) listedButGone() []string {
	var gone []string
	for _, name := range slices.Concat(z.resource.ReadyMembers, z.resource.UnreadyMembers) {
		ordinal, err := strconv.Atoi(strings.TrimPrefix(name, z.set.Name+"-"))
		if err == nil && name == z.set.PodName(ordinal) && !slices.ContainsFunc(z.set.Pods, func(p *cluster.Pod) bool { return p.Name == name }) {
			gone = append(gone, name)
		}
	}
	return gone
}
