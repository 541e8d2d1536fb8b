package e2e

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	reviewv1 "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/test/lab"
)

// Pods here turn Ready in the very moment in which they are evicted. A guard that
// lets a starting pod go unreserved then takes it for a peer that is staying.
func TestEvictionsOfStartingPodsNeverCostAMajority(t *testing.T) {
	t.Parallel()
	const rounds, namespace = 120, "churn"
	c := lab.Start(t, lab.Options{})
	s := startGuards(t, c, "guard", "enforce")
	c.Create(t, s.namespace(namespace))
	setReady := func(pod string, status corev1.ConditionStatus) {
		patch := fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":%q}]}}`, status)
		if _, err := c.Client.CoreV1().Pods(namespace).Patch(t.Context(), pod, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, "status"); err != nil {
			t.Error(err)
		}
	}
	eachOf(rounds, func(round int) {
		createReadySet(t, c, namespace, fmt.Sprint("db", round), "minority", 3)
		setReady(fmt.Sprint("db", round, "-0"), corev1.ConditionFalse)
	})
	s.awaitPods(t, 3*rounds)
	// A slow webhook stands for the time between the guard's answer and the deletion.
	held, release := s.holdEvictions(t, namespace, `request.name.endsWith("-0")`)

	for round := range rounds {
		pod := func(ordinal int) string { return fmt.Sprint("db", round, "-", ordinal) }
		starting := make(chan error, 1)
		go func() { starting <- evictPod(t, c.Client, namespace, pod(0)) }()
		<-held
		if round%2 == 0 {
			lab.Eventually(t, "the guard to have answered", func() error { return expectText(s.reservations(t), `"`+pod(0)+`"`) })
		}
		setReady(pod(0), corev1.ConditionTrue)
		peer := evictPod(t, c.Client, namespace, pod(1))
		release <- struct{}{}
		if first := <-starting; (first == nil) == (peer == nil) {
			t.Errorf("round %d: exactly one should go; the starting pod got %v, and its peer %v", round, first, peer)
		}
	}
}

// holdEvictions adds a webhook that allows each eviction only when it is released.
func (s *guardSite) holdEvictions(t *testing.T, namespace, condition string) (held <-chan struct{}, release chan<- struct{}) {
	t.Helper()
	arrived, released, called := make(chan struct{}), make(chan struct{}), atomic.Bool{}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review reviewv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			t.Error(err)
			return
		}
		called.Store(true)
		if review.Request.Name != "absent-0" {
			arrived <- struct{}{}
			<-released
		}
		review.Response = &reviewv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(server.Close)
	webhook := evictionWebhook("slow.example.com", server.Listener.Addr().String(), corev1.LabelMetadataName, namespace, condition)
	webhook.ClientConfig.CABundle = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	webhook.TimeoutSeconds = new(int32(30))
	s.Create(t, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "slow"}, Webhooks: []admissionv1.ValidatingWebhook{webhook}})
	lab.Eventually(t, "the slow webhook to be called", func() error {
		if err := evictPod(t, s.Client, namespace, "absent-0", metav1.DryRunAll); !called.Load() {
			return fmt.Errorf("it was not: %w", err)
		}
		return nil
	})
	return arrived, released
}

// reservations returns those of all the guard's Leases.
func (s *guardSite) reservations(t *testing.T) string {
	t.Helper()
	var all strings.Builder
	for _, lease := range moveMust(s.Client.CoordinationV1().Leases(s.name).List(t.Context(), metav1.ListOptions{}))(t).Items {
		all.WriteString(lease.Annotations["holdpoint.io/reservations"])
	}
	return all.String()
}
