// Package deploy holds the Helm chart and the manifests. It has no Go API: this
// file only lets go generate write the mixin, the roles and the configuration's
// schema into the chart, and render the chart into the manifests.
package deploy

//go:generate go tool -modfile=../test/tools/go.mod jsonnet --string --multi chart/files mixin.jsonnet
//go:generate go run ./internal/derive
//go:generate ../hack/manifests.sh
