package main

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/test/lab"
)

const maxMiB = 300

// results are the measurements against a live cluster.
type results struct {
	options
	fleet            fleet
	streaming, paged pair
	requests         []lab.Request
	cores            float64
	delays           []time.Duration
}

// table is Markdown.
type table struct{ strings.Builder }

func newTable(columns ...string) *table {
	t := &table{}
	t.WriteString("\n")
	t.row(columns...)
	t.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
	return t
}

func (t *table) row(cells ...string) { fmt.Fprintf(t, "| %s |\n", strings.Join(cells, " | ")) }

// ratio adds a row whose target is a share of the peer's figure.
func (t *table) ratio(name, format string, ours, peers, limit float64) {
	t.row(name, fmt.Sprintf(format, ours), fmt.Sprintf(format, peers), fmt.Sprintf("%.2f", ours/peers),
		fmt.Sprintf("ratio at most %g", limit), outcome(ours/peers <= limit))
}

func outcome(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func (r results) liveTable(t lab.T) string {
	ours, peer := r.streaming.holdpoint, r.streaming.peer
	out := newTable("", "Holdpoint", "kube-state-metrics", "Ratio", "Target", "")
	out.ratio("Peak RSS, streaming lists", "%.0f MiB", ours.peak, peer.peak, 0.25)
	out.ratio("Peak RSS, LIST fallback", "%.0f MiB", r.paged.holdpoint.peak, r.paged.peer.peak, 0.25)
	out.ratio("Settled RSS", "%.0f MiB", ours.settled, peer.settled, 0.75)
	out.row("Settled RSS without the mapped program", fmt.Sprintf("%.0f MiB", ours.anonymous), fmt.Sprintf("%.0f MiB", peer.anonymous),
		fmt.Sprintf("%.2f", ours.anonymous/peer.anonymous), "", "")
	out.ratio("Scrape, median", "%.1f ms", 1000*ours.scrape.Seconds(), 1000*peer.scrape.Seconds(), 0.1)
	out.ratio("Series", "%.0f", float64(ours.series), float64(peer.series), 0.1)
	out.ratio("First complete answer, streaming lists", "%.1f s", ours.firstAnswer.Seconds(), peer.firstAnswer.Seconds(), 1)
	out.ratio("First complete answer, LIST fallback", "%.1f s", r.paged.holdpoint.firstAnswer.Seconds(), r.paged.peer.firstAnswer.Seconds(), 1)
	p99 := percentile(r.delays, 99)
	out.row(fmt.Sprintf("API change to `/metrics` at %d pod updates a second, p99 of %d", updatesPerSecond, len(r.delays)),
		fmt.Sprintf("%.2f s", p99.Seconds()), "", "", "under 2 s", outcome(p99 < 2*time.Second))
	out.row("Processor use at that rate", fmt.Sprintf("%.3f cores", r.cores), "", "", "under 0.1", outcome(r.cores < 0.1))
	out.row("Requests at rest, other than watches and the lease's", strconv.Itoa(len(r.requests)), "", "", "none", outcome(len(r.requests) == 0))
	for _, request := range r.requests {
		t.Logf("at rest: %s", request)
	}
	return fmt.Sprintf("\n%d pods, %d StatefulSets, %d nodes; kube-state-metrics %s; settled after %s. %s\n%s",
		r.fleet.pods(), r.fleet.sets, r.fleet.nodes, peerVersion, r.settle, hardware(t), out)
}

func hardware(t lab.T) string {
	return fmt.Sprintf("%d cores of %s, shared with the control plane; %.0f GiB; %s.", runtime.NumCPU(),
		procField(t, "/proc/cpuinfo", "model name"), mebibytes(t, procField(t, "/proc/meminfo", "MemTotal"))/1024, runtime.Version())
}

func dumpTable(results []dumpResult) string {
	out := newTable("`check -f` on", "Pods", "Time", "Peak RSS", fmt.Sprintf("Under %d MiB", maxMiB))
	for _, r := range results {
		out.row(fmt.Sprintf("%d MiB of `kubectl get -o %s`", r.size>>20, r.format), strconv.Itoa(r.pods),
			fmt.Sprintf("%.0f s", r.took.Seconds()), fmt.Sprintf("%.0f MiB", r.peak), outcome(r.peak < maxMiB))
	}
	return out.String()
}

// evaluationTable runs BenchmarkEvaluate, whose cases come in pairs of a small
// cluster and one ten times its size. One run's time can be far off.
func evaluationTable(t lab.T) string {
	const runs = 5
	output := lab.Output(t, lab.Command{
		Program: "go", Args: []string{"test", "-run=^$", "-bench=Evaluate", "-benchtime=2s", "-count=" + strconv.Itoa(runs), "./test/bench"},
		Dir: lab.Path(t), Timeout: 30 * time.Minute,
	})
	out := newTable("One evaluation", "Time", "Heap", fmt.Sprintf("Under 1 s and %d MiB", maxMiB), "Times a tenth of it", "At most 12")
	var times []time.Duration
	var small time.Duration
	for line := range strings.Lines(output) {
		var name string
		var took time.Duration
		var heap float64
		if _, err := fmt.Sscanf(line, "BenchmarkEvaluate/%s %d %d ns/op %f heap-MiB", &name, new(int), &took, &heap); err != nil {
			continue
		}
		if times = append(times, took); len(times) < runs {
			continue
		}
		took, times = percentile(times, 50), nil
		name, _, _ = strings.Cut(strings.ReplaceAll(name, "_", " "), "-")
		growth, linear := "", ""
		if small == 0 {
			small = took
		} else {
			growth, linear, small = fmt.Sprintf("%.1f", took.Seconds()/small.Seconds()), outcome(took <= 12*small), 0
		}
		out.row(name, fmt.Sprintf("%d ms", took.Milliseconds()), fmt.Sprintf("%.0f MiB", heap), outcome(took < time.Second && heap < maxMiB), growth, linear)
	}
	return out.String()
}
