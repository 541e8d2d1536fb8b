package guard

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// Each change is made after the evaluation, so only a live read can see it.
func TestWhatAnEvictionWaitsFor(t *testing.T) {
	for _, tc := range []struct {
		name, tolerates, layout string
		change                  func(*rig)
		// refusal is what the answer for x-0 says, or "" if it may go.
		refusal string
	}{
		{"nothing", "minority", "abc", func(*rig) {}, ""},
		{"an unready peer", "minority", "abc", func(r *rig) { r.down("x-2") }, "pod x-2 is not Ready"},
		{"a terminating peer", "minority", "abc", func(r *rig) { fixture.Terminate(r.Pod("x-1"), r.now, time.Minute) }, "pod x-1 is terminating"},
		{"a missing peer in another set", "all-but-one", "a b", func(r *rig) { r.Remove(r.Pod("y-0")) }, "pod y-0 is missing"},
		{"a peer that a scale-up wants", "minority", "abc", func(r *rig) { *r.sets[0].Spec.Replicas = 4 }, "pod x-3 is missing"},
		{"no peer that is scaled away", "minority", "abc", func(r *rig) { *r.sets[0].Spec.Replicas = 2; r.down("x-2") }, ""},
		{"a peer that is not yet available", "minority", "abc", func(r *rig) {
			r.sets[0].Spec.MinReadySeconds = 600
			fixture.SetReady(r.Pod("x-1"), true, r.now)
		}, "pod x-1 has been Ready for"},
		{"no peer whose labels have changed", "minority", "abc", func(r *rig) { r.Pod("x-1").Labels["app"] = "other" }, ""},
		{"a peer, though its own labels have changed", "minority", "abc", func(r *rig) { r.Pod("x-0").Labels["app"] = "other"; r.down("x-1") }, "pod x-1"},
		{"no cordon", "minority", "abc", func(r *rig) { r.Node("b").Spec.Unschedulable = true; r.evaluate() }, ""},
		{"a peer on a node that is down", "minority", "abc", func(r *rig) { r.Node("b").Status.Conditions[0].Status = "Unknown"; r.evaluate() }, "its node b is not Ready"},
		{"no peer that the group can spare too", "2", "abcde", func(r *rig) { r.down("x-1") }, ""},
		{"no peer in its own domain", "one-domain", "ab cd ef", func(r *rig) { r.down("x-1") }, ""},
		{"a peer in another domain", "one-domain", "ab cd ef", func(r *rig) { r.down("z-1") }, "pod z-1"},
		{"nothing if it is down itself", "minority", "abc", func(r *rig) { r.down("x-0"); r.down("x-1") }, ""},
		{"nothing if it has gone", "minority", "abc", func(r *rig) { r.Remove(r.Pod("x-0")); r.down("x-1") }, ""},
		{"nothing in a group of one", "minority", "a", func(*rig) {}, ""},
		{"no move of peers that share its node", "minority", "aaa", func(*rig) {}, ""},
		{"a group that can be read", "many", "abc", func(*rig) {}, "cannot tell whether pod x-0 may go"},
		{"an API server that answers", "minority", "abc", func(r *rig) { r.readFails = errors.New("no route") }, "cannot tell whether pod x-0 may go: no route"},
		{"watches that are current", "minority", "abc", func(r *rig) {
			r.Origin.Coverage[cluster.KindPod] = cluster.KindCoverage{Availability: cluster.Stale, Cause: "no word"}
			r.evaluate()
		}, "no word"},
		{"the first evaluation", "minority", "abc", func(r *rig) { r.cache = nil }, "still reading the cluster"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := newRig(t, tc.tolerates, tc.layout)
			tc.change(r)
			if tc.refusal == "" {
				r.allows("x-0")
			} else {
				r.refuses("x-0", tc.refusal)
			}
		})
	}
}

func TestWhatIsAnsweredFromMemory(t *testing.T) {
	r := newRig(t, "minority", "abc")
	r.OwnedPod("web", fixture.Owner("apps/v1", "ReplicaSet", "web"), fixture.NoClaims, "a")
	r.StatefulSet("lone", fixture.NetworkVolumes, "a")
	for i := range 2 {
		pod := r.OwnedPod(fmt.Sprint("broker-", i), fixture.Owner("core.strimzi.io/v1beta2", "StrimziPodSet", "broker"), fixture.NetworkVolumes, "a")
		pod.Labels["strimzi.io/cluster"] = "events"
	}
	r.evaluate()
	r.readFails = errors.New("a request was made")

	for _, pod := range []string{"web", "lone-0", "broker-0"} {
		r.allows(pod)
	}
	for _, namespace := range []string{"holdpoint", "kube-system", "openshift-monitoring"} {
		r.allows("x-0", func(request *admissionv1.AdmissionRequest, _ *metav1.DeleteOptions) { request.Namespace = namespace })
	}
	r.allows("x-0", func(request *admissionv1.AdmissionRequest, _ *metav1.DeleteOptions) {
		request.UserInfo.Username = "operator"
	})
	r.refuses("x-0", "a request was made")
}

func TestAPodThatTheCacheLacks(t *testing.T) {
	r := newRig(t, "minority", "abc")
	r.OwnedPod("web", fixture.Owner("apps/v1", "ReplicaSet", "web"), fixture.NoClaims, "a")
	r.StatefulSet("new", fixture.NetworkVolumes, "a", "b")
	r.allows("nobody")
	r.allows("web")
	r.refuses("new-0", "has not shown it yet")

	// The cache has seen x-0 go, and not its successor come.
	pod := r.Pod("x-0")
	r.Remove(pod)
	r.evaluate()
	r.Add(pod)
	r.down("x-1")
	r.refuses("x-0", "pod x-1 is not Ready")
}

func TestWhichWaiversOpenIt(t *testing.T) {
	for _, tc := range []struct {
		name   string
		waiver v1.Waiver
		opens  bool
	}{
		{"of the workload", v1.Waiver{Namespace: fixture.Namespace, Workload: "db"}, true},
		{"of a set that it joins", v1.Waiver{Workload: "x"}, true},
		{"of its missing replicas", v1.Waiver{Reason: finding.ReplicaUnavailable}, true},
		{"of something else", v1.Waiver{Reason: finding.SingleZone}, false},
		{"of another workload", v1.Waiver{Workload: "cache"}, false},
		{"for the gate only", v1.Waiver{Workload: "db", GateOnly: true}, false},
		{"that has expired", v1.Waiver{Workload: "db", Expires: fixture.At(0)}, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := newRig(t, "minority", "ab c")
			r.down("x-1")
			r.waivers = []v1.Waiver{tc.waiver}
			r.evaluate()
			if allowed := r.ask(r.guard, "x-0").Allowed; allowed != tc.opens {
				t.Errorf("allowed is %t", allowed)
			}
		})
	}
}

func TestReplicasLetNoMoreGoThanTheGroupTolerates(t *testing.T) {
	for tolerates, want := range map[string]int32{"minority": 1, "all-but-one": 1, "2": 2} {
		for range 20 {
			r := newRig(t, tolerates, "abcdef")
			replicas := []*Guard{r.guard, r.replica(v1.GuardEnforce)}
			var allowed atomic.Int32
			var evictions sync.WaitGroup
			for i := range 6 {
				evictions.Go(func() {
					if r.ask(replicas[i%2], fmt.Sprint("x-", i)).Allowed {
						allowed.Add(1)
					}
				})
			}
			evictions.Wait()
			if allowed.Load() != want {
				t.Fatalf("with tolerates: %s, %d were allowed, want %d", tolerates, allowed.Load(), want)
			}
		}
	}
}

func TestAReservationByNameCoversTheSuccessorUntilItLapses(t *testing.T) {
	r := newRig(t, "minority", "abc")
	r.allows("x-0")
	r.allows("x-0", withUID(r.Pod("x-0").UID))
	r.replace("x-0")
	r.now = r.now.Add(34 * time.Second)
	r.refuses("x-1", "pod x-0 was allowed to go")
	r.now = r.now.Add(11 * time.Second)
	r.allows("x-1")
}

func TestAReservationOfOneVeryPodEndsWithIt(t *testing.T) {
	r := newRig(t, "minority", "abc")
	r.allows("x-0", withUID("another"))
	r.allows("x-1", withUID(r.Pod("x-1").UID))
	r.refuses("x-0", "pod x-1 was allowed to go")
	r.replace("x-1")
	r.allows("x-0")
}

func TestAPodThatIsGoneWithoutATraceIsStillAwaited(t *testing.T) {
	r := newRig(t, "minority", "")
	for _, name := range []string{"p", "q", "s"} {
		r.OwnedPod(name, fixture.Owner("example.com/v1", "Store", "store"), fixture.NetworkVolumes, "a")
	}
	r.evaluate()
	r.allows("p")
	r.Remove(r.Pod("p"))
	r.refuses("q", "pod p was evicted, and has not been created again")
}

func TestADryRunGetsTheAnswerAndLeavesNoTrace(t *testing.T) {
	for name, dryRun := range map[string]option{
		"in the query": func(r *admissionv1.AdmissionRequest, _ *metav1.DeleteOptions) { r.DryRun = new(true) },
		"in the body":  func(_ *admissionv1.AdmissionRequest, o *metav1.DeleteOptions) { o.DryRun = []string{metav1.DryRunAll} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "minority", "abc")
			r.allows("x-0", dryRun)
			r.allows("x-1")
			r.refuses("x-0", "pod x-1", dryRun)
			if events, holds := r.recordedEvents(), r.guard.Status().Holds; r.leases.writes != 1 || events != nil || holds != nil {
				t.Errorf("%d writes, want the real eviction's one; events %v, holds %v", r.leases.writes, events, holds)
			}
		})
	}
}

func TestAPodBehindAClosedBudgetClaimsNoTurn(t *testing.T) {
	r := newRig(t, "all-but-one", "a b c")
	r.closeBudgetOver("x")
	r.evaluate()
	r.refuses("x-0", "PodDisruptionBudget x")
	r.allows("y-0")
	r.refuses("x-0", "pod y-0")
	r.allows("y-0")
}

// Another webhook refuses x-0 every time, and x-0 always asks first.
func TestAPodThatNeverGoesYieldsItsTurn(t *testing.T) {
	r := newRig(t, "minority", "abc")
	for r.allows("x-0"); !r.ask(r.guard, "x-1").Allowed; r.now = r.now.Add(5 * time.Second) {
		if r.now.After(fixture.At(time.Hour + reservationLasts)) {
			t.Fatal("x-1 is starved")
		}
		r.refuses("x-0", "pod x-1 has been waiting")
	}
}

func TestAWaiterThatGivesUpHoldsNobodyForLong(t *testing.T) {
	r := newRig(t, "minority", "abc")
	r.allows("x-0")
	r.refuses("x-1", "pod x-0")
	r.now = r.now.Add(reservationLasts + time.Second)
	r.refuses("x-0", "pod x-1 has been waiting")
	r.now = r.now.Add(yieldLasts)
	r.allows("x-0")
}

func TestALeaseThatMakesNoSenseHoldsNothing(t *testing.T) {
	for _, stored := range []string{`[{"pod":"x-0","expires":"2100-01-01T00:00:00Z"}]`, `[{"pod":`, ``} {
		r := newRig(t, "minority", "abc")
		r.allows("x-0")
		for _, lease := range r.leases.byName {
			lease.Annotations[reservationsAnnotation] = stored
		}
		r.allows("x-1")
		r.refuses("x-2", "pod x-1")
	}
}

func TestOnlyIdleLeasesAreSwept(t *testing.T) {
	r := newRig(t, "minority", "abc")
	r.allows("x-0")
	r.guard.sweep(t.Context())
	r.refuses("x-1", "pod x-0")
	r.now = r.now.Add(sweepEvery)
	r.guard.sweep(t.Context())
	if len(r.leases.byName) != 0 {
		t.Errorf("left: %v", r.leases.byName)
	}
}

func TestAnAuditWarnsAndRefusesNothing(t *testing.T) {
	r := newRig(t, "minority", "abc")
	r.guard = r.replica(v1.GuardAudit)
	if response := r.ask(r.guard, "x-0"); !response.Allowed || response.Warnings != nil {
		t.Errorf("the first: %v", response)
	}
	if response := r.ask(r.guard, "x-1"); !response.Allowed || !strings.Contains(fmt.Sprint(response.Warnings), "would refuse this: pod x-1 must wait: pod x-0") {
		t.Errorf("the second: %v", response)
	}
	if events := r.recordedEvents(); len(events) != 1 || !strings.Contains(events[0], "EvictionWouldBeHeld") {
		t.Errorf("events: %v", events)
	}
	r.readFails = errors.New("no route")
	r.allows("x-2")
}

func TestAHoldLastsWhileTheDrainerAsks(t *testing.T) {
	const why = "pod x-0 must wait: pod x-1 is not Ready on node b"
	for name, end := range map[string]func(*rig){
		"it is let through":      func(r *rig) { fixture.SetReady(r.Pod("x-1"), true, r.now); r.allows("x-0") },
		"another replica let it": func(r *rig) { r.replace("x-0"); r.evaluate() },
		"it is waived":           func(r *rig) { r.waivers = []v1.Waiver{{Workload: "x"}}; r.evaluate() },
		"the drainer gives up":   func(r *rig) { r.now = r.now.Add(holdLingers + time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "minority", "abc")
			r.down("x-1")
			began := r.now
			for range 3 {
				r.refuses("x-0", why)
				r.now = r.now.Add(5 * time.Minute)
			}
			want := []v1.GuardHold{{
				Workload: v1.Workload{Namespace: fixture.Namespace, Kind: "StatefulSet", Name: "x"}, Pod: "x-0", Why: why,
				Since: began, Latest: began.Add(10 * time.Minute),
			}}
			if diff := cmp.Diff(want, r.guard.Status().Holds); diff != "" {
				t.Errorf("holds (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff([]string{"Warning EvictionHeld " + why}, r.recordedEvents()); diff != "" {
				t.Errorf("events (-want +got):\n%s", diff)
			}
			end(r)
			if holds := r.guard.Status().Holds; holds != nil {
				t.Errorf("still held: %v", holds)
			}
		})
	}
}

func TestABadReviewGetsAClearRefusal(t *testing.T) {
	good := reviewOf("x-0")
	swap := func(from, to string) []byte { return bytes.Replace(good, []byte(from), []byte(to), 1) }
	for _, tc := range []struct {
		name string
		body []byte
		code int
		says string
	}{
		{"empty", nil, http.StatusBadRequest, "not an AdmissionReview"},
		{"cut short", good[:len(good)/2], http.StatusBadRequest, "not an AdmissionReview"},
		{"null", []byte("null"), http.StatusBadRequest, "with a request"},
		{"an old version", swap("admission.k8s.io/v1", "admission.k8s.io/v1beta1"), http.StatusBadRequest, "admission.k8s.io/v1 "},
		{"no request", swap(`"request"`, `"other"`), http.StatusBadRequest, "with a request"},
		{"a deletion", swap("CREATE", "DELETE"), http.StatusBadRequest, "only CREATE on pods/eviction"},
		{"no name", swap(`"x-0"`, `""`), http.StatusBadRequest, "needs a uid, a name"},
		{"no namespace", swap(`"data"`, `""`), http.StatusBadRequest, "valid namespace"},
		{"options of the wrong type", swap(`"deleteOptions":{}`, `"deleteOptions":7`), http.StatusBadRequest, "not an Eviction"},
		{"oversized", append(bytes.Repeat([]byte(" "), maxReviewBytes), good...), http.StatusRequestEntityTooLarge, "1 MiB"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := newRig(t, "minority", "abc")
			if got := post(r.guard, tc.body); got.Code != tc.code || !strings.Contains(got.Body.String(), tc.says) || r.leases.writes != 0 {
				t.Errorf("%d %s, after %d writes", got.Code, got.Body, r.leases.writes)
			}
		})
	}
}

func TestAPodThatIsLetGoWhileDownIsReservedToo(t *testing.T) {
	for name, away := range map[string]func(*rig){
		"starting":    func(r *rig) { r.down("x-0") },
		"terminating": func(r *rig) { fixture.Terminate(r.Pod("x-0"), r.now, time.Minute) },
		"missing":     func(r *rig) { r.Remove(r.Pod("x-0")) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "minority", "abc")
			ready := r.Pod("x-0").DeepCopy()
			away(r)
			r.allows("x-0")
			r.Objects = slices.DeleteFunc(r.Objects, func(o fixture.Object) bool { return o.GetName() == "x-0" })
			r.Add(ready)
			r.refuses("x-1", "pod x-0 was allowed to go")
		})
	}
}

func TestReplicasThatNameAWorkloadDifferentlyStillAgree(t *testing.T) {
	for range 50 {
		r := newRig(t, "minority", "abc")
		before := r.cache
		r.sets[0].Annotations[cluster.GroupAnnotation] = "renamed"
		r.evaluate()
		replicas := []*Guard{r.guard, r.replica(v1.GuardEnforce)}
		replicas[1].options.Latest = func() *engine.Evaluation { return before }

		var allowed atomic.Int32
		var evictions sync.WaitGroup
		for i, replica := range replicas {
			evictions.Go(func() {
				if r.ask(replica, fmt.Sprint("x-", i)).Allowed {
					allowed.Add(1)
				}
			})
		}
		evictions.Wait()
		// If each saw the other's reservation, neither goes.
		if allowed.Load() > 1 || (allowed.Load() == 0 && len(r.leases.byName) != 2) {
			t.Fatalf("%d were allowed, with %d Leases", allowed.Load(), len(r.leases.byName))
		}
	}
}
