package source

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// ErrNotRead is a Follower's answer until the API server has given one.
var ErrNotRead = errors.New("not read yet")

// FollowOptions configures a Follower, as the same fields do a Live.
type FollowOptions struct {
	StaleAfter time.Duration
	Failed     func(resource, verb string)
	Log        *slog.Logger
}

// Follower is a feed of one object, which it keeps whole. Each request selects
// the object by name, so RBAC can be limited to that name.
type Follower[T any] struct{ feed *feed }

// wholeObject is the record of a Follower's object.
type wholeObject[T any] struct {
	cluster.Meta
	object *T
}

// Follow returns a Follower that has nothing until it runs. The namespace is
// empty for a cluster-wide resource.
func Follow[T any](api *API, resource schema.GroupVersionResource, at types.NamespacedName, options FollowOptions) *Follower[T] {
	live := &Live{api: api, LiveOptions: LiveOptions{StaleAfter: options.StaleAfter, Failed: options.Failed, Log: options.Log}}
	return &Follower[T]{&feed{
		live: live,
		kind: Kind{
			Resource: resource, Namespaced: at.Namespace != "", Custom: true,
			catalog: systems.Builtin(), convertObject: keepWhole[T],
		},
		selection:    Selection{Namespace: at.Namespace, Name: at.Name},
		store:        newRecordStore(func() { live.Changed() }),
		listsInDoubt: true,
	}}
}

func keepWhole[T any](meta cluster.Meta, o object) (cluster.Record, error) {
	record := &wholeObject[T]{Meta: meta, object: new(T)}
	return record, runtime.DefaultUnstructuredConverter.FromUnstructured(o.(*unstructured.Unstructured).Object, record.object)
}

// Run follows the object until ctx ends, and calls changed, which must not
// block, when Latest would differ.
func (f *Follower[T]) Run(ctx context.Context, changed func()) {
	f.feed.live.Changed = changed
	for backoff := retryBackoff(); ctx.Err() == nil; kubeclient.Pause(ctx, backoff.Step()) {
		f.feed.follow(ctx, f.feed.kind)
	}
}

// Latest returns the object as last seen, or nil if there was none. The error
// says why it has not been seen, or may be out of date.
func (f *Follower[T]) Latest() (object *T, err error) {
	// The health comes first, lest a list that arrives in between vouch for no object.
	if f.feed.awaitsFirstReply() {
		return nil, ErrNotRead
	}
	if coverage := f.feed.coverage(time.Now()); coverage.Availability != cluster.Synced {
		err = errors.New(coverage.Cause)
	}
	for _, record := range f.feed.store.all() {
		switch record := record.(type) {
		case *wholeObject[T]:
			object = record.object
		case *cluster.Malformed:
			err = errors.New(record.Problem)
		}
	}
	return object, err
}
