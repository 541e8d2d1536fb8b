package systems

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/strimzi"
)

// The signs of a helper's pod. No value of a variable is kept, so a namespace is
// known by its digest.
const (
	passesSign  = "passes"
	watchesSign = "watches-"
)

// HelperSigns returns the SignsAnnotation of a pod that a definition names as a helper,
// and "" for any other. kept is the one that the pod has, as in a snapshot.
func (c *Catalog) HelperSigns(podLabels cluster.Labels, kept string, spec func() *corev1.PodSpec) string {
	if !slices.ContainsFunc(c.helpers, func(helper Selector) bool { return helper.Selects(&podLabels) }) {
		return ""
	}
	var names []string
	cleaner := strimzi.ReadCleaner(spec())
	if cleaner.LetsEvictionsPass {
		names = append(names, passesSign)
	}
	for _, namespace := range cleaner.Namespaces {
		names = append(names, signOfNamespace(namespace))
	}
	return cmp.Or(strings.Join(names, ","), kept)
}

func signOfNamespace(name string) string {
	return fmt.Sprintf("%s%.8x", watchesSign, sha256.Sum256([]byte(name)))
}

// HelperRefuses reports whether a helper answers evictions with an error.
func HelperRefuses(helper *cluster.Pod) bool {
	return !slices.Contains(keptSigns(helper.Annotations.Get(SignsAnnotation)), passesSign)
}

// HelperWatches reports whether a helper acts on the evictions in a namespace.
func HelperWatches(helper *cluster.Pod, namespace string) bool {
	return !strings.Contains(helper.Annotations.Get(SignsAnnotation), watchesSign) || slices.Contains(keptSigns(helper.Annotations.Get(SignsAnnotation)), signOfNamespace(namespace))
}

// Helpers returns the selectors of the programs that budgets and protections count on.
func (c *Catalog) Helpers() []Selector { return c.helpers }

func (c *Catalog) addHelpers(d *Definition) {
	add := func(helper Selector) {
		if helper.IsSet() && !slices.ContainsFunc(c.helpers, func(known Selector) bool { return known.String() == helper.String() }) {
			c.helpers = append(c.helpers, helper)
		}
	}
	for i := range d.Budgets {
		add(d.Budgets[i].Helper)
	}
	for i := range d.ProtectedBy {
		add(d.ProtectedBy[i].Helper)
	}
}
