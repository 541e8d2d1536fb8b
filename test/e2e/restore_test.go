package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/test/lab"
)

func TestARestoreOfEtcdIsNoticed(t *testing.T) {
	t.Parallel()
	c := startFaultCluster(t)
	// Behind a proxy no connection is ever refused, and the watches can resume.
	s := newFaultScene(t, c, "restored")
	shared := []string{"--kubeconfig", c.Kubeconfig, "--state.configmap=default/restored"}
	direct := lab.Serve(t, append(shared, "-n", s.sick, "--grace=0s", "--gate.clear-after=0s")...)
	restore := c.BackUpEtcd(t)

	// The restored server must not reach these versions by its own writes.
	for i := range 200 {
		c.Create(t, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: fmt.Sprint("filler-", i)}})
	}
	s.swap(t)
	if result := lab.Holdpoint(t, append([]string{"waive", "--all", "--for=1h", "--why=lost in the restore"}, shared...)...); result.Code != 0 {
		t.Fatal(result)
	}
	s.awaitSwap(t)
	awaitNotice(t, direct, "lost in the restore")

	// Requests wait out the restore, as they may at a load balancer, instead of failing.
	restored := make(chan struct{})
	s.proxy.misbehave(t, func(_ http.ResponseWriter, r *http.Request) bool {
		select {
		case <-restored:
		case <-r.Context().Done():
		}
		return false
	})
	restore()
	close(restored)

	awaitVerdict(t, s.open, "safe", http.StatusOK)
	awaitVerdict(t, s.closed, "blocked", http.StatusServiceUnavailable)
	// This takes both the pod's old status and the end of the waiver.
	awaitVerdict(t, direct, "blocked", http.StatusServiceUnavailable)
	s.swap(t)
	s.awaitSwap(t)
}

func TestAnExpiredListStartsAgain(t *testing.T) {
	t.Parallel()
	c := startFaultCluster(t)
	const pods = 250
	for i := range pods {
		c.Create(t, lab.Pod(metav1.NamespaceDefault, fmt.Sprint("web-", i), "node-0"))
	}
	proxy := startFaultProxy(t, c, c.NewUser(t, lab.Rule("*", "*", "list")))
	var expired atomic.Bool
	proxy.misbehave(t, func(w http.ResponseWriter, r *http.Request) bool {
		if !r.URL.Query().Has("continue") || expired.Swap(true) {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusGone)
		_ = json.NewEncoder(w).Encode(failureStatus(http.StatusGone, metav1.StatusReasonExpired))
		return true
	})
	if report := runCheck(t, 0, "--kubeconfig", proxy.kubeconfig); report.Totals.Pods != pods || !expired.Load() {
		t.Errorf("%d pods were read, want %d; a page expired: %t", report.Totals.Pods, pods, expired.Load())
	}
}
