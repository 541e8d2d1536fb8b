package state

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/input/source"
)

// Mirror follows a Store by watch, so that reading it costs no request.
type Mirror struct {
	Store    *Store
	follower *source.Follower[corev1.ConfigMap]
}

// NewMirror returns a Mirror that has no contents until it runs.
func NewMirror(store *Store, api *source.API, options source.FollowOptions) *Mirror {
	configMaps := corev1.SchemeGroupVersion.WithResource("configmaps")
	return &Mirror{Store: store, follower: source.Follow[corev1.ConfigMap](api, configMaps, store.Location, options)}
}

// Run follows the ConfigMap until ctx ends, and calls changed after each change.
func (m *Mirror) Run(ctx context.Context, changed func()) { m.follower.Run(ctx, changed) }

// Contents returns the latest contents, even beside an error that says why
// they may be out of date.
func (m *Mirror) Contents() (contents Contents, err error) {
	configMap, err := m.follower.Latest()
	if configMap != nil {
		contents = configMap.Data
	}
	if err != nil {
		err = fmt.Errorf("cannot watch ConfigMap %s: %w", m.Store.Location, err)
	}
	return contents, err
}
