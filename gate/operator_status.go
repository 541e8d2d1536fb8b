package gate

import (
	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/config/clusteroperator/v1helpers"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/utils/clock"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// status returns the whole status for a gate, keeping the transition times of
// conditions that have not changed. Findings touch Upgradeable only: any
// other value of the other three pages OpenShift's admins, or holds patch
// updates and installs.
func (o *OperatorOptions) status(current configv1.ClusterOperatorStatus, gate *v1.Gate, now clock.PassiveClock) configv1.ClusterOperatorStatus {
	status := configv1.ClusterOperatorStatus{
		Versions:       []configv1.OperandVersion{{Name: "operator", Version: o.Version}},
		RelatedObjects: o.relatedObjects(),
	}
	for _, condition := range []configv1.ClusterOperatorStatusCondition{
		{Type: configv1.OperatorAvailable, Status: configv1.ConditionTrue, Reason: reasonAsExpected, Message: "Holdpoint is watching stateful workloads."},
		{Type: configv1.OperatorDegraded, Status: configv1.ConditionFalse, Reason: reasonAsExpected},
		{Type: configv1.OperatorProgressing, Status: configv1.ConditionFalse, Reason: reasonAsExpected},
		{Type: configv1.OperatorUpgradeable, Status: configv1.ConditionStatus(gate.Upgradeable), Reason: gate.Reason, Message: gate.Message},
	} {
		if existing := v1helpers.FindStatusCondition(current.Conditions, condition.Type); existing != nil {
			status.Conditions = append(status.Conditions, *existing)
		}
		v1helpers.SetStatusCondition(&status.Conditions, condition, now)
	}
	return status
}

func (o *OperatorOptions) relatedObjects() []configv1.ObjectReference {
	related := []configv1.ObjectReference{{Group: configv1.GroupName, Resource: operatorsPath, Name: o.Name}}
	if o.State.Name != "" {
		// The namespace brings the ConfigMaps with it. They may not exist yet, and
		// `oc adm inspect` fails on a related object that does not.
		related = append(related, configv1.ObjectReference{Resource: "namespaces", Name: o.State.Namespace})
	}
	if o.OwnerClusterRole != "" {
		related = append(related, configv1.ObjectReference{Group: rbacv1.GroupName, Resource: "clusterroles", Name: o.OwnerClusterRole})
	}
	return related
}
