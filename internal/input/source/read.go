package source

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Read returns some objects of a kind as they are now. It lists even a single
// one, so that it needs no right beyond those of the watches.
func (a *API) Read(ctx context.Context, kind Kind, selection Selection) ([]cluster.Record, error) {
	var records []cluster.Record
	keep := func(o object) error {
		records = appendRecord(records, kind.FromObject(o))
		return nil
	}
	_, err := a.list(ctx, kind, selection, keep)
	if kind.Custom && apierrors.IsNotFound(err) {
		// The resource is served in another version than its definition names.
		kind.Resource, err = a.Served(ctx, kind.Resource)
		if err == nil {
			_, err = a.list(ctx, kind, selection, keep)
		}
	}
	if err != nil {
		return nil, &refusal{"list", kind, selection, err}
	}
	return records, nil
}
