package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/page"
	"github.com/holdpoint/holdpoint/test/lab"
)

// pageSite serves the pages behind a path prefix, for Reports that the test chooses.
type pageSite struct {
	url    string
	report atomic.Pointer[finding.Report]
	down   atomic.Bool
}

func startPageSite(t *testing.T, report *finding.Report) *pageSite {
	site := &pageSite{}
	site.report.Store(report)
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", page.Status(site.report.Load))
	mux.Handle("GET /", page.Runbooks())
	server := httptest.NewServer(http.StripPrefix("/tools/holdpoint", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if site.down.Load() {
			fmt.Fprint(w, "<h1>Please sign in</h1>")
			return
		}
		mux.ServeHTTP(w, r)
	})))
	t.Cleanup(server.Close)
	site.url = server.URL + "/tools/holdpoint/"
	return site
}

// pageReport has one finding, in a mix of states, for each workload from db-FROM to before db-TO.
func pageReport(from, to int) *finding.Report {
	now := time.Now()
	r := &finding.Report{
		Report: v1.Report{
			EvaluatedAt: now,
			TimeSource:  v1.TimeFromClock,
			Totals:      v1.Totals{Workloads: to, Pods: 3 * to, Nodes: 200},
			Checks:      []v1.CheckStatus{{Name: "drain", Status: v1.OK}, {Name: "znode", Status: v1.Partial, Note: "ZooKeeper was not dialled"}},
			Moves:       []v1.Move{{Workload: v1.Workload{Namespace: "shop"}, Pod: "cache-1", From: "node-1", Step: "verify", Started: now, Ended: now, Failed: true}},
			Waivers:     []v1.Waiver{{Namespace: "sandbox", Why: "Nobody depends on it"}},
		},
		Layouts: map[v1.Workload]finding.Layout{},
	}
	reasons := finding.Reasons()
	first := slices.Index(reasons, finding.DrainBlocked) // The tests count on db-0 having this reason.
	for i := from; i < to; i++ {
		w := v1.Workload{Namespace: "shop", Kind: "StatefulSet", Name: fmt.Sprint("db-", i)}
		reason, node := reasons[(first+i)%len(reasons)], fmt.Sprint("node-", i%200)
		r.Findings = append(r.Findings, v1.Finding{
			Key:      v1.Key{Check: "drain", Reason: reason, Workload: w},
			Severity: finding.SeverityOf(reason),
			State:    []v1.State{v1.Firing, v1.Firing, v1.Firing, v1.Pending, v1.Held}[i%5],
			Gating:   true,
			Since:    now.Add(-time.Duration(i+1) * 7 * time.Minute),
			Message:  `A message with <img src=x onerror="document.title='ran'"> in it.`,
			Evidence: []string{"image " + strings.Repeat("0123456789abcdef", 12)},
			Remedy:   v1.Remedy(finding.Advise("Look at the budget:", finding.Kubectl("shop", "get", "pdb", w.Name, "-o", "jsonpath={.status}"))),
			Nodes:    []string{node},
		})
		r.Layouts[w] = finding.Layout{Replicas: []finding.PlacedReplica{
			{Name: w.Name + "-0", Node: node, Zone: "east", Condition: "ready", Outdated: true},
			{Name: w.Name + "-1", Node: node, Zone: "east", Condition: "unready"},
			{Name: w.Name + "-2", Condition: "pending"},
		}}
	}
	for i := range min(to, 200) {
		r.KnownNodes = append(r.KnownNodes, fmt.Sprint("node-", i))
	}
	slices.Sort(r.KnownNodes)
	r.Decide()
	return r
}

// illegibleText lists the visible text whose contrast is below WCAG's 4.5, and
// says so if the page scrolls sideways.
const illegibleText = `(() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const luminance = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const background = (e) => {
    const colour = getComputedStyle(e).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? background(e.parentElement) : colour;
  };
  const faint = [...document.querySelectorAll("body *")].filter((e) => {
    if (!e.checkVisibility() || ![...e.childNodes].some((n) => n.data?.trim())) return false;
    const ratio = luminance(getComputedStyle(e).color) / luminance(background(e));
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map((e) => e.textContent);
  if (document.documentElement.scrollWidth > innerWidth) faint.push("the page scrolls sideways");
  return faint.join("; ");
})()`

// texts is an expression for the text of the elements that a selector finds.
func texts(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join()`, selector)
}

// follow clicks a link, and waits for the page that it leads to.
func follow(t *testing.T, b *lab.Browser, selector string) {
	t.Helper()
	b.Eval(t, fmt.Sprintf(`window.left = true; document.querySelector(%q).click()`, selector))
	b.WaitUntil(t, `!window.left && document.readyState === "complete"`)
}

// enter types in a field of the filter, or chooses from one of its menus.
func enter(t *testing.T, b *lab.Browser, name, value string) {
	t.Helper()
	b.Eval(t, fmt.Sprintf(`{
	  const field = document.getElementById("toolbar").elements[%q];
	  field.value = %q;
	  field.dispatchEvent(new Event("input", {bubbles: true}));
	}`, name, value))
}

func expectInPage(t *testing.T, b *lab.Browser, expression, want string) {
	t.Helper()
	if got := b.Eval(t, expression); got != want {
		t.Errorf("%s = %q, want %q", expression, got, want)
	}
}

// keepScreenshot leaves a picture for `go test -artifacts`.
func keepScreenshot(t *testing.T, b *lab.Browser, name string, width, height int) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), name+".png"), b.Screenshot(t, width, height), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestPagesInChromium(t *testing.T) {
	t.Parallel()
	b := lab.StartBrowser(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *lab.Browser)
	}{
		{"an example", pageShowsAnExample},
		{"legible", pagesAreLegible},
		{"copy and runbook", pageLeadsToTheRemedy},
		{"refresh", pageRefreshesInPlace},
		{"nodes and plan", pageAgreesWithTheGateOnEachNode},
		{"the view is in the address", pageKeepsItsFilter},
		{"the plan has options", pagePlansTheWindow},
		{"nodes", pageExplainsEachNode},
		{"back", pageKeepsTheReadersPlace},
		{"filters", pageFiltersPlainly},
		{"phone and print", pageFitsAPhoneAndPaper},
		{"a live cluster", pageFollowsAnUpgrade},
		{"live states", pageFollowsTheExporter},
		{"three thousand findings", pageCopesWithThousandsOfFindings},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.run(t, b)
			b.Open(t, "about:blank", 1280, "light") // The page must not outlive its server.
		})
	}
	if len(b.Errors) > 0 {
		t.Errorf("the console has errors: %q", b.Errors)
	}
	for _, url := range b.Requests {
		if !strings.HasPrefix(url, "http://127.0.0.1:") && !strings.HasPrefix(url, "data:") {
			t.Errorf("a page asked for %s", url)
		}
	}
}

// pageShowsAnExample also takes the picture that docs/status-page.png holds.
func pageShowsAnExample(t *testing.T, b *lab.Browser) {
	server := lab.Serve(t, "-f", lab.Path(t, "examples", "looping-action.yaml"))
	b.Open(t, server.URL+"/", 1280, "light")
	b.WaitUntil(t, `!!document.querySelector("#timeline")`)
	expectInPage(t, b, texts("h1, h4"), "Do not upgrade,RackRevisionSkew,ActionStuck")
	expectInPage(t, b, texts(".template .label, .rack strong"), "template A,dc1-rack1,template B,dc1-rack2,dc1-rack3")
	expectInPage(t, b, `document.querySelectorAll(".zone .node .replicas .ready").length`, "3")
	keepScreenshot(t, b, "status-page", 1280, 1250)
	b.Open(t, "about:blank", 1280, "light")
}

func pagesAreLegible(t *testing.T, b *lab.Browser) {
	site := startPageSite(t, pageReport(0, 6))
	for _, view := range []struct {
		name, path, scheme string
		width              int
	}{
		{"light", "", "light", 1280},
		{"runbook", "runbooks/QuorumLost", "dark", 360},
		{"index", "runbooks/", "light", 360},
		{"dark", "?dark", "dark", 1280},
		{"phone", "?phone", "light", 360},
	} {
		b.Open(t, site.url+view.path, view.width, view.scheme)
		expectInPage(t, b, illegibleText, "")
		expectInPage(t, b, `document.images.length`, "0")
		keepScreenshot(t, b, view.name, view.width, 1400)
	}
}

func pageLeadsToTheRemedy(t *testing.T, b *lab.Browser) {
	site := startPageSite(t, pageReport(0, 1))
	b.Open(t, site.url, 1280, "light")
	b.Call(t, "Emulation.setFocusEmulationEnabled", lab.Params{"enabled": true})
	b.Call(t, "Browser.grantPermissions", lab.Params{"permissions": []string{"clipboardReadWrite", "clipboardSanitizedWrite"}})
	copied := func(want string) {
		t.Helper()
		b.Eval(t, `document.querySelector("[data-copy]").click()`)
		b.WaitUntil(t, fmt.Sprintf(`(window.pasteboard ?? navigator.clipboard).readText().then((text) => text === %q)`, want))
	}
	copied("kubectl -n shop get pdb db-0 -o 'jsonpath={.status}'")

	follow(t, b, ".runbook-link")
	expectInPage(t, b, `document.title.startsWith("HoldpointDrainBlocked")`, "true")
	keepScreenshot(t, b, "runbook", 1280, 1400)
	// As over plain HTTP, where there is no clipboard API.
	b.Eval(t, `window.pasteboard = navigator.clipboard; delete Navigator.prototype.clipboard`)
	copied("NAMESPACE=shop WORKLOAD=db-0")
	expectInPage(t, b, `document.querySelector(".brand").href`, site.url)

	follow(t, b, `.masthead a[href$="runbooks/"]`)
	follow(t, b, `h3 a[href$="QuorumLost"]`)
	expectInPage(t, b, "location.href", site.url+"runbooks/HoldpointQuorumLost")
}

func pageRefreshesInPlace(t *testing.T, b *lab.Browser) {
	site := startPageSite(t, nil)
	b.Open(t, site.url, 1280, "light")
	expectInPage(t, b, `document.querySelector("h1").textContent`, "No verdict yet")
	site.report.Store(pageReport(1, 7))
	b.WaitUntil(t, `document.title.startsWith("Do not upgrade")`)

	// The reader folds a card, filters, selects a command, and rests on a link.
	enter(t, b, "q", "SHOP db-")
	b.WaitUntil(t, `!!document.getElementById("matches")`)
	b.Eval(t, `
	  var card = (name) => document.getElementById("shop_StatefulSet_" + name), box = document.getElementById("filter");
	  var link = card("db-3").querySelector(".permalink");
	  card("db-5").open = false;
	  link.focus();
	  getSelection().selectAllChildren(card("db-6").querySelector("code"))`)
	site.down.Store(true)
	b.WaitUntil(t, `document.getElementById("offline").checkVisibility()`)
	expectInPage(t, b, `/since \d{4}-.* UTC/.test(document.getElementById("offline").textContent)`, "true")
	expectInPage(t, b, `card("db-3").parentElement.id`, "section-settling")

	// The card that has the focus moves to another section, where it would start folded.
	next := pageReport(2, 30)
	for i := range next.Findings {
		if f := &next.Findings[i]; f.Workload.Name == "db-3" {
			f.State = v1.Waived
		}
	}
	next.Decide()
	site.report.Store(next)
	site.down.Store(false)
	b.WaitUntil(t, `!!card("db-10") && !card("db-1")`)
	expectInPage(t, b,
		`[document.getElementById("offline").hidden, card("db-5").open, box.isConnected, box.value, getSelection()].join()`,
		"true,false,true,SHOP db-,kubectl -n shop get pdb db-6 -o 'jsonpath={.status}'")
	expectInPage(t, b, `[card("db-3").parentElement.id, card("db-3").open, document.activeElement === link].join()`, "section-advice,true,true")
}
