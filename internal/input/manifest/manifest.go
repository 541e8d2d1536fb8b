// Package manifest turns objects that are not installed yet into the records of a
// running cluster, so that the checks can judge them as they would any other.
package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/input/source/dump"
)

const (
	kindDaemonSet  cluster.Kind = "DaemonSet.apps"
	kindAutoscaler cluster.Kind = "HorizontalPodAutoscaler.autoscaling"
)

// Object is one manifest, as an API server would take it: in a namespace, and without a status.
type Object struct {
	cluster.Ref
	JSON []byte
	// Position is the first line of the template for an object that Helm has rendered.
	dump.Position
}

// Set is the manifests that are to be applied together.
type Set struct {
	// Objects are in the order of the input.
	Objects []*Object
	// OfOperators are those whose pods only an operator would create.
	OfOperators []*Object

	byRef map[cluster.Ref]*Object
	kinds map[cluster.Kind]source.Kind
	// lookalikes finds a kind that is misspelt, which must not pass for one that creates no pod.
	lookalikes map[string]cluster.Kind
}

// Find returns nil for an object that the Set lacks.
func (s *Set) Find(at cluster.Ref) *Object { return s.byRef[at] }

// Options configures Read.
type Options struct {
	Scope source.Scope
	// Namespace is for the objects that have none.
	Namespace string
	Stdin     io.Reader
}

var errKustomization = errors.New("this is a kustomization; render it first: kubectl kustomize DIR | holdpoint lint -f -")

// Read leaves out Helm's hooks and tests, which are not there during an upgrade.
func Read(ctx context.Context, paths []string, options Options) (*Set, error) {
	for _, path := range paths {
		if err := refuseUnrendered(path); err != nil {
			return nil, &dump.Error{Position: dump.Position{File: path}, Err: err}
		}
	}
	s := &Set{byRef: map[cluster.Ref]*Object{}, kinds: map[cluster.Kind]source.Kind{}, lookalikes: map[string]cluster.Kind{}}
	for _, kind := range source.Kinds(source.Scope{Systems: options.Scope.Systems}) {
		s.kinds[kind.Name] = kind
	}
	for _, kind := range append(slices.Collect(maps.Keys(s.kinds)), cluster.KindDeployment, kindDaemonSet, kindAutoscaler) {
		s.lookalikes[source.LooksOf(schema.GroupKind{Group: kind.Group(), Kind: kind.Name()})] = kind
	}
	isKustomization := false
	wants := func(gvk schema.GroupVersionKind) bool {
		isKustomization = isKustomization || gvk.Group == "kustomize.config.k8s.io"
		return gvk.Kind != "CustomResourceDefinition" && gvk.Kind != "Secret" && gvk.Kind != "ConfigMap"
	}
	_, err := dump.Read(ctx, paths, dump.Options{Want: wants, Stdin: options.Stdin}, func(o dump.Object) error { return s.add(o, options) })
	if isKustomization {
		return nil, errKustomization
	}
	return s, err
}

func refuseUnrendered(path string) error {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(path, name))
		return err == nil || filepath.Base(path) == name
	}
	switch {
	case slices.ContainsFunc([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, has):
		return errKustomization
	case has("Chart.yaml"):
		return errors.New("this is a chart; render it first: helm template DIR | holdpoint lint -f -")
	}
	return nil
}

func (s *Set) add(o dump.Object, options Options) error {
	var content unstructured.Unstructured
	if err := kjson.Unmarshal(o.JSON, &content.Object); err != nil {
		return err
	}
	if strings.Contains(o.Name+o.Namespace, "{{") {
		return dump.ErrTemplate
	}
	if _, isHook := content.GetAnnotations()["helm.sh/hook"]; isHook || o.Name == "" {
		return nil
	}
	at := cluster.Ref{Kind: cluster.KindOf(o.GVK.Group, o.GVK.Kind), Namespace: cmp.Or(o.Namespace, options.Namespace, metav1.NamespaceDefault), Name: o.Name}
	if meant, isKnown := s.lookalikes[source.LooksOf(o.GVK.GroupKind())]; isKnown && meant != at.Kind {
		return fmt.Errorf("there is no kind %q in %q; write %s", o.GVK.Kind, o.GVK.GroupVersion(), meant)
	}
	if kind, known := s.kinds[at.Kind]; known && !kind.Namespaced {
		at.Namespace = ""
	}
	content.SetGroupVersionKind(o.GVK)
	content.SetNamespace(at.Namespace)
	delete(content.Object, "status")
	object := &Object{Ref: at, Position: o.Position}
	if o.Template != "" {
		object.Position = dump.Position{File: o.Template, Line: 1}
	}
	object.JSON, _ = json.Marshal(content.Object) // It was decoded from JSON.

	earlier := s.byRef[at]
	selector, _, _ := unstructured.NestedFieldNoCopy(content.Object, "spec", "selector")
	hasSelector := selector != nil
	switch {
	case earlier != nil && runsPods(at.Kind) && !hasSelector:
		// Only a patch can lack the selector. The four kinds merge alike.
		var err error
		earlier.JSON, err = strategicpatch.StrategicMergePatch(earlier.JSON, object.JSON, appsv1.StatefulSet{})
		return err
	case earlier != nil:
		*earlier = *object
	case runsPods(at.Kind) && !hasSelector:
		return fmt.Errorf("%s %s has no spec.selector, so no API server would take it", o.GVK.Kind, o.Name)
	default:
		s.Objects, s.byRef[at] = append(s.Objects, object), object
		if options.Scope.Catalog().OfResource(at.Kind) != nil || at.Kind.IsCustom() && hasSize(content.Object) {
			s.OfOperators = append(s.OfOperators, object)
		}
	}
	return nil
}

func runsPods(kind cluster.Kind) bool {
	return kind == cluster.KindStatefulSet || kind == cluster.KindDeployment || kind == cluster.KindReplicaSet || kind == kindDaemonSet
}

// hasSize tells a resource that stands for pods from one that only configures something.
func hasSize(content map[string]any) bool {
	return slices.ContainsFunc([]string{"replicas", "instances", "size", "members"}, func(field string) bool {
		_, isNumber, _ := unstructured.NestedInt64(content, "spec", field)
		return isNumber
	})
}

// decode names the object's place in its error.
func decode[T any](o *Object) (*T, error) {
	typed := new(T)
	if err := kjson.Unmarshal(o.JSON, typed); err != nil {
		return nil, o.fault(cluster.DescribeDecodeError(err))
	}
	return typed, nil
}

func (o *Object) fault(problem string) error {
	return &dump.Error{Position: o.Position, Err: fmt.Errorf("%s %s: %s", o.Kind.Name(), o.Name, problem)}
}
