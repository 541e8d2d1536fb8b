package source

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

var errSilent = errors.New("the connection went silent")

// watch opens a streaming list, or goes on from where the last watch ended.
func (f *feed) watch(ctx context.Context, kind Kind, options metav1.ListOptions) (watch.Interface, error) {
	if ptr.Deref(options.SendInitialEvents, false) {
		// The reflector asks for no older than it has seen, which a restored server cannot give.
		options.ResourceVersion = ""
		return f.openWatch(ctx, kind, options)
	}
	var w watch.Interface
	err := f.checkResumable(ctx, kind, options.ResourceVersion)
	if err == nil {
		w, err = f.openWatch(ctx, kind, options)
	} else if !errors.Is(err, errMayBeRestored) {
		f.failed(ctx, "list", err)
	}
	// The reflector would resume after this error, but a restored server may have
	// passed the old version by then, and no comparison would show the restore.
	if utilnet.IsConnectionRefused(err) {
		return nil, errServerDown
	}
	return w, err
}

// openWatch opens a short watch. A reflector would keep one open for minutes,
// with no way to tell a quiet resource from a dead connection, and an open
// watch is never authorised again.
func (f *feed) openWatch(ctx context.Context, kind Kind, options metav1.ListOptions) (watch.Interface, error) {
	r := &relay{
		feed: f, kind: kind, began: time.Now(), events: make(chan watch.Event),
		length:  max((f.live.StaleAfter * 45 / 100).Truncate(time.Second), time.Second),
		listing: ptr.Deref(options.SendInitialEvents, false),
	}
	// A streaming list takes as long as it takes; the relay ends it soon after.
	if !r.listing {
		options.TimeoutSeconds = new(int64(r.length.Seconds()))
	}
	watchCtx, cancel := context.WithCancelCause(ctx)
	r.cancel = cancel
	r.watchdog = time.AfterFunc(r.patience(), func() {
		f.noteCutOff()
		cancel(errSilent)
	})

	upstream, err := f.live.api.watch(watchCtx, kind, f.selection, options)
	if err != nil {
		// A server without streaming lists refuses them, and LIST takes over.
		if !r.listing || !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
			f.failed(ctx, "watch", err)
		}
		r.Stop()
		return nil, err
	}
	f.authorised()
	go r.run(watchCtx, upstream)
	return r, nil
}

// relay stands between a watch and the reflector. It turns objects into
// records before anything can accumulate them, and notes each sign of life.
type relay struct {
	feed     *feed
	kind     Kind
	began    time.Time
	length   time.Duration
	listing  bool
	events   chan watch.Event
	cancel   context.CancelCauseFunc
	watchdog *time.Timer
}

func (r *relay) ResultChan() <-chan watch.Event { return r.events }

func (r *relay) Stop() {
	r.watchdog.Stop()
	r.cancel(nil)
}

// patience is how long a live watch can go without an event or its end.
func (r *relay) patience() time.Duration { return r.length + max(r.length/9, time.Second) }

func (r *relay) run(ctx context.Context, upstream watch.Interface) {
	defer close(r.events)
	defer upstream.Stop()
	streamed := r.listing
	var enough <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-enough:
			return
		case event, open := <-upstream.ResultChan():
			if ctx.Err() != nil {
				return
			}
			if !open {
				// Only the server ends a watch on time; a broken path does so at any.
				if !streamed && time.Since(r.began) >= r.length {
					r.feed.heard()
				} else {
					r.feed.noteCutOff()
				}
				return
			}
			r.watchdog.Reset(r.patience())
			if o, ok := event.Object.(object); ok && r.listing && endsList(event.Type, o) {
				r.listing, enough = false, time.After(r.length/2)
			}
			select {
			case r.events <- r.convert(ctx, event):
			case <-ctx.Done():
				return
			}
		}
	}
}

// endsList reports whether an event is the bookmark that ends a streaming list.
func endsList(event watch.EventType, o object) bool {
	return event == watch.Bookmark && o.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
}

func (r *relay) convert(ctx context.Context, event watch.Event) watch.Event {
	o, ok := event.Object.(object)
	if !ok || event.Type == watch.Error {
		// Expiry is routine, and so is a streaming list that etcd cannot serve.
		if err := apierrors.FromObject(event.Object); !r.listing && !expired(err) {
			r.feed.failed(ctx, "watch", err)
		}
		return event
	}
	// Until a list is whole, the records are as old as they were.
	if !r.listing {
		r.feed.heard()
		r.feed.confirmVersion()
	}
	converted := newEntry(o, nil)
	if event.Type == watch.Bookmark {
		converted.annotations = o.GetAnnotations()
	} else if event.Type != watch.Deleted {
		converted.record = r.kind.FromObject(o)
	}
	return watch.Event{Type: event.Type, Object: converted}
}
