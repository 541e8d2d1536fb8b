package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/test/lab"
)

// BenchmarkGuard times reviews as the API server would see them, in a cluster of
// 10,000 pods. Each iteration is a drain of 100 guarded pods, so give -benchtime=5x.
func BenchmarkGuard(b *testing.B) {
	const namespaces, sets, stateless, drained = 50, 1000, 7000, 100
	namespaceOf := func(i int) string { return fmt.Sprint("team-", i%namespaces) }
	c := lab.Start(b, lab.Options{})
	eachOf(namespaces, func(i int) { c.Create(b, lab.Namespace(namespaceOf(i))) })
	eachOf(sets, func(i int) { createReadySet(b, c, namespaceOf(i), fmt.Sprint("db", i), "minority", 3) })
	eachOf(stateless, func(i int) {
		c.Create(b, lab.Pod(namespaceOf(i), fmt.Sprint("web-", i), fmt.Sprint("node-", i%100), func(pod *corev1.Pod) {
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "web", UID: "web", Controller: new(true)}}
		}))
	})
	s := startGuards(b, c, "guard", "enforce")
	s.awaitPods(b, 3*sets+stateless)
	review := s.reviewer(b)

	var unguarded, guarded []time.Duration
	for next := 0; b.Loop(); next += drained {
		for i := range 1000 {
			unguarded = append(unguarded, review(namespaceOf(i), fmt.Sprint("web-", i)))
		}
		// kubectl drain sends 10 evictions at once, and then 5 a second.
		took := make([]time.Duration, drained)
		var evictions sync.WaitGroup
		evictions.Add(drained)
		for i := range drained {
			time.AfterFunc(time.Duration(max(i-9, 0))*time.Second/5, func() {
				defer evictions.Done()
				set := (next + i) % sets
				took[i] = review(namespaceOf(set), fmt.Sprint("db", set, "-0"))
			})
		}
		evictions.Wait()
		guarded = append(guarded, took...)
	}
	for name, times := range map[string][]time.Duration{"unguarded": unguarded, "guarded": guarded} {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, name+"-p50-ms")
		b.ReportMetric(times[len(times)*99/100].Seconds()*1000, name+"-p99-ms")
	}
}

// reviewer returns a function that times one review, which must be allowed.
func (s *guardSite) reviewer(b *testing.B) func(namespace, pod string) time.Duration {
	b.Helper()
	authority, err := os.ReadFile(s.certFile)
	if err != nil {
		b.Fatal(err)
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(authority)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, ForceAttemptHTTP2: true}}
	return func(namespace, pod string) time.Duration {
		body := fmt.Sprintf(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "CREATE",
			"resource": {"version": "v1", "resource": "pods"}, "subResource": "eviction", "namespace": %q, "name": %q, "object": {}}}`, namespace, pod)
		request, _ := http.NewRequestWithContext(b.Context(), http.MethodPost, "https://"+s.addresses[0]+guardPath, strings.NewReader(body))
		began := time.Now()
		response, err := client.Do(request)
		if err != nil {
			b.Error(err)
			return 0
		}
		defer response.Body.Close()
		if answer, _ := io.ReadAll(response.Body); !strings.Contains(string(answer), `"allowed":true`) {
			b.Errorf("pod %s: %s", pod, answer)
		}
		return time.Since(began)
	}
}
