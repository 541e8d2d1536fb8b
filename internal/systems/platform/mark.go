package platform

import (
	"errors"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Mark is one way to recognise a platform's node. All that it names must hold.
type Mark struct {
	// Label or Annotation is a key that the node has, with Value if that is set.
	Label      string  `yaml:"label"`
	Annotation string  `yaml:"annotation"`
	Value      Pattern `yaml:"value"`
	// Infrastructure and ControlPlaneTopology are the platform type and the
	// topology in the status of the cluster's Infrastructure.
	Infrastructure       Pattern `yaml:"infrastructure"`
	ControlPlaneTopology Pattern `yaml:"controlPlaneTopology"`
	// Grows is true when the label shows that the node's pool grows on demand.
	Grows bool `yaml:"grows"`
}

// Validate refuses a mark that every node would have.
func (m *Mark) Validate() error {
	switch {
	case m.Label == "" && m.Annotation == "" && m.ControlPlaneTopology == "":
		return errors.New("a mark needs a label, an annotation or a controlPlaneTopology")
	case m.Grows && (m.Label == "" || m.Infrastructure != "" || m.ControlPlaneTopology != ""):
		return errors.New("grows goes with a label alone")
	}
	return nil
}

func (m *Mark) isOn(node *cluster.Node) bool {
	var value string
	found := true
	switch {
	case m.Label != "":
		value, found = node.Labels[m.Label]
	case m.Annotation != "":
		value, found = node.Annotations.Lookup(m.Annotation)
	}
	return found && m.Value.allows(value)
}

func (m *Mark) suits(infrastructure cluster.Infrastructure) bool {
	return m.Infrastructure.allows(infrastructure.Platform) && m.ControlPlaneTopology.allows(infrastructure.ControlPlaneTopology)
}

// Pattern is a value, or a prefix followed by *.
type Pattern string

// allows is true of anything if the pattern is not set. One that is set needs a value.
func (p Pattern) allows(value string) bool {
	prefix, isPrefix := strings.CutSuffix(string(p), "*")
	if isPrefix {
		return value != "" && strings.HasPrefix(value, prefix)
	}
	return p == "" || string(p) == value
}
