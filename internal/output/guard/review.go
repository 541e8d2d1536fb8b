package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

const (
	// maxReviewBytes is ample: a review of an eviction is about a kilobyte, and
	// only the caller's groups make it longer.
	maxReviewBytes = 1 << 20
	// deadline leaves time to answer within the webhook's timeoutSeconds of 5.
	// A late answer would count as a failed call, and let the eviction through.
	deadline = 4 * time.Second
	// maxMessage keeps a refusal readable, and within what an Event holds.
	maxMessage = 800
	// maxWarning is the length beyond which the API server may cut a warning.
	maxWarning = 256
)

// request is what the guard needs of an eviction.
type request struct {
	namespace, pod, user string
	// uid is the pod's, if the eviction has that precondition.
	uid    types.UID
	dryRun bool
}

// Handler answers at the paths that the guard's webhooks name.
func (g *Guard) Handler() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /", g.serveReview)
	return routes
}

func (g *Guard) serveReview(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(r.Context(), deadline)
	defer cancel()
	evaluation, webhooks, isStranger := g.authenticate(ctx, r.URL.Path)
	if isStranger {
		http.NotFound(w, r)
		return
	}
	review, eviction, err := decodeReview(http.MaxBytesReader(w, r.Body, maxReviewBytes))
	if err != nil {
		g.metrics.reviewed(resultMalformed, time.Since(began))
		if _, oversized := errors.AsType[*http.MaxBytesError](err); oversized {
			http.Error(w, "the AdmissionReview is larger than 1 MiB", http.StatusRequestEntityTooLarge)
			return
		}
		http.Error(w, printable(err.Error(), maxMessage), http.StatusBadRequest)
		return
	}

	answer := g.judge(ctx, evaluation, webhooks, eviction)
	g.record(eviction, answer)
	g.metrics.reviewed(answer.result, time.Since(began))

	response := g.respond(answer)
	response.UID = review.Request.UID
	w.Header().Set("Content-Type", "application/json")
	// An error here means that the API server has hung up.
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
}

func decodeReview(body io.Reader) (*admissionv1.AdmissionReview, request, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, request{}, fmt.Errorf("cannot read the AdmissionReview: %w", err)
	}
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(data, &review); err != nil {
		return nil, request{}, fmt.Errorf("the body is not an AdmissionReview in JSON: %w", err)
	}
	if review.GroupVersionKind() != admissionv1.SchemeGroupVersion.WithKind("AdmissionReview") || review.Request == nil {
		return nil, request{}, errors.New("the body must be an admission.k8s.io/v1 AdmissionReview with a request")
	}
	eviction, err := decodeEviction(review.Request)
	return &review, eviction, err
}

func decodeEviction(r *admissionv1.AdmissionRequest) (request, error) {
	isEviction := r.Resource.Group == "" && r.Resource.Resource == "pods" && r.SubResource == "eviction" && r.Operation == admissionv1.Create
	if !isEviction {
		return request{}, errors.New("the guard reviews only CREATE on pods/eviction; correct the rules of its ValidatingWebhookConfiguration")
	}
	if r.UID == "" || r.Name == "" || len(validation.IsDNS1123Label(r.Namespace)) > 0 {
		return request{}, errors.New("the request needs a uid, a name and a valid namespace")
	}
	var eviction policyv1.Eviction
	if err := json.Unmarshal(r.Object.Raw, &eviction); err != nil {
		return request{}, fmt.Errorf("the request's object is not an Eviction: %w", err)
	}
	options := ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{})
	decoded := request{
		namespace: r.Namespace, pod: r.Name, user: r.UserInfo.Username,
		// kubectl drain --dry-run=server says so only in the Eviction.
		dryRun: ptr.Deref(r.DryRun, false) || len(options.DryRun) > 0,
	}
	if options.Preconditions != nil {
		decoded.uid = ptr.Deref(options.Preconditions.UID, "")
	}
	return decoded, nil
}

// respond refuses with 429 and nothing else, since any other code aborts a
// drain. It names no time to retry after, which would make kubectl retry in
// silence and overrun its own --timeout.
func (g *Guard) respond(a answer) *admissionv1.AdmissionResponse {
	switch {
	case a.result == resultProbe:
		return &admissionv1.AdmissionResponse{Allowed: true, Warnings: []string{probeReply(g.options.Mode)}}
	case !a.refuses():
		return &admissionv1.AdmissionResponse{Allowed: true}
	case g.options.Mode != v1.GuardEnforce:
		return &admissionv1.AdmissionResponse{Allowed: true, Warnings: []string{printable("Holdpoint's guard would refuse this: "+a.why, maxWarning)}}
	}
	return &admissionv1.AdmissionResponse{Result: &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusTooManyRequests, Reason: metav1.StatusReasonTooManyRequests,
		Message: printable(a.why, maxMessage),
	}}
}

func printable(text string, limit int) string {
	return finding.Truncate(finding.Printable(text), limit)
}
