package group

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// annotation returns the value that a controller's owner gave a key, and where.
// The StatefulSet comes first, as its pods may predate an edit.
func (c *controller) annotation(key string) (value, place string, found bool) {
	if c.set != nil {
		if value, ok := c.set.Annotations.Lookup(key); ok {
			return value, "StatefulSet " + c.set.Name, true
		}
	}
	for _, pod := range c.pods {
		if value, ok := pod.Annotations.Lookup(key); ok {
			return value, "pod " + pod.Name, true
		}
	}
	return "", "", false
}

// annotatedGroup returns the valid name of a group that a controller is in, or "".
func (c *controller) annotatedGroup() string {
	name, _, found := c.annotation(cluster.GroupAnnotation)
	if !found || !c.stateful || !isValidName(name) {
		return ""
	}
	return name
}

func isValidName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// stated is what the configuration and the annotations say of a group. A field
// is nil if they say nothing.
type stated struct {
	tolerates *cluster.Tolerance
	settle    *time.Duration
}

// statedOf reads what is said of some controllers. The configuration overrules
// the annotations. A problem makes the workload one that cannot be judged.
func (g *gatherer) statedOf(controllers []*controller) (said stated, problems []string) {
	for _, c := range controllers {
		if c.configured != nil && c.configured.Tolerates != nil {
			said.tolerates = c.configured.Tolerates
		}
		if c.configured != nil && c.configured.Settle != nil {
			said.settle = c.configured.Settle
		}
		if name, place, found := c.annotation(cluster.GroupAnnotation); found && !isValidName(name) {
			problems = append(problems, fmt.Sprintf("annotation %s of %s: %.64q is not a name of lower-case letters, digits, dashes and dots",
				cluster.GroupAnnotation, place, name))
		}
	}
	if said.tolerates == nil {
		tolerates, problem := agreedAnnotation[cluster.Tolerance](controllers, cluster.ToleratesAnnotation)
		said.tolerates, problems = tolerates, append(problems, problem...)
	}
	if said.settle == nil {
		settle, problem := agreedAnnotation[systems.Duration](controllers, cluster.SettleAnnotation)
		said.settle, problems = (*time.Duration)(settle), append(problems, problem...)
	}
	if said.tolerates == nil && slices.ContainsFunc(controllers, g.isQuorumSystem) {
		said.tolerates = new(cluster.Minority())
	}
	return said, problems
}

func (g *gatherer) isQuorumSystem(c *controller) bool {
	return len(g.rules.QuorumSystems) > 0 && slices.Contains(g.rules.QuorumSystems, c.labels().Get(nameLabel))
}

// agreedAnnotation returns the value of an annotation, or nil if no controller
// has it, one has a bad value, or two differ.
func agreedAnnotation[T comparable, P interface {
	*T
	UnmarshalText([]byte) error
}](controllers []*controller, key string) (agreed *T, problems []string) {
	var firstPlace string
	for _, c := range controllers {
		text, place, found := c.annotation(key)
		if !found {
			continue
		}
		value := new(T)
		if err := P(value).UnmarshalText([]byte(text)); err != nil {
			return nil, []string{fmt.Sprintf("annotation %s of %s: %v", key, place, err)}
		}
		if agreed != nil && *agreed != *value {
			return nil, []string{fmt.Sprintf("annotation %s differs between %s and %s, which are in one group", key, firstPlace, place)}
		}
		agreed, firstPlace = value, place
	}
	return agreed, nil
}
