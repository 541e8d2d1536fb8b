// Package imageconfig reads cass-operator's ImageConfig and resolves images
// from it as the operator does.
package imageconfig

import (
	"encoding/json"
	"errors"
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Where in a ConfigMap the operator looks. The label is there from 1.27.
const (
	Key        = "image_config.yaml"
	LabelKey   = "k8ssandra.io/config"
	LabelValue = "image"
)

// ConfigMap is the record of a ConfigMap that holds an ImageConfig.
type ConfigMap struct {
	cluster.Meta
	Labelled bool
	// Config is nil if Problem says why it cannot be read.
	Config  Config
	Problem string
}

// IsShared is true, as an operator applies its ImageConfig in every namespace.
func (*ConfigMap) IsShared() bool { return true }

// Config is an ImageConfig of either format. Its methods return the image that
// today's operator would choose, followed by any that an older one would, or
// nothing if the configuration has none.
type Config interface {
	// Server resolves the image of a server type, such as "cassandra".
	Server(serverType, version string) []string
	// Component resolves the image of a helper, such as "system-logger".
	Component(name string) []string
}

// Parse reads an ImageConfig. Its errors name the field at fault.
func Parse(text string) (Config, error) {
	// As for the operator, an unquoted number is not a string.
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	var header struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
	}
	if json.Unmarshal(data, &header) != nil || header.Kind != "ImageConfig" {
		return nil, errors.New("kind is not ImageConfig")
	}
	var config Config
	switch header.APIVersion {
	case "config.k8ssandra.io/v1beta1":
		config = &v1beta1{}
	case "config.k8ssandra.io/v1beta2":
		config = &v1beta2{}
	default:
		return nil, fmt.Errorf("apiVersion is %.64q, which is not known", header.APIVersion)
	}
	if err := json.Unmarshal(data, config); err != nil {
		return nil, errors.New(cluster.DescribeDecodeError(err))
	}
	return config, nil
}
