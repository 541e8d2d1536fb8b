package lab

import (
	"errors"
	"io"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/retry"
)

// Create creates objects in order, each with its status if it has one, and
// fills them in with what the server stored. An object that is not of a
// built-in type must carry its apiVersion and kind.
func (c *Cluster) Create(t T, objects ...runtime.Object) {
	t.Helper()
	for _, object := range objects {
		stored := c.create(t, toUnstructured(t, object))
		must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, object), "decode %T", object)
	}
}

// Apply is kubectl apply --server-side on YAML documents.
func (c *Cluster) Apply(t T, documents string) {
	t.Helper()
	for _, object := range Decode(t, documents) {
		_, err := c.resourceOf(t, object).Apply(t.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: "lab", Force: true})
		must(t, err, "apply %s %s", object.GetKind(), object.GetName())
	}
}

// Decode splits YAML or JSON documents, and the lists in them, into objects.
func Decode(t T, documents string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(documents), 4096)
	for {
		var raw runtime.RawExtension
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err, "read a document")
		if len(raw.Raw) == 0 {
			continue
		}
		decoded, err := runtime.Decode(unstructured.UnstructuredJSONScheme, raw.Raw)
		must(t, err, "decode a document")
		switch decoded := decoded.(type) {
		case *unstructured.Unstructured:
			objects = append(objects, decoded)
		case *unstructured.UnstructuredList:
			for i := range decoded.Items {
				objects = append(objects, &decoded.Items[i])
			}
		}
	}
}

func (c *Cluster) create(t T, object *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	resource, name := c.resourceOf(t, object), object.GetName()
	stored, err := resource.Create(t.Context(), object, metav1.CreateOptions{})
	must(t, err, "create %s %s", object.GetKind(), name)
	status := object.Object["status"]
	if isBlank(status) || reflect.DeepEqual(status, stored.Object["status"]) || object.GetKind() == "Node" {
		return stored // A node is the one built-in kind that is created with its status.
	}
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		current, err := resource.Get(t.Context(), stored.GetName(), metav1.GetOptions{})
		if err != nil {
			return err
		}
		current.Object["status"] = status
		updated, err := resource.UpdateStatus(t.Context(), current, metav1.UpdateOptions{})
		if err == nil {
			stored = updated
		}
		return err
	})
	if !apierrors.IsNotFound(err) { // Without a status subresource, creation kept the status.
		must(t, err, "write the status of %s %s", object.GetKind(), name)
	}
	return stored
}

// isBlank reports whether a JSON value holds nothing but zero values.
func isBlank(value any) bool {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return value == nil || reflect.ValueOf(value).IsZero()
	}
	for _, field := range fields {
		if !isBlank(field) {
			return false
		}
	}
	return true
}

func toUnstructured(t T, object runtime.Object) *unstructured.Unstructured {
	t.Helper()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	must(t, err, "encode %T", object)
	converted := &unstructured.Unstructured{Object: fields}
	if converted.GetKind() == "" {
		kinds, _, err := scheme.Scheme.ObjectKinds(object)
		must(t, err, "set the apiVersion and kind of %T", object)
		converted.SetGroupVersionKind(kinds[0])
	}
	return converted
}

func (c *Cluster) resourceOf(t T, object *unstructured.Unstructured) dynamic.ResourceInterface {
	t.Helper()
	mapping, err := c.mapping(object.GroupVersionKind())
	must(t, err, "find the resource of %s", object.GetKind())
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return c.Dynamic.Resource(mapping.Resource)
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace())
}

func (c *Cluster) mapping(kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	if mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version); err == nil {
		return mapping, nil
	}
	c.mapper.Reset()
	return c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
}
