package systems

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// Remedy is the steps that mend something.
type Remedy []Step

// Step is a sentence and its commands. Both may hold placeholders such as {pod}.
type Step struct {
	Say string   `yaml:"say"`
	Run []string `yaml:"run"`
}

// Names are what the placeholders of a remedy stand for.
type Names struct {
	Namespace string
	// Name is the resource's or, without one, the workload's.
	Name   string
	Pod    string
	Budget string
}

// NamesOf returns the names of a workload.
func NamesOf(w *cluster.Workload) Names {
	if w.Resource != nil {
		return Names{Namespace: w.Namespace, Name: w.Resource.Metadata().Name}
	}
	return Names{Namespace: w.Namespace, Name: w.Name}
}

// WithPod returns a copy that names a pod.
func (n Names) WithPod(pod string) Names {
	n.Pod = pod
	return n
}

func (n Names) byPlaceholder() map[string]string {
	return map[string]string{"{namespace}": n.Namespace, "{name}": n.Name, "{pod}": n.Pod, "{budget}": n.Budget}
}

// placeholder leaves alone the braces of JSON and JSONPath.
var placeholder = regexp.MustCompile(`\{[a-z][a-zA-Z_]*\}`)

// endOfRange belongs to a JSONPath, though it looks like a placeholder.
const endOfRange = "{end}"

// Validate refuses a placeholder that stands for nothing.
func (s *Step) Validate() error {
	if s.Say == "" {
		return errors.New("each step of a remedy needs say")
	}
	known := Names{}.byPlaceholder()
	for _, text := range slices.Concat([]string{s.Say}, s.Run) {
		for _, found := range placeholder.FindAllString(text, -1) {
			if _, ok := known[found]; !ok && found != endOfRange {
				return fmt.Errorf("%s is not one of {namespace}, {name}, {pod} and {budget}", found)
			}
		}
	}
	return nil
}

// For fills in the placeholders. In a command, a name stays one word.
func (r Remedy) For(names Names) finding.Remedy {
	var remedy finding.Remedy
	for _, step := range r {
		commands := make([]string, len(step.Run))
		for i, command := range step.Run {
			// Quotes around a name would undo the command's own.
			if strings.ContainsAny(command, "'\"`\\") {
				commands[i] = names.fillIn(command, escapeForAnyQuotes)
			} else {
				commands[i] = names.fillIn(command, finding.Word)
			}
		}
		remedy = remedy.Then(names.fillIn(step.Say, finding.Printable), commands...)
	}
	return remedy
}

func (n Names) fillIn(text string, escape func(name string) string) string {
	values := n.byPlaceholder()
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		if found == endOfRange {
			return found
		}
		return escape(values[found])
	})
}

// notInNames matches what no name of a pod, a namespace or a custom resource holds.
var notInNames = regexp.MustCompile(`^-|[^-_.a-zA-Z0-9]`)

// escapeForAnyQuotes leaves a valid name as it is. Any other comes out as text
// that means nothing to a shell or in JSON, so the command fails with "not found".
func escapeForAnyQuotes(name string) string {
	return notInNames.ReplaceAllStringFunc(name, func(found string) string { return fmt.Sprintf("%%%X", found) })
}
