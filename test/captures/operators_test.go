package captures_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/output/snapshot"
	"github.com/holdpoint/holdpoint/test/captures"
)

func loadOperator(t *testing.T, name string) *dump {
	t.Helper()
	all := captures.Operators()
	capture := all[slices.IndexFunc(all, func(c captures.OperatorCapture) bool { return c.Name == name })]
	text, err := capture.Objects()
	if err != nil {
		t.Fatal(err)
	}
	var list struct{ Items []object }
	if err := yaml.Unmarshal(text, &list); err != nil {
		t.Fatal(err)
	}
	d := &dump{t: t, objects: list.Items, now: capture.Taken, policy: engine.Policy{OneShot: true}}
	if !capture.Moving {
		d.policy.Grace = new(time.Duration(0))
	}
	return d
}

// refusedWorkers has the last letter of each worker that may not be drained.
func refusedWorkers(t *testing.T, report *finding.Report) string {
	t.Helper()
	var refused strings.Builder
	for _, letter := range []string{"a", "b", "c"} {
		answer, err := report.ForNode("worker-" + letter)
		if err != nil {
			t.Fatal(err)
		}
		if answer.Verdict != v1.Safe {
			refused.WriteString(letter)
		}
	}
	return refused.String()
}

func TestEveryOperatorsCaptureAndItsSnapshotGiveItsResult(t *testing.T) {
	t.Parallel()
	const password = "planted-password"
	for _, capture := range captures.Operators() {
		t.Run(capture.Name, func(t *testing.T) {
			t.Parallel()
			d := loadOperator(t, capture.Name)
			plant(d, password)
			report := evaluate(d.snapshot(), d.policy, d.now)
			if refused := refusedWorkers(t, report); report.Verdict != capture.Verdict || refused != capture.Refused {
				t.Errorf("verdict %s refusing %q, want %s refusing %q", report.Verdict, refused, capture.Verdict, capture.Refused)
			}
			if diff := cmp.Diff(capture.Findings, captures.Summarize(report.Findings)); diff != "" {
				t.Errorf("findings (-want +got):\n%s", diff)
			}

			redacted := redact(t, d)
			if bytes.Contains(redacted, []byte(password)) {
				t.Error("the snapshot holds the password")
			}
			if diff := cmp.Diff(report.Findings, evaluate(read(t, redacted, d.policy), d.policy, d.now).Findings); diff != "" {
				t.Errorf("findings (-dump +snapshot):\n%s", diff)
			}
		})
	}
}

// plant puts a password wherever an operator or its user might.
func plant(d *dump, password string) {
	for _, o := range d.objects {
		put(o, []string{"metadata", "annotations", "example.com/password"}, password)
		if group, _, _ := strings.Cut(o["apiVersion"].(string), "/"); strings.Contains(group, ".") {
			put(o, []string{"spec", "password"}, password)
			put(o, []string{"status", "password"}, password)
		}
		if o["kind"] != "Pod" {
			continue
		}
		put(o, []string{"spec", "containers", "0", "env"}, []any{object{"name": "PASSWORD", "value": password}})
		annotations := metadata(o)["annotations"].(object)
		if patroni, ok := annotations["status"].(string); ok {
			annotations["status"] = strings.Replace(patroni, "postgres://", "postgres://admin:"+password+"@", 1)
		}
	}
}

func redact(t *testing.T, d *dump) []byte {
	t.Helper()
	text, err := json.Marshal(object{"apiVersion": "v1", "kind": "List", "items": d.objects})
	if err != nil {
		t.Fatal(err)
	}
	recorder := snapshot.NewRecorder(source.Scope{})
	read, err := source.ReadFiles(t.Context(), []string{"-"}, source.FileOptions{Stdin: bytes.NewReader(text), Observe: recorder.Observe})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := recorder.Write(&file, read.Origin); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestWhatTheOperatorsCapturesDoNotShow(t *testing.T) {
	t.Parallel()
	const (
		unjudged, deadBlocks, deadWarns = "NotJudged unknown firing", "NotReconciled blocker firing", "NotReconciled warning firing"
		cnpgLease                       = "Lease/db9c8771.cnpg.io"
	)
	setting := func(selector, path, value string) func(*dump) {
		return func(d *dump) { d.set(selector, path, value) }
	}
	for name, tc := range map[string]struct {
		capture string
		edit    func(*dump)
		// want leaves out BudgetMissing, which the edits do not bear on.
		want []string
		says string
	}{
		"an unknown phase":   {"cnpg-healthy", setting("Cluster", "status phase", "Hibernating soon"), list(stuckFires), "status.phase is Hibernating soon"},
		"no status":          {"cnpg-healthy", setting("Cluster", "status", "null"), list(unjudged), "status.phase is missing"},
		"a malformed time":   {"cnpg-healthy", setting("Cluster", "status conditions Ready lastTransitionTime", "noon"), list(unjudged), "lastTransitionTime of condition Ready"},
		"an unknown health":  {"eck-healthy", setting("Elasticsearch", "status health", "blue"), list(unjudged), "status.health is blue"},
		"no resource":        {"eck-healthy", func(d *dump) { d.remove("Elasticsearch") }, nil, "judged by its pods alone"},
		"no operator at all": {"cnpg-healthy", func(d *dump) { d.remove(cnpgLease, "Pod/cnpg-controller") }, nil, "no operator was found"},
		"a Ready operator whose Lease has run out": {
			"cnpg-healthy", setting(cnpgLease, "spec renewTime", "2026-12-25T11:10:00.000000Z"), list(deadBlocks), "was last renewed",
		},
		"a Lease left behind by an earlier pod": {"cnpg-healthy", func(d *dump) {
			d.set(cnpgLease, "spec renewTime", "2026-12-25T11:10:00.000000Z")
			d.set(cnpgLease, "spec holderIdentity", "earlier_1")
		}, nil, ""},
		"a dump that is judged a day later": {"cnpg-healthy", func(d *dump) { d.now = d.now.Add(24 * time.Hour) }, nil, ""},
		"a paused operator that drains need": {
			"cnpg-healthy", setting("Cluster", "metadata annotations cnpg.io/reconciliationLoop", "disabled"), list(deadBlocks), "reconciliationLoop-",
		},
		"a cordon that is seconds old": {"cnpg-cordoned-no-candidate", func(d *dump) { d.now = d.now.Add(-40 * time.Second) }, nil, ""},
		"an unmanaged cluster": {
			"eck-healthy", setting("Elasticsearch", "metadata annotations eck.k8s.elastic.co/managed", `"false"`), list(unjudged, deadWarns), "no longer updates",
		},
		"red": {"eck-healthy", setting("Elasticsearch", "status health", "red"), list("SystemDegraded blocker firing"), "primary shard"},
		"a refused scale-down": {
			"rabbitmq-healthy", setting("RabbitmqCluster", "status conditions ReconcileSuccess status", `"False"`), list(failedWarns), "",
		},
		"a roll that was postponed": {
			"zalando-healthy", setting("Pod/acid-db-0", "metadata annotations zalando-postgres-operator-rolling-update-required", `"true"`), list(stuckFires), "pod acid-db-0",
		},
		"zones on two images": {
			"rollout-healthy", setting("StatefulSet/zone-c", "spec template spec containers 0 image", "mimir:older"), list(skewFires), "ingester-zone-c: image mimir:older",
		},
		"two shards of a paused resource": {"promop-paused", func(d *dump) {
			put(d.duplicate("StatefulSet/prometheus-main", "prometheus-main-shard-1"), []string{"status"}, object{})
		}, list(deadWarns, "ReplicaUnavailable warning firing"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := loadOperator(t, tc.capture)
			tc.edit(d)
			report := evaluate(d.snapshot(), d.policy, d.now)
			got := slices.DeleteFunc(captures.Summarize(report.Findings), func(line string) bool { return strings.HasPrefix(line, "BudgetMissing") })
			if !slices.Equal(got, tc.want) {
				t.Errorf("findings %q, want %q", got, tc.want)
			}
			if text, _ := json.Marshal(report); !strings.Contains(string(text), tc.says) {
				t.Errorf("the report does not say %q:\n%s", tc.says, text)
			}
		})
	}
}

func TestASwitchoverIsNotAdvisedWhileEveryReplicaIsDown(t *testing.T) {
	t.Parallel()
	d := loadOperator(t, "zalando-replicas-broken")
	findings := evaluate(d.snapshot(), d.policy, d.now).Findings
	i := slices.IndexFunc(findings, func(f v1.Finding) bool { return f.Reason == finding.DrainBlocked })
	if i < 0 {
		t.Fatalf("no DrainBlocked among %+v", findings)
	}
	if remedy := string(findings[i].Remedy); strings.Contains(remedy, "patronictl switchover") || !strings.Contains(remedy, "patronictl reinit") {
		t.Errorf("the remedy does not mend a replica first:\n%s", remedy)
	}
}
