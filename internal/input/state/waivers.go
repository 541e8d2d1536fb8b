package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// WaiversBeside returns where the waivers of a state ConfigMap are. They have
// their own, so that the right to waive is not the right to edit the journal.
func WaiversBeside(state types.NamespacedName) types.NamespacedName {
	return types.NamespacedName{Namespace: state.Namespace, Name: state.Name + "-waivers"}
}

// Waivers reads the expiring waivers, lapsed ones included.
func Waivers(contents Contents) ([]v1.Waiver, error) {
	var waivers []v1.Waiver
	if err := Decode(contents, WaiversKey, &waivers); err != nil {
		return nil, err
	}
	// An empty object would otherwise waive everything for ever.
	if slices.ContainsFunc(waivers, func(w v1.Waiver) bool { return w.Why == "" || w.Expires.IsZero() }) {
		return nil, fmt.Errorf("key %s has a waiver without why or expires; correct it, or remove the key", WaiversKey)
	}
	return waivers, nil
}

// EditWaivers stores what edit makes of the waivers that are in force.
func EditWaivers(ctx context.Context, store *Store, now time.Time, edit func([]v1.Waiver) ([]v1.Waiver, error)) error {
	for {
		contents, err := store.Load(ctx)
		if err != nil {
			return err
		}
		waivers, err := Waivers(contents)
		if err != nil {
			return fmt.Errorf("ConfigMap %s: %w", store.Location, err)
		}
		waivers, err = edit(slices.DeleteFunc(waivers, func(w v1.Waiver) bool { return !w.Active(now) }))
		if err != nil {
			return err
		}
		encoded, err := json.MarshalIndent(append([]v1.Waiver{}, waivers...), "", "  ")
		if err != nil {
			return fmt.Errorf("cannot encode the waivers: %w", err)
		}
		if err := store.Swap(ctx, WaiversKey, contents[WaiversKey], string(encoded)); !errors.Is(err, ErrChanged) {
			return err
		}
	}
}
