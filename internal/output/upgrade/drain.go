package upgrade

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// CheckDrain refuses a drain that could not finish, before anything has changed.
func CheckDrain(ctx context.Context, options Options, node string) error {
	if err := checkRights(ctx, options.Client, drainRights()); err != nil {
		return err
	}
	return options.checkPods(ctx, node)
}

// Drain waits until a node may go, cordons it, and evicts each pod in its turn. As
// with kubectl, the node stays cordoned however that ends.
func Drain(ctx context.Context, options Options, loop *gate.Loop, node string) (*v1.UpgradeRecord, error) {
	r := &run{Options: options, loop: loop, witness: newWitness("")}
	ctx, cancel := r.withinTimeout(ctx)
	defer cancel()
	stop := r.watch(ctx)
	answer, err := r.awaitAnswer(ctx, node)
	if err != nil {
		stop()
		return nil, err
	}
	r.witness.foretellEffects(answer)
	if err = r.cordon(ctx, node, func(*corev1.Node) {}); err == nil {
		err = r.evictAll(ctx, node)
	}
	stop()
	record := r.witness.record(err)
	if !record.Nodes[0].Cordoned.IsZero() {
		record.Cordoned = []string{node}
	}
	return record, err
}

// awaitAnswer returns the node's answer once it is yes.
func (r *run) awaitAnswer(ctx context.Context, node string) (*finding.Report, error) {
	var answer *finding.Report
	var unknownNode error
	err := r.await(ctx, node, func(_ context.Context, e *engine.Evaluation) (string, error) {
		if answer, unknownNode = e.Report.ForNode(node); unknownNode != nil || answer.Verdict == v1.Safe {
			return "", unknownNode
		}
		return "the node's answer, which is " + string(answer.Verdict) + ": " + answer.Awaited(), nil
	})
	if err == nil || unknownNode != nil {
		return answer, err
	}
	refusal := &RefusalError{Verdict: v1.Unknown, Why: err.Error()}
	if answer != nil && answer.Verdict != v1.Safe {
		refusal.Verdict = answer.Verdict
	}
	return nil, refusal
}

func describe(f *v1.Finding) string {
	return fmt.Sprintf("%s (%s): %s", f.Workload, f.Reason, f.Message)
}

// cordon lets mark annotate the node first, in the same write.
func (r *run) cordon(ctx context.Context, node string, mark func(*corev1.Node)) error {
	r.witness.begin(node)
	err := r.edit(ctx, node, func(n *corev1.Node) {
		mark(n)
		n.Spec.Unschedulable = true
	})
	if err == nil {
		r.witness.time(node, func(t *v1.NodeTimes) *time.Time { return &t.Cordoned })
		r.announce(ctx, node, corev1.EventTypeNormal, "Draining", "cordoned")
	}
	return err
}
