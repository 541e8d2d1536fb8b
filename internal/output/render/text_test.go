package render_test

import (
	"strings"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/output/render"
)

func TestAnExplainedFindingIsShownUnderItsCause(t *testing.T) {
	c := fixture.New("a", "b")
	c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
	fixture.Terminate(c.Pod("db-1"), fixture.At(0), time.Minute)
	for name, tc := range map[string]struct {
		waivers []v1.Waiver
		says    []string
		never   string
	}{
		"while the cause counts": {nil, []string{
			"blocked\n  data/db (TerminationStuck)\n", "Explains: ReplicaUnavailable of the rollout check [blocker, firing]",
		}, "\nReplicaUnavailable "},
		"and in full once it is waived": {[]v1.Waiver{{Reason: finding.TerminationStuck}}, []string{
			"blocked\n  data/db (ReplicaUnavailable)\n", "\nReplicaUnavailable ",
		}, "Explains:"},
	} {
		t.Run(name, func(t *testing.T) {
			inputs := engine.Inputs{Snapshot: c.Snapshot(), Waivers: tc.waivers}
			evaluation, _ := engine.Evaluate(inputs, engine.Memory{}, engine.Policy{}, engine.At(fixture.At(time.Hour)))
			var text strings.Builder
			if err := render.Text(&text, evaluation.Report, render.TextOptions{Verbose: true}); err != nil {
				t.Fatal(err)
			}
			for _, part := range tc.says {
				if !strings.Contains(text.String(), part) || strings.Contains(text.String(), tc.never) {
					t.Errorf("want %q and not %q in:\n%s", part, tc.never, &text)
				}
			}
		})
	}
}
