// Package kubeclient is a clientset of only the API groups that Holdpoint uses.
// client-go's own links in a client for every group, which is a quarter of the
// binary and shows in the resident memory.
package kubeclient

import (
	"cmp"

	admission "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	apps "k8s.io/client-go/kubernetes/typed/apps/v1"
	authentication "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	policy "k8s.io/client-go/kubernetes/typed/policy/v1"
	storage "k8s.io/client-go/kubernetes/typed/storage/v1"
	"k8s.io/client-go/rest"
)

// Interface is a subset of kubernetes.Interface.
type Interface interface {
	AdmissionregistrationV1() admission.AdmissionregistrationV1Interface
	AppsV1() apps.AppsV1Interface
	AuthenticationV1() authentication.AuthenticationV1Interface
	AuthorizationV1() authorization.AuthorizationV1Interface
	CoordinationV1() coordination.CoordinationV1Interface
	CoreV1() core.CoreV1Interface
	PolicyV1() policy.PolicyV1Interface
	StorageV1() storage.StorageV1Interface
}

type clientset struct {
	admission      *admission.AdmissionregistrationV1Client
	apps           *apps.AppsV1Client
	authentication *authentication.AuthenticationV1Client
	authorization  *authorization.AuthorizationV1Client
	coordination   *coordination.CoordinationV1Client
	core           *core.CoreV1Client
	policy         *policy.PolicyV1Client
	storage        *storage.StorageV1Client
}

// New returns clients that share their connections. It makes no request.
func New(config *rest.Config) (Interface, error) {
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	var c clientset
	var errs [8]error
	c.apps, errs[0] = apps.NewForConfigAndClient(config, shared)
	c.authentication, errs[1] = authentication.NewForConfigAndClient(config, shared)
	c.authorization, errs[2] = authorization.NewForConfigAndClient(config, shared)
	c.coordination, errs[3] = coordination.NewForConfigAndClient(config, shared)
	c.core, errs[4] = core.NewForConfigAndClient(config, shared)
	c.policy, errs[5] = policy.NewForConfigAndClient(config, shared)
	c.storage, errs[6] = storage.NewForConfigAndClient(config, shared)
	c.admission, errs[7] = admission.NewForConfigAndClient(config, shared)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	return &c, nil
}

func (c *clientset) AppsV1() apps.AppsV1Interface          { return c.apps }
func (c *clientset) CoreV1() core.CoreV1Interface          { return c.core }
func (c *clientset) PolicyV1() policy.PolicyV1Interface    { return c.policy }
func (c *clientset) StorageV1() storage.StorageV1Interface { return c.storage }

func (c *clientset) AdmissionregistrationV1() admission.AdmissionregistrationV1Interface {
	return c.admission
}

func (c *clientset) AuthenticationV1() authentication.AuthenticationV1Interface {
	return c.authentication
}

func (c *clientset) AuthorizationV1() authorization.AuthorizationV1Interface { return c.authorization }

func (c *clientset) CoordinationV1() coordination.CoordinationV1Interface { return c.coordination }
