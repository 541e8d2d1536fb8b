package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/lab"
)

func waitForText(t *testing.T, b *lab.Browser, selector, want string) {
	t.Helper()
	b.WaitUntil(t, fmt.Sprintf(`%s === %q`, texts(selector), want))
}

func pageAgreesWithTheGateOnEachNode(t *testing.T, b *lab.Browser) {
	server := lab.Serve(t, "-f", lab.Path(t, "examples", "single-point-of-failure.yaml"))
	b.Open(t, server.URL+"/", 360, "light")
	b.WaitUntil(t, `!!document.querySelector("#timeline")`)
	nodes := strings.Split(b.Eval(t, texts("#answers summary strong")), ",")
	answers := strings.Split(b.Eval(t, texts("#answers .badge:not(.plain)")), ",")
	for i, node := range nodes {
		gate, err := lab.Get(t.Context(), nil, server.URL+"/gate?node="+node)
		if err != nil {
			t.Fatal(err)
		}
		want := map[int]string{http.StatusOK: "may be drained", http.StatusServiceUnavailable: "refused"}[gate.Code]
		if answers[i] != want {
			t.Errorf("the page says %q of %s, and the gate %q", answers[i], node, gate.Body)
		}
	}
	if answers[0] != "refused" {
		t.Errorf("the answers are %q, want a refusal first", answers)
	}
	expectInPage(t, b, `document.querySelector(".answer").getBoundingClientRect().bottom < 640`, "true")
	expectInPage(t, b, `document.querySelectorAll(".waves > li").length`, fmt.Sprint(len(nodes)))
	expectInPage(t, b, `!!document.querySelector(".waves .blocked") && !!document.querySelector(".node.crowded")`, "true")
	b.Eval(t, `document.querySelector(".answer").open = true`)
	expectInPage(t, b, illegibleText, "")
	keepScreenshot(t, b, "nodes-phone", 360, 1800)

	b.Open(t, server.URL+"/?view=plan", 1280, "dark")
	expectInPage(t, b, illegibleText, "")
	keepScreenshot(t, b, "plan", 1280, 900)
	b.Open(t, "about:blank", 1280, "light")
}

func pageKeepsItsFilter(t *testing.T, b *lab.Browser) {
	site := startPageSite(t, pageReport(0, 20))
	b.Open(t, site.url, 1280, "light")
	enter(t, b, "node", "node-1")
	waitForText(t, b, ".card h3", "shop/db-1")
	expectFiltered := func() {
		t.Helper()
		expectInPage(t, b, `[location.href, document.getElementById("filter-node").value].join()`, site.url+"?node=node-1,node-1")
		expectInPage(t, b, texts(".group h2, .card h3"), "Blocking 1 workload,shop/db-1")
	}
	expectFiltered()

	b.Eval(t, `window.left = true; location.reload()`)
	b.WaitUntil(t, `!window.left && document.readyState === "complete"`)
	expectFiltered()

	follow(t, b, ".runbook-link")
	b.Eval(t, `history.back()`)
	b.WaitUntil(t, `!!document.getElementById("status") && document.readyState === "complete"`)
	expectFiltered()

	follow(t, b, ".permalink")
	expectInPage(t, b, `location.search`, "?namespace=shop&workload=db-1")
	expectInPage(t, b, texts(".card[open] h3"), "shop/db-1")

	// The banner leads to a workload that the filter leaves out.
	follow(t, b, `#causes a[href*="workload=db-0"]`)
	expectInPage(t, b, texts(".card[open] h3"), "shop/db-0")

	// An alert's link brings its finding into view, on a phone too.
	b.Open(t, site.url+"?namespace=shop&reason=DrainBlocked&workload=db-0", 360, "light")
	b.WaitUntil(t, `document.querySelector(".card[open] .message").getBoundingClientRect().top < innerHeight`)
}

func pageFollowsTheExporter(t *testing.T, b *lab.Browser) {
	site := startPageSite(t, nil)
	b.Open(t, site.url, 1280, "light")
	for _, state := range []struct {
		name, headline, detail string
		change                 func(*finding.Report)
	}{
		{"failed-check", "Not known to be safe", "drain failed: pods are forbidden", func(r *finding.Report) {
			r.Checks[0].Status, r.Checks[0].Note = v1.Failed, "pods are forbidden"
		}},
		{"gate-lags", "Safe to upgrade", "The gate is still closed: It opens in 2m.", func(r *finding.Report) {
			r.Gate = &v1.Gate{Upgradeable: v1.GateClosed, Message: "It opens in 2m."}
		}},
		{"move", "Do not upgrade", "pod shop/cache-1 is being moved", func(r *finding.Report) {
			r.Moves[0].Ended, r.Moves[0].Failed = time.Time{}, false
		}},
		{"outdated", "The verdict is out of date", "has not evaluated since", func(r *finding.Report) {
			r.EvaluatedAt = r.EvaluatedAt.Add(-time.Hour)
		}},
	} {
		report := pageReport(3, 3)
		state.change(report)
		report.Decide()
		site.report.Store(report)
		b.Eval(t, `refreshStatus()`)
		waitForText(t, b, "h1", state.headline)
		expectInPage(t, b, fmt.Sprintf(`document.getElementById("verdict").innerText.includes(%q)`, state.detail), "true")
		keepScreenshot(t, b, state.name, 1280, 800)
	}
}

func pageCopesWithThousandsOfFindings(t *testing.T, b *lab.Browser) {
	report := pageReport(0, 3000)
	site := startPageSite(t, report)
	b.Open(t, site.url, 1280, "light")
	expectInPage(t, b, `[".card", ".card[open]"].map((cards) => document.querySelectorAll(cards).length).join()`, "50,6")
	waitForText(t, b, "#nodes .pager span", "1 to 100 of 200")
	keepScreenshot(t, b, "thousands", 1280, 1400)

	quorumsLost := 0
	for i := range report.Findings {
		if report.Findings[i].Reason == finding.QuorumLost {
			quorumsLost++
		}
	}
	follow(t, b, "#tally-QuorumLost")
	expectInPage(t, b, texts(".tallies a"), fmt.Sprint("QuorumLost ", quorumsLost))
	follow(t, b, "#findings [rel=next]")
	expectInPage(t, b, texts("#findings .pager span"), fmt.Sprint("51 to 100 of ", quorumsLost))

	b.Open(t, site.url, 1280, "light")
	enter(t, b, "q", "DB-2999")
	waitForText(t, b, ".card h3", "shop/db-2999")
	enter(t, b, "q", "nothing-of-the-kind")
	b.WaitUntil(t, texts("#matches")+`.includes("matches 0 findings")`)
}
