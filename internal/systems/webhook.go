package systems

import (
	"errors"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Webhook says which pods answer a system's admission webhook on evictions.
type Webhook struct {
	Name Glob `yaml:"name"`
	// Pods lists the ways of selecting them.
	Pods []Selector `yaml:"pods"`
}

// Validate refuses a webhook that could not be told from others, or whose pods could not be found.
func (w *Webhook) Validate() error {
	if w.Name == "" || len(w.Pods) == 0 {
		return errors.New("a webhook needs a name and pods")
	}
	return nil
}

// AnsweredBy reports whether a pod is one of the webhook's backend.
func (w *Webhook) AnsweredBy(pod *cluster.Pod) bool {
	return slices.ContainsFunc(w.Pods, func(s Selector) bool { return s.Selects(pod.Labels) })
}

// Webhook returns what a definition says of the webhook of this name, or nil.
func (c *Catalog) Webhook(name string) *Webhook {
	for _, d := range c.All {
		for i := range d.Webhooks {
			if d.Webhooks[i].Name.Allows(name) {
				return &d.Webhooks[i]
			}
		}
	}
	return nil
}
