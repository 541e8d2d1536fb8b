package query

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/probe"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// Scrapes is a probe.Prometheus. It asks for a range, as only that tells when a sample was taken.
func (a *Asker) Scrapes(ctx context.Context, w *cluster.Workload, series []string) (map[string]probe.Scrape, error) {
	selector := systems.PromQL(`{__name__=~"` + strings.Join(series, "|") + `", namespace="{namespace}", pod=~"{pods}"}[2m]`)
	value, _, _, err := a.prometheus.Query(ctx, selector.For(w), time.Time{})
	matrix, _ := value.(model.Matrix)
	scrapes := map[string]probe.Scrape{}
	for _, stream := range matrix {
		if stream == nil || len(stream.Values) == 0 {
			continue
		}
		pod, last := string(stream.Metric["pod"]), stream.Values[len(stream.Values)-1]
		// A series that the latest scrape lacks has ended.
		scrape, at := scrapes[pod], last.Timestamp.Time()
		if at.After(scrape.At) {
			scrape = probe.Scrape{At: at}
		}
		if at.Equal(scrape.At) {
			scrape.Samples = append(scrape.Samples, &model.Sample{Metric: stream.Metric, Value: last.Value})
		}
		scrapes[pod] = scrape
	}
	return scrapes, err
}
