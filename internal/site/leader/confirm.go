package leader

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// ErrDeposed is Confirm's answer when the Lease has passed to another holder.
var ErrDeposed = errors.New("this replica is no longer the leader")

// term is one spell as leader. It travels in the context that ends with it.
type term struct {
	lock *lock
	end  context.CancelFunc
}

type termKey struct{}

// Confirm reads the Lease, and returns an error unless this process still holds
// it. Outside an Election's term there is no rival, and it returns nil.
//
// A process that was frozen wakes with its term's context still alive, and its
// watches then bring it what its successor wrote. So a writer reads the object,
// calls Confirm, and writes on condition that the object is as it was read. A
// successor's write then either precedes Confirm, which fails, or follows it,
// and the condition fails.
func Confirm(ctx context.Context) error {
	t, elected := ctx.Value(termKey{}).(term)
	if !elected {
		return nil
	}
	// The lock's own Get would race with the renewals.
	lease, err := t.lock.Client.Leases(t.lock.LeaseMeta.Namespace).Get(ctx, t.lock.LeaseMeta.Name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("cannot confirm that this replica holds Lease %s: %w", t.lock.Describe(), err)
	}
	if ptr.Deref(lease.Spec.HolderIdentity, "") != t.lock.Identity() {
		t.end()
		return ErrDeposed
	}
	return nil
}
