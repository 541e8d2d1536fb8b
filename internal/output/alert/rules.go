// Package alert posts Holdpoint's alerts straight to Alertmanager, for clusters
// where nobody can load Prometheus rules.
//
// Labels, wording and delays are generated from the mixin. Only the conditions
// are written twice, and test/mixin has promtool hold them to the mixin's.
package alert

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/prometheus/common/model"
)

//go:generate go tool -modfile=../../../test/tools/go.mod jsonnet --output-file rules.json rules.jsonnet

//go:embed rules.json
var generatedRules []byte

// precheckLabel marks the rule for a reason's gating blockers.
const precheckLabel = "openShiftUpdatePrecheck"

type rule struct {
	Alert       string            `json:"alert"`
	For         model.Duration    `json:"for"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// ruleID tells apart the two rules that each reason's alert has.
type ruleID struct {
	alert    string
	blocking bool
}

func loadRules() (map[ruleID]rule, error) {
	var list []rule
	if err := json.Unmarshal(generatedRules, &list); err != nil {
		return nil, fmt.Errorf("read the embedded alert rules: %w", err)
	}
	rules := make(map[ruleID]rule, len(list))
	for _, r := range list {
		rules[ruleID{alert: r.Alert, blocking: r.Labels[precheckLabel] != ""}] = r
	}
	return rules, nil
}

// annotate fills in the rule's annotations, whose templates only name labels.
func (r rule) annotate(labels map[string]string) map[string]string {
	var pairs []string
	for name, value := range labels {
		pairs = append(pairs, "{{ $labels."+name+" }}", value)
	}
	fill := strings.NewReplacer(pairs...)
	annotations := make(map[string]string, len(r.Annotations))
	for name, text := range r.Annotations {
		annotations[name] = fill.Replace(text)
	}
	return annotations
}
