package guard

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	reviews  *prometheus.CounterVec
	duration prometheus.Histogram
}

func newMetrics(registerer prometheus.Registerer) metrics {
	m := metrics{
		reviews: promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{
			Name: "holdpoint_guard_reviews_total",
			Help: "Evictions that the guard has reviewed: unguarded, allowed, held, budget, not_judged, malformed, or its own probe. In audit mode all are let through.",
		}, []string{"result"}),
		duration: promauto.With(registerer).NewHistogram(prometheus.HistogramOpts{
			Name: "holdpoint_guard_review_duration_seconds", Help: "How long the guard took to answer.",
			Buckets: []float64{0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, deadline.Seconds()},
		}),
	}
	for _, known := range []result{resultUnguarded, resultAllowed, resultHeld, resultBudget, resultNotJudged, resultMalformed, resultProbe} {
		m.reviews.WithLabelValues(string(known))
	}
	return m
}

func (m metrics) reviewed(r result, took time.Duration) {
	m.reviews.WithLabelValues(string(r)).Inc()
	m.duration.Observe(took.Seconds())
}
