package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/config/clusteroperator/v1helpers"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/kubeclient"
)

// lookForCRDEvery is how often a cluster without ClusterOperators is asked again.
const lookForCRDEvery = 30 * time.Second

// keep makes the ClusterOperator show the loop's gate until ctx ends.
func (o *Operator) keep(ctx context.Context, loop *Loop, term int64) {
	defer o.failure.Store(nil)
	if !o.awaitCRD(ctx) {
		return
	}
	edited := newSignal()
	follower := kubeclient.Follow[*configv1.ClusterOperator](o.client, o.options.Name)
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
		case errors.Is(err, kubeclient.ErrNotRead), apierrors.IsConflict(err):
			// The watch will bring the object, or its newer version.
		case ctx.Err() == nil:
			o.failure.Store(&err)
			pause(ctx, retryAfter)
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
		if served || !pause(ctx, delay) {
			return served
		}
	}
}

// sync writes only what differs. Until the gate reflects what this leader
// found when it took over, it may close the ClusterOperator but not open it.
func (o *Operator) sync(ctx context.Context, current *configv1.ClusterOperator, gate *finding.Gate, mayOpen bool) error {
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
	if current == nil || !o.marked(current) {
		if current, err = o.apply(ctx); err != nil {
			return fmt.Errorf("cannot create or patch ClusterOperator %s: %w", o.options.Name, err)
		}
	}
	if holds(current) && gate.Upgradeable != finding.GateClosed && !mayOpen {
		return nil
	}
	desired := current.DeepCopy()
	desired.Status = o.options.status(current.Status, gate, clock.RealClock{})
	if equality.Semantic.DeepEqual(current.Status, desired.Status) {
		return nil
	}
	if _, err := o.client.UpdateStatus(ctx, desired, metav1.UpdateOptions{FieldManager: fieldManager}); err != nil {
		return fmt.Errorf("cannot update the status of ClusterOperator %s: %w", o.options.Name, err)
	}
	o.recordTransition(current, gate)
	return nil
}

// marked reports whether the metadata has Holdpoint's label and owner.
func (o *Operator) marked(current *configv1.ClusterOperator) bool {
	owned := o.options.OwnerClusterRole == "" || slices.ContainsFunc(current.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "ClusterRole" && owner.Name == o.options.OwnerClusterRole
	})
	return owned && current.Labels[managedByLabel] == fieldManager
}

// apply creates by server-side apply, which RBAC can limit by name. It fails
// when the owner is gone, so that an uninstall is not undone.
func (o *Operator) apply(ctx context.Context) (*configv1.ClusterOperator, error) {
	manifest := struct {
		metav1.PartialObjectMetadata
		Spec configv1.ClusterOperatorSpec `json:"spec"`
	}{}
	manifest.APIVersion, manifest.Kind = configv1.GroupVersion.String(), "ClusterOperator"
	manifest.Name, manifest.Labels = o.options.Name, map[string]string{managedByLabel: fieldManager}
	if name := o.options.OwnerClusterRole; name != "" {
		role, err := o.roles.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, fmt.Errorf("cannot get its owner: %w", err)
		}
		manifest.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole", Name: name, UID: role.UID,
		}}
	}
	body, err := json.Marshal(manifest)
	if err != nil {
		return nil, err
	}
	return o.client.Patch(ctx, o.options.Name, types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: fieldManager, Force: new(true)})
}

func (o *Operator) recordTransition(before *configv1.ClusterOperator, gate *finding.Gate) {
	if v1helpers.IsStatusConditionPresentAndEqual(before.Status.Conditions, configv1.OperatorUpgradeable, configv1.ConditionStatus(gate.Upgradeable)) {
		return
	}
	eventType, reason := corev1.EventTypeWarning, "GateUnknown"
	switch gate.Upgradeable {
	case finding.GateOpen:
		eventType, reason = corev1.EventTypeNormal, "GateOpened"
	case finding.GateClosed:
		reason = "GateClosed"
	case finding.GateUnknown:
	}
	subject := &corev1.ObjectReference{APIVersion: configv1.GroupVersion.String(), Kind: "ClusterOperator", Name: before.Name, UID: before.UID}
	o.options.Events.Eventf(subject, eventType, reason, "Upgradeable=%s (%s): %s", gate.Upgradeable, gate.Reason, gate.Message)
}
