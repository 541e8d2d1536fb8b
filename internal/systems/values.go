package systems

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Selector is a label selector as kubectl's -l takes it.
type Selector struct{ parsed labels.Selector }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Selector) UnmarshalText(text []byte) error {
	parsed, err := labels.Parse(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a label selector such as app=db,tier!=cache: %w", text, err)
	}
	s.parsed = parsed
	return nil
}

// IsSet reports whether a selector was given.
func (s Selector) IsSet() bool { return s.parsed != nil }

// Selects is false of any labels if the selector is not set.
func (s Selector) Selects(set labels.Labels) bool { return s.IsSet() && s.parsed.Matches(set) }

// Allows is true of any labels if the selector is not set.
func (s Selector) Allows(set labels.Labels) bool { return !s.IsSet() || s.parsed.Matches(set) }

func (s Selector) String() string {
	if !s.IsSet() {
		return ""
	}
	return s.parsed.String()
}

func (s Selector) requirements() labels.Requirements {
	if !s.IsSet() {
		return nil
	}
	requirements, _ := s.parsed.Requirements()
	return requirements
}

// requiredLabel returns a label that whatever is selected must have, or "".
func (s Selector) requiredLabel() string {
	for _, requirement := range s.requirements() {
		switch requirement.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In, selection.Exists:
			return requirement.Key()
		default:
		}
	}
	return ""
}

// requiredValues returns label values of which whatever is selected has one. If
// the selector requires no value, the empty one stands for any.
func (s Selector) requiredValues() []string {
	for _, requirement := range s.requirements() {
		switch requirement.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In:
			return requirement.ValuesUnsorted()
		default:
		}
	}
	return []string{""}
}

// checkLabelNames refuses a name that no label could have. One that is not set is let through.
func checkLabelNames(names ...string) error {
	for _, name := range names {
		if name != "" && len(validation.IsQualifiedName(name)) > 0 {
			return fmt.Errorf("%q is not the name of a label, such as app.kubernetes.io/instance", name)
		}
	}
	return nil
}

// Kind is a kind with its API group, such as Cluster.example.com.
type Kind cluster.Kind

// kindName need not begin with a capital: the kind of Zalando's operator is postgresql.
var kindName = regexp.MustCompile(`^[a-zA-Z][-a-zA-Z0-9]*$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Kind) UnmarshalText(text []byte) error {
	*k = Kind(text)
	name, group, _ := strings.Cut(string(text), ".")
	if !kindName.MatchString(name) || len(validation.IsDNS1123Subdomain(group)) > 0 {
		return fmt.Errorf("%q is not a kind with its API group, such as Cluster.example.com", text)
	}
	return nil
}

// matches is true of every kind if k is not set.
func (k Kind) matches(kind cluster.Kind) bool { return k == "" || cluster.Kind(k) == kind }

// Duration takes both Go's spelling (1.5h) and Prometheus's (1d).
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		var long model.Duration
		long, err = model.ParseDuration(string(text))
		parsed = time.Duration(long)
	}
	if err != nil || parsed < 0 {
		return fmt.Errorf("%.64q is not a duration such as 90s, 20m or 2h", text)
	}
	*d = Duration(parsed)
	return nil
}
