package systems

import (
	"regexp"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// The charts of Vault and OpenBao keep the server's configuration under this key, in
// ConfigMaps with these labels.
const (
	ServerConfigKey      = "extraconfig-from-values.hcl"
	ServerConfigSelector = "app.kubernetes.io/name in (openbao,vault)"
)

// sealStanza matches in HCL and in JSON, and not in a line that is commented out.
var sealStanza = regexp.MustCompile(`(?m)^\s*seal\s*["{]|"seal"\s*:`)

// ServerConfig is all that is kept of a server's configuration.
type ServerConfig struct {
	cluster.Meta
	// HasSeal is true if the server has a key service that unseals it.
	HasSeal bool
}

// ReadServerConfig makes the record of a ConfigMap.
func ReadServerConfig(meta cluster.Meta, text string) *ServerConfig {
	return &ServerConfig{Meta: meta, HasSeal: sealStanza.MatchString(text)}
}

// Redacted returns a configuration that reads as this one did.
func (c *ServerConfig) Redacted() string {
	if c.HasSeal {
		return `seal "redacted" {}`
	}
	return "# redacted"
}

// StaysSealed reports whether a StatefulSet's pods wait for a person after each start.
// It is false if their configuration was not read.
func (d *Definition) StaysSealed(snapshot *cluster.Snapshot, set *cluster.Set) bool {
	if d.Unseal == nil || set.Parts.Has(signPrefix+"unseals") {
		return false
	}
	wasRead := false
	for part := range set.Parts.All() {
		name, isConfigMap := strings.CutPrefix(part, configMapPrefix)
		if !isConfigMap {
			continue
		}
		config := cluster.Find[*ServerConfig](snapshot, cluster.Ref{Namespace: set.Namespace, Kind: cluster.KindConfigMap, Name: name})
		if config != nil && config.HasSeal {
			return false
		}
		wasRead = wasRead || config != nil
	}
	return wasRead
}
