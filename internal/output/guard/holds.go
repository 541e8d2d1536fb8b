package guard

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// holdLingers is how long a hold outlasts its latest refusal. Some drainers pause
// for five minutes between their rounds.
const holdLingers = 6 * time.Minute

// holds are the pods whose evictions this replica has been refusing.
type holds struct {
	mu    sync.Mutex
	byPod map[types.UID]v1.GuardHold
}

// record tells people of an answer, since some drainers hide its message. A dry
// run, and a refusal that is the PodDisruptionBudget's, are no hold of the guard's.
func (g *Guard) record(r request, a answer) {
	if r.dryRun || a.workload == nil {
		return
	}
	pod := podOf(a.workload, r.pod)
	if pod == nil {
		return
	}
	if a.result != resultHeld && a.result != resultNotJudged {
		g.holds.end(pod.UID)
		return
	}
	why := printable(a.why, maxMessage)
	subject := &corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
	if g.options.Mode != v1.GuardEnforce {
		g.options.Events.Event(subject, corev1.EventTypeWarning, "EvictionWouldBeHeld", why)
		g.options.Log.Info("The guard would hold an eviction", "namespace", r.namespace, "why", why)
		return
	}
	now := g.options.Now().UTC().Truncate(time.Second)
	if g.holds.extend(pod.UID, v1.GuardHold{Workload: a.workload.Address, Pod: pod.Name, Why: why, Since: now, Latest: now}) {
		g.options.Events.Event(subject, corev1.EventTypeWarning, "EvictionHeld", why)
		g.options.Log.Info("The guard holds an eviction", "namespace", r.namespace, "why", why)
	}
}

// extend adds a refusal, and reports whether it says anything new.
func (h *holds) extend(pod types.UID, hold v1.GuardHold) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	earlier, continues := h.byPod[pod]
	continues = continues && hold.Latest.Sub(earlier.Latest) <= holdLingers
	if continues {
		hold.Since = earlier.Since
	}
	if h.byPod == nil {
		h.byPod = map[types.UID]v1.GuardHold{}
	}
	h.byPod[pod] = hold
	return !continues || hold.Why != earlier.Why
}

// since returns when a pod's hold began, or now if it has none.
func (h *holds) since(pod types.UID, now time.Time) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	if hold, isHeld := h.byPod[pod]; isHeld && now.Sub(hold.Latest) <= holdLingers {
		return hold.Since
	}
	return now
}

func (h *holds) end(pod types.UID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.byPod, pod)
}

// current returns the holds, oldest first. It forgets those whose drainer has
// given up, and those whose pod has left, as another replica may have let it.
func (h *holds) current(evaluation *engine.Evaluation, now time.Time) []v1.GuardHold {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.byPod, func(uid types.UID, hold v1.GuardHold) bool {
		return now.Sub(hold.Latest) > holdLingers || (evaluation != nil && !isStillGuarded(evaluation, hold, uid))
	})
	return slices.SortedFunc(maps.Values(h.byPod), func(a, b v1.GuardHold) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Workload.String(), b.Workload.String()), cmp.Compare(a.Pod, b.Pod))
	})
}

func isStillGuarded(evaluation *engine.Evaluation, hold v1.GuardHold, uid types.UID) bool {
	w := evaluation.Workloads.At(hold.Workload)
	if w == nil || !evaluation.Disruption.Guardable(w) {
		return false
	}
	pod := podOf(w, hold.Pod)
	return pod != nil && pod.UID == uid && !pod.Terminating()
}
