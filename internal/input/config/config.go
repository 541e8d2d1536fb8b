// Package config reads the configuration file, and reads it again when it changes.
package config

import (
	"fmt"
	"io"
	"os"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
)

// maxSize is that of the ConfigMap that the file usually comes from.
const maxSize = 1 << 20

// Config is the contents of a configuration file. The zero value is the defaults.
type Config struct {
	Reasons        map[v1.Reason]engine.ReasonPolicy
	StreamingGrace *time.Duration
	Waivers        []v1.Waiver
	Grouping       group.Rules
	ImageConfigs   []cluster.Ref
	OnDeleteBlocks bool
}

// Apply adds the configuration to the policy that the flags give.
func (c *Config) Apply(policy engine.Policy) engine.Policy {
	policy.Reasons, policy.StreamingGrace, policy.Waivers = c.Reasons, c.StreamingGrace, c.Waivers
	policy.Grouping, policy.ImageConfigs = c.Grouping, c.ImageConfigs
	policy.OnDeleteBlocks = c.OnDeleteBlocks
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
	var written document
	if err := strictyaml.Unmarshal(text, &written); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	config, err := written.config()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return config, nil
}
