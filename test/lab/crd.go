package lab

import (
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// CRD describes a custom resource that accepts any fields.
type CRD struct {
	Group, Version, Kind string
	// Status makes the status a subresource.
	Status bool
	// ClusterScoped resources have no namespace.
	ClusterScoped bool
}

// Resource names the resource for [Cluster.Dynamic].
func (d CRD) Resource() schema.GroupVersionResource {
	plural, singular := meta.UnsafeGuessKindToResource(d.kind())
	// The library's guess would be "elasticsearchs".
	if strings.HasSuffix(singular.Resource, "ch") {
		plural.Resource = singular.Resource + "es"
	}
	return plural
}

func (d CRD) kind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: d.Group, Version: d.Version, Kind: d.Kind}
}

const crdTemplate = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  names: {plural: %[1]s, kind: %[3]s}
  scope: %[4]s
  versions:
  - name: %[5]s
    served: true
    storage: true
    subresources: {%[6]s}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

// InstallCRD installs a definition and waits until it is served.
func (c *Cluster) InstallCRD(t T, d CRD) {
	t.Helper()
	scope, subresources := "Namespaced", ""
	if d.ClusterScoped {
		scope = "Cluster"
	}
	if d.Status {
		subresources = "status: {}"
	}
	c.Apply(t, fmt.Sprintf(crdTemplate, d.Resource().Resource, d.Group, d.Kind, scope, d.Version, subresources))
	c.waitServed(t, d.kind())
}

// RemoveCRD deletes a definition with its objects and waits until it is gone.
func (c *Cluster) RemoveCRD(t T, d CRD) {
	t.Helper()
	definitions := c.Dynamic.Resource(CRD{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}.Resource())
	name := d.Resource().GroupResource().String()
	must(t, definitions.Delete(t.Context(), name, metav1.DeleteOptions{}), "delete %s", name)
	Eventually(t, name+" to go", func() error {
		c.mapper.Reset()
		if _, err := c.mapping(d.kind()); !meta.IsNoMatchError(err) {
			return fmt.Errorf("discovery still lists it (error: %w)", err)
		}
		return nil
	})
}

// InstallOpenShift installs OpenShift's own ClusterOperator, ClusterVersion and
// Infrastructure definitions, without any objects.
func (c *Cluster) InstallOpenShift(t T) {
	t.Helper()
	dir := filepath.Join(moduleDir(t, "github.com/openshift/api"), "config", "v1", "zz_generated.crd-manifests")
	files := map[string]string{
		"ClusterOperator": "0000_00_cluster-version-operator_01_clusteroperators.crd.yaml",
		"ClusterVersion":  "0000_00_cluster-version-operator_01_clusterversions-Default.crd.yaml",
		"Infrastructure":  "0000_10_config-operator_01_infrastructures-Default.crd.yaml",
	}
	for _, file := range files {
		definition := Decode(t, string(readFile(t, filepath.Join(dir, file))))[0]
		delete(definition.Object, "status")
		c.create(t, definition)
	}
	for kind := range files {
		c.waitServed(t, OpenShift(kind).kind())
	}
}

// OpenShift describes one of the kinds of [Cluster.InstallOpenShift], as in
// c.Dynamic.Resource(lab.OpenShift("ClusterOperator").Resource()).
func OpenShift(kind string) CRD {
	return CRD{Group: "config.openshift.io", Version: "v1", Kind: kind, Status: true, ClusterScoped: true}
}

func (c *Cluster) waitServed(t T, kind schema.GroupVersionKind) {
	t.Helper()
	Eventually(t, kind.Kind+" to be served", func() error {
		mapping, err := c.mapping(kind)
		if err == nil {
			_, err = c.Dynamic.Resource(mapping.Resource).List(t.Context(), metav1.ListOptions{Limit: 1})
		}
		return err
	})
}
