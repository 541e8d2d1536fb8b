package rebalance

import (
	"log/slog"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// The reasons of the Events on claims, beside those of the steps.
const (
	eventRefused   = "MoveRefused"
	eventHindered  = "MoveHindered"
	eventSucceeded = "MoveSucceeded"
	eventFailed    = "MoveFailed"
)

// event is a reason for each step, as the recorder merges Events that share one.
func (s step) event() string { return "Move" + strings.ToUpper(string(s[:1])) + string(s[1:]) }

// reporter tells of what the rebalancer does, in Events, metrics and the log.
type reporter struct {
	recorder     record.EventRecorder
	logger       *slog.Logger
	steps, moves *prometheus.CounterVec
	// lastError is the error last told of in this step.
	lastError string
}

func newReporter(recorder record.EventRecorder, registerer prometheus.Registerer, logger *slog.Logger) *reporter {
	r := &reporter{
		recorder: recorder,
		logger:   logger,
		steps: promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{
			Name: "holdpoint_rebalance_steps_total", Help: "Steps of moves that this process has begun.",
		}, []string{"step"}),
		moves: promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{
			Name: "holdpoint_rebalance_moves_total", Help: "Moves that this process has ended: succeeded, backed_out or failed.",
		}, []string{"outcome"}),
	}
	for _, s := range steps() {
		r.steps.WithLabelValues(string(s))
	}
	for _, o := range []outcome{succeeded, backedOut, failed} {
		r.moves.WithLabelValues(string(o))
	}
	return r
}

// advanced tells of a journal that has just been written.
func (r *reporter) advanced(w *world, j *journal) {
	r.lastError = ""
	if m := j.Current; m != nil {
		r.steps.WithLabelValues(string(m.Step)).Inc()
		r.recordEvent(w, m.Asked, corev1.EventTypeNormal, m.Step.event(), m.describe())
		return
	}
	m := &j.Ended[0]
	r.moves.WithLabelValues(string(m.Outcome)).Inc()
	if m.Outcome == succeeded {
		r.recordEvent(w, m.Asked, corev1.EventTypeNormal, eventSucceeded, m.describe())
		return
	}
	r.recordEvent(w, m.Asked, corev1.EventTypeWarning, eventFailed, m.describe())
}

func (r *reporter) willRetry(w *world, m *move, err error) {
	if r.lastError != err.Error() {
		r.lastError = err.Error()
		r.recordEvent(w, m.Asked, corev1.EventTypeWarning, eventHindered, "Holdpoint will try again: "+err.Error())
	}
}

func (r *reporter) liftedUnrecorded(w *world, m *move) {
	r.recordEvent(w, m.Asked, corev1.EventTypeWarning, eventHindered,
		"Lifted the fence, since the journal in the state ConfigMap cannot be read or written. The move ends once it can be.")
}

func (r *reporter) refused(w *world, asked request, why string) {
	r.recordEvent(w, asked.claims, corev1.EventTypeWarning, eventRefused, "Not moving: "+strings.TrimSuffix(why, ".")+". The consent stands until it is used or removed.")
}

func (r *reporter) performed(e effect) {
	r.logger.Info("The rebalancer wrote to the cluster", "did", e.String(), "namespace", e.namespace, "uid", e.uid)
}

// recordEvent addresses the claim that has the name now, so that `kubectl describe`
// shows how a move ended on the claim that it made.
func (r *reporter) recordEvent(w *world, claims []claimID, kind, reason, message string) {
	const longestEvent = 1024
	message = finding.Truncate(finding.Printable(message), longestEvent)
	for _, id := range claims {
		if claim := w.claim(id); claim != nil {
			id.UID = claim.UID
		}
		r.logger.Info(message, "reason", reason, "namespace", id.Namespace, "claim", id.Name)
		r.recorder.Event(&corev1.ObjectReference{
			APIVersion: "v1", Kind: string(cluster.KindClaim), Namespace: id.Namespace, Name: id.Name, UID: id.UID,
		}, kind, reason, message)
	}
}
