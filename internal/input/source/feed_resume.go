package source

import (
	"context"
	"errors"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
)

// The reflector answers these errors with a new list.
var (
	errMayBeRestored = errors.New("the API server may have gone back to an earlier resourceVersion")
	errServerDown    = errors.New("the API server is down, and may come back with other data")
)

// checkResumable returns an error unless a watch can go on from a version.
// After etcd is restored from a backup, the API server accepts a watch from a
// version that it has not reached and stays silent, just as if nothing had
// changed. So a feed that has been quiet for long, or whose last watch was cut
// short, asks for the server's version first.
func (f *feed) checkResumable(ctx context.Context, kind Kind, version string) error {
	confirmed := f.versionConfirmed.Load()
	if confirmed != nil && time.Since(*confirmed) < f.live.StaleAfter {
		return nil
	}
	if f.listsInDoubt {
		return errMayBeRestored
	}
	current, err := f.serverVersion(ctx, kind)
	if err != nil {
		return err
	}
	// Versions that are not numbers have no order, and so show nothing.
	order, err := resourceversion.CompareResourceVersion(current, version)
	if err == nil && order < 0 {
		f.live.Log.Warn("The API server has gone back, as after a restore of etcd; listing again",
			"resource", kind.Resource.GroupResource().String(), "from", version, "to", current)
		return errMayBeRestored
	}
	f.confirmVersion()
	return nil
}

// serverVersion returns the API server's current resourceVersion for the kind.
func (f *feed) serverVersion(ctx context.Context, kind Kind) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if version, streamed := f.streamVersion(ctx, kind); streamed {
		return version, nil
	}
	page, err := f.live.api.page(ctx, kind, f.selection, metav1.ListOptions{Limit: 1})
	if err != nil {
		return "", err
	}
	return apimeta.NewAccessor().ResourceVersion(page)
}

// streamVersion returns the version that ends a streaming list, which not every server offers.
func (f *feed) streamVersion(ctx context.Context, kind Kind) (version string, streamed bool) {
	w, err := f.live.api.watch(ctx, kind, f.selection, metav1.ListOptions{
		// Only the version is wanted, so this asks for a name that no object can have.
		FieldSelector:     fields.OneTermEqualSelector(metav1.ObjectNameField, "_none").String(),
		SendInitialEvents: new(true), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan, AllowWatchBookmarks: true,
	})
	if err != nil {
		return "", false
	}
	defer w.Stop()
	for event := range w.ResultChan() {
		if bookmark, ok := event.Object.(object); ok && endsList(event.Type, bookmark) {
			return bookmark.GetResourceVersion(), true
		}
		if event.Type == watch.Error {
			break
		}
	}
	return "", false
}

// confirmVersion notes that the API server has reached the feed's version.
func (f *feed) confirmVersion() {
	f.versionConfirmed.Store(new(time.Now()))
	f.noteReconnected()
}

// doubtVersion makes the next watch ask for the API server's version first.
func (f *feed) doubtVersion() { f.versionConfirmed.Store(nil) }
