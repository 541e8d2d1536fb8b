package imageconfig

import (
	"cmp"
	"strings"

	"k8s.io/utils/ptr"
)

// v1beta2 gives images in parts, and puts them together.
type v1beta2 struct {
	Images    map[string]imageParts `json:"images"`
	Types     map[string]imageParts `json:"types"`
	Defaults  location              `json:"defaults"`
	Overrides location              `json:"overrides"`
}

type imageParts struct {
	Registry   string `json:"registry"`
	Repository string `json:"repository"`
	Name       string `json:"name"`
	Tag        string `json:"tag"`
	Digest     string `json:"digest"`
	Prefix     string `json:"prefix"`
	Suffix     string `json:"suffix"`
}

// location has pointers because an override counts even when it is empty.
type location struct {
	Registry   *string `json:"registry"`
	Repository *string `json:"repository"`
}

func (c *v1beta2) Server(serverType, version string) []string {
	parts := c.Types[serverType]
	parts.Tag, parts.Digest = parts.Prefix+version+parts.Suffix, ""
	return c.render(parts)
}

func (c *v1beta2) Component(name string) []string { return c.render(c.Images[name]) }

func (c *v1beta2) render(parts imageParts) []string {
	if parts.Name == "" {
		return nil
	}
	registry := ptr.Deref(c.Overrides.Registry, cmp.Or(parts.Registry, ptr.Deref(c.Defaults.Registry, "")))
	repository := ptr.Deref(c.Overrides.Repository, cmp.Or(parts.Repository, ptr.Deref(c.Defaults.Repository, "")))
	reference, separator := cmp.Or(parts.Digest, parts.Tag), ":"
	// No tag has a colon, and every digest has.
	if parts.Digest != "" || strings.Contains(reference, ":") && !strings.Contains(reference, "@") {
		separator = "@"
	}
	return []string{join(registry, repository, parts.Name) + separator + reference}
}
