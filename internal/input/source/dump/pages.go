package dump

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// listVersion is what the pages of one list have in common.
type listVersion struct {
	kind            schema.GroupKind
	resourceVersion string
}

// page is one list in the input. A list that was fetched whole is its own last page.
type page struct {
	Position
	version listVersion
	items   int64
	// continues is set on every page but the last. remaining counts the items
	// on later pages, and is 0 if the API server did not say.
	continues bool
	remaining int64
}

// leadsTo reports whether next shows that the pages after p are in the input.
func (p page) leadsTo(next page) bool {
	switch {
	case p.version != next.version:
		return false
	case p.remaining == 0:
		return !next.continues
	}
	return next.remaining < p.remaining && next.items+next.remaining == p.remaining
}

// checkPages refuses a page whose successor is nowhere in the input.
func checkPages(pages []page) error {
	for _, p := range pages {
		if p.continues && !slices.ContainsFunc(pages, p.leadsTo) {
			return at(p.Position, fmt.Errorf("this is one page of a longer %sList; fetch it without a limit, or add the other pages", p.version.kind.Kind))
		}
	}
	return nil
}
