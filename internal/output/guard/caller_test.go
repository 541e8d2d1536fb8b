package guard

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

func TestOnlyThePathThatTheWebhookNamesIsAnswered(t *testing.T) {
	r := newRig(t, "minority", "abc")
	for _, path := range []string{"/", "/evictions", "/evictions/", "/evictions/guess", fixture.GuardPath + "/more"} {
		recorder := httptest.NewRecorder()
		r.guard.Handler().ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, bytes.NewReader(reviewOf("x-0"))))
		if recorder.Code != http.StatusNotFound || r.leases.writes > 0 {
			t.Errorf("%s got %d, after %d writes", path, recorder.Code, r.leases.writes)
		}
	}
	r.allows("x-1")
}

func TestANamespaceThatIsNotSelectedTellsNothing(t *testing.T) {
	r := newRig(t, "minority", "abc")
	r.Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "other"}})
	for _, pod := range []string{"x-0", "x-1", "x-2"} {
		r.Pod(pod).Namespace = "other"
	}
	r.sets[0].Namespace = "other"
	r.evaluate()
	r.readFails = errors.New("a request was made")
	inOther := func(request *admissionv1.AdmissionRequest, _ *metav1.DeleteOptions) { request.Namespace = "other" }
	for _, pod := range []string{"x-0", "nobody"} {
		r.refuses(pod, "does not select its namespace", inOther)
	}
}

func TestAGuardThatCannotReadItsWebhookRefuses(t *testing.T) {
	r := newRig(t, "minority", "abc")
	r.Objects = slices.DeleteFunc(r.Objects, func(o fixture.Object) bool { return o.GetName() == "guard" })
	r.Origin.Coverage[cluster.KindValidatingWebhooks] = cluster.KindCoverage{Availability: cluster.Forbidden}
	r.evaluate()
	r.refuses("x-0", "cannot read its ValidatingWebhookConfiguration")
}

func TestAFailedTrialDoesNotQuoteThePath(t *testing.T) {
	failure := `failed calling webhook "guard": Post "https://guard.holdpoint.svc:443/evictions/secret?timeout=5s": EOF`
	if got, want := withoutPath(failure), `failed calling webhook "guard": Post "https://guard.holdpoint.svc:443/...": EOF`; got != want {
		t.Errorf("got %s", got)
	}
}
