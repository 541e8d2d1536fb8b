package captures_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/captures"
)

// slowRollout plays a timeline, which has the resource and its budgets but no
// pods, over a healthy capture. It replaces a pod whenever the resource says
// that one is away, and lets each take eight minutes.
type slowRollout struct {
	*exporter
	// pods are replaced in turn. away is the one that is not Ready, or "".
	pods     []string
	away     string
	replaced int
	fired    []string
}

func TestNothingFiresDuringAnOperatorsSlowRollout(t *testing.T) {
	t.Parallel()
	readyIs := func(want float64, path ...string) func(object) bool {
		return func(o object) bool { return field(o, path...) == want }
	}
	for name, tc := range map[string]struct {
		over, kind, pods string
		// from and until are the minutes and seconds between which the timeline is
		// neither an installation nor a shutdown.
		from, until string
		allReady    func(resource object) bool
	}{
		"cnpg-hibernated":  {"cnpg-healthy", "Cluster", "Pod/pg", "12:06", "13:20", readyIs(3, "status", "readyInstances")},
		"cnpg-cordoned":    {"cnpg-cordoned", "Cluster", "Pod/pg", "20:25", "59:59", readyIs(3, "status", "readyInstances")},
		"eck-rolling-done": {"eck-healthy", "Elasticsearch", "Pod/search", "18:32", "59:59", readyIs(3, "status", "availableNodes")},
		"promop-rolling":   {"promop-healthy", "Prometheus", "Pod/prometheus-main", "09:07", "59:59", readyIs(2, "status", "availableReplicas")},
		"pgo-shutdown": {"pgo-healthy", "PostgresCluster", "Pod/hippo-main", "45:20", "45:57", func(o object) bool {
			return field(o, "status", "instances").([]any)[0].(object)["readyReplicas"] == 3.0
		}},
		"rabbitmq-scaled-to-zero": {"rabbitmq-healthy", "RabbitmqCluster", "Pod/mq", "18:24", "19:33", func(o object) bool {
			return !strings.Contains(fmt.Sprint(field(o, "status", "conditions")), "NotAllPodsReady")
		}},
		"zalando-replicas-broken": {"zalando-healthy", "postgresql", "Pod/acid-db", "29:31", "59:59", func(o object) bool {
			return field(o, "status", "PostgresClusterStatus") != "Updating"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newSlowRollout(t, tc.over, tc.pods)
			for _, c := range operatorTimeline(t, name) {
				at := c.At.Format("04:05")
				if at < tc.from || at > tc.until {
					continue
				}
				if c.Object["kind"] == tc.kind && tc.allReady(c.Object) {
					// This operator's status does not count pods, so the others take their turns here.
					for tc.kind == "postgresql" && r.away != "" && r.replaced < len(r.pods) {
						r.bringBack()
						r.takeAway()
					}
					r.bringBack()
				} else if c.Object["kind"] == tc.kind && r.away == "" {
					r.takeAway()
				}
				r.put(c.Object)
				r.wait(time.Second)
			}
			if r.away != "" {
				r.wait(8 * time.Minute)
			}
			if r.replaced == 0 || r.fired != nil {
				t.Errorf("%d pods were replaced, and these fired: %q", r.replaced, r.fired)
			}
		})
	}
}

func TestReplacingOnePodOverAndOverIsNoProgress(t *testing.T) {
	t.Parallel()
	r := newSlowRollout(t, "cnpg-healthy", "Pod/pg-3")
	r.set("Cluster", "status phase", "Upgrading cluster")
	for range 6 {
		r.set("Cluster", "status conditions Ready lastTransitionTime", stamp(r.now))
		r.takeAway()
		r.bringBack()
	}
	if !slices.Contains(r.fired, string(finding.ActionStuck)) {
		t.Errorf("these fired: %q; want ActionStuck", r.fired)
	}
}

func newSlowRollout(t *testing.T, capture, pods string) *slowRollout {
	r := &slowRollout{exporter: &exporter{dump: loadOperator(t, capture)}}
	r.policy.OneShot, r.policy.Grace = false, nil
	// The capture's Leases and cordon belong to its own moment.
	r.objects = slices.DeleteFunc(r.objects, func(o object) bool { return o["kind"] == "Lease" })
	r.set("Node", "spec", "{}")
	for _, pod := range r.all(pods) {
		r.pods = append(r.pods, nameOf(pod))
	}
	r.wait(time.Second)
	return r
}

func operatorTimeline(t *testing.T, name string) []change {
	text, err := captures.Capture{Name: name}.Timeline()
	if err != nil {
		t.Fatal(err)
	}
	var changes []change
	for line := range bytes.Lines(text) {
		var c change
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		changes = append(changes, c)
	}
	return changes
}

func field(o object, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o, path...)
	return value
}

func (r *slowRollout) put(o object) {
	i := slices.IndexFunc(r.objects, func(old object) bool { return old["kind"] == o["kind"] && nameOf(old) == nameOf(o) })
	if i >= 0 {
		r.objects[i], r.current = o, nil
	}
}

func (r *slowRollout) takeAway() {
	r.away = r.pods[r.replaced%len(r.pods)]
	r.replaced++
	r.starting(r.away, 0)
	for _, o := range r.objects {
		if o["kind"] == "StatefulSet" && slices.Contains(r.pods, nameOf(o)+"-0") {
			put(o, []string{"status", "updateRevision"}, "new")
		}
	}
	r.set("Pod/"+r.away, "metadata labels controller-revision-hash", "new")
	r.current = nil
}

func (r *slowRollout) bringBack() {
	if r.away == "" {
		return
	}
	r.wait(8 * time.Minute)
	r.ready(r.away, "True", r.now)
	r.away, r.current = "", nil
	r.wait(time.Second)
}

// wait evaluates at least once a minute, and notes the blockers that fire.
func (r *slowRollout) wait(period time.Duration) {
	for end := r.now.Add(period); r.now.Before(end); r.now = r.now.Add(min(period, time.Minute)) {
		for _, f := range r.evaluate().Findings {
			// A missing PodDisruptionBudget is a standing warning, and not the rollout's doing.
			if f.State == v1.Firing && f.Reason != finding.BudgetMissing && !slices.Contains(r.fired, string(f.Reason)) {
				r.fired = append(r.fired, string(f.Reason))
			}
		}
	}
}
