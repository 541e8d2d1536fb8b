package systems

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Query is what a user has Prometheus say of some workloads, where the API cannot.
type Query struct {
	Namespace Glob
	// Workload is empty for every stateful workload.
	Workload string
	PromQL   PromQL
	Why      string
}

// AppliesTo reports whether the query is asked of a workload. One without pods
// has no series to ask about.
func (q *Query) AppliesTo(w *cluster.Workload) bool {
	if len(w.Pods) == 0 || !q.Namespace.Allows(w.Namespace) {
		return false
	}
	if q.Workload == "" {
		return w.Stateful
	}
	isNamed := func(former cluster.Former) bool { return former.Name == q.Workload }
	return w.Name == q.Workload || slices.ContainsFunc(w.Formerly, isNamed)
}

// PromQL is an expression whose double-quoted strings may hold {namespace},
// {workload} and {pods}. Prometheus checks the rest of it.
type PromQL string

// The placeholders of a query.
const (
	namespacePlaceholder = "{namespace}"
	workloadPlaceholder  = "{workload}"
	podsPlaceholder      = "{pods}"
)

// promQLToken matches a comment, a string of any of the three kinds, or a
// placeholder outside them. A double-quoted string comes with the operator
// that makes a regular expression of it.
var promQLToken = regexp.MustCompile(`#.*|(?:[=!]~(?:\s|#.*)*)?"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`|" + placeholder.String())

func isPattern(token string) bool {
	return strings.HasPrefix(token, "=~") || strings.HasPrefix(token, "!~")
}

func isComment(token string) bool { return strings.HasPrefix(token, "#") }

// Validate refuses a placeholder that stands for nothing, or where a name could
// be taken for more than text.
func (p *PromQL) Validate() error {
	known := []string{namespacePlaceholder, workloadPlaceholder, podsPlaceholder}
	for _, token := range promQLToken.FindAllString(string(*p), -1) {
		for _, found := range placeholder.FindAllString(token, -1) {
			switch {
			case isComment(token):
			case !slices.Contains(known, found):
				return fmt.Errorf("%s is not one of %v", found, known)
			case !strings.HasSuffix(token, `"`):
				return fmt.Errorf(`%s must stand in double quotes, as in namespace="{namespace}"`, found)
			case strings.Contains(token, `\`+found):
				return fmt.Errorf("%s cannot follow a backslash", found)
			case found == podsPlaceholder && !isPattern(token):
				return fmt.Errorf(`%s is a regular expression, so it must follow =~, as in pod=~"{pods}"`, found)
			}
		}
	}
	return nil
}

// For fills in the names of a workload. Each stays text, in a string and in a regular expression.
func (p PromQL) For(w *cluster.Workload) string {
	return promQLToken.ReplaceAllStringFunc(string(p), func(token string) string {
		if isComment(token) {
			return token
		}
		return placeholder.ReplaceAllStringFunc(token, func(found string) string {
			text := w.Name
			if found == namespacePlaceholder {
				text = w.Namespace
			}
			switch {
			case found == podsPlaceholder:
				text = patternOfPods(w)
			case isPattern(token):
				text = regexp.QuoteMeta(text)
			}
			// PromQL's strings have Go's escapes.
			quoted := strconv.Quote(text)
			return quoted[1 : len(quoted)-1]
		})
	})
}

// patternOfPods names a StatefulSet's missing pods too, so that the query stays
// the same while one is replaced.
func patternOfPods(w *cluster.Workload) string {
	var names []string
	for _, pod := range w.Pods {
		names = append(names, regexp.QuoteMeta(pod.Name))
	}
	for _, replica := range w.Replicas {
		if replica.Set != nil {
			names = append(names, regexp.QuoteMeta(replica.Name))
		}
	}
	slices.Sort(names)
	return "(" + strings.Join(slices.Compact(names), "|") + ")"
}
