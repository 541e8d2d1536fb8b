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

// witness tells of what the rebalancer does, in Events, metrics and the log.
type witness struct {
	recorder     record.EventRecorder
	logger       *slog.Logger
	steps, moves *prometheus.CounterVec
	// hindrance is the error last told of in this step.
	hindrance string
}

func newWitness(recorder record.EventRecorder, registerer prometheus.Registerer, logger *slog.Logger) *witness {
	v := &witness{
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
		v.steps.WithLabelValues(string(s))
	}
	for _, o := range []outcome{succeeded, backedOut, failed} {
		v.moves.WithLabelValues(string(o))
	}
	return v
}

// advanced tells of a journal that has just been written.
func (v *witness) advanced(w *world, j *journal) {
	v.hindrance = ""
	if m := j.Current; m != nil {
		v.steps.WithLabelValues(string(m.Step)).Inc()
		v.tell(w, m.Asked, corev1.EventTypeNormal, m.Step.event(), m.describe())
		return
	}
	m := &j.Ended[0]
	v.moves.WithLabelValues(string(m.Outcome)).Inc()
	if m.Outcome == succeeded {
		v.tell(w, m.Asked, corev1.EventTypeNormal, eventSucceeded, m.describe())
		return
	}
	v.tell(w, m.Asked, corev1.EventTypeWarning, eventFailed, m.describe())
}

func (v *witness) hindered(w *world, m *move, err error) {
	if v.hindrance != err.Error() {
		v.hindrance = err.Error()
		v.tell(w, m.Asked, corev1.EventTypeWarning, eventHindered, "Holdpoint will try again: "+err.Error())
	}
}

func (v *witness) liftedUnrecorded(w *world, m *move) {
	v.tell(w, m.Asked, corev1.EventTypeWarning, eventHindered,
		"Lifted the fence, since the journal in the state ConfigMap cannot be read or written. The move ends once it can be.")
}

func (v *witness) refused(w *world, asked request, why string) {
	v.tell(w, asked.claims, corev1.EventTypeWarning, eventRefused, "Not moving: "+strings.TrimSuffix(why, ".")+". The consent stands until it is used or removed.")
}

func (v *witness) performed(e effect) {
	v.logger.Info("The rebalancer wrote to the cluster", "did", e.String(), "namespace", e.namespace, "uid", e.uid)
}

// tell addresses the claim that has the name now, so that `kubectl describe`
// shows how a move ended on the claim that it made.
func (v *witness) tell(w *world, claims []claimID, kind, reason, message string) {
	const longestEvent = 1024
	message = finding.Truncate(finding.Printable(message), longestEvent)
	for _, id := range claims {
		if claim := w.claim(id); claim != nil {
			id.UID = claim.UID
		}
		v.logger.Info(message, "reason", reason, "namespace", id.Namespace, "claim", id.Name)
		v.recorder.Event(&corev1.ObjectReference{
			APIVersion: "v1", Kind: string(cluster.KindClaim), Namespace: id.Namespace, Name: id.Name, UID: id.UID,
		}, kind, reason, message)
	}
}
