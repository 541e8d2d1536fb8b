package main

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/holdpoint/holdpoint/test/lab"
)

// results are the measurements against a live cluster.
type results struct {
	options
	fleet            fleet
	operatedPods     int
	streaming, paged pair
	requests         []lab.Request
	// coresInOneNamespace has Holdpoint's figure, and the peer's.
	coresInOneNamespace []float64
	underChurn          underChurn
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

// ratio adds a row that compares a figure with the peer's.
func (t *table) ratio(name, format string, ours, peers float64) {
	t.row(name, fmt.Sprintf(format, ours), fmt.Sprintf(format, peers), fmt.Sprintf("%.2f", ours/peers))
}

func (r results) liveTable(t lab.T) string {
	ours, peer := r.streaming.holdpoint, r.streaming.peer
	out := newTable("", "Holdpoint", "kube-state-metrics", "Ratio")
	out.ratio("Peak RSS, streaming lists", "%.0f MiB", ours.peak, peer.peak)
	out.ratio("Peak RSS, LIST fallback", "%.0f MiB", r.paged.holdpoint.peak, r.paged.peer.peak)
	out.ratio("Settled RSS", "%.0f MiB", ours.settled, peer.settled)
	out.ratio("Settled RSS without the mapped program", "%.0f MiB", ours.anonymous, peer.anonymous)
	out.ratio("Scrape without compression, median", "%.1f ms", 1000*ours.scrape.Seconds(), 1000*peer.scrape.Seconds())
	out.ratio("The same, asking for gzip, which only Holdpoint gives", "%.1f ms", 1000*ours.scrapeWithGzip.Seconds(), 1000*peer.scrapeWithGzip.Seconds())
	out.ratio("Series", "%.0f", float64(ours.series), float64(peer.series))
	out.ratio("First complete answer, streaming lists", "%.1f s", ours.firstAnswer.Seconds(), peer.firstAnswer.Seconds())
	out.ratio("First complete answer, LIST fallback", "%.1f s", r.paged.holdpoint.firstAnswer.Seconds(), r.paged.peer.firstAnswer.Seconds())
	out.ratio("Processor use at 20 pod updates a second in one namespace", "%.3f cores", r.coresInOneNamespace[0], r.coresInOneNamespace[1])
	for _, row := range r.underChurn.rows() {
		out.row(append(row, "", "")...)
	}
	out.row("Requests at rest, other than watches and the lease's", strconv.Itoa(len(r.requests)), "", "")
	for _, request := range r.requests {
		t.Logf("at rest: %s", request)
	}
	return fmt.Sprintf("\n%d pods, %d StatefulSets and %d nodes, plus %d operator resources with %d pods; kube-state-metrics %s; settled after %s. %s\n%s",
		r.fleet.pods(), r.fleet.sets, r.fleet.nodes, r.operators, r.operatedPods, peerVersion, r.settle, hardware(t), out)
}

func hardware(t lab.T) string {
	return fmt.Sprintf("%d cores of %s, shared with the control plane; %.0f GiB; %s.", runtime.NumCPU(),
		procField(t, "/proc/cpuinfo", "model name"), mebibytes(t, procField(t, "/proc/meminfo", "MemTotal"))/1024, runtime.Version())
}

func dumpTable(results []dumpResult) string {
	out := newTable("`check -f` on", "Pods", "Time", "Peak RSS")
	for _, r := range results {
		out.row(fmt.Sprintf("%d MiB of `kubectl get -o %s`", r.size>>20, r.format), strconv.Itoa(r.pods),
			fmt.Sprintf("%.0f s", r.took.Seconds()), fmt.Sprintf("%.0f MiB", r.peak))
	}
	return out.String()
}
