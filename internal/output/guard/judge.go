package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// maxAttempts bounds how often a decision is taken again because another
// replica has written the Lease meanwhile.
const maxAttempts = 4

var errReservedMeanwhile = errors.New("a pod of the workload was reserved in another Lease")

// result is how a review ended. It is the value of a metric's label.
type result string

const (
	// resultUnguarded is an eviction that is none of the guard's business.
	resultUnguarded result = "unguarded"
	resultAllowed   result = "allowed"
	// resultHeld waits for another member.
	resultHeld result = "held"
	// resultBudget is one that a PodDisruptionBudget would refuse anyway.
	resultBudget    result = "budget"
	resultNotJudged result = "not_judged"
	resultMalformed result = "malformed"
	resultProbe     result = "probe"
)

// answer is the judgement of one eviction, whatever the mode then makes of it.
type answer struct {
	result result
	// why is set if the answer refuses.
	why string
	// workload is the one in the latest evaluation, or nil.
	workload *cluster.Workload
}

func (a answer) refuses() bool {
	return a.result == resultHeld || a.result == resultBudget || a.result == resultNotJudged
}

func notJudged(r request, cause error) answer {
	return answer{result: resultNotJudged, why: fmt.Sprintf("cannot tell whether pod %s may go: %v", r.pod, cause)}
}

// judge answers from memory unless the pod is guarded, or too new to be known.
// webhooks are those that name the path at which the review arrived.
func (g *Guard) judge(ctx context.Context, evaluation *engine.Evaluation, webhooks []*cluster.Webhook, r request) answer {
	if r.pod == ProbePod && r.dryRun {
		return answer{result: resultProbe}
	}
	if g.isExempt(r) {
		return answer{result: resultUnguarded}
	}
	if evaluation == nil {
		return notJudged(r, errors.New("Holdpoint is still reading the cluster")) //nolint:staticcheck // It is a name.
	}
	if coverage := evaluation.Snapshot.Coverage.Of(cluster.KindValidatingWebhooks); webhooks == nil {
		return notJudged(r, fmt.Errorf("the guard cannot read its ValidatingWebhookConfiguration, which is %s", coverage.Availability))
	}
	if !selectsNamespace(evaluation.Snapshot, webhooks, r.namespace) {
		// The API server would not have sent this, unless the namespace was labelled a moment ago.
		return notJudged(r, errors.New("the guard's webhook does not select its namespace"))
	}
	if watched := evaluation.Snapshot.Namespaces; len(watched) > 0 && !slices.Contains(watched, r.namespace) {
		return answer{result: resultUnguarded}
	}
	w := workloadOf(evaluation.Workloads.All, r.namespace, r.pod)
	if w == nil {
		return g.judgeUnknown(ctx, evaluation, r)
	}
	return g.judgeKnown(ctx, evaluation, w, r)
}

// isExempt covers what must be evictable for the guard itself to be mended,
// whatever the webhook's configuration selects.
func (g *Guard) isExempt(r request) bool {
	return r.namespace == g.options.State.Namespace || platform.IsSystemNamespace(r.namespace) || slices.Contains(g.options.ExemptUsers, r.user)
}

// judgeUnknown is for a pod that the latest evaluation lacks. It does not
// exist, has ended, or was created a moment ago.
func (g *Guard) judgeUnknown(ctx context.Context, evaluation *engine.Evaluation, r request) answer {
	mayBeMember, err := g.mayBeMember(ctx, evaluation, r)
	if err != nil {
		return notJudged(r, err)
	}
	if !mayBeMember {
		return answer{result: resultUnguarded}
	}
	if err := g.options.CatchUp(ctx); err != nil {
		return notJudged(r, err)
	}
	if evaluation = g.options.Latest(); evaluation != nil {
		if w := workloadOf(evaluation.Workloads.All, r.namespace, r.pod); w != nil {
			return g.judgeKnown(ctx, evaluation, w, r)
		}
	}
	return notJudged(r, errors.New("the watch on pods has not shown it yet"))
}

func (g *Guard) judgeKnown(ctx context.Context, evaluation *engine.Evaluation, w *cluster.Workload, r request) answer {
	if !evaluation.Disruption.Guardable(w) {
		return answer{result: resultUnguarded, workload: w}
	}
	a, err := g.judgeGuarded(ctx, evaluation, w, r)
	if err != nil {
		a = notJudged(r, err)
	}
	a.workload = w
	return a
}

// judgeGuarded takes this replica's requests for one workload in turn, so that
// they do not spend their attempts on conflicts with one another.
func (g *Guard) judgeGuarded(ctx context.Context, evaluation *engine.Evaluation, w *cluster.Workload, r request) (answer, error) {
	done, err := g.turns.take(ctx, w.Ref)
	if err != nil {
		return answer{}, errors.New("too many evictions of its workload are waiting for an answer")
	}
	defer done()
	for range maxAttempts {
		a, err := g.attempt(ctx, evaluation, w, r)
		if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && !errors.Is(err, errReservedMeanwhile) {
			return a, err
		}
	}
	return answer{}, errors.New("other evictions of its workload keep changing the reservations")
}

// attempt reads the Lease before the pods. A reservation that is made after that
// fails this attempt's write, and one that has lapsed before it has had its
// effect on the pods.
func (g *Guard) attempt(ctx context.Context, evaluation *engine.Evaluation, w *cluster.Workload, r request) (answer, error) {
	lease, err := g.getLease(ctx, w.Ref)
	if err != nil {
		return answer{}, err
	}
	now := g.options.Now()
	c := circumstances{reserved: reservationsIn(lease, now), objection: evaluation.Disruption.Objection(w, r.pod)}
	// A dry run evicts nobody, so no member would ever have gone first.
	if pod := podOf(w, r.pod); pod != nil && !r.dryRun {
		c.goFirst, c.asked = evaluation.Disruption.GoFirst(w, r.pod), g.holds.since(pod.UID, now)
	}
	if c.elsewhere, err = g.reservedElsewhere(ctx, lease, w, now); err != nil {
		return answer{}, err
	}
	view, err := g.readLive(ctx, evaluation, w, r.pod, now)
	if err != nil {
		return answer{}, err
	}
	a, next := decide(view, r, c)
	if next == nil || r.dryRun {
		return a, nil
	}
	if err := g.putLease(ctx, lease, w.Namespace, next); err != nil || a.refuses() {
		return a, err
	}
	// Each replica writes before it looks again, so of two that reserve at once in
	// different Leases, at least one sees the other.
	latest, err := g.reservedElsewhere(ctx, lease, w, now)
	if err == nil && !slices.Equal(latest, c.elsewhere) {
		err = errReservedMeanwhile
	}
	return a, err
}

// workloadOf finds a pod by name, also one that a StatefulSet is yet to create
// again. The workloads must be sorted.
func workloadOf(workloads []*cluster.Workload, namespace, pod string) *cluster.Workload {
	first, _ := slices.BinarySearchFunc(workloads, cluster.Ref{Namespace: namespace}, (*cluster.Workload).Compare)
	var awaiting *cluster.Workload
	for _, w := range workloads[first:] {
		if w.Namespace != namespace {
			break
		}
		if podOf(w, pod) != nil {
			return w
		}
		if w.Replica(pod) != nil {
			awaiting = w
		}
	}
	return awaiting
}

func podOf(w *cluster.Workload, name string) *cluster.Pod {
	for _, pod := range w.Pods {
		if pod.Name == name {
			return pod
		}
	}
	return nil
}
