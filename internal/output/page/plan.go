package page

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/render"
)

const (
	wavesPerPage = 100
	// A wave that harms more pods than this starts folded.
	unfoldedPerWave = 3
)

// planView is the rehearsal of a whole upgrade.
type planView struct {
	// Options are as the reader has typed them.
	Options url.Values
	// Missing says why there is no plan.
	Missing string
	Verdict v1.Verdict

	Duration, Markdown string
	Costs              []costView
	Waves              []waveView
	Pager              pager
	Notes              []string

	plan *v1.Plan
}

type costView struct {
	v1.Cost
	Heading, Tone, Link string
	WaveLinks           some[waveLink]
}

type waveLink struct {
	Number int
	Link   string
}

type waveView struct {
	Number int
	Nodes  []string
	Tone   string
	// Starts is the time from the start of the upgrade.
	Starts, Takes string
	// Left and Width place the wave's bar, in percent of the whole upgrade.
	Left, Width float64
	Hangs       []hangView
	Harmed      []effect
	Harms       []harm
	Unfolded    bool
}

type hangView struct{ Text, Link string }

func planQuery(query url.Values) url.Values {
	kept := only(query, "selector", "max-parallel", "node-time")
	kept.Set("view", "plan")
	return kept
}

func newPlanView(ctx context.Context, report *finding.Report, query url.Values, now time.Time) *planView {
	view := &planView{Options: planQuery(query)}
	options, err := v1.ParsePlanOptions(query)
	if err == nil && report.Outdated(now) {
		err = errors.New("the verdict is out of date")
	}
	var plan *v1.Plan
	if err == nil {
		plan, err = report.Plan(ctx, options)
	}
	switch {
	case err != nil:
		view.Missing = err.Error()
	case len(plan.Waves) > 0:
		view.show(plan, linksOf(report), query.Get("page"))
	case plan.Upgraded > 0:
		view.Missing = "every node runs the wanted version"
	default:
		view.Missing = "the cluster's nodes are not known"
	}
	return view
}

// with returns the plan's own query and one more parameter.
func (v *planView) with(name, value string) url.Values {
	query := maps.Clone(v.Options)
	query.Set(name, value)
	return query
}

func (v *planView) show(plan *v1.Plan, links workloadLinks, page string) {
	const linkedWaves = 20
	v.plan, v.Verdict, v.Duration, v.Notes = plan, plan.Verdict, render.DescribeDuration(plan), plan.Notes
	v.Markdown = address(v.with("format", "markdown"), "")
	v.Waves, v.Pager = paginate(timeline(plan, links), wavesPerPage, v.with("page", page), "")
	for _, cost := range plan.Costs {
		view := costView{Cost: cost, Heading: render.CostHeading(cost), Tone: string(v1.Unknown), Link: links[cost.Workload]}
		if cost.CertainlyGrave() {
			view.Tone = string(v1.Blocked)
		}
		waves := first(linkedWaves, cost.Waves)
		view.WaveLinks.More = waves.More
		for _, number := range waves.Shown {
			link := address(v.with("page", strconv.Itoa(1+(number-1)/wavesPerPage)), fmt.Sprint("wave-", number))
			view.WaveLinks.Shown = append(view.WaveLinks.Shown, waveLink{number, link})
		}
		v.Costs = append(v.Costs, view)
	}
}

func timeline(plan *v1.Plan, links workloadLinks) []waveView {
	percent := func(seconds int64) float64 { return 100 * float64(seconds) / float64(max(1, plan.Seconds)) }
	waves := make([]waveView, len(plan.Waves))
	var elapsed int64
	for i, wave := range plan.Waves {
		harmed := slices.DeleteFunc(gravestFirst(wave.Effects, links), func(e effect) bool { return gravity(e.Effect) == 0 })
		waves[i] = waveView{
			Number: i + 1, Nodes: wave.Nodes, Tone: waveTone(wave.Hangs, harmed),
			Starts: render.Roughly(elapsed), Takes: render.Roughly(wave.Seconds), Left: percent(elapsed), Width: percent(wave.Seconds),
			Harmed: harmed, Harms: harms(harmed), Unfolded: len(harmed) <= unfoldedPerWave,
		}
		for _, hang := range wave.Hangs {
			waves[i].Hangs = append(waves[i].Hangs, hangView{render.DescribeHang(hang), links[hang.Workload]})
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
