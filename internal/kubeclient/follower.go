package kubeclient

import (
	"context"
	"errors"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// ErrNotRead is a Follower's answer until the API server has given one.
var ErrNotRead = errors.New("not read yet")

// Follower watches one object by name, so that reading it costs no request
// and RBAC can be limited to that name.
type Follower[T runtime.Object] struct {
	informer cache.SharedIndexInformer
	failure  atomic.Pointer[error]
}

// Follow returns a Follower that has nothing until it runs.
func Follow[T, List runtime.Object](client interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}, example T, name string,
) *Follower[T] {
	f := &Follower[T]{}
	byName := fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	f.informer = cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = byName
			return client.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = byName
			w, err := client.Watch(ctx, options)
			if err == nil {
				f.failure.Store(nil)
			}
			return w, err
		},
	}, example, 0, nil)
	return f
}

// Run follows the object until ctx ends, and calls changed after each change.
// A Follower runs once.
func (f *Follower[T]) Run(ctx context.Context, changed func()) {
	// These fail only on an informer that has run before.
	_ = f.informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) { f.failure.Store(&err) })
	_, _ = f.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { changed() },
		UpdateFunc: func(any, any) { changed() },
		DeleteFunc: func(any) { changed() },
	})
	// An informer that is backing off can take a minute to notice the end.
	go f.informer.RunWithContext(ctx)
	<-ctx.Done()
}

// Latest returns the object as last seen, or nil if there was none. The error
// says why it has not been seen, or no longer may be.
func (f *Follower[T]) Latest() (object T, err error) {
	if all := f.informer.GetStore().List(); len(all) > 0 {
		object, _ = all[0].(T)
	}
	switch failure, synced := f.failure.Load(), f.informer.HasSynced(); {
	case failure != nil && (!synced || apierrors.IsForbidden(*failure)):
		return object, *failure
	case !synced:
		return object, ErrNotRead
	}
	return object, nil
}
