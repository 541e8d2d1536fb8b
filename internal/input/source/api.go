package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
)

const (
	// requestTimeout bounds everything but a watch, so that nothing hangs.
	requestTimeout = 30 * time.Second
	// pageSize bounds how many whole objects of a kind are in memory at once.
	pageSize = 200
)

// ErrNotInstalled means that the API server does not serve a resource.
var ErrNotInstalled = errors.New("its CustomResourceDefinition is not installed")

// API reads kinds from an API server.
type API struct {
	typed   kubeclient.Interface
	dynamic dynamic.Interface
}

// NewAPI returns an API. It makes no request.
func NewAPI(config *rest.Config) (*API, error) {
	typed, err := kubeclient.New(config)
	if err != nil {
		return nil, err
	}
	untyped, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &API{typed: typed, dynamic: untyped}, nil
}

// request asks for a built-in kind, in protobuf.
func (a *API) request(kind Kind, selection Selection, options *metav1.ListOptions) *rest.Request {
	client := a.typed.CoreV1().RESTClient()
	switch kind.Resource.Group {
	case "admissionregistration.k8s.io":
		client = a.typed.AdmissionregistrationV1().RESTClient()
	case "apps":
		client = a.typed.AppsV1().RESTClient()
	case "coordination.k8s.io":
		client = a.typed.CoordinationV1().RESTClient()
	case "policy":
		client = a.typed.PolicyV1().RESTClient()
	case "storage.k8s.io":
		client = a.typed.StorageV1().RESTClient()
	}
	return client.Get().UseProtobufAsDefault().NamespaceIfScoped(selection.Namespace, selection.Namespace != "").
		Resource(kind.Resource.Resource).SpecificallyVersionedParams(options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// custom asks for a custom kind. That of an owner can turn out to have no namespaces.
func (a *API) custom(kind Kind, selection Selection) dynamic.ResourceInterface {
	if !kind.Namespaced {
		return a.dynamic.Resource(kind.Resource)
	}
	return a.dynamic.Resource(kind.Resource).Namespace(selection.Namespace)
}

func (s Selection) narrow(options metav1.ListOptions) metav1.ListOptions {
	options.LabelSelector = s.LabelSelector
	if s.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, s.Name).String()
	}
	return options
}

func (a *API) watch(ctx context.Context, kind Kind, selection Selection, options metav1.ListOptions) (watch.Interface, error) {
	options = selection.narrow(options)
	options.Watch = true
	if kind.Custom {
		return a.custom(kind, selection).Watch(ctx, options)
	}
	return a.request(kind, selection, &options).Watch(ctx)
}

func (a *API) page(ctx context.Context, kind Kind, selection Selection, options metav1.ListOptions) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	options = selection.narrow(options)
	if kind.Custom {
		return a.custom(kind, selection).List(ctx, options)
	}
	return a.request(kind, selection, &options).Do(ctx).Get()
}

// list visits every object a page at a time, and returns the list's version.
func (a *API) list(ctx context.Context, kind Kind, selection Selection, visit func(object) error) (string, error) {
	for next := ""; ; {
		// No resourceVersion: at "0" the server ignores the limit.
		page, err := a.page(ctx, kind, selection, metav1.ListOptions{Limit: pageSize, Continue: next})
		if err != nil {
			return "", err
		}
		list, err := apimeta.ListAccessor(page)
		if err != nil {
			return "", err
		}
		if err := apimeta.EachListItem(page, func(item runtime.Object) error {
			o, ok := item.(object)
			if !ok {
				return fmt.Errorf("the API server listed a %T", item)
			}
			return visit(o)
		}); err != nil {
			return "", err
		}
		if next = list.GetContinue(); next == "" {
			return list.GetResourceVersion(), nil
		}
	}
}

// Object is what the API server lists.
type Object = object

// ListBuiltin visits the objects of one of Kubernetes' own kinds, in a consistent read.
func ListBuiltin(ctx context.Context, client kubeclient.Interface, kind Kind, selection Selection, visit func(Object)) error {
	_, err := (&API{typed: client}).list(ctx, kind, selection, func(o object) error {
		visit(o)
		return nil
	})
	return err
}

// Served returns a custom resource in the version asked for or, failing that,
// in another that the API server has. It returns ErrNotInstalled for none.
func (a *API) Served(ctx context.Context, resource schema.GroupVersionResource) (schema.GroupVersionResource, error) {
	served, err := a.serving(ctx, resource, func(r metav1.APIResource) bool { return r.Name == resource.Resource })
	if err != nil {
		return resource, err
	}
	return resource.GroupResource().WithVersion(served.Version), nil
}

// serving returns the first resource of an API group that is wanted, trying one version first.
func (a *API) serving(ctx context.Context, preferred schema.GroupVersionResource, isWanted func(metav1.APIResource) bool) (metav1.APIResource, error) {
	var group metav1.APIGroup
	if err := discover(ctx, a, &group, preferred.Group); err != nil {
		return metav1.APIResource{}, err
	}
	versions := group.Versions
	if i := slices.IndexFunc(versions, func(v metav1.GroupVersionForDiscovery) bool { return v.Version == preferred.Version }); i > 0 {
		versions[0], versions[i] = versions[i], versions[0]
	}
	for _, version := range versions {
		var list metav1.APIResourceList
		if err := discover(ctx, a, &list, version.GroupVersion); err != nil {
			return metav1.APIResource{}, err
		}
		if i := slices.IndexFunc(list.APIResources, isWanted); i >= 0 {
			resource := list.APIResources[i]
			resource.Group, resource.Version = preferred.Group, version.Version
			return resource, nil
		}
	}
	return metav1.APIResource{}, ErrNotInstalled
}

// discover leaves into empty for a group or version that is not served.
func discover[T metav1.APIGroup | metav1.APIResourceList](ctx context.Context, a *API, into *T, path string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := a.typed.CoreV1().RESTClient().Get().AbsPath("/apis", path).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// errOutOfSight marks a cluster-wide kind that a namespaced role cannot read.
var errOutOfSight = errors.New("nodes, volumes and other cluster-wide objects are out of a namespaced role's sight")

// locate finds out whether and where a kind can be read. In namespace mode it
// asks before reading a cluster-wide kind, since to be refused there is
// expected, and should not look like an intrusion in the audit log.
func (a *API) locate(ctx context.Context, kind Kind, scope Scope) (Kind, error) {
	if kind.ofOwners {
		return a.locateOwners(ctx, kind, scope)
	}
	var err error
	if kind.Custom {
		if kind.Resource, err = a.Served(ctx, kind.Resource); err != nil {
			return kind, err
		}
	}
	if kind.Namespaced || (len(scope.Namespaces) == 0 && !kind.asksFirst) {
		return kind, nil
	}
	allowed, err := a.mayList(ctx, kind, metav1.NamespaceAll)
	if err == nil && !allowed {
		err = errOutOfSight
		if len(scope.Namespaces) == 0 {
			err = &notGrantedError{resource: kind.Resource.GroupResource(), remedy: "grant list and watch on it"}
		}
	}
	return kind, err
}

// mayList asks whether these credentials may list a kind in a namespace, or in all.
func (a *API) mayList(ctx context.Context, kind Kind, namespace string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return kubeclient.CanI(ctx, a.typed, authorizationv1.ResourceAttributes{
		Verb: "list", Namespace: namespace, Group: kind.Resource.Group, Resource: kind.Resource.Resource,
	})
}

// refusal is a request that failed, worded for the person who must mend it.
type refusal struct {
	verb      string
	kind      Kind
	selection Selection
	err       error
}

func (r *refusal) Unwrap() error { return r.err }

func (r *refusal) Error() string {
	what := r.verb + " " + r.kind.Resource.GroupResource().String()
	if r.selection.Namespace != "" {
		what += " in namespace " + r.selection.Namespace
	}
	if apierrors.IsForbidden(r.err) {
		return fmt.Sprintf("forbidden to %s; grant list and watch on it", what)
	}
	// The rest is the same for every kind, and so is said once.
	if apierrors.IsUnauthorized(r.err) {
		return "the API server does not accept these credentials; log in again, or check --kubeconfig and --context"
	}
	if transport, ok := errors.AsType[*url.Error](r.err); ok {
		return "cannot reach the API server: " + transport.Err.Error()
	}
	return fmt.Sprintf("cannot %s: %v", what, r.err)
}
