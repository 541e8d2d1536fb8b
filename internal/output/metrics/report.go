// Package metrics exports a Report, and the exporter's own health.
package metrics

import (
	"maps"
	"slices"
	"strconv"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// Gauge is a metric that is read off a Report.
type Gauge struct {
	Name, Help string
	// PerWorkload gauges have the three workload labels before their own.
	PerWorkload bool
	Labels      []string

	samples func(*finding.Report, emit)
}

// emit adds a sample. The workload is ignored unless the gauge is PerWorkload.
type emit func(workload v1.Workload, value float64, labels ...string)

// WorkloadLabels name a workload. OpenShift overwrites a label called namespace.
func WorkloadLabels() []string { return []string{"workload_namespace", "workload_kind", "workload"} }

// Gauges returns every metric that is read off a Report.
func Gauges() []Gauge {
	return slices.Concat(verdictGauges(), findingGauges(), measurementGauges(), moveGauges(), guardGauges())
}

func verdictGauges() []Gauge {
	return []Gauge{{
		Name: "holdpoint_verdict", Help: "1 for the current verdict, 0 for the others.", Labels: []string{"verdict"},
		samples: func(r *finding.Report, emit emit) {
			for _, verdict := range finding.Verdicts() {
				emit(v1.Workload{}, one(verdict == r.Verdict), string(verdict))
			}
		},
	}, {
		Name: "holdpoint_upgradeable", Help: "1 while the gate is open, 0 while it is closed or unknown.",
		samples: func(r *finding.Report, emit emit) { emit(v1.Workload{}, one(r.Upgradeable())) },
	}, {
		Name: "holdpoint_check_status", Help: "1 for each check's current status, 0 for the others.", Labels: []string{"check", "status"},
		samples: func(r *finding.Report, emit emit) {
			for _, check := range r.Checks {
				for _, status := range finding.Statuses() {
					emit(v1.Workload{}, one(status == check.Status), check.Name, string(status))
				}
			}
		},
	}, {
		Name: "holdpoint_workloads", Help: "Stateful workloads that were evaluated.",
		samples: func(r *finding.Report, emit emit) { emit(v1.Workload{}, float64(r.Totals.Workloads)) },
	}, {
		Name: "holdpoint_workloads_by_basis", Help: "Stateful workloads by what their answer rests on: verified, readiness or assumed.", Labels: []string{"basis"},
		samples: func(r *finding.Report, emit emit) {
			for _, basis := range finding.Bases() {
				emit(v1.Workload{}, float64(r.Count(basis)), string(basis))
			}
		},
	}, {
		Name: "holdpoint_probed_members", Help: "Members by what came of asking them: in-step, behind, silent or unanswered.",
		PerWorkload: true, Labels: []string{"outcome"}, samples: probedMembers,
	}, {
		Name: "holdpoint_notices", Help: "Troubles of Holdpoint's own, such as a ClusterOperator or state that it cannot write. The report lists them.",
		samples: func(r *finding.Report, emit emit) { emit(v1.Workload{}, float64(len(r.Notices))) },
	}}
}

func findingGauges() []Gauge {
	return []Gauge{{
		Name: "holdpoint_finding", Help: "1 for each finding that no other explains. gating is true in the namespaces that count towards the verdict.",
		PerWorkload: true, Labels: []string{"check", "reason", "severity", "state", "gating"},
		samples: func(r *finding.Report, emit emit) {
			for _, f := range r.Unexplained() {
				emit(f.Workload, 1, f.Check, string(f.Reason), string(f.Severity), string(f.State), strconv.FormatBool(f.Gating))
			}
		},
	}, {
		Name: "holdpoint_finding_since_timestamp_seconds", Help: "When a finding appeared or last made progress.",
		PerWorkload: true, Labels: []string{"check", "reason"},
		samples: func(r *finding.Report, emit emit) {
			for _, f := range r.Unexplained() {
				if !f.Since.IsZero() {
					emit(f.Workload, float64(f.Since.Unix()), f.Check, string(f.Reason))
				}
			}
		},
	}}
}

func measurementGauges() []Gauge {
	spread := func(value func(v1.Spread) int) func(*finding.Report, emit) {
		return func(r *finding.Report, emit emit) {
			for _, s := range r.Measurements.Spread {
				emit(s.Workload, float64(value(s)), s.Topology)
			}
		}
	}
	counts := func(all []v1.Count, emit emit) {
		for _, count := range all {
			emit(count.Workload, float64(count.Value))
		}
	}
	return []Gauge{{
		Name: "holdpoint_ha_spread_domains", Help: "Distinct nodes or zones that hold a running replica.",
		PerWorkload: true, Labels: []string{"topology"}, samples: spread(func(s v1.Spread) int { return s.Domains }),
	}, {
		Name: "holdpoint_ha_spread_max_replicas", Help: "Running replicas in the fullest node or zone.",
		PerWorkload: true, Labels: []string{"topology"}, samples: spread(func(s v1.Spread) int { return s.MaxReplicas }),
	}, {
		Name: "holdpoint_rack_revision_skew", Help: "Distinct rack templates minus one; 0 when healthy.", PerWorkload: true,
		samples: func(r *finding.Report, emit emit) { counts(r.Measurements.RackSkew, emit) },
	}, {
		Name: "holdpoint_znode_status_mismatches", Help: "Znode rules that fail; 0 when healthy, absent when not known.", PerWorkload: true,
		samples: func(r *finding.Report, emit emit) { counts(r.Measurements.ZnodeMismatches, emit) },
	}, {
		Name: "holdpoint_stuck_action_duration_seconds", Help: "Time since an operator's unfinished action last made progress.",
		PerWorkload: true, Labels: []string{"rack", "action"},
		samples: func(r *finding.Report, emit emit) {
			for _, action := range r.Measurements.Actions {
				emit(action.Workload, r.EvaluatedAt.Sub(action.Since).Seconds(), action.Rack, action.Name)
			}
		},
	}}
}

func moveGauges() []Gauge {
	return []Gauge{{
		Name: "holdpoint_rebalance_move_in_progress", Help: "1 for the move that is under way, with its step.",
		PerWorkload: true, Labels: []string{"step"},
		samples: func(r *finding.Report, emit emit) {
			if move, ok := r.MoveUnderWay(); ok {
				emit(move.Workload, 1, move.Step)
			}
		},
	}, {
		Name: "holdpoint_rebalance_last_failure_timestamp_seconds", Help: "When a workload's last failed move ended.", PerWorkload: true,
		samples: func(r *finding.Report, emit emit) {
			last := map[v1.Workload]time.Time{}
			for _, move := range r.Moves {
				if move.Failed && move.Ended.After(last[move.Workload]) {
					last[move.Workload] = move.Ended
				}
			}
			for _, workload := range slices.SortedFunc(maps.Keys(last), v1.Workload.Compare) {
				emit(workload, float64(last[workload].Unix()))
			}
		},
	}}
}

func guardGauges() []Gauge {
	return []Gauge{{
		Name: "holdpoint_guard_reachable", Help: "0 while the API server does not call the guard. Absent while the guard is off.",
		samples: func(r *finding.Report, emit emit) {
			if r.Guard != nil {
				emit(v1.Workload{}, one(r.Guard.Unreachable == ""))
			}
		},
	}, {
		Name: "holdpoint_guard_hold_duration_seconds", Help: "How long the guard has been refusing to let a pod go, for a workload's longest hold.",
		PerWorkload: true,
		samples: func(r *finding.Report, emit emit) {
			if r.Guard == nil {
				return
			}
			longest := map[v1.Workload]time.Duration{}
			for _, hold := range r.Guard.Holds {
				longest[hold.Workload] = max(longest[hold.Workload], hold.Duration())
			}
			for _, workload := range slices.SortedFunc(maps.Keys(longest), v1.Workload.Compare) {
				emit(workload, longest[workload].Seconds())
			}
		},
	}}
}

func one(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (g Gauge) labelNames() []string {
	if g.PerWorkload {
		return append(WorkloadLabels(), g.Labels...)
	}
	return g.Labels
}

func probedMembers(r *finding.Report, emit emit) {
	for i := range r.Workloads {
		w := &r.Workloads[i]
		if w.Members == nil {
			continue
		}
		counts := map[v1.Outcome]float64{}
		for _, member := range w.Members {
			counts[member.Outcome]++
		}
		for _, outcome := range []v1.Outcome{v1.OutcomeInStep, v1.OutcomeBehind, v1.OutcomeSilent, v1.OutcomeUnanswered} {
			emit(w.Workload, counts[outcome], string(outcome))
		}
	}
}
