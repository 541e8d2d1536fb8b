package cluster

// Template is a digest of the pod template of an operator's StatefulSet,
// without what may differ from rack to rack. Of the template's text it keeps
// only names, images and the server's version.
type Template struct {
	// Fields are in order of container and name.
	Fields []TemplateField
	// Digests sums up the fields of each scope.
	Digests [templateScopes]Digest
	// Images maps container names to images.
	Images map[string]string
	// ServerVersion is the version that the template configures, if it says.
	// It comes from an environment variable, so it is compared and never shown.
	ServerVersion string
}

// TemplateField is one part of a template that is compared as a whole.
type TemplateField struct {
	// Container is empty for a field of the pod.
	Container string
	// Name is like "image", "readinessProbe" or "env POD_IP".
	Name   string
	Scope  TemplateScope
	Digest Digest
}

// Digest stands for a value that is compared but not kept. Zero means unset.
type Digest uint64

// TemplateScope says which racks must agree on a field.
type TemplateScope uint8

// The scopes, widest first.
const (
	// ScopeCluster is every rack of the resource.
	ScopeCluster TemplateScope = iota
	// ScopeDatacenter is the racks of one datacenter.
	ScopeDatacenter
	// ScopeConfig is the racks of one datacenter that declare the same configuration.
	ScopeConfig

	templateScopes
)
