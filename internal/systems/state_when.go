package systems

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Test is one thing that must be so for a state. It has one subject: a field of
// the resource, the instance's pods or StatefulSets, its size, or other tests.
type Test struct {
	// Path is a field of the resource. Condition is short for the status of a
	// condition of that type.
	Path      Path          `yaml:"path"`
	Condition ConditionType `yaml:"condition"`

	// A field takes one of the following. A path can have several values, and one
	// that passes is enough. An absent field passes only exists: false and
	// lessThanReadyPods, for which it is zero.
	In     []string `yaml:"in"`
	NotIn  []string `yaml:"notIn"`
	Prefix string   `yaml:"prefix"`
	Exists *bool    `yaml:"exists"`
	// Several passes if the path has more than one value.
	Several     bool     `yaml:"several"`
	OlderThan   Duration `yaml:"olderThan"`
	DiffersFrom Path     `yaml:"differsFrom"`
	// LessThan compares the sums of two paths' numbers.
	LessThan Path `yaml:"lessThan"`
	// LessThanReadyPods compares the sum with the selected members that are Ready
	// on their StatefulSet's update revision.
	LessThanReadyPods Selector `yaml:"lessThanReadyPods"`
	// NotImageOf passes if a selected StatefulSet's first container has another image.
	NotImageOf Selector `yaml:"notImageOf"`

	// Pod and StatefulSet pass if one of the instance's is selected.
	Pod         *Marked `yaml:"pod"`
	StatefulSet *Marked `yaml:"statefulSet"`
	// MinReplicas passes if the instance wants at least so many.
	MinReplicas int `yaml:"minReplicas"`

	AnyOf []Test `yaml:"anyOf"`
	Not   *Test  `yaml:"not"`
}

// Marked selects objects by their labels and their annotations.
type Marked struct {
	Selector    Selector `yaml:"selector"`
	Annotations Selector `yaml:"annotations"`
}

func (m *Marked) selects(labels, annotations cluster.Labels) bool {
	return m.Selector.Allows(labels) && m.Annotations.Allows(annotations)
}

// ConditionType is the type of one of status.conditions.
type ConditionType struct{ status Path }

var conditionType = regexp.MustCompile(`^[A-Za-z0-9][-A-Za-z0-9_./]*$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *ConditionType) UnmarshalText(text []byte) error {
	if !conditionType.Match(text) {
		return fmt.Errorf("%q is not the type of a condition, such as Ready", text)
	}
	return c.status.UnmarshalText(fmt.Appendf(nil, ".status.conditions[?(@.type==%q)].status", text))
}

// Validate refuses a test with no meaning, or with two.
func (t *Test) Validate() error {
	subjects := countTrue(t.Path.IsSet(), t.Condition.status.IsSet(), t.Pod != nil, t.StatefulSet != nil,
		t.MinReplicas > 0, len(t.AnyOf) > 0, t.Not != nil)
	comparisons := countTrue(len(t.In) > 0, len(t.NotIn) > 0, t.Prefix != "", t.Exists != nil, t.Several, t.OlderThan > 0,
		t.DiffersFrom.IsSet(), t.LessThan.IsSet(), t.LessThanReadyPods.IsSet(), t.NotImageOf.IsSet())
	const choices = "in, notIn, prefix, exists, several, olderThan, differsFrom, lessThan, lessThanReadyPods and notImageOf"
	switch {
	case subjects != 1:
		return errors.New("a test takes one of path, condition, pod, statefulSet, minReplicas, anyOf and not")
	case t.field().IsSet() && comparisons != 1:
		return errors.New("a path or a condition takes one of " + choices)
	case !t.field().IsSet() && comparisons > 0:
		return errors.New(choices + " go with a path or a condition")
	}
	return nil
}

func countTrue(facts ...bool) int {
	return len(slices.DeleteFunc(facts, func(fact bool) bool { return !fact }))
}

// field returns the path that is tested, which is not set for other subjects.
func (t *Test) field() Path {
	if t.Path.IsSet() {
		return t.Path
	}
	return t.Condition.status
}

// withInner returns the test and all those within it.
func (t *Test) withInner() []*Test {
	tests := []*Test{t}
	for i := range t.AnyOf {
		tests = append(tests, t.AnyOf[i].withInner()...)
	}
	if t.Not != nil {
		tests = append(tests, t.Not.withInner()...)
	}
	return tests
}

// reads may return paths that are not set.
func (t *Test) reads() []read {
	switch {
	case t.OlderThan > 0:
		return []read{readTime(t.field())}
	case t.LessThan.IsSet(), t.LessThanReadyPods.IsSet():
		return []read{readCount(t.field()), readCount(t.LessThan)}
	}
	return []read{readText(t.field()), readText(t.DiffersFrom)}
}

// passes reports whether the test holds of an instance, and adds what showed it to a match.
func (t *Test) passes(in Instance, match *Match) bool {
	switch {
	case t.Not != nil:
		for _, inner := range t.Not.withInner() {
			match.quote(in, inner.field())
		}
		return !t.Not.passes(in, &Match{})
	case len(t.AnyOf) > 0:
		passed := false
		for i := range t.AnyOf {
			passed = t.AnyOf[i].passes(in, match) || passed
		}
		return passed
	case t.MinReplicas > 0:
		return in.Desired() >= t.MinReplicas
	case t.Pod != nil:
		return t.findsPod(in, match)
	case t.StatefulSet != nil:
		return t.findsStatefulSet(in, match)
	case !t.fieldPasses(in):
		return false
	}
	match.quote(in, t.field(), t.DiffersFrom, t.LessThan)
	return true
}

func (t *Test) findsPod(in Instance, match *Match) bool {
	found := false
	for _, pod := range in.Pods() {
		if t.Pod.selects(pod.Labels, pod.Annotations) {
			found = true
			match.addEvidence("pod " + pod.Name + " has " + t.Pod.describe())
		}
	}
	return found
}

func (t *Test) findsStatefulSet(in Instance, match *Match) bool {
	found := false
	for _, set := range in.Sets() {
		if t.StatefulSet.selects(set.Labels, set.Annotations) {
			found = true
			match.Sets = append(match.Sets, set)
			match.addEvidence("StatefulSet " + set.Name + " has " + t.StatefulSet.describe())
		}
	}
	return found
}

func (m *Marked) describe() string {
	var parts []string
	if m.Selector.IsSet() {
		parts = append(parts, "labels "+m.Selector.String())
	}
	if m.Annotations.IsSet() {
		parts = append(parts, "annotations "+m.Annotations.String())
	}
	return strings.Join(parts, " and ")
}

func (t *Test) fieldPasses(in Instance) bool {
	values := in.Record.Values(t.field())
	switch {
	case t.Exists != nil:
		return *t.Exists == (len(values) > 0)
	case t.LessThanReadyPods.IsSet():
		// Operators leave out a count of zero.
		return in.Record.Sum(t.field()) < in.countReadyAndUpdated(t.LessThanReadyPods)
	case len(values) == 0:
		return false
	case t.Several:
		return len(values) > 1
	case t.DiffersFrom.IsSet():
		others := in.Record.Values(t.DiffersFrom)
		return len(others) > 0 && !slices.Equal(values, others)
	case t.LessThan.IsSet():
		return in.Record.Sum(t.field()) < in.Record.Sum(t.LessThan)
	case t.OlderThan > 0:
		return in.Clock.Passed(in.Record.Time(t.field()).Add(time.Duration(t.OlderThan)))
	}
	return slices.ContainsFunc(values, func(value string) bool { return t.valuePasses(in, value) })
}

func (t *Test) valuePasses(in Instance, value string) bool {
	switch {
	case len(t.In) > 0:
		return slices.Contains(t.In, value)
	case len(t.NotIn) > 0:
		return !slices.Contains(t.NotIn, value)
	case t.NotImageOf.IsSet():
		return value != "" && slices.ContainsFunc(in.Sets(), func(set *cluster.Set) bool {
			return t.NotImageOf.Selects(set.PodLabels) && set.Image != value
		})
	}
	return strings.HasPrefix(value, t.Prefix)
}
