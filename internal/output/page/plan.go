package page

import (
	"net/url"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

const (
	wavesPerPage = 100
	// Beyond these, the plan counts what it leaves out. The gravest come first.
	listedCosts, listedPerWave = 20, 3
)

// planView is the rehearsal of a whole upgrade, with the default options.
type planView struct {
	// Missing says why there is no plan.
	Missing string
	Verdict v1.Verdict

	Duration, NodeTime string
	MayHang            bool
	Costs              some[v1.Cost]
	Waves              []waveView
	Pager              pager
	Unplanned          int
	Notes              []string
}

type waveView struct {
	Number int
	Nodes  []string
	Tone   string
	// Starts is the time from the start of the upgrade.
	Starts, Takes string
	// Left and Width place the wave's bar, in percent of the whole upgrade.
	Left, Width float64
	Hangs       some[v1.Hang]
	Harmed      some[effect]
}

func newPlanView(report *finding.Report, query url.Values, now time.Time) *planView {
	if report.Outdated(now) {
		return &planView{Missing: "the verdict is out of date"}
	}
	plan, err := report.Plan(v1.PlanOptions{})
	if err != nil {
		return &planView{Missing: err.Error()}
	}
	if len(plan.Waves) == 0 {
		return &planView{Missing: "the cluster's nodes are not known"}
	}
	view := &planView{
		Verdict: plan.Verdict, Duration: spell(plan.Seconds), NodeTime: spell(plan.NodeSeconds),
		MayHang: slices.ContainsFunc(plan.Waves, func(w v1.Wave) bool { return len(w.Hangs) > 0 }),
		Costs:   first(listedCosts, plan.Costs), Unplanned: len(plan.Unplanned), Notes: plan.Notes,
	}
	view.Waves, view.Pager = paginate(timeline(plan), wavesPerPage, url.Values{"view": {"plan"}, "page": {query.Get("page")}}, "")
	return view
}

func timeline(plan *v1.Plan) []waveView {
	percent := func(seconds int64) float64 { return 100 * float64(seconds) / float64(max(1, plan.Seconds)) }
	waves := make([]waveView, len(plan.Waves))
	var elapsed int64
	for i, wave := range plan.Waves {
		harmed := slices.DeleteFunc(gravestFirst(wave.Effects), func(e effect) bool { return gravity(e.Effect) == 0 })
		waves[i] = waveView{
			Number: i + 1, Nodes: wave.Nodes, Tone: waveTone(wave.Hangs, harmed),
			Starts: spell(elapsed), Takes: spell(wave.Seconds), Left: percent(elapsed), Width: percent(wave.Seconds),
			Hangs: first(listedPerWave, wave.Hangs), Harmed: first(listedPerWave, harmed),
		}
		elapsed += wave.Seconds
	}
	return waves
}

func waveTone(hangs []v1.Hang, harmed []effect) string {
	switch {
	case slices.ContainsFunc(hangs, func(h v1.Hang) bool { return !h.Possible }):
		return string(v1.Blocked)
	case len(harmed) > 0:
		return harmed[0].Tone
	case len(hangs) > 0:
		return string(v1.Unknown)
	}
	// Green would read as leave to drain, which only the node's answer gives.
	return toneAdvice
}

func spell(seconds int64) string { return duration.HumanDuration(time.Duration(seconds) * time.Second) }
