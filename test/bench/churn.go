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

const updatesPerSecond = 50

// churn flips the readiness of stateless pods for a period, so that every
// update changes a record and none can be ignored.
func (b *bench) churn(period time.Duration) {
	const flapping = 101 // Odd, so that each pod alternates.
	var wg sync.WaitGroup
	defer wg.Wait()
	sent := 0
	began := time.Now()
	every(b.t, time.Second/updatesPerSecond, period, func(int) {
		// A ticker drops the ticks that a busy machine misses.
		for ; sent < int(time.Since(began).Seconds()*updatesPerSecond); sent++ {
			pod, ready := sent%flapping, sent%2 == 0
			deployment := pod % b.fleet.deployments
			name := statelessPodName(deployment, pod/b.fleet.deployments%replicasPerDeployment)
			wg.Go(func() { b.setReady(b.fleet.namespace(deployment), name, ready) })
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

// measureCost returns the cores that s uses under churn. It is a run of its own
// because measuring delays takes far more scrapes than Prometheus makes.
func (b *bench) measureCost(s *subject, period time.Duration) float64 {
	before, began := processorTime(b.t, s.PID()), time.Now()
	var wg sync.WaitGroup
	wg.Go(func() { b.churn(period) })
	every(b.t, scrapeInterval, period, func(int) { s.fetch(b.t) })
	wg.Wait()
	return (processorTime(b.t, s.PID()) - before).Seconds() / time.Since(began).Seconds()
}

// measureDelays makes a replica of one StatefulSet after another unready, under
// churn, and times each from the request to the scrape that shows its finding.
func (b *bench) measureDelays(s *subject, period time.Duration) []time.Duration {
	const poll, pollsPerProbe, patience = 100 * time.Millisecond, 2, 10 * time.Second
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { b.churn(period) })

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
