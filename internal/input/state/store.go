// Package state keeps what must outlive a process in ConfigMaps: the clocks,
// the gate's latch, the rebalancer's journal and the expiring waivers.
package state

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// ErrChanged is Swap's answer when the key does not hold what was expected.
var ErrChanged = errors.New("another writer has changed it")

// ParseLocation reads NAMESPACE/NAME.
func ParseLocation(text string) (types.NamespacedName, error) {
	namespace, name, _ := strings.Cut(text, "/")
	if len(validation.IsDNS1123Label(namespace)) > 0 || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return types.NamespacedName{}, fmt.Errorf("%q is not NAMESPACE/NAME, such as holdpoint/holdpoint", text)
	}
	return types.NamespacedName{Namespace: namespace, Name: name}, nil
}

// Store is one ConfigMap, written a key at a time by compare-and-swap. It is
// safe for concurrent use.
type Store struct {
	Location types.NamespacedName
	client   typedcorev1.ConfigMapInterface

	mu sync.Mutex
	// last saves a read before each write; the server checks its version.
	last *corev1.ConfigMap
}

// NewStore returns the Store at a location. The ConfigMap need not exist.
func NewStore(client typedcorev1.ConfigMapsGetter, location types.NamespacedName) *Store {
	return &Store{Location: location, client: client.ConfigMaps(location.Namespace)}
}

// Load reads the ConfigMap from the API server. One that does not exist is empty.
func (s *Store) Load(ctx context.Context) (Contents, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.reload(ctx); err != nil {
		return nil, err
	}
	return s.last.Data, nil
}

func (s *Store) reload(ctx context.Context) error {
	current, err := s.client.Get(ctx, s.Location.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		current, err = &corev1.ConfigMap{}, nil
	}
	if err != nil {
		s.last = nil
		return fmt.Errorf("cannot get ConfigMap %s: %w", s.Location, err)
	}
	s.last = current
	return nil
}

// Swap sets a key to next if it holds previous, "" meaning absent, and
// otherwise returns ErrChanged. Changes to other keys do not get in its way.
// After any other error the write may or may not have happened.
func (s *Store) Swap(ctx context.Context, key, previous, next string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	const attempts = 4
	var err error
	for attempt := range attempts {
		if attempt > 0 || s.last == nil || s.last.Data[key] != previous {
			if err := s.reload(ctx); err != nil {
				return err
			}
			if s.last.Data[key] != previous {
				return fmt.Errorf("key %s of ConfigMap %s: %w", key, s.Location, ErrChanged)
			}
		}
		if err = s.apply(ctx, key, next); !apierrors.IsConflict(err) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("cannot patch ConfigMap %s: %w", s.Location, err)
	}
	return nil
}

// apply uses server-side apply, the one way of creating an object that RBAC
// can limit by name. A manager for each key leaves the other keys alone.
func (s *Store) apply(ctx context.Context, key, value string) error {
	desired := applycorev1.ConfigMap(s.Location.Name, s.Location.Namespace).
		WithLabels(map[string]string{"app.kubernetes.io/managed-by": "holdpoint"}).
		WithData(map[string]string{key: value})
	if s.last.UID != "" {
		desired.WithUID(s.last.UID).WithResourceVersion(s.last.ResourceVersion)
	}
	applied, err := s.client.Apply(ctx, desired, metav1.ApplyOptions{FieldManager: "holdpoint-" + key, Force: true})
	if err != nil {
		s.last = nil
		return err
	}
	s.last = applied
	return nil
}

// Delete removes the ConfigMap, and reports whether there was one.
func (s *Store) Delete(ctx context.Context) (bool, error) {
	err := s.client.Delete(ctx, s.Location.Name, metav1.DeleteOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("cannot delete ConfigMap %s: %w", s.Location, err)
	}
	return err == nil, nil
}
