package finding

import (
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// MaxOutage is how long a workload may be down, or a node away, before that is
// taken for the way things are. It covers the upgrade of one node.
const MaxOutage = 90 * time.Minute

// Mask is a circumstance that keeps the checks from reporting some reasons as
// blockers of a workload, so that their absence does not show them mended.
type Mask struct {
	Reasons []v1.Reason
	// Why completes "while ...".
	Why string
}

// MaskOf returns the circumstance that would hide a finding, if there is one.
func (r *Report) MaskOf(key v1.Key) (Mask, bool) {
	for _, mask := range r.Masks[key.Workload] {
		if slices.Contains(mask.Reasons, key.Reason) {
			return mask, true
		}
	}
	return Mask{}, false
}
