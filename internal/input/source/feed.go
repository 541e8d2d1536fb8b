package source

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
)

// DefaultStaleAfter is how long the API server may be silent. It allows for two
// watches that end without an event.
const DefaultStaleAfter = 100 * time.Second

// feed keeps the records of one selection of one kind, and knows how far they
// can be believed.
type feed struct {
	live      *Live
	kind      Kind
	selection Selection
	store     *recordStore
	health    health
	// versionConfirmed is when the API server last showed that it had reached
	// the version of the records, or nil if that is in doubt.
	versionConfirmed atomic.Pointer[time.Time]
	// listsInDoubt is set where a list costs no more than asking for the version.
	// It also shows a restore after which the server has passed that version again.
	listsInDoubt bool
}

func retryBackoff() wait.Backoff {
	return wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt32, Cap: 5 * time.Second}
}

// run follows the kind through every installation, removal and change of version.
func (f *feed) run(ctx context.Context) {
	if f.kind.Name == cluster.KindLease {
		f.awaitOperator(ctx)
	}
	for backoff := retryBackoff(); ctx.Err() == nil; kubeclient.Pause(ctx, backoff.Step()) {
		kind, err := f.live.api.locate(ctx, f.kind, f.live.Scope)
		switch {
		case err == nil:
			f.follow(ctx, kind)
		case errors.As(err, new(*notGrantedError)), f.kind.ofOwners && errors.Is(err, ErrNotInstalled):
			f.absent(err)
			kubeclient.Pause(ctx, f.live.StaleAfter/2)
		case errors.Is(err, ErrNotInstalled):
			f.absent(err)
			f.awaitInstallation(ctx)
			backoff = retryBackoff()
		case errors.Is(err, errOutOfSight):
			f.absent(err)
			return
		default:
			f.failed(ctx, "discover", err)
		}
	}
}

// follow lists and watches until the resource is no longer served.
func (f *feed) follow(ctx context.Context, kind Kind) {
	// The feed reports each failure itself, once and in its own words.
	ctx = logr.NewContext(ctx, logr.Discard())
	reflector := cache.NewReflectorWithOptions(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			return f.list(ctx, kind)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return f.watch(ctx, kind, options)
		},
	}, &entry{}, syncingStore{f.store, f.synced}, cache.ReflectorOptions{Name: string(kind.Name), Backoff: new(retryBackoff())})

	for backoff := retryBackoff(); ctx.Err() == nil; kubeclient.Pause(ctx, backoff.Step()) {
		began := time.Now()
		if err := reflector.ListAndWatchWithContext(ctx); kind.Custom && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err)) {
			return
		}
		if time.Since(began) > f.live.StaleAfter {
			backoff = retryBackoff()
		}
	}
}

// list converts as it pages. The reflector's own paging gathers whole objects.
func (f *feed) list(ctx context.Context, kind Kind) (runtime.Object, error) {
	list := &metav1.List{}
	var err error
	list.ResourceVersion, err = f.live.api.list(ctx, kind, f.selection, func(o object) error {
		list.Items = append(list.Items, runtime.RawExtension{Object: newEntry(o, kind.FromObject(o))})
		return nil
	})
	if err != nil {
		f.failed(ctx, "list", err)
		return nil, err
	}
	return list, nil
}

// awaitInstallation returns when discovery is worth repeating. Once the API
// group is there it tries a watch, which costs the API server less than discovery
// does. A version that Holdpoint does not know shows in the pods' owners.
func (f *feed) awaitInstallation(ctx context.Context) {
	for kubeclient.Pause(ctx, f.live.pollInterval()) {
		// A role that is limited to some namespaces cannot watch the APIServices.
		if f.live.apiServices.coverage(time.Now()).Availability != cluster.Synced {
			kubeclient.Pause(ctx, f.live.StaleAfter/2)
			return
		}
		if !f.live.serves(f.kind.Resource.Group) {
			continue
		}
		if f.live.isController(f.kind) {
			return
		}
		probe, cancel := context.WithTimeout(ctx, requestTimeout)
		w, err := f.live.api.watch(probe, f.kind, f.selection, metav1.ListOptions{})
		if err == nil {
			w.Stop()
		}
		cancel()
		if apierrors.IsForbidden(err) {
			// Authorisation comes first, so this says nothing either way.
			kubeclient.Pause(ctx, f.live.StaleAfter/2)
		}
		if !apierrors.IsNotFound(err) {
			return
		}
	}
}
