package systems

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
)

// SignsAnnotation holds, in a snapshot, the signs of a template whose arguments and
// variables have been left out. It has their names, with commas between them.
const SignsAnnotation = "holdpoint.io/signs"

//go:embed signs.yaml
var signsText []byte

// signs is a constant that is computed once.
var signs = sync.OnceValue(func() []Sign {
	var all []Sign
	if err := strictyaml.Unmarshal(signsText, &all); err != nil {
		// The file is part of the program, and every test reads it.
		panic(err)
	}
	return all
})

// Sign is something that a pod template shows of its system.
type Sign struct {
	Name string `yaml:"name"`
	// Tolerates is nil for a sign that says nothing of the group.
	Tolerates *cluster.Tolerance `yaml:"tolerates"`

	Ports      []int      `yaml:"ports"`
	PortNames  expression `yaml:"portNames"`
	Variables  expression `yaml:"variables"`
	Arguments  expression `yaml:"arguments"`
	Containers expression `yaml:"containers"`
	EmptyDirs  expression `yaml:"emptyDirs"`
	// Unless rules out a text that would match.
	Unless expression `yaml:"unless"`
	// WithPort is a port that the same container must have.
	WithPort int `yaml:"withPort"`
}

// expression is a regular expression. One that is not set matches nothing.
type expression struct{ compiled *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (e *expression) UnmarshalText(text []byte) (err error) {
	e.compiled, err = regexp.Compile(string(text))
	return err
}

func (e expression) matches(text string) bool {
	return e.compiled != nil && e.compiled.MatchString(text)
}

// SignsOf returns the names of the signs that a pod template shows.
func SignsOf(spec *corev1.PodSpec) []string {
	var names []string
	for i := range signs() {
		if sign := &signs()[i]; sign.showsIn(spec) {
			names = append(names, sign.Name)
		}
	}
	return names
}

func (s *Sign) showsIn(spec *corev1.PodSpec) bool {
	for i := range spec.Containers {
		if s.showsInContainer(&spec.Containers[i]) {
			return true
		}
	}
	return slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil && s.finds(s.EmptyDirs, v.Name) })
}

func (s *Sign) showsInContainer(c *corev1.Container) bool {
	if s.WithPort != 0 && !slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return int(p.ContainerPort) == s.WithPort }) {
		return false
	}
	isPort := func(p corev1.ContainerPort) bool {
		return slices.Contains(s.Ports, int(p.ContainerPort)) || s.finds(s.PortNames, p.Name)
	}
	isVariable := func(v corev1.EnvVar) bool { return s.finds(s.Variables, v.Name) }
	return s.finds(s.Containers, c.Name) || slices.ContainsFunc(c.Ports, isPort) || slices.ContainsFunc(c.Env, isVariable) ||
		s.finds(s.Arguments, strings.Join(slices.Concat(c.Command, c.Args), " "))
}

func (s *Sign) finds(e expression, text string) bool {
	return e.matches(text) && !s.Unless.matches(text)
}

// ToleranceBySign returns what the parts of a StatefulSet show that its group can spare.
func ToleranceBySign(parts cluster.Labels) (tolerance cluster.Tolerance, shows bool) {
	for i := range signs() {
		if sign := &signs()[i]; sign.Tolerates != nil && parts.Has(signPrefix+sign.Name) {
			return *sign.Tolerates, true
		}
	}
	return cluster.Tolerance{}, false
}

// IsDatabaseInEmptyDir reports whether a StatefulSet runs a database that writes to an emptyDir.
func IsDatabaseInEmptyDir(set *cluster.Set) bool {
	return set.Parts.Has(signPrefix+"database") && set.Parts.Has(signPrefix+"data-in-emptydir")
}

// keptSigns returns the names in a SignsAnnotation.
func keptSigns(annotation string) []string {
	return strings.FieldsFunc(annotation, func(r rune) bool { return r == ',' })
}
