package disruption

import (
	"slices"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/health"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Objection is a system that says that it cannot spare a pod, or that should say
// whether it can and does not.
type Objection struct {
	// Key is that of the health check's finding, whose waivers and settings apply.
	v1.Key
	// Advisory is true of a state that its definition calls a warning.
	Advisory bool
	// Why completes "pod x must wait: ...".
	Why string
}

// AsksQueries is false of a dump, unless there is a Prometheus to ask: a dump is
// often judged far from its own, and long after.
func (v *View) AsksQueries() bool { return v.Answers != nil || !v.Snapshot.FromFiles }

// Objections returns all that stands against taking a pod from its system,
// whether or not anybody has waived it.
func (v *View) Objections(w *cluster.Workload, pod string) []Objection {
	var objections []Objection
	if s := v.Health.Of(w); s != nil {
		objections = objectionsOfStatus(s, pod)
	}
	for _, hang := range v.webhookHangs() {
		isThePod := func(m Member) bool { return m.Workload == w && m.Name == pod }
		if hang.Cause == DeadCreationWebhook && hang.Certain && slices.ContainsFunc(hang.Pods, isThePod) {
			objections = append(objections, Objection{
				Key: v1.Key{Check: finding.CheckDrain, Reason: finding.DrainBlocked, Workload: w.Address},
				Why: "it would not be created again, as admission webhook " + hang.Webhook.Name + " is down",
			})
		}
	}
	if w.CannotSpare != nil {
		objections = append(objections, degraded(w, w.CannotSpare[0]))
	}
	if !v.AsksQueries() {
		return objections
	}
	for _, query := range w.Queries {
		switch answer, _ := v.Answers.To(query); {
		case len(answer.AboveZero) > 0:
			objections = append(objections, degraded(w, "a query is above zero: "+query.Why))
		case answer.Doubt != "":
			objections = append(objections, inDoubt(w, answer.Doubt))
		}
	}
	return objections
}

// Objection returns the first of the Objections that is neither waived nor a
// warning, or nil.
func (v *View) Objection(w *cluster.Workload, pod string) *Objection {
	for _, objection := range v.Objections(w, pod) {
		if v.Rules.Binds(objection.Key, objection.Advisory) {
			return &objection
		}
	}
	return nil
}

// ObjectionOfMembers is Objection for what the members themselves have said.
func (v *View) ObjectionOfMembers(w *cluster.Workload) *Objection {
	if w.CannotSpare == nil {
		return nil
	}
	if objection := degraded(w, w.CannotSpare[0]); v.Rules.Binds(objection.Key, false) {
		return &objection
	}
	return nil
}

func objectionsOfStatus(s *health.System, pod string) []Objection {
	if s.Lead().Lacks(cluster.PartResource) {
		return []Objection{inDoubt(s.Lead(), s.Lead().Gaps[0].Detail)}
	}
	condition, match := s.Condition()
	if condition == health.Well {
		return nil
	}
	isThePod := func(p *cluster.Pod) bool { return p.Name == pod }
	// A pod that the system's word predates cannot be told from those that it is about.
	if slices.ContainsFunc(s.Pods(), isThePod) && !slices.ContainsFunc(s.Concerns(condition), isThePod) {
		return nil
	}
	switch condition {
	case health.Degraded:
		objection := degraded(s.Lead(), match.Message)
		objection.Advisory = match.Severity == systems.Warning
		return []Objection{objection}
	case health.StatusFrozen:
		return []Objection{inDoubt(s.Lead(), health.WhyFrozenMatters)}
	case health.StatusMissing, health.StatusUnlisted:
		return []Objection{inDoubt(s.Lead(), finding.List(append([]string{strings.TrimSuffix(match.Message, ".")}, match.Evidence...)))}
	default:
		return nil
	}
}

func degraded(w *cluster.Workload, why string) Objection {
	return Objection{
		Key: v1.Key{Check: finding.CheckHealth, Reason: finding.SystemDegraded, Workload: w.Address},
		Why: "its system is degraded: " + strings.TrimSuffix(why, "."),
	}
}

func inDoubt(w *cluster.Workload, why string) Objection {
	return Objection{
		Key: v1.Key{Check: finding.CheckHealth, Reason: finding.NotJudged, Workload: w.Address},
		Why: "it is not known whether its system can spare it: " + why,
	}
}
