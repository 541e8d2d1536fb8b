package state

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// maxClocksBytes leaves half of a ConfigMap's 1 MiB for the other keys and to spare.
const maxClocksBytes = 512 << 10

// EncodeClocks returns the text for ClocksKey. If not all fit, it keeps the
// oldest: a young clock loses least by being estimated again.
func EncodeClocks(clocks engine.Clocks) (string, error) {
	ids := slices.Collect(maps.Keys(clocks))
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(oldest(clocks[a]).Compare(oldest(clocks[b])), cmp.Compare(a, b)) })
	kept := make(map[string]json.RawMessage, len(ids))
	room := maxClocksBytes - len("{}")
	for _, id := range ids {
		entry, err := json.Marshal(clocks[id])
		if err != nil {
			return "", fmt.Errorf("cannot encode the clocks of %s: %w", id, err)
		}
		// Quoting can make a name six times as long.
		quoted, err := json.Marshal(id)
		if err != nil {
			return "", fmt.Errorf("cannot encode the clocks of %s: %w", id, err)
		}
		if size := len(quoted) + len(entry) + len(":,"); size <= room {
			kept[id], room = entry, room-size
		}
	}
	encoded, err := json.Marshal(kept)
	return string(encoded), err
}

func oldest(clocks engine.WorkloadClocks) time.Time {
	var since time.Time
	for _, clock := range clocks.Findings {
		since = cluster.Earliest(since, clock.Since)
	}
	return since
}
