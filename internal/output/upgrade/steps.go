package upgrade

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// upgradeNode takes a node from wherever an earlier run has left it to its end.
func (p *Prepared) upgradeNode(ctx context.Context, node string) (err error) {
	r := p.run
	// Once the command has begun, only the timeout stops the node.
	finishing, cancel := r.withinTimeout(context.WithoutCancel(ctx))
	defer cancel()
	defer func() {
		if err != nil {
			r.announce(ctx, node, corev1.EventTypeWarning, "UpgradeStopped", "stopped: "+err.Error())
		}
	}()
	e, err := r.loop.Latest()
	if err != nil || e.Snapshot.Node(node) == nil {
		return err
	}
	found, healthy := e.Snapshot.Node(node), healthyOn(e, node)
	if !p.OwnDrain.PassesOver(found) {
		if err := p.drain(ctx, found); err != nil {
			return err
		}
		if err := p.execute(finishing, node); err != nil {
			return err
		}
	}
	return p.finish(finishing, node, healthy)
}

func (p *Prepared) drain(ctx context.Context, node *cluster.Node) error {
	r := p.run
	ctx, cancel := r.withinTimeout(ctx)
	defer cancel()
	if _, err := r.awaitAnswer(ctx, node.Name); err != nil {
		return err
	}
	err := r.cordon(ctx, node.Name, func(n *corev1.Node) {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, cluster.UpgradingAnnotation, p.upgrade.Name)
		if !n.Spec.Unschedulable {
			metav1.SetMetaDataAnnotation(&n.ObjectMeta, cluster.CordonedAnnotation, "true")
		}
	})
	if err == nil {
		err = r.evictAll(ctx, node.Name)
	}
	if err == nil {
		err = context.Cause(ctx)
	}
	// The pods that wait for the node may as well return, unless an earlier run's command may have broken it.
	if err != nil && !node.Annotations.Has(cluster.UpgradingAnnotation) {
		undoing, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		defer cancel()
		if r.edit(undoing, node.Name, uncordon) == nil {
			_ = p.letGo(undoing, node.Name) // The record names a node that stays cordoned.
		}
	}
	return err
}

func uncordon(node *corev1.Node) {
	if metav1.HasAnnotation(node.ObjectMeta, cluster.CordonedAnnotation) {
		delete(node.Annotations, cluster.CordonedAnnotation)
		node.Spec.Unschedulable = false
	}
}

func (p *Prepared) execute(ctx context.Context, node string) error {
	r := p.run
	r.Progress.waiting(node, "--exec to end")
	if err := p.upgrade.Exec.run(ctx, r.Progress, "HOLDPOINT_NODE="+node); err != nil {
		return err
	}
	r.witness.time(node, func(t *v1.NodeTimes) *time.Time { return &t.Upgraded })
	return r.edit(ctx, node, func(n *corev1.Node) {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, cluster.UpgradedAnnotation, p.upgrade.Name)
	})
}

// finish waits for a node, uncordons it, and waits for the workloads that it had.
func (p *Prepared) finish(ctx context.Context, node string, healthy map[v1.Workload]int) error {
	r := p.run
	r.witness.begin(node)
	if err := r.await(ctx, node, p.nodeIsBack(node)); err != nil {
		return err
	}
	staysCordoned := false
	err := r.edit(ctx, node, func(n *corev1.Node) {
		uncordon(n)
		staysCordoned = n.Spec.Unschedulable
	})
	// Pods may wait for a node that somebody else has cordoned. The next node's answer weighs that.
	if err == nil && !staysCordoned {
		err = r.await(ctx, node, func(_ context.Context, e *engine.Evaluation) (string, error) { return stillAway(e, healthy), nil })
	}
	if err == nil {
		err = p.letGo(ctx, node)
	}
	if err == nil {
		r.witness.time(node, func(t *v1.NodeTimes) *time.Time { return &t.Finished })
		r.announce(ctx, node, corev1.EventTypeNormal, "Upgraded", "upgraded")
	}
	return err
}

// letGo returns once the evaluations show that the upgrade no longer has a node in hand.
func (p *Prepared) letGo(ctx context.Context, node string) error {
	var upgraded string
	err := p.run.edit(ctx, node, func(n *corev1.Node) {
		upgraded = n.Annotations[cluster.UpgradedAnnotation]
		delete(n.Annotations, cluster.UpgradingAnnotation)
	})
	if err != nil {
		return err
	}
	return p.run.await(ctx, node, func(_ context.Context, e *engine.Evaluation) (string, error) {
		// An evaluation from before the cordon has neither annotation.
		if n := e.Snapshot.Node(node); n != nil && (n.Annotations.Has(cluster.UpgradingAnnotation) || n.Annotations.Get(cluster.UpgradedAnnotation) != upgraded) {
			return "the node's annotations to show", nil
		}
		return "", nil
	})
}

// nodeIsBack passes for a node that is gone. One that reboots shows as Ready for most
// of a minute, so its kubelet must also renew its Lease.
func (p *Prepared) nodeIsBack(node string) check {
	var firstSeen string
	return func(ctx context.Context, e *engine.Evaluation) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		heartbeat, err := p.upgrade.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, node, metav1.GetOptions{})
		switch n := e.Snapshot.Node(node); {
		case n == nil:
			return "", nil
		case apierrors.IsNotFound(err):
		case err != nil:
			return failedRequest(err), nil
		case firstSeen == "", firstSeen == heartbeat.ResourceVersion:
			firstSeen = heartbeat.ResourceVersion
			return "a heartbeat of the kubelet", nil
		}
		if !e.Snapshot.Node(node).Ready {
			return "the node to be Ready", nil
		}
		return "", nil
	}
}

// healthyOn counts, for each workload that has a lasting pod on a node, its healthy pods anywhere.
func healthyOn(e *engine.Evaluation, node string) map[v1.Workload]int {
	counts := map[v1.Workload]int{}
	for _, turn := range e.Disruption.Turns(node, time.Time{}) {
		if !turn.RunsOnce && !turn.OfJob() {
			counts[turn.Workload.Address] = countHealthy(turn.Workload)
		}
	}
	return counts
}

func countHealthy(w *cluster.Workload) int {
	count := 0
	for _, pod := range w.Pods {
		if pod.Healthy() {
			count++
		}
	}
	return count
}

// stillAway names a pod of a workload that has fewer healthy pods than it had, and is not just smaller now.
func stillAway(e *engine.Evaluation, healthy map[v1.Workload]int) string {
	for _, w := range e.Workloads.All {
		if had, awaited := healthy[w.Address]; !awaited || countHealthy(w) >= had {
			continue
		}
		if i := slices.IndexFunc(w.Replicas, func(r cluster.Replica) bool { return !r.Healthy() }); i >= 0 {
			return fmt.Sprintf("pod %s/%s, which %s", w.Namespace, w.Replicas[i].Name, w.Replicas[i].DescribeTrouble())
		}
		if i := slices.IndexFunc(w.Pods, func(pod *cluster.Pod) bool { return !pod.Healthy() && !pod.Finished() }); i >= 0 {
			return fmt.Sprintf("pod %s/%s, which %s", w.Namespace, w.Pods[i].Name, w.Pods[i].DescribeTrouble())
		}
	}
	return ""
}
