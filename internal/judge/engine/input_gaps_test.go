package engine_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// partialDump has one pod of the platform's, and a volume that is claimed from namespace shop.
type partialDump struct {
	origin  cluster.Origin
	phase   corev1.PersistentVolumePhase
	more    []cluster.Record
	gate    string
	waivers []v1.Waiver
}

func (d partialDump) report(t *testing.T) *finding.Report {
	t.Helper()
	records := append([]cluster.Record{
		&cluster.Node{Meta: cluster.Meta{Kind: cluster.KindNode, Name: "n"}, Ready: true},
		&cluster.Pod{Meta: cluster.Meta{Kind: cluster.KindPod, Namespace: "platform", Name: "p"}, Phase: corev1.PodSucceeded},
		&cluster.Volume{
			Meta: cluster.Meta{Kind: cluster.KindVolume, Name: "v"}, Phase: d.phase,
			ClaimedBy: cluster.Ref{Namespace: "shop", Kind: cluster.KindClaim, Name: "data"},
		},
	}, d.more...)
	gating, err := engine.ParseNamespaceFilter(d.gate)
	if err != nil {
		t.Fatal(err)
	}
	inputs := engine.Inputs{Snapshot: cluster.NewSnapshot(d.origin, records), Waivers: d.waivers}
	evaluation, _ := engine.Evaluate(inputs, engine.Memory{}, engine.Policy{OneShot: true, Gating: gating}, engine.At(time.Unix(1e9, 0)))
	return evaluation.Report
}

func TestBoundVolumesShowThatADumpLacksANamespace(t *testing.T) {
	t.Parallel()
	claim := &cluster.Claim{Meta: cluster.Meta{Kind: cluster.KindClaim, Namespace: "shop", Name: "data"}, Volume: "v", Phase: corev1.ClaimBound}
	dns := &cluster.Pod{Meta: cluster.Meta{Kind: cluster.KindPod, Namespace: "kube-system", Name: "dns"}, Phase: corev1.PodSucceeded}
	for about, tc := range map[string]struct {
		change  func(*partialDump)
		missing bool
	}{
		"a must-gather":               {func(*partialDump) {}, true},
		"asked for with -n":           {func(d *partialDump) { d.origin.Namespaces = []string{"platform", "shop"} }, true},
		"another namespace is waived": {func(d *partialDump) { d.waivers = []v1.Waiver{{Namespace: "other"}} }, true},
		"one workload is waived":      {func(d *partialDump) { d.waivers = []v1.Waiver{{Namespace: "shop", Workload: "db"}} }, true},
		"the namespace is waived":     {func(d *partialDump) { d.waivers = []v1.Waiver{{Namespace: "shop"}} }, false},
		"outside the gate":            {func(d *partialDump) { d.gate = "!shop" }, false},
		"left out by -n":              {func(d *partialDump) { d.origin.Namespaces = []string{"platform"} }, false},
		"the volume is Released":      {func(d *partialDump) { d.phase = corev1.VolumeReleased }, false},
		"a live cluster":              {func(d *partialDump) { d.origin.FromFiles = false }, false},
		"a claim that no pod uses":    {func(d *partialDump) { d.more = []cluster.Record{claim, dns} }, false},
		"a product's must-gather":     {func(d *partialDump) { d.more = []cluster.Record{claim} }, true},
	} {
		dump := partialDump{origin: cluster.Origin{FromFiles: true}, phase: corev1.VolumeBound}
		tc.change(&dump)
		report := dump.report(t)
		if !tc.missing {
			if report.Verdict != v1.Safe || report.Notices != nil {
				t.Errorf("%s: %s, %s, %q; want safe and no notice", about, report.Verdict, report.Summary, report.Notices)
			}
			continue
		}
		if report.Verdict != v1.Unknown || !strings.Contains(report.Summary, "ns/shop") {
			t.Errorf("%s: %s, %s; want unknown for shop", about, report.Verdict, report.Summary)
		}
		if scoped, err := report.ForNode("n"); err != nil || scoped.Verdict != v1.Unknown {
			t.Errorf("%s: the node's answer is %+v, %v; want unknown", about, scoped, err)
		}
	}
}

func TestUnreadFilesAreNamed(t *testing.T) {
	t.Parallel()
	files := append([]string{"routes\x1b.yaml"}, make([]string, 22)...)
	notices := partialDump{origin: cluster.Origin{FromFiles: true, UnreadFiles: files}}.report(t).Notices
	if len(notices) != 21 || !strings.Contains(notices[0], "routes") || strings.Contains(notices[0], "\x1b") || !strings.HasPrefix(notices[20], "3 more") {
		t.Errorf("got %q; want 20 printable names and a count of the rest", notices)
	}
}
