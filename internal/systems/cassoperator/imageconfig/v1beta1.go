package imageconfig

import (
	"cmp"
	"slices"
	"strings"
)

// v1beta1 gives whole image names, and rewrites them.
type v1beta1 struct {
	Images struct {
		Cassandra     map[string]string `json:"cassandra"`
		DSE           map[string]string `json:"dse"`
		HCD           map[string]string `json:"hcd"`
		SystemLogger  string            `json:"system-logger"`
		ConfigBuilder string            `json:"config-builder"`
		Client        string            `json:"k8ssandra-client"`
	} `json:"images"`
	Defaults map[string]struct {
		Repository string `json:"repository"`
		Suffix     string `json:"suffix"`
		Registry   string `json:"imageRegistry"`
	} `json:"defaults"`
	Registry  string  `json:"imageRegistry"`
	Namespace *string `json:"imageNamespace"`
	// MisspeltRegistry is read by 1.10.0 alone.
	MisspeltRegistry string `json:"imageRegistryOverride"`
}

func (c *v1beta1) Server(serverType, version string) []string {
	var (
		byVersion map[string]string
		builtIn   []string
	)
	switch serverType {
	case "cassandra":
		byVersion, builtIn = c.Images.Cassandra, []string{"k8ssandra/cass-management-api:" + version}
	case "dse":
		byVersion, builtIn = c.Images.DSE, []string{"datastax/dse-mgmtapi-6_8:" + version, "datastax/dse-server:" + version}
	case "hcd":
		byVersion = c.Images.HCD
	default:
		return nil
	}
	if image := byVersion[version]; image != "" {
		return c.rewriteAll(serverType, image)
	}
	if defaults := c.Defaults[serverType]; defaults.Repository != "" {
		return c.rewriteAll(serverType, defaults.Repository+":"+version+defaults.Suffix)
	}
	return c.rewriteAll(serverType, builtIn...)
}

func (c *v1beta1) Component(name string) []string {
	image := map[string]string{
		"system-logger": c.Images.SystemLogger, "config-builder": c.Images.ConfigBuilder, "k8ssandra-client": c.Images.Client,
	}[name]
	if image == "" {
		return nil
	}
	return c.rewriteAll(name, image)
}

func (c *v1beta1) rewriteAll(component string, images ...string) []string {
	var rewritten []string
	registry := cmp.Or(c.Defaults[component].Registry, c.Registry)
	for _, image := range images {
		rewritten = append(rewritten, rewrite(image, registry, c.Namespace), rewrite(image, cmp.Or(c.MisspeltRegistry, registry), c.Namespace))
	}
	return slices.Compact(rewritten)
}

// rewrite replaces an image's registry, unless the new one is empty, and the
// first segment of its path, unless the new one is nil.
func rewrite(image, registry string, namespace *string) string {
	ownRegistry, path, found := strings.Cut(image, "/")
	if !found || !strings.ContainsAny(ownRegistry, ".:") {
		ownRegistry, path = "", image
	}
	if _, rest, nested := strings.Cut(path, "/"); nested && namespace != nil {
		path = join(*namespace, rest)
	}
	return join(cmp.Or(strings.TrimSuffix(registry, "/"), ownRegistry), path)
}

// join puts slashes between the parts that are not empty.
func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}
