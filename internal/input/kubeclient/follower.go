package kubeclient

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// watchLength is how long a watch is believed before the object is read again.
	watchLength = 80 * time.Second
	listTimeout = 15 * time.Second
	// relistEvery paces the attempts while lists fail or watches end early.
	relistEvery = 2 * time.Second
)

// DefaultStaleAfter is how long the API server may be silent. It allows for one
// watch of a Follower and the list after it, or two watches of a whole kind,
// that end without an event.
const DefaultStaleAfter = 100 * time.Second

// ErrNotRead is a Follower's answer until the API server has given one.
var ErrNotRead = errors.New("not read yet")

// Follower watches one object by name, so that reading it costs no request
// and RBAC can be limited to that name.
//
// Each watch is short and starts from a fresh list. An informer would resume
// from the last resourceVersion instead, and so notice neither a dead watch nor
// an etcd that has been restored to an earlier revision.
type Follower[T runtime.Object] struct {
	list     func(context.Context, metav1.ListOptions) (runtime.Object, error)
	watch    func(context.Context, metav1.ListOptions) (watch.Interface, error)
	selector string

	mu     sync.Mutex
	object T
	// seen is when the API server last gave the object, or showed that there is none.
	seen time.Time
	// failure is the latest error since a watch was last accepted.
	failure error
}

// Follow returns a Follower that has nothing until it runs.
func Follow[T, List runtime.Object](client interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}, name string,
) *Follower[T] {
	return &Follower[T]{
		list: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		},
		watch:    client.Watch,
		selector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String(),
	}
}

// Run follows the object until ctx ends, and calls changed whenever it may have changed.
func (f *Follower[T]) Run(ctx context.Context, changed func()) {
	for {
		next := time.After(relistEvery)
		version, err := f.read(ctx)
		if err == nil {
			changed()
			err = f.watchFrom(ctx, version, changed)
		}
		if err != nil && ctx.Err() == nil {
			f.setFailure(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-next:
		}
	}
}

// read stores the object as it is now, and returns the version to watch from.
func (f *Follower[T]) read(ctx context.Context) (version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	items, version, err := StreamList(ctx, f.watch, f.selector)
	if err != nil {
		items, version, err = f.listItems(ctx)
	}
	if err != nil {
		return "", err
	}
	var object T
	if len(items) > 0 {
		object, _ = items[0].(T)
	}
	f.store(object)
	return version, nil
}

func (f *Follower[T]) listItems(ctx context.Context) (items []runtime.Object, version string, err error) {
	list, err := f.list(ctx, metav1.ListOptions{FieldSelector: f.selector})
	if err != nil {
		return nil, "", err
	}
	items, err = apimeta.ExtractList(list)
	if err != nil {
		return nil, "", err
	}
	version, err = apimeta.NewAccessor().ResourceVersion(list)
	return items, version, err
}

// watchFrom stores each change until the watch ends, or has lasted watchLength.
func (f *Follower[T]) watchFrom(ctx context.Context, version string, changed func()) error {
	ctx, cancel := context.WithTimeout(ctx, watchLength)
	defer cancel()
	w, err := f.watch(ctx, metav1.ListOptions{FieldSelector: f.selector, ResourceVersion: version})
	if err != nil {
		return err
	}
	defer w.Stop()
	f.setFailure(nil)
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-w.ResultChan():
			object, isObject := event.Object.(T)
			if !isObject {
				// The watch has closed or sent an error, and the next list says whether that matters.
				return nil
			}
			if event.Type == watch.Deleted {
				var none T
				object = none
			}
			f.store(object)
			changed()
		}
	}
}

func (f *Follower[T]) store(object T) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.object, f.seen = object, time.Now()
}

func (f *Follower[T]) setFailure(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failure = err
}

// Latest returns the object as last seen, or nil if there was none. The error
// says why it has not been seen, or may be out of date.
func (f *Follower[T]) Latest() (T, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.seen.IsZero() && f.failure == nil:
		return f.object, ErrNotRead
	case f.seen.IsZero(), apierrors.IsForbidden(f.failure):
		return f.object, f.failure
	case time.Since(f.seen) <= DefaultStaleAfter:
		return f.object, nil
	case f.failure != nil:
		return f.object, fmt.Errorf("no word from the API server for over %s: %w", DefaultStaleAfter, f.failure)
	}
	return f.object, fmt.Errorf("no word from the API server for over %s", DefaultStaleAfter)
}
