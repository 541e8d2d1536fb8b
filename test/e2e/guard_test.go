package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/test/lab"
)

// createReadySet does the controllers' part, in a cluster that has none.
func createReadySet(t lab.T, c *lab.Cluster, namespace, name, tolerates string, replicas int32) {
	set := lab.StatefulSet(namespace, name, replicas)
	set.Annotations = map[string]string{"holdpoint.io/tolerates": tolerates}
	c.Create(t, set)
	for i := range replicas {
		c.Create(t, lab.Pod(namespace, fmt.Sprint(name, "-", i), fmt.Sprint("node-", i), lab.Running(lab.PodState{}, time.Now()), func(pod *corev1.Pod) {
			pod.Labels = set.Spec.Template.Labels
			pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
		}))
	}
}

// evictTogether asks for every pod of a set at once, and returns how many the API
// server then shows as terminating, with the refusals.
func evictTogether(t *testing.T, c *lab.Cluster, namespace, set string, replicas int32) (gone int, refusals []error) {
	t.Helper()
	answers := make([]error, replicas)
	var evictions sync.WaitGroup
	for i := range answers {
		evictions.Go(func() { answers[i] = evictPod(t, c.Client, namespace, fmt.Sprint(set, "-", i)) })
	}
	evictions.Wait()
	for _, err := range answers {
		if err != nil {
			refusals = append(refusals, err)
		}
	}
	pods := moveMust(c.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: lab.AppLabel + "=" + set}))(t)
	for i := range pods.Items {
		if pods.Items[i].DeletionTimestamp != nil {
			gone++
		}
	}
	return gone, refusals
}

func TestSimultaneousEvictionsNeverTakeMoreThanAGroupTolerates(t *testing.T) {
	t.Parallel()
	const rounds, namespace = 200, "rounds"
	shapes := []struct {
		tolerates string
		replicas  int32
		spares    int
	}{{"minority", 3, 1}, {"all-but-one", 2, 1}, {"minority", 3, 1}, {"2", 4, 2}}
	c := lab.Start(t, lab.Options{})
	s := startGuards(t, c, "guard", "enforce")
	c.Create(t, s.namespace(namespace))
	eachOf(rounds, func(round int) {
		shape := shapes[round%len(shapes)]
		createReadySet(t, c, namespace, fmt.Sprint("db", round), shape.tolerates, shape.replicas)
	})
	s.awaitPods(t, 3*rounds)

	var took time.Duration
	cutOff := 0
	for round := range rounds {
		shape, kills := shapes[round%len(shapes)], round%25 == 24
		killed := make(chan struct{})
		if kills {
			// Each kill falls at a later point of the call, going by how long the last took.
			time.AfterFunc(took*time.Duration(round)/rounds, func() {
				s.exporters[1].Kill()
				close(killed)
			})
		}
		began := time.Now()
		gone, refusals := evictTogether(t, c, namespace, fmt.Sprint("db", round), shape.replicas)
		took = time.Since(began)
		if gone > shape.spares || (gone < shape.spares && !kills) {
			t.Errorf("round %d: %d of %d went, want %d: %v", round, gone, shape.replicas, shape.spares, refusals)
		}
		for _, refusal := range refusals {
			switch {
			case apierrors.IsTooManyRequests(refusal):
			case kills:
				cutOff++
			default:
				t.Errorf("round %d: a refusal is not 429: %v", round, refusal)
			}
		}
		if kills {
			<-killed
			s.exporters[1].Restart(t)
			s.exporters[1].WaitReady(t)
		}
	}
	t.Logf("the kills cut %d calls off", cutOff)
	if cutOff == 0 {
		t.Error("no kill fell during a call")
	}
}

func TestAnAuditingGuard(t *testing.T) {
	t.Parallel()
	const namespace = "shop"
	c := lab.Start(t, lab.Options{})
	s := startGuards(t, c, "guard", "audit")
	c.Create(t, s.namespace(namespace))
	createReadySet(t, c, namespace, "db", "minority", 3)
	s.awaitPods(t, 3)

	t.Run("refuses nothing, and says what it would", func(t *testing.T) {
		if gone, refusals := evictTogether(t, c, namespace, "db", 3); gone != 3 {
			t.Errorf("only %d went: %v", gone, refusals)
		}
		awaitGuardEvent(t, c, namespace, "EvictionWouldBeHeld", "must wait: pod db-")
	})

	// The API server goes on trusting only the old certificate.
	t.Run("serves a rotated certificate, and notices that it is cut off", func(t *testing.T) {
		exporter := s.exporters[1]
		if err := exporter.Scrape(t).Expect(1, "holdpoint_guard_reachable"); err != nil {
			t.Error(err)
		}
		certFile, keyFile := lab.Certificate(t)
		trusted := x509.NewCertPool()
		trusted.AppendCertsFromPEM(moveMust(os.ReadFile(certFile))(t))
		for from, to := range map[string]string{certFile: s.certFile, keyFile: s.keyFile} {
			if err := os.Rename(from, to); err != nil {
				t.Fatal(err)
			}
		}
		dialer := tls.Dialer{Config: &tls.Config{RootCAs: trusted}}
		_ = moveMust(dialer.DialContext(t.Context(), "tcp", s.addresses[0]))(t).Close()

		c.Kubectl(t, "patch", "validatingwebhookconfiguration", s.name, "--type=json",
			"-p", `[{"op": "replace", "path": "/webhooks/0/failurePolicy", "value": "Ignore"}]`)
		s.exporters[0].Kill()
		s.exporters[0].Restart(t)
		exporter.WaitFor(t, "the guard to be unreachable", func() error { return exporter.Scrape(t).Expect(0, "holdpoint_guard_reachable") })
		if page := exporter.Get(t, "/").Body; !strings.Contains(page, "was not shown to the guard") {
			t.Errorf("the page does not say so:\n%s", page)
		}
	})
}

func awaitGuardEvent(t *testing.T, c *lab.Cluster, namespace, reason, words string) {
	t.Helper()
	lab.Eventually(t, "an Event "+reason, func() error {
		events, err := c.Client.CoreV1().Events(namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
		if err == nil && !strings.Contains(events.String(), words) {
			return fmt.Errorf("none says %q: %v", words, events.Items)
		}
		return err
	})
}
