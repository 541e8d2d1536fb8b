package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/config/clusteroperator/v1helpers"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/gentype"
	typedrbacv1 "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"

	"github.com/holdpoint/holdpoint/internal/input/source"
)

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	fieldManager   = "holdpoint"
	operatorsPath  = "clusteroperators"
)

// OperatorOptions configures an Operator.
type OperatorOptions struct {
	Name string
	// OwnerClusterRole, if set, takes the ClusterOperator with it when it goes.
	OwnerClusterRole string
	Version          string
	// State is the state ConfigMap, if any, for must-gather to collect.
	State  types.NamespacedName
	Follow source.FollowOptions
	Events record.EventRecorder
	Log    *slog.Logger
}

// Operator is the ClusterOperator through which the gate holds OpenShift.
type Operator struct {
	options OperatorOptions
	api     *source.API
	client  *gentype.Client[*configv1.ClusterOperator]
	roles   typedrbacv1.ClusterRoleInterface

	saidAbsent    sync.Once
	failure       atomic.Pointer[error]
	repairFailure atomic.Pointer[repairFailure]
}

// NewOperator returns an Operator. It makes no request.
func NewOperator(config *rest.Config, options OperatorOptions) (*Operator, error) {
	scheme := runtime.NewScheme()
	if err := configv1.Install(scheme); err != nil {
		return nil, err
	}
	openshift := rest.CopyConfig(config)
	openshift.APIPath, openshift.GroupVersion = "/apis", &configv1.GroupVersion
	openshift.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(openshift)
	if err != nil {
		return nil, err
	}
	rbac, err := typedrbacv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	api, err := source.NewAPI(config)
	if err != nil {
		return nil, err
	}
	return &Operator{
		options: options, api: api, roles: rbac.ClusterRoles(),
		client: gentype.NewClient(operatorsPath, client, runtime.NewParameterCodec(scheme), "",
			func() *configv1.ClusterOperator { return &configv1.ClusterOperator{} }),
	}, nil
}

// Delete removes the ClusterOperator if it is Holdpoint's, and reports
// whether there was one.
func (o *Operator) Delete(ctx context.Context) (bool, error) {
	current, err := o.get(ctx)
	if current == nil {
		return false, err
	}
	if !ours(current) {
		return false, o.foreign()
	}
	err = o.client.Delete(ctx, current.Name, *metav1.NewPreconditionDeleteOptions(string(current.UID)))
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("cannot delete ClusterOperator %s: %w", current.Name, err)
	}
	return true, nil
}

// served reports whether this cluster has ClusterOperators at all.
func (o *Operator) served(ctx context.Context) (bool, error) {
	_, err := o.api.Served(ctx, configv1.GroupVersion.WithResource(operatorsPath))
	if errors.Is(err, source.ErrNotInstalled) {
		o.saidAbsent.Do(func() {
			o.options.Log.Warn("This cluster has no ClusterOperator CRD, so nothing enforces the gate; /gate, metrics and alerts still report it")
		})
		return false, nil
	}
	return err == nil, err
}

// get returns nil when there is no such ClusterOperator.
func (o *Operator) get(ctx context.Context) (*configv1.ClusterOperator, error) {
	served, err := o.served(ctx)
	if served {
		var current *configv1.ClusterOperator
		if current, err = o.client.Get(ctx, o.options.Name, metav1.GetOptions{}); err == nil {
			return current, nil
		}
	}
	if err == nil || apierrors.IsNotFound(err) {
		return nil, nil
	}
	return nil, fmt.Errorf("cannot get ClusterOperator %s: %w", o.options.Name, err)
}

// closed reports whether the ClusterOperator holds upgrades now.
func (o *Operator) closed(ctx context.Context) (bool, error) {
	current, err := o.get(ctx)
	return current != nil && ours(current) && holds(current), err
}

func holds(operator *configv1.ClusterOperator) bool {
	return v1helpers.IsStatusConditionFalse(operator.Status.Conditions, configv1.OperatorUpgradeable)
}

// ours goes by the field manager too, which survives an edit of the labels.
func ours(operator *configv1.ClusterOperator) bool {
	return operator.Labels[managedByLabel] == fieldManager ||
		slices.ContainsFunc(operator.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager })
}

func (o *Operator) foreign() error {
	return fmt.Errorf("ClusterOperator %s is not Holdpoint's (it lacks the label %s=%s) and is left alone; "+
		"give --gate.cluster-operator another name", o.options.Name, managedByLabel, fieldManager)
}

// trouble says why the ClusterOperator is not as it should be, if it is not.
func (o *Operator) trouble() error {
	if o == nil {
		return nil
	}
	if failure := o.failure.Load(); failure != nil {
		return *failure
	}
	if failure := o.repairFailure.Load(); failure != nil {
		return failure.err
	}
	return nil
}
