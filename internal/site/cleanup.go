package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/gate/rebalance"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/state"
)

// CleanupOptions configures Cleanup.
type CleanupOptions struct {
	// ClusterOperator is empty to leave it alone.
	ClusterOperator string
	// Force goes ahead even if an exporter holds the Lease.
	Force bool
	// Tell is given a sentence for each thing that is removed or needs a look.
	Tell func(string)
}

// cleaner removes one thing after another, and goes on past a failure: a fence
// must not stay because the account may not delete ClusterOperators.
type cleaner struct {
	*Site
	tell     func(string)
	removed  int
	failures []string
}

// Cleanup removes what a stopped exporter leaves: the guard's webhook, the
// ClusterOperator, fences, state, waivers and Leases.
func (s *Site) Cleanup(ctx context.Context, o CleanupOptions) error {
	// Reading thousands of nodes takes longer than one request.
	ctx, cancel := context.WithTimeout(ctx, 4*RequestTimeout)
	defer cancel()
	c, location := &cleaner{Site: s, tell: o.Tell}, cmp.Or(s.State, defaultState())
	if !o.Force {
		if err := c.checkStopped(ctx, location); err != nil {
			return err
		}
	}
	c.removeGuard(ctx, location)
	lifted, err := rebalance.LiftFences(ctx, c.Connection.Client)
	c.note("the fence from "+finding.List(lifted), lifted != nil, err)
	if o.ClusterOperator != "" {
		c.removeOperator(ctx, o.ClusterOperator)
	}
	if c.removeState(ctx, location) {
		c.removeState(ctx, state.WaiversBeside(location))
		err = c.Connection.Client.CoordinationV1().Leases(location.Namespace).Delete(ctx, location.Name, metav1.DeleteOptions{})
		if !apierrors.IsNotFound(err) {
			c.note("Lease "+location.String(), err == nil, err)
		}
	}
	if c.failures != nil {
		return errors.New(strings.Join(c.failures, "; "))
	}
	if c.removed == 0 {
		o.Tell(fmt.Sprintf("There was nothing to remove: no fence, no ClusterOperator, and no state at %s.", location))
	}
	return nil
}

func (c *cleaner) note(what string, removed bool, err error) {
	if removed {
		c.removed++
		c.tell("Removed " + what + ".")
	}
	if err != nil {
		c.failures = append(c.failures, err.Error())
	}
}

// checkStopped keeps the journal and the fence from being taken from a move.
func (c *cleaner) checkStopped(ctx context.Context, location types.NamespacedName) error {
	lease, err := c.Connection.Client.CoordinationV1().Leases(location.Namespace).Get(ctx, location.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return fmt.Errorf("cannot tell whether an exporter is running (--force does not ask): %w", err)
	case ptr.Deref(lease.Spec.HolderIdentity, "") == "" || lease.Spec.RenewTime == nil:
		return nil
	}
	length := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	if left := time.Until(lease.Spec.RenewTime.Add(length)); left > 0 {
		return fmt.Errorf("an exporter holds Lease %s for another %s; stop it first, or give --force if it has died", location, left.Round(time.Second))
	}
	return nil
}

func (c *cleaner) removeOperator(ctx context.Context, name string) {
	operator, err := gate.NewOperator(c.Connection.config, gate.OperatorOptions{Name: name, Log: c.Log})
	removed := false
	if err == nil {
		removed, err = operator.Delete(ctx)
	}
	c.note("ClusterOperator "+name, removed, err)
}

// removeState reports whether the ConfigMap is gone. It spares one that is not
// Holdpoint's, which a slip in --state.configmap could name.
func (c *cleaner) removeState(ctx context.Context, location types.NamespacedName) bool {
	configMap, err := c.Connection.Client.CoreV1().ConfigMaps(location.Namespace).Get(ctx, location.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return true
	}
	if err == nil && configMap.Labels["app.kubernetes.io/managed-by"] != "holdpoint" {
		err = fmt.Errorf("ConfigMap %s is not Holdpoint's, and stays; give --state.configmap as the exporter had it", location)
	}
	if err != nil {
		c.note("", false, err)
		return false
	}
	// A journal that cannot be read is one reason to clean up.
	moves, _ := rebalance.Moves(configMap.Data)
	if i := slices.IndexFunc(moves, v1.Move.UnderWay); i >= 0 {
		c.tell(fmt.Sprintf("The move of pod %s/%s was cut short at step %s. Look at the pod and its claims.",
			moves[i].Workload.Namespace, moves[i].Pod, moves[i].Step))
	}
	removed, err := c.store(location).Delete(ctx)
	c.note("ConfigMap "+location.String(), removed, err)
	return err == nil
}
