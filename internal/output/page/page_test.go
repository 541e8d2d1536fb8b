package page

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/runbooks"
)

func get(report *finding.Report, target string) *httptest.ResponseRecorder {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", Status(func() *finding.Report { return report }))
	mux.Handle("GET /", Runbooks())
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, target, nil))
	return response
}

// visible reduces a page to its words.
func visible(response *httptest.ResponseRecorder) string {
	markup := regexp.MustCompile(`(?s)<style>.*?</style>|<script>.*?</script>|<[^>]*>`)
	return strings.Join(strings.Fields(markup.ReplaceAllString(response.Body.String(), " ")), " ")
}

func newReport(change func(*finding.Report, *v1.Finding)) *finding.Report {
	now := time.Now()
	report := &finding.Report{Report: v1.Report{
		EvaluatedAt: now,
		TimeSource:  v1.TimeFromClock,
		Totals:      v1.Totals{Workloads: 1, Pods: 2, Nodes: 3},
		Checks:      []v1.CheckStatus{{Name: finding.CheckDrain, Status: v1.OK}},
		Findings: []v1.Finding{{
			Key:      v1.Key{Check: finding.CheckDrain, Reason: finding.DrainBlocked, Workload: v1.Workload{Namespace: "shop", Kind: "StatefulSet", Name: "db"}},
			Severity: v1.Blocker,
			State:    v1.Firing,
			Gating:   true,
			Since:    now.Add(-5 * time.Hour),
			Message:  "The drain would hang.",
			Evidence: []string{"budget db allows nothing"},
			Remedy:   v1.Remedy(finding.Advise("Loosen the budget:", "kubectl edit pdb db")),
			Nodes:    []string{"node-a"},
		}},
	}, KnownNodes: []string{"node-a", "node-b", "node-c"}}
	change(report, &report.Findings[0])
	report.Decide()
	return report
}

func TestStatusSays(t *testing.T) {
	type (
		R = finding.Report
		F = v1.Finding
	)
	for name, test := range map[string]struct {
		change func(*R, *F)
		want   []string
	}{
		"blocked": {func(*R, *F) {}, []string{
			"Do not upgrade", "Blocking 1 workload", "blocker, firing", "For 5h", "budget db allows nothing",
			"kubectl edit pdb db Copy", "1 of 3 nodes refused", "node-a refused shop/db (DrainBlocked)", "node-b may be drained",
		}},
		"one remedy for two findings": {
			func(r *R, f *F) {
				r.Findings = append(r.Findings, *f)
				r.Findings[1].Reason = finding.VolumePinned
			},
			[]string{"Blocking 1 workload", "Remedy: Loosen the budget", "Remedy: as for DrainBlocked, above."},
		},
		"a finding that another explains": {
			func(r *R, f *F) {
				instances := []finding.Instance{{Severity: f.Severity, Nodes: f.Nodes, Replicas: []string{"db-0"}}}
				cause := *f
				cause.Check, cause.Reason = finding.CheckRollout, finding.ReplicaUnavailable
				r.Instances = finding.Instances{f.Key: instances, cause.Key: instances}
				r.Findings = append(r.Findings, cause)
			},
			[]string{"1 finding ", "It also explains DrainBlocked of the drain check (firing).", "node-a refused shop/db (ReplicaUnavailable)"},
		},
		"a blind spot": {
			func(r *R, _ *F) { r.BlindSpots = []v1.BlindSpot{{Message: "the journal cannot be read"}} },
			[]string{"Not known: the journal cannot be read"},
		},
		"safe": {func(r *R, _ *F) { r.Findings = nil }, []string{"Safe to upgrade", "no findings", "0 of 3 nodes refused"}},
		"pending": {
			func(r *R, f *F) { f.State, f.FiresAt = v1.Pending, r.EvaluatedAt.Add(4*time.Minute) },
			[]string{"Wait before upgrading", "Settling 1 workload", "Fires in 4m"},
		},
		"held": {func(_ *R, f *F) { f.State, f.Hold = v1.Held, v1.HeldByCordon }, []string{"A cordoned node explains it"}},
		"waived": {
			func(r *R, f *F) {
				r.Waivers = []v1.Waiver{{Namespace: "shop", Why: "a rehearsal", Expires: r.EvaluatedAt.Add(time.Hour)}}
				f.State, f.Waiver = v1.Waived, &r.Waivers[0]
			},
			[]string{"Safe to upgrade", "Not blocking 1 workload", "UTC: a rehearsal", "a rehearsal (60m left)", "Waived: shop/db (DrainBlocked)", "1 waiver in force"},
		},
		"outside the gate": {func(_ *R, f *F) { f.Gating = false }, []string{"Safe to upgrade", "outside the gate", "so not counted: shop/db (DrainBlocked)"}},
		"checks that did not run": {
			func(r *R, _ *F) {
				r.Findings = nil
				r.Checks = append(r.Checks, v1.CheckStatus{Name: "spread", Status: v1.Disabled}, v1.CheckStatus{Name: "znode", Status: v1.Absent})
			},
			[]string{"Safe to upgrade", "switched off: spread", "znode absent Nothing to check"},
		},
		"failed check": {
			func(r *R, _ *F) {
				r.Findings, r.Checks[0].Status, r.Checks[0].Note = nil, v1.Failed, "pods are forbidden"
			},
			[]string{"Not known to be safe", "drain failed: pods are forbidden", "3 not known", "hangs are not known"},
		},
		"partial check": {
			func(r *R, _ *F) { r.Findings, r.Checks[0].Status, r.Checks[0].Note = nil, v1.Partial, "no nodes" },
			[]string{"nothing blocks Only partly checked: drain drain is partial: no nodes", "a hang may be missed"},
		},
		"gate lags the verdict": {
			func(r *R, _ *F) {
				r.Findings, r.Gate = nil, &v1.Gate{Upgradeable: v1.GateClosed, Message: "It opens soon."}
			},
			[]string{"Gate closed", "The gate is still closed: It opens soon."},
		},
		"old evaluation": {
			func(r *R, _ *F) { r.Findings, r.EvaluatedAt = nil, r.EvaluatedAt.Add(-time.Hour) },
			[]string{"The verdict is out of date", "has not evaluated since", "60m ago", "It was safe", "drained now? Not known"},
		},
		"old files": {
			func(r *R, _ *F) { r.TimeSource, r.EvaluatedAt = v1.TimeFromRecord, r.EvaluatedAt.Add(-time.Hour) },
			[]string{"Do not upgrade", "From files, as of"},
		},
		"moves": {
			func(r *R, f *F) {
				r.Moves = []v1.Move{
					{Workload: f.Workload, Pod: "db-1", From: "node-a", Step: "evict", Started: r.EvaluatedAt.Add(-time.Minute)},
					{Workload: f.Workload, Pod: "db-0", Ended: r.EvaluatedAt.Add(-time.Hour), Failed: true, Detail: "No node had room."},
				}
			},
			[]string{"shop/db-1 under way From node-a. At step evict, 60s after", "shop/db-0 failed Ended 60m ago. No node had room."},
		},
		"layout": {
			func(r *R, f *F) {
				r.Layouts = map[v1.Workload]finding.Layout{f.Workload: {
					Replicas: []finding.PlacedReplica{
						{Name: "db-0", Node: "node-a", Zone: "east", Condition: "ready", Outdated: true, Crowded: true},
						{Name: "db-1", Node: "node-b", Zone: "west", Condition: "ready"},
						{Name: "db-2", Node: "node-a", Zone: "east", Condition: "unready"},
						{Name: "db-3", Condition: "pending"},
					},
					Racks: []finding.Rack{{Name: "r1", Template: "B", Replicas: 2, Ready: 1, Updated: 2}, {Name: "r2", Template: "A"}, {Name: "r3", Template: "B"}},
				}}
			},
			[]string{
				"east node-a holds 2 of 4 db-2 unready db-0 old revision west node-b db-1 on no node db-3 pending",
				"template A r2 0 of 0 run it, 0 ready template B r1 2 of 2 run it, 1 ready r3",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := visible(get(newReport(test.change), "/"))
			for _, want := range test.want {
				if !strings.Contains(text, want) {
					t.Errorf("the page lacks %q:\n%s", want, text)
				}
			}
		})
	}
}

func TestNoVerdictBeforeTheFirstEvaluation(t *testing.T) {
	if text := visible(get(nil, "/")); !strings.Contains(text, "No verdict yet") || strings.Contains(strings.ToLower(text), "safe") {
		t.Errorf("the page says: %s", text)
	}
}

func TestLargeWorkloadIsDrawnTroubleFirst(t *testing.T) {
	var layout finding.Layout
	for i := range 100 {
		layout.Replicas = append(layout.Replicas, finding.PlacedReplica{Name: fmt.Sprint("pod-", i), Node: fmt.Sprint("node-", i), Condition: "ready"})
	}
	layout.Replicas[99].Condition = "unready"
	nodes := draw(layout).Zones[0].Nodes
	if nodes.Shown[0].Name != "node-99" || len(nodes.Shown) != drawnNodes || nodes.More != 100-drawnNodes {
		t.Errorf("nodes = %+v; want node-99 first, and the rest counted", nodes)
	}
}

func TestClusterTextStaysText(t *testing.T) {
	const odd = "\"><blink>\u202e\x1b"
	body := get(newReport(func(r *finding.Report, f *v1.Finding) {
		f.Workload = v1.Workload{Namespace: odd, Kind: odd, Name: odd}
		f.Message, f.Evidence, f.Remedy, f.Nodes = odd, []string{odd}, odd+"\n  "+odd, []string{odd}
		f.Waiver = &v1.Waiver{Namespace: odd, Workload: odd, Check: odd, Why: odd}
		r.Waivers, r.Notices, r.Checks[0].Note = []v1.Waiver{*f.Waiver}, []string{odd}, odd
		r.KnownNodes = []string{odd}
		r.Rehearse = func(string) finding.Rehearsal {
			return finding.Rehearsal{Effects: []v1.PodEffect{{Workload: f.Workload, Pod: odd, Effect: v1.EffectLost}}}
		}
		r.Moves = []v1.Move{{Workload: f.Workload, Pod: odd, From: odd, Step: odd, Detail: odd}}
		r.Layouts = map[v1.Workload]finding.Layout{f.Workload: {
			Replicas: []finding.PlacedReplica{{Name: odd, Node: odd, Zone: odd}},
			Racks:    []finding.Rack{{Name: odd, Template: odd}},
		}}
	}), "/").Body.String()
	if strings.Contains(body, "<blink") || strings.ContainsAny(body, "\u202e\x1b") || !strings.Contains(body, `&lt;blink&gt;\u202e`) {
		t.Errorf("markup or control characters were not shown as text:\n%s", body)
	}
}

func TestCompression(t *testing.T) {
	request, response := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
	request.Header.Set("Accept-Encoding", "gzip, br")
	Status(func() *finding.Report { return nil }).ServeHTTP(response, request)
	reader, err := gzip.NewReader(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	if body, err := io.ReadAll(reader); err != nil || string(body) != get(nil, "/").Body.String() {
		t.Errorf("the compressed page differs from the plain one (%v)", err)
	}
}

func TestEveryLinkOfEveryRunbookOpens(t *testing.T) {
	link := regexp.MustCompile(`<a href="(Holdpoint[^"#]*\.md)(?:#([^"]*))?"`)
	followed := 0
	for _, name := range runbooks.Names() {
		response := get(nil, "/runbooks/"+name)
		if response.Code != http.StatusOK || !strings.Contains(response.Body.String(), "<h1>"+name+"</h1>") {
			t.Fatalf("GET %s: %d %s", name, response.Code, visible(response))
		}
		for _, match := range link.FindAllStringSubmatch(response.Body.String(), -1) {
			followed++
			target := get(nil, "/runbooks/"+match[1])
			if target.Code != http.StatusOK || match[2] != "" && !strings.Contains(target.Body.String(), `id="`+match[2]+`"`) {
				t.Errorf("%s: %s leads nowhere", name, match[0])
			}
		}
	}
	if followed == 0 {
		t.Error("no link was found")
	}
}

func TestUnknownRunbookListsTheOthers(t *testing.T) {
	if response := get(nil, "/runbooks/Nothing"); response.Code != http.StatusNotFound || !strings.Contains(visible(response), "QuorumLost") {
		t.Errorf("got %d %s", response.Code, visible(response))
	}
}

func TestRunbookVariablesTakeOnlyNames(t *testing.T) {
	for query, want := range map[string]bool{
		"namespace=shop&workload=db":       true,
		"namespace=shop":                   false,
		"namespace=shop&workload=db%3Bid":  false,
		"namespace=shop%0Aid&workload=db":  false,
		"namespace=shop&workload=$(id)-db": false,
	} {
		if got := strings.Contains(visible(get(nil, "/runbooks/QuorumLost?"+query)), "NAMESPACE=shop"); got != want {
			t.Errorf("?%s: variables shown = %t, want %t", query, got, want)
		}
	}
}
