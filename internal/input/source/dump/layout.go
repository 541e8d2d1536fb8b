package dump

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// insightsFolder holds the Insights archives of a must-gather. They repeat some
// of its objects as they were hours earlier, and mostly without their kind.
const insightsFolder = "insights-data"

// layout is what the names in a path say of the tools that wrote it.
type layout struct {
	// roots holds the folders that are a must-gather or a support bundle.
	roots map[string]bool
	// jsonFiles holds a support bundle's whole JSON files of custom resources.
	jsonFiles map[string]bool
}

func newLayout() layout { return layout{roots: map[string]bool{}, jsonFiles: map[string]bool{}} }

// note looks for the names that stand at the top of a must-gather or a support bundle.
func (l layout) note(f file) {
	parts := strings.Split(f.path, "/")
	for i, part := range parts {
		// People have folders called namespaces too, but not NAMESPACE/GROUP/FILE below.
		isInspection := part == "namespaces" && len(parts) > i+3
		if isInspection || slices.Contains([]string{"cluster-scoped-resources", "cluster-resources", "etcd_info", "timestamp"}, part) {
			l.roots[strings.Join(parts[:i], "/")] = true
		}
	}
}

// noteWhole records that a file was read without a fault.
func (l layout) noteWhole(f file) {
	if stem, isJSON := strings.CutSuffix(f.path, ".json"); isJSON && strings.Contains(stem, "/custom-resources/") {
		l.jsonFiles[stem] = true
	}
}

// isCollected reports whether a file is part of a must-gather or a support bundle.
func (l layout) isCollected(f file) bool {
	for root := range l.roots {
		if strings.HasPrefix(f.path, root+"/") {
			return true
		}
	}
	return false
}

// hasJSONCopy reports whether a file's objects were read from another. A support
// bundle saves custom resources in both forms, and its redactor breaks the YAML.
func (l layout) hasJSONCopy(f file) bool {
	stem, isYAML := strings.CutSuffix(f.path, ".yaml")
	return isYAML && l.jsonFiles[stem]
}

// bundleNames undoes a support bundle's spelling of resources, such as
// pod-disruption-budgets and pvcs-errors.
var bundleNames = strings.NewReplacer(errorsSuffix, "", "-", "", "pvcs", "persistentvolumeclaims", "pvs", "persistentvolumes")

// errorsSuffix marks the file in which a support bundle says what it could not list.
const errorsSuffix = "-errors"

func (f file) stem() string { return strings.TrimSuffix(f.base, path.Ext(f.base)) }

// isNamedFor reports whether the file or its folder bears a resource's name, as
// in core/pods.yaml and pods/default.json.
func (f file) isNamedFor(resource schema.GroupResource) bool {
	return spells(f.stem(), resource) || spells(path.Base(path.Dir(f.path)), resource)
}

// spells reports whether a name is RESOURCE or RESOURCE.GROUP.
func spells(name string, resource schema.GroupResource) bool {
	named := schema.ParseGroupResource(strings.ToLower(name))
	return bundleNames.Replace(named.Resource) == resource.Resource && (named.Group == "" || named.Group == resource.Group)
}
