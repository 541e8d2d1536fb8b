package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/site/leader"
)

// repairEvery keeps a repair that is refused from filling the audit log.
const repairEvery = 30 * time.Second

// repairFailure is why, and when, the label or the owner could not be put back.
type repairFailure struct {
	err error
	at  time.Time
}

// repairMetadata puts back the label and the owner, and returns the object as it
// then is. A failure is only a notice, since the status holds the upgrade and
// must be written either way.
func (o *Operator) repairMetadata(ctx context.Context, current *configv1.ClusterOperator) *configv1.ClusterOperator {
	if o.hasOwner(current) && current.Labels[managedByLabel] == fieldManager {
		o.repairFailure.Store(nil)
		return current
	}
	last := o.repairFailure.Load()
	if last != nil && time.Since(last.at) < repairEvery {
		return current
	}
	repaired, err := o.apply(ctx)
	switch {
	case err == nil:
		o.repairFailure.Store(nil)
		return repaired
	case apierrors.IsForbidden(err) && !o.hasOwner(current):
		// OpenShift's OwnerReferencesPermissionEnforcement lets only those who may
		// delete an object change its owners.
		err = fmt.Errorf("ClusterOperator %s lacks its owner, ClusterRole %s, and so would outlive an uninstall; "+
			"grant Holdpoint patch and delete on that ClusterOperator until it has set the owner (%w)", o.options.Name, o.options.OwnerClusterRole, err)
	default:
		err = fmt.Errorf("cannot put back the label and the owner of ClusterOperator %s: %w", o.options.Name, err)
	}
	o.repairFailure.Store(&repairFailure{err: err, at: time.Now()})
	return current
}

// hasOwner reports whether the ClusterOperator has the owner that it should, if any.
func (o *Operator) hasOwner(current *configv1.ClusterOperator) bool {
	if o.options.OwnerClusterRole == "" {
		return true
	}
	return slices.ContainsFunc(current.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "ClusterRole" && owner.Name == o.options.OwnerClusterRole
	})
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
	if err := leader.Confirm(ctx); err != nil {
		return nil, err
	}
	return o.client.Patch(ctx, o.options.Name, types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: fieldManager, Force: new(true)})
}
