package collectors

import (
	"fmt"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// judgeBehind observes the Ready members that say that they are not in step. It is not
// asked while another is down, which is then the likely cause.
func judgeBehind(in *Input, w *cluster.Workload, g *cluster.Group, result *finding.Result) {
	var behind []cluster.Replica
	for _, member := range g.Members {
		if member.Behind() {
			behind = append(behind, member)
		}
	}
	if behind == nil {
		return
	}
	o := observe(w, finding.ReplicaUnavailable)
	// Nothing dates a reply, and a full copy of the data can take hours.
	o.Since, o.Replicas, o.Grace = in.Now, replicaNames(behind), finding.GraceStarting
	o.Message = fmt.Sprintf("Only %d of %d replicas%s are in step, so a drain could take the last good copy.", len(g.Members)-len(behind), g.Desired, g.Of())
	o.Evidence, o.Remedy = describeDown(behind), behindRemedy(w, behind[0])
	result.Observe(o)
}

func behindRemedy(w *cluster.Workload, member cluster.Replica) finding.Remedy {
	return finding.Advise("Wait for the member to catch up. If it does not, read its log:",
		finding.Kubectl(w.Namespace, "logs", member.Name, "--all-containers", "--tail=50"))
}

// judgeSparing observes a system whose members say that it can spare nobody.
func judgeSparing(in *Input, w *cluster.Workload, result *finding.Result) {
	if w.CannotSpare == nil {
		return
	}
	o := observeLag(in, w)
	o.Since, o.Message, o.Evidence = in.Now, "Its members say that the system cannot spare one of them.", w.CannotSpare
	o.Remedy = finding.Advise("Wait for the system to catch up. If it does not, read the log of the pod that says so.")
	result.Observe(o)
}

// observeLag starts a SystemDegraded of the sort that every drain brings about, for as
// long as a member is away.
func observeLag(in *Input, w *cluster.Workload) finding.Observation {
	o := observe(w, finding.SystemDegraded)
	o.Grace = rolloutGrace(w)
	if down := cluster.Down(w.Replicas); len(down) > 0 {
		o.Hold = observeDown(in, w, o.Reason, down).Hold
	}
	return o
}
