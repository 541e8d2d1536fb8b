// Package config reads the configuration file, and reads it again when it changes.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/yamlsyntax"
)

// maxSize is that of the ConfigMap that the file usually comes from.
const maxSize = 1 << 20

// Config is the contents of a configuration file. The zero value is the defaults.
type Config struct {
	Reasons        map[finding.Reason]engine.ReasonPolicy
	StreamingGrace *time.Duration
	Waivers        []finding.Waiver
	Grouping       group.Rules
	ImageConfigs   []cluster.Ref
}

// Apply adds the configuration to the policy that the flags give.
func (c *Config) Apply(policy engine.Policy) engine.Policy {
	policy.Reasons, policy.StreamingGrace, policy.Waivers = c.Reasons, c.StreamingGrace, c.Waivers
	policy.Grouping, policy.Settings.ImageConfigs = c.Grouping, c.ImageConfigs
	return policy
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	if len(text) > maxSize {
		return nil, fmt.Errorf("%s is over 1 MiB, too large for a configuration; dumps go to -f", path)
	}
	return text, nil
}

// Parse reads a configuration. Its errors begin with the name and the line.
func Parse(name string, text []byte) (*Config, error) {
	config := &Config{}
	root, err := onlyDocument(text)
	if err == nil && root != nil {
		err = config.decode(root)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return config, nil
}

func onlyDocument(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err)
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(document.Content[0], "a second document begins; put everything in one")
		default:
			root = document.Content[0]
		}
	}
}

func syntaxError(err error) error {
	line, problem := yamlsyntax.Locate(err)
	if line == 0 {
		return fmt.Errorf("invalid YAML: %s", problem)
	}
	return fmt.Errorf("line %d: invalid YAML: %s", line, problem)
}

func (c *Config) decode(root *yaml.Node) error {
	return fields{
		"apiVersion":     oneOf(new(string), finding.APIVersion),
		"kind":           oneOf(new(string), "Config"),
		"reasons":        c.decodeReasons,
		"streamingGrace": duration(&c.StreamingGrace),
		"waivers":        each(c.decodeWaiver),
		"workloads":      each(c.decodeWorkload),
		"quorumSystems": each(func(node *yaml.Node) error {
			var name string
			err := labelValue(&name)(node)
			c.Grouping.QuorumSystems = append(c.Grouping.QuorumSystems, name)
			return err
		}),
		"imageConfigs": each(c.decodeImageConfig),
	}.decode(root)
}

func (c *Config) decodeReasons(node *yaml.Node) error {
	c.Reasons = map[finding.Reason]engine.ReasonPolicy{}
	reasons := fields{}
	for _, reason := range finding.Reasons() {
		reasons[string(reason)] = func(node *yaml.Node) error {
			severities := []finding.Severity{finding.Blocker, finding.Warning}
			if reason == finding.NotJudged {
				// As a warning it would make "not known" pass for safe; a waiver says so openly.
				severities = []finding.Severity{finding.SeverityUnknown, finding.Blocker}
			}
			var policy engine.ReasonPolicy
			err := fields{"grace": duration(&policy.Grace), "severity": oneOf(&policy.Severity, severities...)}.decode(node)
			c.Reasons[reason] = policy
			return err
		}
	}
	return reasons.decode(node)
}

func (c *Config) decodeWaiver(node *yaml.Node) error {
	var waiver finding.Waiver
	if err := (fields{
		"namespace": namespace(&waiver.Namespace),
		"workload":  objectName(&waiver.Workload),
		"check":     oneOf(&waiver.Check, collectors.Names()...),
		"reason":    oneOf(&waiver.Reason, finding.Reasons()...),
		"why":       text(&waiver.Why),
		"expires":   timestamp(&waiver.Expires),
	}).decode(node); err != nil {
		return err
	}
	switch {
	case strings.TrimSpace(waiver.Why) == "":
		return errorAt(node, "a waiver needs a why")
	case waiver.CoversCheck(""):
		return errorAt(node, "this waiver would match everything; give it a namespace, workload, check or reason")
	}
	c.Waivers = append(c.Waivers, waiver)
	return nil
}

func (c *Config) decodeWorkload(node *yaml.Node) error {
	var workload group.Configured
	var quorum bool
	if err := (fields{
		"namespace": scalar(func(text string) error { return workload.Namespace.UnmarshalText([]byte(text)) }),
		"name":      objectName(&workload.Name),
		"selector":  scalar(func(text string) error { return workload.Selector.UnmarshalText([]byte(text)) }),
		"quorum":    boolean(&quorum),
	}).decode(node); err != nil {
		return err
	}
	if workload.Namespace == "" || workload.Name == "" || !workload.Selector.IsSet() {
		return errorAt(node, "a workload needs a namespace, a name and a selector")
	}
	if slices.ContainsFunc(c.Grouping.Workloads, func(other group.Configured) bool {
		return other.Namespace == workload.Namespace && other.Name == workload.Name
	}) {
		return errorAt(node, "workload %s/%s is named twice", workload.Namespace, workload.Name)
	}
	if quorum {
		workload.Tolerates = new(cluster.Minority())
	}
	c.Grouping.Workloads = append(c.Grouping.Workloads, workload)
	return nil
}

func (c *Config) decodeImageConfig(node *yaml.Node) error {
	return scalar(func(value string) error {
		location, err := state.ParseLocation(value)
		c.ImageConfigs = append(c.ImageConfigs, cluster.Ref{Namespace: location.Namespace, Kind: cluster.KindConfigMap, Name: location.Name})
		return err
	})(node)
}
