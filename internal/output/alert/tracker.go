package alert

import (
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// repeatResolved is how long a resolved alert is sent again, as Alertmanager
// asks of its clients, in case an instance was down.
const repeatResolved = 5 * time.Minute

// Alert is an alert in the form of Alertmanager's v2 API.
type Alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	StartsAt    time.Time         `json:"startsAt"`
	// EndsAt is zero while the alert fires, until it is sent.
	EndsAt       time.Time `json:"endsAt"`
	GeneratorURL string    `json:"generatorURL,omitempty"`
}

// Tracker turns a series of Reports into firing and resolved alerts, as
// Prometheus does with the mixin's rules. It does no I/O.
type Tracker struct {
	rules       map[ruleID]rule
	labels      map[string]string
	externalURL string
	alerts      map[identity]*tracked
}

type tracked struct {
	detail
	// Each is zero until the alert has got that far.
	met, fired, resolved time.Time
}

// NewTracker returns a Tracker. Like Prometheus's external labels, labels are
// added to each alert that lacks them. If externalURL is set, links lead there.
func NewTracker(labels map[string]string, externalURL string) (*Tracker, error) {
	for name, value := range labels {
		if !model.LegacyValidation.IsValidLabelName(name) || value == "" || !model.LabelValue(value).IsValid() {
			return nil, fmt.Errorf("%q is not a label for alerts; write it like cluster=east", name+"="+value)
		}
	}
	rules, err := loadRules()
	if err != nil {
		return nil, err
	}
	return &Tracker{rules: rules, labels: labels, externalURL: strings.TrimRight(externalURL, "/"), alerts: map[identity]*tracked{}}, nil
}

// Update takes in the latest Report, and says whether an alert fired or resolved.
func (t *Tracker) Update(report *finding.Report, now time.Time) (changed bool) {
	met := conditions(report, now)
	for id, detail := range met {
		alert := t.alerts[id]
		if alert == nil || !alert.resolved.IsZero() {
			alert = &tracked{met: now}
			t.alerts[id] = alert
		}
		alert.detail = detail
		if alert.fired.IsZero() && now.Sub(alert.met) >= time.Duration(t.rules[id.ruleID].For) {
			alert.fired, changed = now, true
		}
	}
	for id, alert := range t.alerts {
		switch _, still := met[id]; {
		case still:
		case !alert.fired.IsZero() && alert.resolved.IsZero():
			alert.resolved, changed = now, true
		case alert.fired.IsZero() || now.Sub(alert.resolved) > repeatResolved:
			delete(t.alerts, id)
		}
	}
	return changed
}

// Alerts returns those that fire and those lately resolved, in no order.
func (t *Tracker) Alerts() []Alert {
	var alerts []Alert
	for id, alert := range t.alerts {
		if !alert.fired.IsZero() {
			alerts = append(alerts, t.render(id, alert))
		}
	}
	return alerts
}

func (t *Tracker) render(id identity, state *tracked) Alert {
	rule := t.rules[id.ruleID]
	alert := Alert{
		Labels:      map[string]string{},
		Annotations: rule.annotate(id.labels()),
		StartsAt:    state.fired,
		EndsAt:      state.resolved,
	}
	for _, labels := range []map[string]string{t.labels, id.labels(), rule.Labels, {model.AlertNameLabel: id.alert}} {
		maps.Copy(alert.Labels, labels)
	}
	if state.message != "" {
		alert.Annotations["finding"] = state.message
	}
	if state.remedy != "" {
		alert.Annotations["remedy"] = string(state.remedy)
	}
	if t.externalURL != "" {
		alert.GeneratorURL = t.externalURL + "/"
		alert.Annotations["runbook_url"] = t.externalURL + "/runbooks/" + id.alert + ".md"
	}
	if t.externalURL != "" && id.Reason != "" {
		view := url.Values{"namespace": {id.Workload.Namespace}, "reason": {string(id.Reason)}, "workload": {id.Workload.Name}}
		alert.GeneratorURL += "?" + view.Encode()
		alert.Annotations["finding_url"] = alert.GeneratorURL
	}
	return alert
}
