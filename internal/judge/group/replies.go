package group

import (
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
)

// catchUpTime is how long a member that cannot be asked is given after it turns Ready.
const catchUpTime = 5 * time.Minute

// addReplies gives the replicas what they have said, and a time to catch up where they say nothing.
func (b *builder) addReplies() {
	if b.snapshot.FromFiles || b.w.Desired < 2 {
		return
	}
	asks := b.snapshot.Replies != nil && b.system != nil && b.system.Probes != nil
	var among cluster.Digest
	if asks {
		among = b.w.PodsDigest()
	}
	for i := range b.w.Replicas {
		replica := &b.w.Replicas[i]
		if !replica.Healthy() {
			continue
		}
		if asks && b.system.Asks(replica.Pod) {
			b.addReply(replica, among)
		}
		saysNothing := replica.Reply == nil || replica.Reply.Outcome == v1.OutcomeUnanswered
		if saysNothing && (replica.Pod.LacksReadinessProbe || (b.system != nil && b.system.ReadyBeforeCaughtUp)) {
			replica.CatchUp = catchUpTime
		}
	}
}

func (b *builder) addReply(replica *cluster.Replica, among cluster.Digest) {
	reply, wasAsked := b.snapshot.Replies[replica.Pod.UID]
	replica.Unconfirmed = !wasAsked || (reply.Answered() && reply.Among != among)
	if !wasAsked {
		return
	}
	replica.Reply = &reply
	// A label lags behind an election. Nothing elects a fixed primary.
	if reply.HasRole && !replica.Fixed {
		replica.Primary = reply.Leads
	}
	if reply.CannotSpare != "" {
		b.w.CannotSpare = append(b.w.CannotSpare, "pod "+replica.Name+" "+reply.CannotSpare)
	}
}
