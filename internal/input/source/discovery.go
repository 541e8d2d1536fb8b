package source

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// groupList is the API server's list of groups. All the feeds that wait for a
// CustomResourceDefinition share it, so that together they make one request.
type groupList struct {
	mu     sync.Mutex
	asked  time.Time
	groups metav1.APIGroupList
	err    error
}

// mayServe is false only if the API server has lately said that it lacks a group.
func (l *Live) mayServe(ctx context.Context, group string) bool {
	list := &l.groups
	list.mu.Lock()
	defer list.mu.Unlock()
	if time.Since(list.asked) >= l.pollInterval() {
		list.asked, list.groups = time.Now(), metav1.APIGroupList{}
		list.err = discover(ctx, l.api, &list.groups, "")
	}
	return list.err != nil || slices.ContainsFunc(list.groups.Groups, func(g metav1.APIGroup) bool { return g.Name == group })
}

// pollInterval is how often to look for something that is not installed.
func (l *Live) pollInterval() time.Duration { return l.StaleAfter / 10 }
