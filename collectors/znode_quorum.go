package collectors

import (
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// takeAnswers adopts the ensemble's latest answers, or observes NotJudged.
func (z *ensemble) takeAnswers(result *finding.Result) bool {
	answers := z.in.Probes.Ensembles[z.w.Ref]
	switch {
	case answers == nil, len(answers.Members) > 0 && !slices.ContainsFunc(z.set.Pods, func(p *cluster.Pod) bool { return answers.Member(p) != nil }):
		result.Observe(notJudged(z.w, awaitRoundRemedy(), "its ZooKeeper members have not been asked lately"))
	case answers.Unconfirmed:
		result.Observe(notJudged(z.w, awaitRoundRemedy(), "its ZooKeeper members' answers are changing, as they do in an election"))
	default:
		z.answers = *answers
		return true
	}
	return false
}

// judgeQuorum observes QuorumLost, and reports whether it did. No other rule
// means much then, and no repair of a znode could be written.
func (z *ensemble) judgeQuorum(result *finding.Result) bool {
	o := observe(z.w, finding.QuorumLost)
	switch {
	case z.answers.Split():
		o.Message = fmt.Sprintf("Rule split_ensemble fails: %d members lead, so clients see different data.", len(z.answers.InMode(pravega.ModeLeader)))
		o.Remedy = z.splitRemedy()
	case z.answers.NoQuorum():
		o.Message = "Rule no_quorum fails: every member that answers is not serving, so clients can neither read nor write."
		o.Remedy = z.quorumRemedy()
	default:
		return false
	}
	for _, replica := range z.w.Replicas {
		o.Evidence = append(o.Evidence, "pod "+replica.Name+" "+z.describeMember(replica.Pod))
		if replica.Pod == nil || !z.modeOf(replica.Pod).Serving() {
			o.Replicas = append(o.Replicas, replica.Name)
		}
	}
	o.Grace, o.Structural = finding.GracePrompt, true
	result.Observe(o)
	return true
}

// describeMember completes "pod x ...".
func (z *ensemble) describeMember(pod *cluster.Pod) string {
	if pod == nil {
		return pod.DescribeTrouble()
	}
	member := z.answers.Member(pod)
	switch {
	case member == nil && pod.Healthy():
		return "has not been asked yet"
	case member == nil:
		return pod.DescribeTrouble()
	case member.Mode == pravega.ModeUnknown:
		return member.Problem
	case member.Mode == pravega.ModeNotServing:
		return "says that it is not serving"
	case member.Servers == nil:
		return "says that it is a " + string(member.Mode)
	}
	return fmt.Sprintf("says that it is a %s among servers %s", member.Mode, listServers(member.Servers))
}

// judgeMembers looks behind the Ready condition, whose probe passes without a
// quorum. Replicas that are not even Ready are the rollout check's.
func (z *ensemble) judgeMembers(result *finding.Result) {
	var down, unknown []cluster.Replica
	for _, replica := range z.w.Replicas {
		if !replica.Healthy() {
			continue
		}
		switch member := z.answers.Member(replica.Pod); {
		case member == nil:
			unknown = append(unknown, replica)
		case member.Mode.Serving():
		case member.Mode == pravega.ModeNotServing, z.unseenFollowers() == 0:
			down = append(down, replica)
		case z.unseenFollowers() >= z.silentPods():
			result.DoWithout(z.w.Address, fmt.Sprintf("pod %s/%s %s, but its leader counts it", z.w.Namespace, replica.Name, member.Problem))
		default:
			unknown = append(unknown, replica)
		}
	}
	if down != nil {
		result.Observe(z.notServing(down))
	}
	if unknown != nil || z.answers.Znodes.Problem != "" {
		result.Observe(z.unreachable(unknown))
	}
	if z.answers.Znodes.State != pravega.ZnodesUnknown && z.servers() == nil && z.set.Replicas > 1 {
		result.DoWithout(z.w.Address, fmt.Sprintf("the membership of %s could not be read", z.w.Address))
	}
}

// unseenFollowers is how many members follow the leader without answering
// Holdpoint, which tells a dead member from one behind a firewall. It is
// negative when the leader has not said.
func (z *ensemble) unseenFollowers() int {
	leader := z.leader()
	if leader == nil || leader.Followers == nil {
		return -1
	}
	return *leader.Followers - len(z.answers.InMode(pravega.ModeFollower))
}

// silentPods counts the pods that might be those followers. Until it is gone,
// a terminating pod is one of them, though it is not asked.
func (z *ensemble) silentPods() int {
	count := len(z.answers.InMode(pravega.ModeUnknown))
	for _, pod := range z.set.Pods {
		if pod.Terminating() && z.answers.Member(pod) == nil {
			count++
		}
	}
	return count
}

func (z *ensemble) notServing(down []cluster.Replica) finding.Observation {
	o := observeDown(z.in, z.w, finding.ReplicaUnavailable, down)
	o.Message = fmt.Sprintf("Rule member_not_serving fails: ZooKeeper is not serving on %s, which Kubernetes counts as Ready, so a drain would take down one more.",
		finding.List(o.Replicas))
	for _, replica := range down {
		line := "pod " + replica.Name + " is Ready, but " + z.describeMember(replica.Pod)
		if z.modeOf(replica.Pod) == pravega.ModeUnknown {
			line += ", and the leader does not count it among its followers"
		}
		o.Evidence = append(o.Evidence, line)
	}
	o.Grace, o.Remedy = finding.GracePrompt, z.rejoinRemedy("Find out why the member does not join", down[0].Name)
	return o
}

// unreachable is the observation of an ensemble that answered in part or not at all.
func (z *ensemble) unreachable(unknown []cluster.Replica) finding.Observation {
	var evidence []string
	if problem := z.answers.Znodes.Problem; problem != "" {
		evidence = append(evidence, "its znodes cannot be read, as "+problem)
	}
	remedy := z.networkRemedy()
	for _, replica := range unknown {
		evidence = append(evidence, "pod "+replica.Name+" "+z.describeMember(replica.Pod))
		if member := z.answers.Member(replica.Pod); member != nil && member.Forbidden {
			remedy = z.forbiddenRemedy()
		}
	}
	return notJudged(z.w, remedy, evidence...)
}
