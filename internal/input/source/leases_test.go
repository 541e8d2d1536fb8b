package source

import (
	"fmt"
	"testing"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

func TestOnlyAChangeOfMeaningAsksForAnEvaluation(t *testing.T) {
	lease := func(holder string, second int) string {
		return fmt.Sprintf(`{"metadata":{"name":"lock"},"spec":{"holderIdentity":%q,"leaseDurationSeconds":15,"renewTime":"2026-01-01T00:00:%02d.000000Z"}}`, holder, second)
	}
	patroni := func(state string, position int) string {
		return fmt.Sprintf(`{"metadata":{"name":"db-0","labels":{"application":"spilo"},"annotations":{"status":%q}}}`,
			fmt.Sprintf(`{"state":%q,"xlog_location":%d}`, state, position))
	}
	for name, tc := range map[string]struct {
		kind          cluster.Kind
		before, after string
		evaluates     bool
	}{
		"a renewal":                 {cluster.KindLease, lease("a", 0), lease("a", 2), false},
		"a new holder":              {cluster.KindLease, lease("a", 0), lease("b", 2), true},
		"a renewal after a silence": {cluster.KindLease, lease("a", 0), lease("a", 59), true},
		"a write to Postgres":       {cluster.KindPod, patroni("running", 1), patroni("running", 2), false},
		"a member that stops":       {cluster.KindPod, patroni("running", 1), patroni("stopped", 1), true},
	} {
		kind, evaluates := Kinds(Scope{Kinds: []cluster.Kind{tc.kind}})[0], false
		store := newRecordStore(func() { evaluates = true })
		store.put(address{}, kind.FromJSON([]byte(tc.before)))
		evaluates = false
		store.put(address{}, kind.FromJSON([]byte(tc.after)))
		if evaluates != tc.evaluates {
			t.Errorf("%s: asks for an evaluation: %t, want %t", name, evaluates, tc.evaluates)
		}
	}
}
