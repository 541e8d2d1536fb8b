package guard

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

const (
	reservationsAnnotation = "holdpoint.io/reservations"
	// workloadAnnotation is for people, who cannot read the hash in a Lease's name.
	workloadAnnotation = "holdpoint.io/workload"
	namespaceLabel     = "holdpoint.io/namespace"
)

func leaseLabels() labels.Set {
	return labels.Set{"app.kubernetes.io/managed-by": "holdpoint", "app.kubernetes.io/component": "guard"}
}

// leasePrefix leaves room for the hash within the length of a name.
func leasePrefix(state types.NamespacedName) string {
	const longest = 200
	return strings.TrimRight(state.Name[:min(len(state.Name), longest)], ".") + "-guard-"
}

// getLease returns a workload's Lease, which has no resourceVersion if it is yet
// to be created. All the workload's groups share it, as a pod can be in two.
func (g *Guard) getLease(ctx context.Context, workload cluster.Ref) (*coordinationv1.Lease, error) {
	address := workload.Namespace + "/" + string(workload.Kind) + "/" + workload.Name
	hash := sha256.Sum256([]byte(address))
	name := fmt.Sprintf("%s%x", leasePrefix(g.options.State), hash[:10])
	lease, err := g.options.Leases.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: leaseLabels(), Annotations: map[string]string{workloadAnnotation: address},
		}}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read its workload's Lease: %w", err)
	}
	return lease, nil
}

// reservedElsewhere returns the reservations of a workload's members in other
// Leases than its own. A replica whose configuration is older or newer may know
// the workload by another name.
func (g *Guard) reservedElsewhere(ctx context.Context, own *coordinationv1.Lease, w *cluster.Workload, now time.Time) (reservations, error) {
	selector := labels.Merge(leaseLabels(), labels.Set{namespaceLabel: w.Namespace})
	list, err := g.options.Leases.List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, fmt.Errorf("cannot read its namespace's Leases: %w", err)
	}
	var found reservations
	for i := range list.Items {
		if lease := &list.Items[i]; lease.Name != own.Name {
			found = append(found, reservationsIn(lease, now)...)
		}
	}
	return slices.DeleteFunc(found, func(r reservation) bool { return w.Replica(r.Pod) == nil }), nil
}

// reservationsIn takes a Lease that it cannot decode for an empty one. The next
// reservation then mends it, where a refusal would last for ever.
func reservationsIn(lease *coordinationv1.Lease, now time.Time) reservations {
	var stored reservations
	if json.Unmarshal([]byte(lease.Annotations[reservationsAnnotation]), &stored) != nil {
		return nil
	}
	return stored.current(now)
}

// putLease fails with a conflict if the Lease has changed since it was read. That
// is what keeps the replicas apart, so there is no leadership to confirm.
func (g *Guard) putLease(ctx context.Context, lease *coordinationv1.Lease, namespace string, next reservations) error {
	encoded, err := json.Marshal(next)
	if err != nil {
		return fmt.Errorf("cannot encode the reservations: %w", err)
	}
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, reservationsAnnotation, string(encoded))
	metav1.SetMetaDataLabel(&lease.ObjectMeta, namespaceLabel, namespace)
	if lease.ResourceVersion == "" {
		_, err = g.options.Leases.Create(ctx, lease, metav1.CreateOptions{})
	} else {
		_, err = g.options.Leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("cannot write its workload's Lease: %w", err)
	}
	return nil
}

// RemoveLeases deletes all the Leases of the guard beside a state, and counts them.
func RemoveLeases(ctx context.Context, leases coordinationclient.LeaseInterface, state types.NamespacedName) (int, error) {
	return removeLeases(ctx, leases, state, func(*coordinationv1.Lease) bool { return true })
}

// sweep deletes the Leases whose reservations have all lapsed, so that workloads
// which come and go leave none behind.
func (g *Guard) sweep(ctx context.Context) {
	now := g.options.Now()
	isIdle := func(lease *coordinationv1.Lease) bool { return len(reservationsIn(lease, now)) == 0 }
	if _, err := removeLeases(ctx, g.options.Leases, g.options.State, isIdle); err != nil && ctx.Err() == nil {
		g.options.Log.Warn("Cannot remove the guard's idle Leases", "err", err)
	}
}

// removeLeases spares a Lease that has been written since it was listed.
func removeLeases(ctx context.Context, leases coordinationclient.LeaseInterface, state types.NamespacedName, pick func(*coordinationv1.Lease) bool) (int, error) {
	list, err := leases.List(ctx, metav1.ListOptions{LabelSelector: leaseLabels().String()})
	if err != nil {
		return 0, fmt.Errorf("cannot list the guard's Leases: %w", err)
	}
	removed := 0
	var failures []error
	for i := range list.Items {
		lease := &list.Items[i]
		if !strings.HasPrefix(lease.Name, leasePrefix(state)) || !pick(lease) {
			continue
		}
		err := leases.Delete(ctx, lease.Name, *metav1.NewRVDeletionPrecondition(lease.ResourceVersion))
		switch {
		case err == nil:
			removed++
		case !apierrors.IsNotFound(err) && !apierrors.IsConflict(err):
			failures = append(failures, err)
		}
	}
	return removed, errors.Join(failures...)
}
