package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

const krewManifest = `apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: holdpoint
spec:
  version: v{{.Version}}
  homepage: https://github.com/holdpoint/holdpoint
  shortDescription: Check that stateful workloads survive an upgrade
  description: |
    Tells whether a cluster is safe to upgrade, or a node to drain, given its
    stateful workloads, and what to do if it is not.
  platforms:
{{- range .Downloads}}
    - selector:
        matchLabels: {os: {{.OS}}, arch: {{.Arch}}}
      uri: {{printf "%q" .URI}}
      sha256: "{{.SHA256}}"
      bin: {{.Program}}
{{- end}}
`

// download is one platform's archive, as krew is told of it.
type download struct{ OS, Arch, URI, SHA256, Program string }

// writeKrewManifest describes the archives as a kubectl plugin. Krew wants the
// file to have the plugin's name.
func (r release) writeKrewManifest(platforms []platform) error {
	plugin := struct {
		Version   string
		Downloads []download
	}{Version: r.version}
	for _, p := range platforms {
		name := r.fileName(p, p.archiveSuffix())
		archive, err := os.ReadFile(filepath.Join(r.dir, name))
		if err != nil {
			return err
		}
		plugin.Downloads = append(plugin.Downloads, download{
			OS: p.os, Arch: p.arch, Program: p.program(),
			URI: strings.TrimSuffix(r.downloads, "/") + "/" + name, SHA256: fmt.Sprintf("%x", sha256.Sum256(archive)),
		})
	}
	var manifest bytes.Buffer
	if err := template.Must(template.New("krew").Parse(krewManifest)).Execute(&manifest, plugin); err != nil {
		return err
	}
	return os.WriteFile(r.announce("holdpoint.yaml"), manifest.Bytes(), 0o644)
}
