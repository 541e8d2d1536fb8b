package main

import (
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// churn is a stream of updates to the pods of some namespaces.
type churn struct{ perSecond, namespaces int }

func (b *bench) inOneNamespace() churn { return churn{20, 1} }
func (b *bench) everywhere() churn     { return churn{50, b.fleet.namespaces} }

// flap flips the readiness of stateless pods for a period, so that every
// update changes a record and none can be ignored.
func (b *bench) flap(c churn, period time.Duration) {
	var wg sync.WaitGroup
	defer wg.Wait()
	sent := 0
	began := time.Now()
	every(b.t, time.Second/time.Duration(c.perSecond), period, func(int) {
		// A ticker drops the ticks that a busy machine misses.
		for ; sent < int(time.Since(began).Seconds()*float64(c.perSecond)); sent++ {
			deployment, replica := sent%c.namespaces, sent/c.namespaces%replicasPerDeployment
			ready := sent/(c.namespaces*replicasPerDeployment)%2 == 1
			wg.Go(func() { b.setReady(b.fleet.namespace(deployment), statelessPodName(deployment, replica), ready) })
		}
	})
}

func (b *bench) setReady(namespace, pod string, ready bool) {
	status := corev1.ConditionFalse
	if ready {
		status = corev1.ConditionTrue
	}
	patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","status":%q,"lastTransitionTime":%q}]}}`, status, time.Now().UTC().Format(time.RFC3339))
	_, err := b.cluster.Client.CoreV1().Pods(namespace).Patch(b.t.Context(), pod, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	must(b.t, err)
}

// measureCost returns the cores that each subject uses under churn. It is a run of its
// own because measuring delays takes far more scrapes than Prometheus makes.
func (b *bench) measureCost(c churn, period time.Duration, subjects ...*subject) []float64 {
	before, began := make([]time.Duration, len(subjects)), time.Now()
	for i, s := range subjects {
		before[i] = processorTime(b.t, s.PID())
	}
	var wg sync.WaitGroup
	wg.Go(func() { b.flap(c, period) })
	b.scrape(subjects, period)
	wg.Wait()
	cores := make([]float64, len(subjects))
	for i, s := range subjects {
		cores[i] = (processorTime(b.t, s.PID()) - before[i]).Seconds() / time.Since(began).Seconds()
	}
	return cores
}

// measureDelays makes a replica of one StatefulSet after another unready, under
// churn, and times each from the request to the scrape that shows its finding.
func (b *bench) measureDelays(s *subject, period time.Duration) []time.Duration {
	const poll, pollsPerProbe, patience = 100 * time.Millisecond, 2, 10 * time.Second
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { b.flap(b.everywhere(), period) })

	var delays []time.Duration
	waiting, next := map[string]time.Time{}, 0
	collect := func() {
		body := s.fetch(b.t)
		for line := range strings.Lines(body) {
			if !strings.HasPrefix(line, "holdpoint_finding{") || !strings.Contains(line, `reason="ReplicaUnavailable"`) {
				continue
			}
			_, name, _ := strings.Cut(line, `workload="`)
			name, _, _ = strings.Cut(name, `"`)
			if since, ok := waiting[name]; ok {
				delays = append(delays, time.Since(since))
				delete(waiting, name)
			}
		}
	}
	every(b.t, poll, period, func(i int) {
		if i%pollsPerProbe == 0 && next < b.fleet.sets {
			waiting[setName(next)] = time.Now()
			b.setReady(b.fleet.namespace(next), setName(next)+"-0", false)
			next++
		}
		collect()
	})
	for deadline := time.Now().Add(patience); len(waiting) > 0; time.Sleep(poll) {
		if collect(); time.Now().After(deadline) {
			b.t.Fatalf("%d changes never reached /metrics", len(waiting))
		}
	}
	return delays
}

// underChurn is how Holdpoint fares while pods change in every namespace.
type underChurn struct {
	churn
	cores  float64
	delays []time.Duration
}

func (b *bench) measureChurn(s *subject, period time.Duration) underChurn {
	return underChurn{b.everywhere(), b.measureCost(b.everywhere(), period, s)[0], b.measureDelays(s, period)}
}

func (u underChurn) rows() [][]string {
	return [][]string{
		{fmt.Sprintf("Processor use at %d pod updates a second in all namespaces", u.perSecond), fmt.Sprintf("%.3f cores", u.cores)},
		{fmt.Sprintf("API change to `/metrics` at that rate, p99 of %d", len(u.delays)), fmt.Sprintf("%.2f s", percentile(u.delays, 99).Seconds())},
	}
}
