package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
)

// rules are the resources to list and watch, by API group.
type rules map[string][]string

// readRules are split as the chart grants them.
type readRules struct{ namespaced, configMaps, clusterWide rules }

func rulesFor(kinds []source.Kind) readRules {
	reads := readRules{namespaced: rules{}, configMaps: rules{}, clusterWide: rules{}}
	for _, kind := range kinds {
		into := reads.clusterWide
		switch {
		case kind.Name == cluster.KindConfigMap:
			into = reads.configMaps
		case kind.Namespaced:
			into = reads.namespaced
		}
		into[kind.Resource.Group] = append(into[kind.Resource.Group], kind.Resource.Resource)
	}
	return reads
}

func (r rules) yaml() string {
	var text strings.Builder
	for _, group := range slices.Sorted(maps.Keys(r)) {
		fmt.Fprintf(&text, "- apiGroups: [%s]\n  resources: [%s]\n  verbs: [list, watch]\n", cmp.Or(group, `""`), strings.Join(r[group], ", "))
	}
	return text.String()
}

const serverMetrics = "# The API server's own count of the requests to deprecated APIs.\n- nonResourceURLs: [/metrics]\n  verbs: [get]\n"

const whyConfigMaps = "# For the imageconfig check. RBAC cannot select by label.\n"

func (r readRules) chartTemplates() string {
	define := func(name, body string) string {
		return fmt.Sprintf("\n{{- define \"holdpoint.reads.%s\" -}}\n%s{{- end }}\n", name, body)
	}
	return "{{/* " + generated + " */}}\n" +
		define("namespaced", r.namespaced.yaml()) +
		define("configMaps", whyConfigMaps+r.configMaps.yaml()) +
		define("clusterWide", r.clusterWide.yaml()+serverMetrics)
}

const sidecarHeader = "# " + generated + `
# A pod has one identity, so bind this to the operator's own ServiceAccount:
#   kubectl -n NAMESPACE create rolebinding holdpoint --role holdpoint --serviceaccount NAMESPACE:ACCOUNT
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: holdpoint
rules:
`

// sidecarRole leaves out the kinds that a Role cannot grant.
func (r readRules) sidecarRole() string {
	var text strings.Builder
	text.WriteString(sidecarHeader)
	for line := range strings.Lines(r.namespaced.yaml() + whyConfigMaps + r.configMaps.yaml()) {
		text.WriteString("  " + line)
	}
	return text.String()
}
