package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Exporter is the metrics of a serving process.
type Exporter struct {
	// Registry takes the metrics of other parts of the process.
	Registry *prometheus.Registry

	lastEvaluation, evaluationDuration prometheus.Gauge
	configLoaded, stateUsable, leader  prometheus.Gauge
	apiErrors                          *prometheus.CounterVec
}

// NewExporter returns an Exporter with the usual process metrics.
func NewExporter() *Exporter {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		versioncollector.NewCollector("holdpoint"),
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	gauge := func(name, help string) prometheus.Gauge {
		return promauto.With(registry).NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	e := &Exporter{
		Registry:           registry,
		lastEvaluation:     gauge("holdpoint_last_evaluation_timestamp_seconds", "When the last evaluation ended; 0 before the first."),
		evaluationDuration: gauge("holdpoint_evaluation_duration_seconds", "How long the last evaluation took."),
		configLoaded:       gauge("holdpoint_config_last_reload_successful", "0 while the configuration file is invalid and the last good one is in force."),
		stateUsable:        gauge("holdpoint_state_usable", "0 while the state ConfigMap is corrupt, newer, or cannot be read or written."),
		leader:             gauge("holdpoint_leader", "1 on the replica that writes."),
		apiErrors: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: "holdpoint_api_errors_total", Help: "Failed requests for the objects that the checks read.",
		}, []string{"resource", "verb"}),
	}
	e.configLoaded.Set(1)
	e.stateUsable.Set(1)
	// A known series, so that a rate over the first failure is not lost.
	e.apiErrors.WithLabelValues("pods", "watch")
	return e
}

// Evaluated records an evaluation.
func (e *Exporter) Evaluated(took time.Duration, stateUsable bool) {
	e.lastEvaluation.SetToCurrentTime()
	e.evaluationDuration.Set(took.Seconds())
	e.stateUsable.Set(one(stateUsable))
}

// ConfigLoaded records whether the configuration file is the one in force.
func (e *Exporter) ConfigLoaded(ok bool) { e.configLoaded.Set(one(ok)) }

// Leading records whether this replica writes.
func (e *Exporter) Leading(leading bool) { e.leader.Set(one(leading)) }

// RequestFailed counts a failed request to the API server.
func (e *Exporter) RequestFailed(resource, verb string) {
	e.apiErrors.WithLabelValues(resource, verb).Inc()
}
