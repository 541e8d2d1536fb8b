package collectors

import (
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// judgeQueries observes what Prometheus says of the workloads that have queries.
func judgeQueries(in *Input, result *finding.Result) {
	if len(in.Queries) > 0 && !in.AsksQueries() {
		result.Partial = append(result.Partial, "the configuration's queries are not asked without --prometheus.url")
		return
	}
	for _, w := range in.Workloads {
		for _, query := range w.Queries {
			judgeQuery(in, w, query, result)
		}
	}
}

func judgeQuery(in *Input, w *cluster.Workload, query cluster.Query, result *finding.Result) {
	asked := "the query is " + query.PromQL
	answer, answered := in.Answers.To(query)
	switch {
	case in.Answers == nil:
		remedy := finding.Advise("Give Holdpoint --prometheus.url, or take the query out of the configuration.")
		result.Observe(notJudged(w, remedy, answer.Doubt, asked))
	case !answered:
		o := notJudged(w, finding.Advise("Wait a few seconds, and ask again."), answer.Doubt, asked)
		// Every start of Holdpoint passes through this, so it must not fire at once.
		o.Since = in.Now
		result.Observe(o)
	case len(answer.AboveZero) > 0:
		o := observeLag(in, w)
		o.Message = "A query is above zero: " + strings.TrimSuffix(query.Why, ".") + "."
		o.Evidence = append(slices.Clip(answer.AboveZero), asked)
		o.Remedy = finding.Advise("Wait for the system to catch up. If it does not, run the query in Prometheus to see which member is behind, and since when.")
		result.Observe(o)
	case answer.Doubt != "":
		remedy := finding.Advise("Run the query in Prometheus. It must give 0, and not an empty result, while all is well.")
		result.Observe(notJudged(w, remedy, answer.Doubt, asked))
	}
}
