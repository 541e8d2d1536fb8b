// Package runbooks holds one Markdown page for each of Holdpoint's alerts.
// The pages are embedded so that they can be read in a disconnected cluster.
package runbooks

import (
	"embed"
	"strings"
)

const (
	prefix = "Holdpoint"
	suffix = ".md"
)

//go:embed Holdpoint*.md
var pages embed.FS

// Names returns the name of every alert that has a runbook, sorted.
func Names() []string {
	entries, _ := pages.ReadDir(".") // The root of an embedded tree always exists.
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), suffix)
	}
	return names
}

// Lookup returns the Markdown of the runbook for a reason ("QuorumLost"), an
// alert ("HoldpointQuorumLost") or a file, which is how the pages link to each
// other ("HoldpointQuorumLost.md"). Case does not matter.
func Lookup(name string) (markdown string, ok bool) {
	name = strings.TrimSuffix(name, suffix)
	for _, alert := range Names() {
		if strings.EqualFold(alert, name) || strings.EqualFold(alert, prefix+name) {
			page, err := pages.ReadFile(alert + suffix)
			return string(page), err == nil
		}
	}
	return "", false
}
