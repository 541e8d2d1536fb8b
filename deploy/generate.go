// Package deploy holds the Helm chart and the manifests. It has no Go API: this
// file only lets go generate render the mixin into the chart, and the chart into
// the manifests.
package deploy

//go:generate go tool -modfile=../test/tools/go.mod jsonnet --string --multi chart/files mixin.jsonnet
//go:generate ../hack/manifests.sh
