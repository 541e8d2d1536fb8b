package state

import (
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// ErrNotRead is a Mirror's answer until the API server has given one.
var ErrNotRead = errors.New("not read yet")

// Mirror follows a Store by watch, so that reading it costs no request.
type Mirror struct {
	Store *Store

	mu       sync.Mutex
	informer cache.SharedIndexInformer
	failure  error
}

// NewMirror returns a Mirror that has no contents until it runs.
func NewMirror(store *Store) *Mirror {
	m := &Mirror{Store: store, failure: ErrNotRead}
	byName := fields.OneTermEqualSelector(metav1.ObjectNameField, store.Location.Name).String()
	m.informer = cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = byName
			return store.client.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = byName
			return store.client.Watch(ctx, options)
		},
	}, &corev1.ConfigMap{}, 0, nil)
	return m
}

// Run follows the ConfigMap until ctx ends, and calls changed after each change.
func (m *Mirror) Run(ctx context.Context, changed func()) {
	// These fail only on an informer that has run before.
	_ = m.informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.failure = err
	})
	_, _ = m.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { changed() },
		UpdateFunc: func(any, any) { changed() },
		DeleteFunc: func(any) { changed() },
	})
	m.informer.RunWithContext(ctx)
}

// Contents returns the latest contents, or why there have been none.
func (m *Mirror) Contents() (Contents, error) {
	if !m.informer.HasSynced() {
		m.mu.Lock()
		defer m.mu.Unlock()
		return nil, fmt.Errorf("cannot watch ConfigMap %s: %w", m.Store.Location, m.failure)
	}
	for _, object := range m.informer.GetStore().List() {
		if configMap, ok := object.(*corev1.ConfigMap); ok {
			return configMap.Data, nil
		}
	}
	return Contents{}, nil
}
