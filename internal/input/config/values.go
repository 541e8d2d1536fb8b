package config

import (
	"fmt"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
	"github.com/holdpoint/holdpoint/internal/systems"
)

type apiVersion string

func (apiVersion) Choices() []apiVersion { return []apiVersion{v1.APIVersion} }

func (v *apiVersion) UnmarshalText(text []byte) error { return strictyaml.OneOf(v, text, v.Choices()) }

type kind string

func (kind) Choices() []kind { return []kind{"Config"} }

func (k *kind) UnmarshalText(text []byte) error { return strictyaml.OneOf(k, text, k.Choices()) }

type check string

func (check) Choices() []string { return collectors.Names() }

func (c *check) UnmarshalText(text []byte) error {
	return strictyaml.OneOf((*string)(c), text, c.Choices())
}

type reason v1.Reason

func (reason) Choices() []v1.Reason { return append(finding.Reasons(), finding.ReadinessProbeMissing) }

func (r *reason) UnmarshalText(text []byte) error {
	return strictyaml.OneOf((*v1.Reason)(r), text, r.Choices())
}

// severities returns those that a user may give the reason.
func (r reason) severities() []v1.Severity {
	if v1.Reason(r) == finding.NotJudged {
		// As a warning it would make "not known" pass for safe; a waiver says so openly.
		return []v1.Severity{v1.SeverityUnknown, v1.Blocker}
	}
	return []v1.Severity{v1.Blocker, v1.Warning}
}

type namespace string

func (n *namespace) Validate() error {
	return refuseInvalid(string(*n), "namespace", validation.IsDNS1123Label)
}

type objectName string

func (n *objectName) Validate() error {
	return refuseInvalid(string(*n), "name", validation.IsDNS1123Subdomain)
}

type labelValue string

func (v *labelValue) Validate() error {
	return refuseInvalid(string(*v), "label value", validation.IsValidLabelValue)
}

func refuseInvalid(value, what string, problems func(string) []string) error {
	if len(problems(value)) > 0 {
		return fmt.Errorf("%q is not a valid %s", value, what)
	}
	return nil
}

type namespaceGlob systems.Glob

// namespaceGlobText leaves out what no namespace could match, such as capitals
// or a list with commas, since the entry would silently apply to nothing.
var namespaceGlobText = regexp.MustCompile(`^[-a-z0-9*?\[\]^]+$`)

func (g *namespaceGlob) UnmarshalText(text []byte) error {
	if !namespaceGlobText.Match(text) {
		return fmt.Errorf("%q is not a namespace or a glob such as prod-*", text)
	}
	return (*systems.Glob)(g).UnmarshalText(text)
}

// configMap is written NAMESPACE/NAME.
type configMap cluster.Ref

func (c *configMap) UnmarshalText(text []byte) error {
	location, err := state.ParseLocation(string(text))
	*c = configMap{Namespace: location.Namespace, Kind: cluster.KindConfigMap, Name: location.Name}
	return err
}

type timestamp time.Time

func (t *timestamp) UnmarshalText(text []byte) error {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if parsed, err := time.Parse(layout, string(text)); err == nil {
			*t = timestamp(parsed.UTC())
			return nil
		}
	}
	return fmt.Errorf("%q is not a time such as 2027-01-31 or 2027-01-31T18:00:00Z", text)
}
