package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/config/clusteroperator/v1helpers"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/site/leader"
)

// lookForCRDEvery is how often a cluster without ClusterOperators is asked again.
const lookForCRDEvery = 30 * time.Second

// keep makes the ClusterOperator show the loop's gate until ctx ends.
func (o *Operator) keep(ctx context.Context, loop *Loop, term int64) {
	defer o.failure.Store(nil)
	defer o.repairFailure.Store(nil)
	if !o.awaitCRD(ctx) {
		return
	}
	edited := newSignal()
	follower := source.Follow[configv1.ClusterOperator](o.api, configv1.GroupVersion.WithResource(operatorsPath),
		types.NamespacedName{Name: o.options.Name}, o.options.Follow)
	go follower.Run(ctx, edited.send)

	for {
		p := loop.published.Load()
		current, err := follower.Latest()
		if err != nil {
			err = fmt.Errorf("cannot watch ClusterOperator %s: %w", o.options.Name, err)
		} else if p.evaluation != nil {
			err = o.sync(ctx, current, p.evaluation.Report.Gate, p.term >= term)
		}
		switch {
		case err == nil:
			o.failure.Store(nil)
		case errors.Is(err, source.ErrNotRead), apierrors.IsConflict(err):
			// The watch will bring the object, or its newer version.
		case ctx.Err() == nil:
			o.failure.Store(&err)
			kubeclient.Pause(ctx, retryAfter)
		}
		select {
		case <-ctx.Done():
			return
		case <-p.superseded:
		case <-edited:
		}
	}
}

func (o *Operator) awaitCRD(ctx context.Context) bool {
	for {
		served, err := o.served(ctx)
		delay := lookForCRDEvery
		if err != nil {
			delay = retryAfter
		}
		if served || !kubeclient.Pause(ctx, delay) {
			return served
		}
	}
}

// sync writes only what differs. Until the gate reflects what this leader
// found when it took over, it may close the ClusterOperator but not open it.
func (o *Operator) sync(ctx context.Context, current *configv1.ClusterOperator, gate *v1.Gate, mayOpen bool) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var err error
	if current == nil {
		// The cache can lag, and an apply would take over a stranger's.
		if current, err = o.get(ctx); err != nil {
			return err
		}
	}
	if current != nil && !ours(current) {
		return o.foreign()
	}
	if current == nil {
		if current, err = o.apply(ctx); err != nil {
			return fmt.Errorf("cannot create or patch ClusterOperator %s: %w", o.options.Name, err)
		}
	}
	current = o.repairMetadata(ctx, current)
	if holds(current) && gate.Upgradeable != v1.GateClosed && !mayOpen {
		return nil
	}
	desired := current.DeepCopy()
	desired.Status = o.options.status(current.Status, gate, clock.RealClock{})
	if equality.Semantic.DeepEqual(current.Status, desired.Status) {
		return nil
	}
	if err := leader.Confirm(ctx); err != nil {
		return err
	}
	if _, err := o.client.UpdateStatus(ctx, desired, metav1.UpdateOptions{FieldManager: fieldManager}); err != nil {
		return fmt.Errorf("cannot update the status of ClusterOperator %s: %w", o.options.Name, err)
	}
	o.recordTransition(current, gate)
	return nil
}

func (o *Operator) recordTransition(before *configv1.ClusterOperator, gate *v1.Gate) {
	if v1helpers.IsStatusConditionPresentAndEqual(before.Status.Conditions, configv1.OperatorUpgradeable, configv1.ConditionStatus(gate.Upgradeable)) {
		return
	}
	eventType, reason := corev1.EventTypeWarning, "GateUnknown"
	switch gate.Upgradeable {
	case v1.GateOpen:
		eventType, reason = corev1.EventTypeNormal, "GateOpened"
	case v1.GateClosed:
		reason = "GateClosed"
	case v1.GateUnknown:
	}
	subject := &corev1.ObjectReference{APIVersion: configv1.GroupVersion.String(), Kind: "ClusterOperator", Name: before.Name, UID: before.UID}
	o.options.Events.Eventf(subject, eventType, reason, "Upgradeable=%s (%s): %s", gate.Upgradeable, gate.Reason, gate.Message)
}
