package source

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
)

// APIServiceKind is watched to learn of new API groups, and is in no Snapshot.
// The API server registers one, named VERSION.GROUP, for each version that it serves.
func APIServiceKind() Kind {
	const group = "apiregistration.k8s.io"
	return Kind{
		Name:        cluster.KindOf(group, "APIService"),
		Resource:    schema.GroupVersionResource{Group: group, Version: "v1", Resource: "apiservices"},
		Custom:      true,
		convertJSON: func(meta cluster.Meta, _ []byte) (cluster.Record, error) { return &meta, nil },
	}
}

// watchAPIServices does nothing under a role that lacks the right. It asks
// first, since no check needs that right and a refusal would look like a fault.
func (l *Live) watchAPIServices(ctx context.Context) {
	for backoff := retryBackoff(); ctx.Err() == nil; kubeclient.Pause(ctx, backoff.Step()) {
		allowed, err := l.api.mayList(ctx, l.apiServices.kind, "")
		if err != nil {
			// The other feeds report an API server that does not answer.
			continue
		}
		if allowed {
			l.apiServices.run(ctx)
		}
		return
	}
}

// serves reports whether the APIServices show an API group.
func (l *Live) serves(group string) bool {
	return slices.ContainsFunc(l.apiServices.store.appendTo(nil), func(service cluster.Record) bool {
		_, served, _ := strings.Cut(service.Metadata().Name, ".")
		return served == group
	})
}

// pollInterval is how often to look for something that is not installed.
func (l *Live) pollInterval() time.Duration { return l.StaleAfter / 10 }
