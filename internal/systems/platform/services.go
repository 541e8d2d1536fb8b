package platform

import (
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// IsClusterDNS reports whether a Service resolves the cluster's names.
func IsClusterDNS(service *cluster.Service) bool {
	return service.DNS && IsSystemNamespace(service.Namespace)
}

// IsIngressController goes by the words in the labels that a Service selects.
func IsIngressController(service *cluster.Service) bool {
	return builtin().IngressControllers.foundIn(service.Selector)
}

// IsProxy reports whether a Service's labels name a proxy or a pooler.
func IsProxy(service *cluster.Service) bool { return builtin().Proxies.foundIn(service.Selector) }

// words are parts of a label's key or value.
type words []string

func (all words) foundIn(labels cluster.Labels) bool {
	return slices.ContainsFunc(all, func(word string) bool { return strings.Contains(string(labels), word) })
}

// UpdateFailed returns the annotation by which a node says that it cannot take an update, or "".
func UpdateFailed(node *cluster.Node) string {
	if mark := builtin().UpdateFailed; mark.isOn(node) {
		return mark.Annotation + "=" + string(mark.Value)
	}
	return ""
}
