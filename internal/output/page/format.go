package page

import (
	"net/url"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// age spells the time between two moments as kubectl does.
func age(from, to time.Time) string { return duration.HumanDuration(max(0, to.Sub(from))) }

func utc(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// anchor is the id of a workload's card.
func anchor(w v1.Workload) string {
	return url.QueryEscape(w.Namespace + "_" + w.Kind + "_" + w.Name)
}

// some is the start of a list that may be too long to show.
type some[T any] struct {
	Shown []T
	More  int
}

func first[T any](most int, all []T) some[T] {
	return some[T]{Shown: all[:min(most, len(all))], More: max(0, len(all)-most)}
}

type tab struct {
	Name, Link string
	Current    bool
}

// tabs takes the relative path to the root, and the name of the one that is open.
func tabs(root, current string) []tab {
	all := []tab{{Name: "Status"}, {Name: "Nodes", Link: "?view=nodes"}, {Name: "Plan", Link: "?view=plan"},
		{Name: "Workloads", Link: "?view=workloads"}, {Name: "Runbooks", Link: "runbooks/"}, {Name: "JSON", Link: "api/v1/report"}}
	for i := range all {
		all[i].Link, all[i].Current = root+all[i].Link, all[i].Name == current
	}
	return all
}
