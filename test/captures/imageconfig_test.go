package captures_test

import (
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

func (d *dump) editImageConfig(old, updated string) {
	d.t.Helper()
	data := d.one("ConfigMap")["data"].(object)
	text := data["image_config.yaml"].(string)
	if !strings.Contains(text, old) {
		d.t.Fatalf("the ImageConfig has no %q", old)
	}
	data["image_config.yaml"] = strings.Replace(text, old, updated, 1)
}

func TestImageConfigDrift(t *testing.T) {
	const (
		runningLogger = "cr.k8ssandra.io/k8ssandra/system-logger:v1.22.1"
		runningServer = "cr.k8ssandra.io/k8ssandra/cass-management-api:4.1.5-ubi8"
	)
	newSuffix := func(d *dump) { d.editImageConfig(`suffix: "-ubi8"`, `suffix: "-ubi9"`) }
	before41 := func(d *dump) {
		d.set("CR", "spec serverVersion", "4.0.11")
		d.set("CR", "spec serverImage", runningServer)
		d.set("StatefulSet", "spec template spec initContainers server-config-init env PRODUCT_VERSION value", "4.0.11")
	}
	elsewhere := func(d *dump) { d.set("ConfigMap", "metadata namespace", "operator") }
	twin := func(d *dump) {
		metadata(d.duplicate("ConfigMap", "k8ssandra-cass-operator-manager-config"))["namespace"] = "other"
	}
	run(t, []scenario{
		{name: "the server's image", capture: "cassop-healthy", edit: newSuffix, want: list(driftWarns), says: list("for cassandra, server-config-init-base.")},
		{name: "serverImage pins both containers", capture: "cassop-healthy", edit: func(d *dump) { newSuffix(d); d.set("CR", "spec serverImage", runningServer) }},
		{
			name: "podTemplateSpec pins only its own", capture: "cassop-healthy", want: list(driftWarns), says: list("for server-config-init-base."),
			edit: func(d *dump) {
				newSuffix(d)
				d.set("CR", "spec podTemplateSpec spec containers", "[{name: cassandra, image: '"+runningServer+"'}]")
			},
		},
		{name: "systemLoggerImage", capture: "cassop-imageconfig-drift", edit: func(d *dump) { d.set("CR", "spec systemLoggerImage", runningLogger) }},
		{name: "no logger", capture: "cassop-imageconfig-drift", edit: func(d *dump) { d.set("StatefulSet", "spec template spec containers server-system-logger", "null") }},
		{
			name: "a pinned image is not rewritten", capture: "cassop-healthy", want: list(driftWarns), never: list("server-system-logger runs"),
			edit: func(d *dump) {
				d.editImageConfig(`# imageRegistry: "localhost:5000"`, `imageRegistry: "localhost:5000"`)
				d.set("CR", "spec systemLoggerImage", runningLogger)
			},
			says: list("gives localhost:5000/k8ssandra/k8ssandra-client:v0.5.0"),
		},
		{name: "configBuilderImage is ignored from 4.1", capture: "cassop-healthy", edit: func(d *dump) { d.set("CR", "spec configBuilderImage", "builder:2") }},
		{name: "before 4.1 the config builder counts", capture: "cassop-healthy", edit: before41, want: list(driftWarns), says: list("cass-config-builder")},
		{
			name: "unless the annotation asks for the client", capture: "cassop-healthy",
			edit: func(d *dump) {
				before41(d)
				d.set("CR", "metadata annotations cassandra.datastax.com/use-new-config-builder", "'true'")
			},
		},
		{
			name: "an operator from before the client", capture: "cassop-healthy", says: list("imageconfig is ok"),
			edit: func(d *dump) {
				d.editImageConfig("k8ssandra-client:", "unrelated:")
				d.set("StatefulSet", "spec template spec initContainers server-config-init image", "cr.dtsx.io/datastax/cass-config-builder:1.0-ubi8")
			},
		},
		{
			name: "an image that the ImageConfig does not give", capture: "cassop-head-healthy", says: list("imageconfig is partial", "no image for container server-system-logger"),
			edit: func(d *dump) { d.editImageConfig("  system-logger:", "  unrelated:") },
		},

		{name: "in the operator's namespace", capture: "cassop-imageconfig-drift", edit: elsewhere, want: list(driftWarns), says: list("kubectl -n operator rollout restart")},
		{name: "its own namespace's comes first", capture: "cassop-imageconfig-drift", edit: twin, want: list(driftWarns), says: list("imageconfig is ok")},
		{
			name: "two elsewhere", capture: "cassop-imageconfig-drift", edit: func(d *dump) { elsewhere(d); twin(d) },
			says: list("imageconfig is partial", "ambiguous", "operator/cass-operator-manager-config"),
		},
		{
			name: "one under an unknown name", capture: "cassop-imageconfig-drift", says: list("imageconfig is partial", "no ImageConfig was found"),
			edit: func(d *dump) { d.set("ConfigMap", "metadata name", "mine") },
		},
		{
			name: "the configured one", capture: "cassop-imageconfig-drift", want: list(driftWarns), says: list("ImageConfig operator/mine gives"),
			edit: func(d *dump) {
				metadata(d.duplicate("ConfigMap", "mine"))["namespace"] = "operator"
				d.policy.ImageConfigs = []cluster.Ref{{Namespace: "operator", Name: "mine"}}
			},
		},
		{name: "any name with the label", capture: "cassop-head-imageconfig-drift", want: list(driftWarns), edit: func(d *dump) { d.set("ConfigMap", "metadata name", "mine") }},
	})
}
