package source

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// health is a feed's recent dealings with the API server.
type health struct {
	mu sync.Mutex
	// answered is true once the server has said anything final about the kind.
	answered bool
	listed   bool
	contact  time.Time
	// absence is why the kind is not there to be read.
	absence error
	// failure is the latest error since the last contact.
	failure error
	// unwatchable outlasts a list that succeeds, whose records would only age.
	unwatchable error
	// cutOff is when the watch broke, until the server answers again.
	cutOff time.Time
}

// reconnectWithin is how long a watch may take to resume before it counts as
// interrupted. Load balancers cut watches all the time.
const reconnectWithin = 2 * time.Second

// interrupted reports whether changes may be going unseen just now.
func (f *feed) interrupted(now time.Time) bool {
	f.health.mu.Lock()
	defer f.health.mu.Unlock()
	return !f.health.cutOff.IsZero() && now.Sub(f.health.cutOff) >= reconnectWithin
}

func (f *feed) noteCutOff() {
	f.doubtVersion()
	f.health.mu.Lock()
	defer f.health.mu.Unlock()
	if !f.health.cutOff.IsZero() {
		return
	}
	f.health.cutOff = time.Now()
	time.AfterFunc(reconnectWithin, func() {
		if f.interrupted(time.Now()) {
			f.live.Changed()
		}
	})
}

func (f *feed) noteReconnected() {
	wasInterrupted := f.interrupted(time.Now())
	f.health.mu.Lock()
	f.health.cutOff = time.Time{}
	f.health.mu.Unlock()
	if wasInterrupted {
		f.live.Changed()
	}
}

func (f *feed) coverage(now time.Time) cluster.KindCoverage {
	h := &f.health
	h.mu.Lock()
	defer h.mu.Unlock()
	resource := f.kind.Resource.GroupResource().String()
	if f.kind.ofOwners {
		resource = "the resources of kind " + string(f.kind.Name)
	}
	switch {
	case h.absence != nil && h.unwatchable == nil:
		return coverageAfter(h.absence)
	case apierrors.IsForbidden(h.failure), h.failure != nil && !h.listed && h.unwatchable == nil:
		return coverageAfter(h.failure)
	case h.unwatchable != nil:
		return coverageAfter(h.unwatchable)
	case !h.listed:
		return cluster.KindCoverage{Availability: cluster.Unsynced, Cause: fmt.Sprintf("%s are not listed yet", resource)}
	case now.Sub(h.contact) <= f.live.StaleAfter:
		return cluster.KindCoverage{Availability: cluster.Synced}
	}
	cause := fmt.Sprintf("no word from the API server for over %s", f.live.StaleAfter)
	if h.failure != nil {
		cause += ": " + h.failure.Error()
	}
	return cluster.KindCoverage{Availability: cluster.Stale, Cause: cause}
}

func (f *feed) neverAnswered() bool {
	f.health.mu.Lock()
	defer f.health.mu.Unlock()
	return !f.health.answered
}

// awaitsFirstReply reports whether no request has either listed or failed yet.
func (f *feed) awaitsFirstReply() bool {
	f.health.mu.Lock()
	defer f.health.mu.Unlock()
	return !f.health.answered && f.health.failure == nil
}

// update changes the health, and asks for an evaluation if that shows.
func (f *feed) update(change func(*health)) {
	now := time.Now()
	before := f.coverage(now).Availability
	f.health.mu.Lock()
	change(&f.health)
	f.health.mu.Unlock()
	if f.coverage(now).Availability != before {
		f.live.Changed()
	}
}

func (f *feed) heard() {
	f.update(func(h *health) {
		if h.failure != nil && h.unwatchable == nil {
			f.live.Log.Info("Reading again", "resource", f.kind.Resource.GroupResource().String())
		}
		h.contact, h.failure = time.Now(), nil
	})
}

func (f *feed) synced() {
	f.confirmVersion()
	f.heard()
	f.update(func(h *health) { h.answered, h.listed, h.absence = true, true, nil })
}

// authorised notes that a watch was let in. That is no sign of life, since
// client-go hands back an empty watch for a connection that timed out.
func (f *feed) authorised() {
	f.update(func(h *health) { h.unwatchable = nil })
}

func (f *feed) absent(why error) {
	f.store.replace(nil)
	f.update(func(h *health) {
		h.answered, h.listed, h.absence, h.failure, h.unwatchable = true, false, why, nil, nil
	})
}

func (f *feed) failed(ctx context.Context, verb string, cause error) {
	if ctx.Err() != nil || f.kind.Custom && apierrors.IsNotFound(cause) {
		return
	}
	err := &refusal{verb, f.kind, f.selection, cause}
	f.noteCutOff()
	f.live.Failed(f.kind.Resource.Resource, verb)
	f.update(func(h *health) {
		if h.failure == nil && h.unwatchable == nil {
			f.live.Log.Warn("Cannot read from the API server; retrying", "resource", f.kind.Resource.GroupResource().String(), "err", err)
		}
		h.failure = err
		if apierrors.IsForbidden(cause) {
			h.answered = true
			if verb == "watch" {
				h.unwatchable = err
			}
		}
	})
}
