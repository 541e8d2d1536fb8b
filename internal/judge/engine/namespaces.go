package engine

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/systems"
)

// NamespaceFilter is globs to include and globs to exclude. The zero value,
// like any with nothing to include, starts from every namespace.
type NamespaceFilter struct{ include, exclude []systems.Glob }

// ParseNamespaceFilter reads "GLOB,!GLOB,...".
func ParseNamespaceFilter(text string) (NamespaceFilter, error) {
	var filter NamespaceFilter
	if text == "" {
		return filter, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		glob, negated := strings.CutPrefix(strings.TrimSpace(item), "!")
		switch {
		case !validGlob(glob):
			return filter, fmt.Errorf("%q is not a glob for namespaces; write it like 'prod-*,!prod-sandbox'", item)
		case negated:
			filter.exclude = append(filter.exclude, systems.Glob(glob))
		default:
			filter.include = append(filter.include, systems.Glob(glob))
		}
	}
	return filter, nil
}

// validGlob is false of a glob that no namespace could match.
func validGlob(glob string) bool {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789-*?[]^"
	_, err := path.Match(glob, "")
	return err == nil && glob != "" && strings.Trim(glob, alphabet) == ""
}

// Matches reports whether a namespace is included and not excluded.
func (f NamespaceFilter) Matches(namespace string) bool {
	matches := func(glob systems.Glob) bool { return glob.Allows(namespace) }
	included := f.include == nil || slices.ContainsFunc(f.include, matches)
	return included && !slices.ContainsFunc(f.exclude, matches)
}

func (f NamespaceFilter) globs() []systems.Glob { return slices.Concat(f.include, f.exclude) }
