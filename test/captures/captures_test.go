package captures_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/test/captures"
)

func TestEveryCaptureGivesItsResult(t *testing.T) {
	t.Parallel()
	for _, capture := range captures.All() {
		t.Run(capture.Name, func(t *testing.T) {
			t.Parallel()
			text, err := capture.Objects()
			if err != nil {
				t.Fatal(err)
			}
			policy := engine.Policy{OneShot: true}
			report := evaluate(read(t, text, policy), policy, capture.Now())
			if report.Verdict != capture.Verdict {
				t.Errorf("verdict %s, want %s", report.Verdict, capture.Verdict)
			}
			if diff := cmp.Diff(capture.Findings, captures.Summarize(report.Findings)); diff != "" {
				t.Errorf("findings (-want +got):\n%s", diff)
			}
			t.Log(transcript(report, report.Findings))
		})
	}
}

func TestTheIncidentsAreExplained(t *testing.T) {
	run(t, []scenario{
		{
			name: "looping action", capture: "casskop-stuck", want: list(stuckFires, skewFires),
			says: list("ActionStuck in cassandra/cassandra-cluster since 2026-12-25T04:37:27Z", "UpdateStatefulSet on rack dc1-rack1",
				"action=UpdateStatefulSet rack=dc1-rack1;", "skew=1", "2.1.17"),
			never: list("on rack dc1-rack2"),
		},
		{
			name: "looping install", capture: "casskop-stuck-fresh-install", want: list(stuckFires, specFires),
			says:  list("action=UpdateStatefulSet rack=dc1-rack1;", "no StatefulSet for dc1-rack2, dc1-rack3", "skew=0"),
			never: list("action=Initializing"),
		},
		{
			name: "partial update", capture: "cassop-partial-update", want: list(skewFires),
			says: list("r1: server-system-logger image ", "; r2, r3: ", "autoupdate-spec=always", "1.23.2", "skew=1"),
		},
		{
			name: "image drift", capture: "cassop-imageconfig-drift", want: list(driftWarns),
			says: list("server-system-logger runs cr.k8ssandra.io/k8ssandra/system-logger:v1.22.1; "+
				"ImageConfig drift/cass-operator-manager-config gives my-registry/system-logger-image-test:v0.0.1", "rollout restart", "skew=0"),
		},
		{
			name: "canary", capture: "cassop-canary", want: list(skewHeld),
			says:  list("r1: server-config-init env PRODUCT_VERSION has one value; r2, r3: a different value", `"canaryUpgrade":false`),
			never: list("action="),
		},
		{name: "stopped", capture: "cassop-stopped", says: list("skew=0", "imageconfig is ok")},
		{name: "ZooKeeper is not dialled", capture: "zk-healthy", says: list("znode is partial", "rackskew is absent")},
	})
}
