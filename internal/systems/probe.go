package systems

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/prometheus/common/model"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Probe is one question to each member, which needs no credentials and changes nothing.
// Whatever its sort, the reply is read as series.
type Probe struct {
	// Ports has names or numbers. The first that a pod declares is asked.
	Ports []string `yaml:"ports"`

	// A probe has one of these three. Metrics is the path of a page of series. Status is a
	// path whose status code is the series status. Info sends Redis's INFO.
	Metrics string `yaml:"metrics"`
	Status  string `yaml:"status"`
	Info    bool   `yaml:"info"`

	// Answers shows that the reply is the system's, and not an empty one or a stranger's.
	// A status code that is a symptom needs no such proof.
	Answers Condition `yaml:"answers"`
	Leads   Condition `yaml:"leads"`
	// Behind is about the member, and CannotSpare about the whole system.
	Behind      []Symptom `yaml:"behind"`
	CannotSpare []Symptom `yaml:"cannotSpare"`
}

// Symptom is something bad that a reply can show.
type Symptom struct {
	// Selector limits it to some of the members.
	Selector Selector  `yaml:"selector"`
	When     Condition `yaml:"when"`
	// Why completes "pod x ...".
	Why string `yaml:"why"`
}

// Validate refuses a symptom that could not be told or worded.
func (s *Symptom) Validate() error {
	if s.When.comparisons == nil || s.Why == "" {
		return errors.New("each entry of behind and cannotSpare needs when and why")
	}
	return nil
}

// Validate refuses a probe that could not be asked, or whose every reply would be good news.
func (p *Probe) Validate() error {
	switch path := p.Metrics + p.Status; {
	case len(p.Ports) == 0:
		return errors.New("a probe needs ports")
	case countTrue(p.Metrics != "", p.Status != "", p.Info) != 1:
		return errors.New("a probe takes one of metrics, status and info")
	case path != "" && (!strings.HasPrefix(path, "/") || strings.ContainsFunc(path, unicode.IsSpace)):
		return fmt.Errorf("%q is not a path such as /metrics", path)
	case p.Answers.comparisons == nil:
		return errors.New("a probe needs answers, such as db_up == 1")
	}
	return nil
}

// PortOf returns the port at which to ask a pod, or 0 if it declares none of them.
func (p *Probe) PortOf(pod *cluster.Pod) int {
	for _, nameOrNumber := range p.Ports {
		if port := pod.Port(nameOrNumber); port != 0 {
			return port
		}
	}
	return 0
}

// Series returns the sorted names of the series that the probe reads.
func (p *Probe) Series() []string {
	comparisons := slices.Concat(p.Answers.comparisons, p.Leads.comparisons)
	for _, symptom := range slices.Concat(p.Behind, p.CannotSpare) {
		comparisons = append(comparisons, symptom.When.comparisons...)
	}
	names := make([]string, len(comparisons))
	for i, c := range comparisons {
		names[i] = c.series
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Read returns what some series say of a member, or false if they are no answer.
func (p *Probe) Read(samples model.Vector, w *cluster.Workload, member cluster.Replica) (cluster.Reply, bool) {
	labels, peers := cluster.LabelLayers{member.Pod.Labels}, 0
	if member.Set != nil {
		labels[1] = member.Set.Parts
	}
	for _, g := range w.GroupsOf(member.Name) {
		peers = max(peers, len(g.Members)-len(g.Down)-1)
	}
	firstOf := func(symptoms []Symptom) string {
		for _, symptom := range symptoms {
			if symptom.Selector.Allows(labels) && symptom.When.holds(samples, peers) {
				return symptom.Why
			}
		}
		return ""
	}
	reply := cluster.Reply{Outcome: v1.OutcomeInStep, Why: firstOf(p.Behind), CannotSpare: firstOf(p.CannotSpare)}
	if reply.Why != "" {
		reply.Outcome = v1.OutcomeBehind
	}
	reply.HasRole, reply.Leads = p.Leads.isDecidedBy(samples), p.Leads.holds(samples, peers)
	return reply, p.Answers.holds(samples, peers) || (p.Status != "" && reply.Why+reply.CannotSpare != "")
}

// Asks reports whether a definition, which may be nil, has a question for a pod.
func (d *Definition) Asks(pod *cluster.Pod) bool {
	return d != nil && slices.ContainsFunc(d.Probes, func(p Probe) bool { return p.PortOf(pod) != 0 })
}

func (d *Definition) takeOverProbes(all []*Definition) error {
	if d.ProbesOf == "" {
		return nil
	}
	i := slices.IndexFunc(all, func(other *Definition) bool { return other.Name == d.ProbesOf })
	if i < 0 || all[i].ProbesOf != "" || d.Probes != nil {
		return fmt.Errorf("system %s takes the probes of %s, so it can have none of its own, and that system must", d.Name, d.ProbesOf)
	}
	d.Probes = all[i].Probes
	return nil
}
