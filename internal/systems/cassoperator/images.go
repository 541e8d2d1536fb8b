package cassoperator

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/holdpoint/holdpoint/internal/systems/cassandra"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

// The containers that the operator makes, besides the server's.
const (
	containerConfigBase = "server-config-init-base"
	containerConfig     = "server-config-init"
	containerLogger     = "server-system-logger"
)

// imageChoices gives the operator's order of precedence for each of its containers.
func (dc *datacenter) imageChoices() []racks.ImageChoice {
	s := dc.Spec
	server := []racks.ImageSource{{Field: "spec.serverImage", Image: s.ServerImage}, {Component: s.ServerType, Version: s.ServerVersion}}
	logger := []racks.ImageSource{{Field: "spec.systemLoggerImage", Image: s.SystemLoggerImage}, {Component: "system-logger"}}
	builder := []racks.ImageSource{{Field: "spec.configBuilderImage", Image: s.ConfigBuilderImage}, {Component: "config-builder"}}
	if dc.usesClient() {
		// Only an operator before 1.17, whose ImageConfig has no client, looks further.
		builder = slices.Insert(builder, 0, racks.ImageSource{Component: "k8ssandra-client"})
	}
	return []racks.ImageChoice{
		s.choose(cassandra.Container, server), s.choose(containerLogger, logger),
		s.choose(containerConfigBase, server), s.choose(containerConfig, builder),
	}
}

func (s *spec) choose(name string, sources []racks.ImageSource) racks.ImageChoice {
	override := racks.ImageSource{Field: "spec.podTemplateSpec", Image: s.override(name).Image}
	return racks.ImageChoice{
		Container: name,
		Sources: slices.DeleteFunc(append([]racks.ImageSource{override}, sources...), func(source racks.ImageSource) bool {
			return source.Field != "" && source.Image == ""
		}),
	}
}

// override returns what the spec's own pod template says of a container.
func (s *spec) override(name string) container {
	for _, c := range slices.Concat(s.PodTemplateSpec.Spec.InitContainers, s.PodTemplateSpec.Spec.Containers) {
		if c.Name == name {
			return c
		}
	}
	return container{}
}

// usesClient reports whether k8ssandra-client builds the configuration.
func (dc *datacenter) usesClient() bool {
	if dc.Metadata.Annotations[ClientAnnotation] == "true" || dc.Spec.ServerType == "hcd" {
		return true
	}
	parsed, err := version.ParseGeneric(dc.Spec.ServerVersion)
	return err == nil && dc.Spec.ServerType == "cassandra" && parsed.AtLeast(version.MajorMinor(4, 1))
}

// ClientAnnotation asks for k8ssandra-client whatever the server's version.
const ClientAnnotation = "cassandra.datastax.com/use-new-config-builder"
