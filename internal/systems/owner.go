package systems

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// The fields of a status that are read by convention.
const (
	healthFields = "health healthStatus"
	phaseFields  = "phase state status updateStatus clusterStatus"
)

var (
	failedPhase = regexp.MustCompile(`(?i)^(failed|failure|error)$`)
	// atWork matches the reason of a condition that is bad only because the operator has not finished.
	atWork = regexp.MustCompile(`(?i)^(reconciling|progressing|reconcil\w*(inprogress|started)|inprogress)$`)
)

// OwnerFields returns the fields that ReadOwner looks at.
func OwnerFields() Fields {
	status := Fields{"conditions": {"type": nil, "status": nil, "reason": nil, "lastTransitionTime": nil}}
	for name := range strings.FieldsSeq(healthFields + " " + phaseFields) {
		status[name] = nil
	}
	return Fields{"status": status}
}

// ReadOwner reads the status of a resource that no definition describes. Operators agree
// on no shape, so a field of another type than the usual one says nothing.
func ReadOwner(meta cluster.Meta, data []byte) *cluster.OwnerStatus {
	var object struct {
		Status map[string]json.RawMessage `json:"status"`
	}
	_ = json.Unmarshal(data, &object)
	owner := &cluster.OwnerStatus{Meta: meta}
	for name := range strings.FieldsSeq(healthFields + " " + phaseFields) {
		var value string
		_ = json.Unmarshal(object.Status[name], &value)
		switch line := "status." + name + " is " + value; {
		case strings.EqualFold(value, "yellow"):
			owner.Yellow = line
		case strings.EqualFold(value, "red"):
			owner.Degraded = append(owner.Degraded, line)
		case failedPhase.MatchString(value):
			owner.Failed = append(owner.Failed, line)
		}
	}
	readConditions(object.Status["conditions"], owner)
	return owner
}

func readConditions(data []byte, owner *cluster.OwnerStatus) {
	var conditions []struct{ Type, Status, Reason, LastTransitionTime string }
	_ = json.Unmarshal(data, &conditions)
	badWhen := map[string]string{"Ready": "False", "Available": "False", "Healthy": "False", "Degraded": "True", "Stalled": "True"}
	// Some operators keep a log of conditions, in which the last of a type counts.
	for _, c := range slices.Backward(conditions) {
		bad, counts := badWhen[c.Type]
		delete(badWhen, c.Type)
		if !counts || !strings.EqualFold(c.Status, bad) || atWork.MatchString(c.Reason) {
			continue
		}
		const longestReason = 200
		owner.Degraded = append(owner.Degraded, strings.TrimSuffix(fmt.Sprintf("condition %s is %s: %s", c.Type, bad, finding.Truncate(c.Reason, longestReason)), ": "))
		since, _ := time.Parse(time.RFC3339, c.LastTransitionTime)
		owner.Since = cluster.Earliest(owner.Since, since.UTC())
	}
}

// OwnerStates returns what an owner's status makes of its instance, as Work and Data
// do for a definition.
func OwnerStates(owner *cluster.OwnerStatus, in Instance) (work, data Match) {
	name := owner.Kind.Name() + " " + owner.Name
	advice := finding.Advise("Look at the resource's status and events, and read its operator's log. If its status misleads, waive this finding:",
		finding.Kubectl(in.Workloads[0].Namespace, "describe", owner.Kind.ForKubectl(), owner.Name))
	if owner.Failed != nil {
		work = Match{State: State{Is: Failed, Message: name + " says that it has failed."}, Evidence: owner.Failed, Advice: advice}
	}
	evidence := slices.Clip(owner.Degraded)
	// A single member has nowhere to keep a second copy.
	if owner.Yellow != "" && in.Desired() > 1 {
		evidence = append(evidence, owner.Yellow)
	}
	if evidence != nil {
		data = Match{State: State{Is: Fragile, Message: name + " says that it is not well."}, Evidence: evidence, Began: owner.Since, Advice: advice}
	}
	return work, data
}
