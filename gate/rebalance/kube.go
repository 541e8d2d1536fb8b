package rebalance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/retry"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/site/leader"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// kube is the api of a real cluster.
type kube struct {
	client kubeclient.Interface
	store  *state.Store
}

func (k *kube) load(ctx context.Context) (state.Contents, error) { return k.store.Load(ctx) }

func (k *kube) save(ctx context.Context, previous, next string) error {
	if err := leader.Confirm(ctx); err != nil {
		return err
	}
	return k.store.Swap(ctx, state.JournalKey, previous, next)
}

func (k *kube) read(ctx context.Context, catalog *systems.Catalog, namespace string, nodes, volumes []string) ([]cluster.Record, error) {
	var records []cluster.Record
	for _, name := range nodes {
		node, err := k.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			records = append(records, kindOf(cluster.KindNode).FromObject(node))
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("cannot get node %s: %w", name, err)
		}
	}
	for _, name := range volumes {
		// The checks may list volumes but not get them, and the rebalancer asks for no more.
		volume, err := k.list(ctx, kindOf(cluster.KindVolume), source.Selection{Name: name})
		if err != nil {
			return nil, err
		}
		records = append(records, volume...)
	}
	for _, name := range liveKinds() {
		kind := source.Kinds(source.Scope{Kinds: []cluster.Kind{name}, Systems: catalog})[0]
		listed, err := k.list(ctx, kind, source.Selection{Namespace: namespace})
		if err != nil {
			return nil, err
		}
		records = append(records, listed...)
	}
	return records, nil
}

func kindOf(name cluster.Kind) source.Kind {
	return source.Kinds(source.Scope{Kinds: []cluster.Kind{name}})[0]
}

func (k *kube) list(ctx context.Context, kind source.Kind, selection source.Selection) ([]cluster.Record, error) {
	var records []cluster.Record
	err := source.ListBuiltin(ctx, k.client, kind, selection, func(o source.Object) { records = append(records, kind.FromObject(o)) })
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", kind.Resource.Resource, err)
	}
	return records, nil
}

func (k *kube) apply(ctx context.Context, e effect) error {
	if err := leader.Confirm(ctx); err != nil {
		return err
	}
	if e.verb == drop {
		return k.deleteClaim(ctx, e)
	}
	return k.write(ctx, e, nil)
}

// dryRun only asks whether it may delete a claim. A deletion is not sent
// even as a dry run, lest something on the way drop the option.
func (k *kube) dryRun(ctx context.Context, e effect) error {
	if e.verb != drop {
		return k.write(ctx, e, []string{metav1.DryRunAll})
	}
	allowed, err := kubeclient.CanI(ctx, k.client, authorizationv1.ResourceAttributes{Verb: "delete", Resource: claims, Namespace: e.namespace, Name: e.name})
	if err == nil && !allowed {
		return errors.New("this account may not delete " + claims)
	}
	return err
}

const claims = "persistentvolumeclaims"

func (k *kube) write(ctx context.Context, e effect, dryRun []string) error {
	switch e.verb {
	case consume:
		return k.consume(ctx, e, dryRun)
	case evict:
		return k.evict(ctx, e, dryRun)
	default:
		return k.setFence(ctx, e.name, e.verb == fence, dryRun)
	}
}

// deleteClaim and evict forbid client-go's own retries, which would send the
// request again, up to ten times, on the strength of an ever older read.
func (k *kube) deleteClaim(ctx context.Context, e effect) error {
	return k.client.CoreV1().RESTClient().Delete().Namespace(e.namespace).Resource(claims).Name(e.name).MaxRetries(0).
		Body(&metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &e.uid}}).Do(ctx).Error()
}

func (k *kube) evict(ctx context.Context, e effect, dryRun []string) error {
	return k.client.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(e.namespace).Resource("pods").Name(e.name).
		SubResource("eviction").MaxRetries(0).VersionedParams(&metav1.CreateOptions{DryRun: dryRun}, scheme.ParameterCodec).
		Body(&policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Namespace: e.namespace, Name: e.name},
			DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &e.uid}, DryRun: dryRun},
		}).Do(ctx).Error()
}

// consume fails unless the annotations are still as they were read, so that
// success proves that the consent stood until this moment.
func (k *kube) consume(ctx context.Context, e effect, dryRun []string) error {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value,omitempty"`
	}
	operations := []operation{{"test", "/metadata/uid", string(e.uid)}}
	for key, value := range e.annotations {
		path := "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
		operations = append(operations, operation{"test", path, value}, operation{Op: "remove", Path: path})
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	_, err = k.client.CoreV1().PersistentVolumeClaims(e.namespace).Patch(ctx, e.name, types.JSONPatchType, patch, metav1.PatchOptions{DryRun: dryRun})
	return err
}

// setFence names the node's resourceVersion, since a patch replaces the whole
// list of taints and must not undo anyone else's.
func (k *kube) setFence(ctx context.Context, name string, up bool, dryRun []string) error {
	nodes := k.client.CoreV1().Nodes()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil || slices.ContainsFunc(node.Spec.Taints, isFence) == up {
			return err
		}
		var desired struct {
			Metadata metav1.ObjectMeta `json:"metadata"`
			Spec     struct {
				Taints []corev1.Taint `json:"taints"`
			} `json:"spec"`
		}
		desired.Metadata.ResourceVersion, desired.Spec.Taints = node.ResourceVersion, slices.DeleteFunc(node.Spec.Taints, isFence)
		if up {
			desired.Spec.Taints = append(desired.Spec.Taints, corev1.Taint{Key: cluster.FenceTaint, Effect: corev1.TaintEffectNoSchedule})
		}
		patch, err := json.Marshal(desired)
		if err != nil {
			return err
		}
		_, err = nodes.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{DryRun: dryRun})
		return err
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func isFence(taint corev1.Taint) bool { return taint.Key == cluster.FenceTaint }

// LiftFences removes the fence from every node, and returns the names of those
// from which it has.
func LiftFences(ctx context.Context, client kubeclient.Interface) ([]string, error) {
	k := &kube{client: client}
	var fenced, lifted []string
	var errs []error
	err := source.ListBuiltin(ctx, client, kindOf(cluster.KindNode), source.Selection{}, func(o source.Object) {
		if node, ok := o.(*corev1.Node); ok && slices.ContainsFunc(node.Spec.Taints, isFence) {
			fenced = append(fenced, node.Name)
		}
	})
	if err != nil {
		errs = append(errs, fmt.Errorf("cannot list nodes: %w", err))
	}
	for _, name := range fenced {
		if err := k.setFence(ctx, name, false, nil); err != nil {
			errs = append(errs, fmt.Errorf("cannot lift the fence from node %s: %w", name, err))
			continue
		}
		lifted = append(lifted, name)
	}
	return lifted, errors.Join(errs...)
}
