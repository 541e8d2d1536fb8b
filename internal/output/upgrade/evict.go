package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// retryAfter is how soon a refused eviction is asked for again.
const retryAfter = 2 * time.Second

// leaving has every pod whose eviction may have landed. An evaluation in which such a
// pod still runs is out of date for its workload, whichever node's drain asks.
type leaving struct {
	mu   sync.Mutex
	pods map[types.UID]bool
}

// add returns a peer instead, if one is leaving and the evaluation does not show it.
func (l *leaving) add(m disruption.Member) *cluster.Pod {
	l.mu.Lock()
	defer l.mu.Unlock()
	isUnseen := func(peer *cluster.Pod) bool { return peer != m.Pod && l.pods[peer.UID] && !peer.Terminating() }
	if m.Workload.Stateful {
		if i := slices.IndexFunc(m.Workload.Pods, isUnseen); i >= 0 {
			return m.Workload.Pods[i]
		}
	}
	if l.pods == nil {
		l.pods = map[types.UID]bool{}
	}
	l.pods[m.UID] = true
	return nil
}

func (l *leaving) remove(pod types.UID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.pods, pod)
}

// evictions are those of one node.
type evictions struct {
	*run
	node     string
	cordoned time.Time
	asked    map[types.UID]attempt
	// prepared has the primaries for which BeforeFailover has run.
	prepared map[types.UID]bool
}

type attempt struct {
	at      time.Time
	awaited string
}

// evictAll returns once a cordoned node has no pod left that a drain removes.
func (r *run) evictAll(ctx context.Context, node string) error {
	e := &evictions{run: r, node: node, cordoned: time.Now(), asked: map[types.UID]attempt{}, prepared: map[types.UID]bool{}}
	err := r.await(ctx, node, e.step)
	if err == nil {
		r.witness.time(node, func(t *v1.NodeTimes) *time.Time { return &t.Drained })
		r.announce(ctx, node, corev1.EventTypeNormal, "Drained", "drained")
	}
	return err
}

// step evicts what may go now. The API server says which pods are left, and the evaluation when each may go.
func (e *evictions) step(ctx context.Context, evaluation *engine.Evaluation) (string, error) {
	pods, err := e.podsOn(ctx, e.node)
	if err != nil {
		return failedRequest(err), nil
	}
	if pods, err = e.toEvict(pods); len(pods) == 0 {
		return "", err
	}
	if node := evaluation.Snapshot.Node(e.node); node != nil && !node.Cordoned {
		return "the node to show as cordoned; somebody may have uncordoned it", nil
	}
	left := map[types.UID]bool{}
	for _, pod := range pods {
		if left[pod.UID] = true; hasEnded(pod) && pod.DeletionTimestamp == nil {
			e.evict(ctx, pod.Namespace, pod.Name, pod.UID)
		}
	}
	var first string
	for _, turn := range evaluation.Disruption.Turns(e.node, e.cordoned) {
		if !left[turn.UID] {
			continue
		}
		awaited, err := e.take(ctx, turn)
		if err != nil {
			return "", err
		}
		first = cmp.Or(first, fmt.Sprintf("pod %s/%s, which %s", turn.Namespace, turn.Name, awaited))
		// The command took its time, and has changed the system.
		if awaited == prepared {
			break
		}
	}
	return cmp.Or(first, fmt.Sprintf("pod %s/%s to go", pods[0].Namespace, pods[0].Name)), nil
}

const prepared = "has been prepared for its failover"

// take evicts a pod if it is its turn. It completes "pod x, which ...".
func (e *evictions) take(ctx context.Context, turn disruption.Turn) (string, error) {
	if turn.Waits != "" {
		return turn.Waits, nil
	}
	if last := e.asked[turn.UID]; time.Since(last.at) < retryAfter {
		return last.awaited, nil
	}
	if peer := e.leaving.add(turn.Member); peer != nil {
		return "goes after pod " + peer.Name, nil
	}
	if turn.FailsOver && e.BeforeFailover != nil && !e.prepared[turn.UID] {
		defer e.leaving.remove(turn.UID)
		e.prepared[turn.UID] = true
		e.Progress.waiting(e.node, "--before-failover, for pod "+turn.Namespace+"/"+turn.Name)
		ctx, cancel := e.withinTimeout(context.WithoutCancel(ctx))
		defer cancel()
		return prepared, e.BeforeFailover.run(ctx, e.Progress, "HOLDPOINT_NODE="+e.node, "HOLDPOINT_NAMESPACE="+turn.Namespace, "HOLDPOINT_POD="+turn.Name)
	}
	return e.evict(ctx, turn.Namespace, turn.Name, turn.UID), nil
}

func (e *evictions) evict(ctx context.Context, namespace, name string, uid types.UID) (awaited string) {
	defer func() { e.asked[uid] = attempt{time.Now(), awaited} }()
	err := e.requestEviction(ctx, namespace, name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(uid))})
	status, isAnswer := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		e.Progress.did(e.node, "evicted pod "+namespace+"/"+name)
		return "is terminating"
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		return "has gone"
	case isAnswer && status.Status().Code < http.StatusInternalServerError:
		// After any other error the eviction may have landed all the same.
		e.leaving.remove(uid)
	}
	return "was not let go: " + err.Error()
}

// requestEviction asks once. The client would otherwise repeat a refused request by
// itself, long after the evaluation that allowed it.
func (o Options) requestEviction(ctx context.Context, namespace, name string, options metav1.DeleteOptions) error {
	return o.Client.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(namespace).Resource("pods").Name(name).SubResource("eviction").
		MaxRetries(0).Timeout(requestTimeout).
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, DeleteOptions: &options}).Do(ctx).Error()
}

// TryEviction asks the API server what it would answer to a pod's eviction.
func (o Options) TryEviction(ctx context.Context, pod *cluster.Pod) error {
	return o.requestEviction(ctx, pod.Namespace, pod.Name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
}
