package upgrade

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
)

const (
	leaseName = "holdpoint-upgrade"
	// A holder stops acting when its last renewal is actsFor old, well before
	// another process takes it for dead.
	renewEvery, actsFor, deadAfter = 2 * time.Second, 6 * time.Second, 10 * time.Second
	// The Lease remembers these for a run that resumes.
	selectorAnnotation, newestNodeAnnotation = "holdpoint.io/selector", "holdpoint.io/newest-node"
)

var errTakenOver = errors.New("another upgrade has taken over")

// claim is the Lease that lets one upgrade run at a time. Unlike client-go's election,
// it outlasts an API server that is away, as one is when it is itself upgraded.
type claim struct {
	leases   coordination.LeaseInterface
	identity string
	// lease is as last read or written. It has no version if it is yet to be created.
	lease *coordinationv1.Lease

	mu      sync.Mutex
	renewed time.Time
	lost    bool
}

// vacantClaim reads the Lease, and fails if its holder lives. It goes by renewals, not by their clock.
func vacantClaim(ctx context.Context, leases coordination.LeaseInterface, progress *Progress) (*claim, error) {
	ctx, cancel := context.WithTimeout(ctx, deadAfter+requestTimeout)
	defer cancel()
	defer progress.waiting("", "")
	host, _ := os.Hostname() // The rest of the identity makes it unique.
	c := &claim{leases: leases, identity: fmt.Sprintf("%s/%d/%.6s", host, os.Getpid(), rand.Text())}
	for began := time.Now(); ; kubeclient.Pause(ctx, renewEvery/2) {
		lease, err := leases.Get(ctx, leaseName, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			c.lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: leaseName}}
			return c, nil
		case err != nil:
			return nil, fmt.Errorf("cannot tell whether another upgrade runs: %w", err)
		}
		holder, name := ptr.Deref(lease.Spec.HolderIdentity, ""), lease.Annotations[cluster.UpgradingAnnotation]
		if holder != "" && c.lease != nil && c.lease.ResourceVersion != lease.ResourceVersion {
			return nil, fmt.Errorf("upgrade %q is running already, as %s; nothing was changed", name, holder)
		}
		if c.lease = lease; holder == "" || time.Since(began) > deadAfter {
			return c, nil
		}
		progress.waiting("", fmt.Sprintf("upgrade %q of %s to show that it is alive", name, holder))
	}
}

// newestNode returns what an earlier run of the same upgrade has stored, or else stores a time.
func (c *claim) newestNode(name, selector string, now time.Time) time.Time {
	notes := c.lease.Annotations
	if stored, err := time.Parse(time.RFC3339, notes[newestNodeAnnotation]); err == nil && notes[cluster.UpgradingAnnotation] == name && notes[selectorAnnotation] == selector {
		return stored
	}
	c.lease.Annotations = map[string]string{cluster.UpgradingAnnotation: name, selectorAnnotation: selector, newestNodeAnnotation: now.Format(time.RFC3339)}
	return now
}

// take fails if the Lease has changed since it was found vacant.
func (c *claim) take(ctx context.Context) (release func(), err error) {
	if err := c.write(ctx, c.identity); apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return nil, errors.New("another upgrade has begun meanwhile; nothing was changed")
	} else if err != nil {
		return nil, fmt.Errorf("cannot take the upgrade's Lease: %w", err)
	}
	ctx = context.WithoutCancel(ctx)
	running, stop := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for kubeclient.Pause(running, renewEvery) {
			c.renew(ctx, c.identity)
		}
		c.renew(ctx, "")
	})
	return func() {
		stop()
		renewing.Wait()
	}, nil
}

// renew reads the Lease first, as a write whose answer was lost may have landed. One
// that fails shows in held.
func (c *claim) renew(ctx context.Context, holder string) {
	ctx, cancel := context.WithTimeout(ctx, actsFor)
	defer cancel()
	lease, err := c.leases.Get(ctx, leaseName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && ptr.Deref(lease.Spec.HolderIdentity, "") != c.identity {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.lost = true
	} else if err == nil {
		c.lease = lease
		_ = c.write(ctx, holder)
	}
}

func (c *claim) write(ctx context.Context, holder string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, actsFor)
	defer cancel()
	now := metav1.NowMicro()
	c.lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: &holder, RenewTime: &now, LeaseDurationSeconds: new(int32(deadAfter.Seconds()))}
	if c.lease.ResourceVersion == "" {
		_, err = c.leases.Create(ctx, c.lease, metav1.CreateOptions{})
	} else {
		_, err = c.leases.Update(ctx, c.lease, metav1.UpdateOptions{})
	}
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.renewed = now.Time
	}
	return err
}

// held is true of a run that needs no claim. With an error it will never be true again.
func (c *claim) held() (bool, error) {
	if c == nil {
		return true, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lost {
		return false, errTakenOver
	}
	return time.Since(c.renewed) < actsFor, nil
}
