package alert

import (
	"slices"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

func TestOneFaultRaisesOneAlertWhateverIsWaived(t *testing.T) {
	c := fixture.New("a", "b")
	c.StatefulSet("db", fixture.LocalVolumes, "a", "b")
	fixture.Terminate(c.Pod("db-1"), fixture.At(0), time.Minute)
	for waived, want := range map[v1.Reason]v1.Reason{
		finding.SingleZone:         finding.TerminationStuck,
		finding.ReplicaUnavailable: finding.TerminationStuck,
		finding.TerminationStuck:   finding.ReplicaUnavailable,
	} {
		inputs := engine.Inputs{Snapshot: c.Snapshot(), Waivers: []v1.Waiver{{Reason: waived}}}
		evaluation, _ := engine.Evaluate(inputs, engine.Memory{}, engine.Policy{}, engine.At(fixture.At(time.Hour)))
		var got []string
		for id := range conditions(evaluation.Report, fixture.At(time.Hour)) {
			got = append(got, id.alert)
		}
		if !slices.Equal(got, []string{want.Alert()}) {
			t.Errorf("with %s waived the alerts are %v, want %s", waived, got, want.Alert())
		}
	}
}
