package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

// submit fills in a field of a form, and waits for the page that the form leads to.
func submit(t *testing.T, b *lab.Browser, form, name, value string) {
	t.Helper()
	b.Eval(t, fmt.Sprintf(`document.getElementById(%q).elements[%q].value = %q`, form, name, value))
	follow(t, b, "#"+form+" [type=submit]")
}

func goBack(t *testing.T, b *lab.Browser) {
	t.Helper()
	b.Eval(t, `window.left = true; history.back()`)
	b.WaitUntil(t, `!window.left && document.readyState === "complete"`)
}

func isOnScreen(selector string) string {
	return fmt.Sprintf(`((top) => top >= 0 && top < innerHeight)(document.querySelector(%q).getBoundingClientRect().top)`, selector)
}

func pagePlansTheWindow(t *testing.T, b *lab.Browser) {
	examples := lab.Path(t, "examples")
	server := lab.Serve(t, "-f", examples)
	b.Open(t, server.URL+"/?view=plan&node-time=47m", 1280, "light")
	submit(t, b, "plan-options", "max-parallel", "3")
	expectInPage(t, b, `location.search`, "?view=plan&selector=&max-parallel=3&node-time=47m")
	command := func(format string) string {
		return lab.Holdpoint(t, "plan", "-f", examples, "--max-parallel=3", "--node-time=47m", "-o", format).Stdout
	}
	if duration := strings.TrimSuffix(b.Eval(t, texts("#duration strong")), "."); !strings.Contains(command("text"), "\n"+duration+"\n") {
		t.Errorf("the page says %q, and the command %s", duration, command("text"))
	}
	expectInPage(t, b, `fetch(document.getElementById("markdown").href).then((response) => response.text())`, command("markdown"))
	b.Eval(t, `document.querySelector("#timeline .answer").open = true`)
	keepScreenshot(t, b, "plan-window", 1280, 1100)

	follow(t, b, ".to-wave")
	expectInPage(t, b, isOnScreen(".waves > :target")+` && document.querySelector("[name=max-parallel]").value`, "3")
	node := b.Eval(t, `document.querySelector(":target a").textContent`)
	follow(t, b, ":target a")
	expectInPage(t, b, texts(".answer[open] summary strong"), node)

	b.Open(t, server.URL+"/?view=plan&selector=pool%3Dnone", 1280, "light")
	expectInPage(t, b, texts("#no-plan")+`.includes("no node matches")`, "true")
	b.Open(t, "about:blank", 1280, "light")
}

func pageExplainsEachNode(t *testing.T, b *lab.Browser) {
	report := pageReport(0, 130)
	for i := range report.Findings {
		report.Findings[i].Gating = report.Findings[i].Workload.Name != "db-0"
	}
	report.Decide()
	site := startPageSite(t, report)
	b.Open(t, site.url+"?view=nodes", 360, "light")
	submit(t, b, "node-search", "q", "node-129")
	expectInPage(t, b, texts(".answer summary strong"), "node-129")
	b.Open(t, site.url+"?view=nodes&node=node-0", 360, "light")
	expectInPage(t, b, texts(".answer .badge"), "may be drained,the causes are outside the gate")
}

func pageKeepsTheReadersPlace(t *testing.T, b *lab.Browser) {
	site := startPageSite(t, pageReport(0, 40))
	b.Open(t, site.url, 360, "light")
	const link = "#shop_StatefulSet_db-31 .runbook-link"
	where := fmt.Sprintf(`Math.round(document.querySelector(%q).getBoundingClientRect().top / 5)`, link)
	b.Eval(t, fmt.Sprintf(`for (const card of document.querySelectorAll(".card")) card.open = card.id.endsWith("db-31");
	  document.querySelector(%q).scrollIntoView({block: "center"})`, link))
	top := b.Eval(t, where)
	follow(t, b, link)
	// Meanwhile the findings above it have cleared.
	site.report.Store(pageReport(10, 40))
	goBack(t, b)
	b.WaitUntil(t, fmt.Sprintf(`document.activeElement.matches(%q)`, link))
	expectInPage(t, b, texts(".card[open] h3")+` + " " + `+where, "shop/db-31 "+top)
}

func pageFiltersPlainly(t *testing.T, b *lab.Browser) {
	report := pageReport(0, 3)
	advice := report.Findings[0]
	advice.Check, advice.Severity = "spread", v1.Warning
	report.Findings = append(report.Findings, advice)
	report.BlindSpots = []v1.BlindSpot{{Namespace: "billing", Message: "its pods are not in the dump"}}
	report.Decide()
	site := startPageSite(t, report)
	b.Open(t, site.url+"?severity=warning", 360, "light")
	expectInPage(t, b, texts(".group h2"), "Blocking 1 workload")
	expectInPage(t, b, isOnScreen(".card"), "true")
	expectInPage(t, b, texts("#checks .unknown .row"), "billing not seen,znode partial")

	b.Open(t, site.url+"?namespace=shop&workload=db-1", 360, "light")
	expectInPage(t, b, `document.getElementById("filter-workload").value`, "db-1")
	enter(t, b, "q", "HoldpointDrainBlocked blocker")
	waitForText(t, b, ".card h3", "shop/db-0")
	follow(t, b, ".permalink")
	goBack(t, b)
	expectInPage(t, b, `document.getElementById("filter").value + " " + `+texts(".card h3"), "HoldpointDrainBlocked blocker shop/db-0")
}

func pageFitsAPhoneAndPaper(t *testing.T, b *lab.Browser) {
	b.Open(t, startPageSite(t, pageReport(0, 60)).url, 360, "light")
	expectInPage(t, b, `document.getElementById("verdict").offsetHeight < 400`, "true")
	expectInPage(t, b, texts(".masthead [aria-current]"), "Status")

	b.Open(t, lab.Serve(t, "-f", lab.Path(t, "examples")).URL+"/", 360, "light")
	b.WaitUntil(t, `!!document.querySelector("#timeline")`)
	keepScreenshot(t, b, "examples-phone", 360, 1700)
	var printed struct{ Data []byte }
	if err := json.Unmarshal(b.Call(t, "Page.printToPDF", nil), &printed); err != nil || os.WriteFile(filepath.Join(t.ArtifactDir(), "status.pdf"), printed.Data, 0o600) != nil {
		t.Error("the page was not printed:", err)
	}
	b.Call(t, "Emulation.setEmulatedMedia", lab.Params{"media": "print"})
	expectInPage(t, b, `[...document.querySelectorAll(".panel")].some((panel) => panel.scrollHeight > panel.offsetHeight)`, "false")
	expectInPage(t, b, `[...document.querySelectorAll(".remedy, .effects, .waves > li")].every((part) => part.checkVisibility())`, "true")
	keepScreenshot(t, b, "printed", 800, 2400)
	b.Call(t, "Emulation.setEmulatedMedia", lab.Params{"media": ""})
	b.Open(t, "about:blank", 1280, "light")
}

// A failed command leaves a node cordoned, and a voter down, under the open page.
func pageFollowsAnUpgrade(t *testing.T, b *lab.Browser) {
	p := newPool(t, lab.Start(t, lab.Options{Controllers: true}), "shop").withVoters(t)
	server := lab.Serve(t, "--kubeconfig", p.Kubeconfig)
	b.Open(t, server.URL+"/?view=workloads", 1280, "light")
	b.WaitUntil(t, texts("#workloads .row")+` === "shop/db readiness"`)
	b.Open(t, server.URL+"/?view=nodes", 1280, "light")

	expectExit(t, lab.Run(t, p.upgrade(t, "false", "--yes")), 1)
	p.SetPodStates(t, p.name, func(pod *corev1.Pod) lab.PodState { return lab.PodState{Unready: pod.Name == "db-0"} })
	b.WaitUntil(t, texts("#upgrade")+`.includes("upgrade v2 has finished 0 nodes") && `+texts(".answer.blocked .evidence")+`.includes("db-0")`)
	b.Eval(t, `document.querySelector(".answer.blocked").open = true`)
	expectInPage(t, b, `document.querySelector(".answer.blocked .remedy").checkVisibility()`, "true")
	keepScreenshot(t, b, "under-way", 1280, 800)
	b.Open(t, "about:blank", 1280, "light")
}
