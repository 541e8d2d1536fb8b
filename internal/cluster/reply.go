package cluster

import (
	"fmt"
	"hash/fnv"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Replies are what the members said when they were last asked, by their pods' UIDs. They
// are nil if nobody is asked. Nothing in them may be changed.
type Replies map[types.UID]Reply

// Reply is what the probes of one member found. Its texts are a definition's or
// Holdpoint's own, and never the member's.
type Reply struct {
	Outcome v1.Outcome
	// Why completes "pod x ...", unless the member is in step.
	Why string
	// CannotSpare is the member's reason why its system can spare nobody, or "".
	CannotSpare string
	// HasRole is true if the member has said whether it Leads.
	HasRole, Leads bool
	// Answers has a bit for each of the definition's probes that the pod has ever answered.
	Answers uint64
	// Among is the PodsDigest of its workload when it was asked.
	Among Digest
}

// Answered reports whether the member has said how it is.
func (r Reply) Answered() bool { return r.Outcome == v1.OutcomeInStep || r.Outcome == v1.OutcomeBehind }

// PodsDigest changes whenever a pod comes, goes, or turns Ready or unready. What the
// members said before that may no longer hold.
func (w *Workload) PodsDigest() Digest {
	hash := fnv.New64a()
	for _, pod := range w.Pods {
		if pod.Healthy() {
			fmt.Fprint(hash, pod.UID, pod.ReadyChanged.Unix())
		}
	}
	return Digest(hash.Sum64())
}

// WithReplies returns a Snapshot of the same records.
func (s *Snapshot) WithReplies(replies Replies) *Snapshot {
	asked := *s
	asked.Replies = replies
	return &asked
}
