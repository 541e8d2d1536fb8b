package kubeclient

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// StreamList reads a few objects as they are now, with the API server's current
// resourceVersion, through a watch. Not every server offers streaming lists, so
// after an error the caller should list instead.
func StreamList(ctx context.Context, open cache.WatchFuncWithContext, fieldSelector string) (items []runtime.Object, version string, err error) {
	w, err := open(ctx, metav1.ListOptions{
		FieldSelector: fieldSelector, SendInitialEvents: new(true),
		ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan, AllowWatchBookmarks: true,
	})
	if err != nil {
		return nil, "", err
	}
	defer w.Stop()
	for event := range w.ResultChan() {
		bookmark, _ := event.Object.(metav1.Object)
		switch {
		case EndsList(event):
			return items, bookmark.GetResourceVersion(), nil
		case event.Type == watch.Added:
			items = append(items, event.Object)
		case event.Type != watch.Bookmark:
			return nil, "", apierrors.FromObject(event.Object)
		}
	}
	return nil, "", errors.New("the streaming list was cut short")
}

// EndsList reports whether an event is the bookmark that ends a streaming list.
func EndsList(event watch.Event) bool {
	bookmark, ok := event.Object.(metav1.Object)
	return ok && event.Type == watch.Bookmark && bookmark.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
}
