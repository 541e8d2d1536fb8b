package source

import (
	"slices"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// serves reports whether the APIServices show an API group. The API server registers
// one, named VERSION.GROUP, for each version that it serves.
func (l *Live) serves(group string) bool {
	return slices.ContainsFunc(l.apiServices.store.all(), func(service cluster.Record) bool {
		_, served, _ := strings.Cut(service.Metadata().Name, ".")
		return served == group
	})
}

// pollInterval is how often to look for something that is not installed.
func (l *Live) pollInterval() time.Duration { return l.StaleAfter / 10 }
