package kubeauth

import (
	"context"
	"fmt"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
)

// standardMetricsPath is what RBAC is asked about, wherever metrics are served.
// Everybody may get some other paths, such as /version.
const standardMetricsPath = "/metrics"

// A right is what RBAC must grant a caller.
type right string

const (
	// readMetrics is the right that Prometheus usually has already.
	readMetrics right = "get the non-resource URL /metrics"
	// readReports names a resource that exists only in RBAC. The request's own
	// path will not do: Kubernetes lets every authenticated user get /api/*.
	readReports right = "get reports.holdpoint.io"
)

// rightsTo returns the rights of which a caller needs one to get a path.
func (g *Guard) rightsTo(path string) []right {
	switch {
	case path != g.metricsPath:
		return []right{readReports}
	case path == standardMetricsPath:
		return []right{readMetrics}
	}
	// A scraper of another path may have been granted either right.
	return []right{readMetrics, readReports}
}

// review returns an error only if the API server gave no answer.
func review(ctx context.Context, client kubeclient.Interface, token string, right right) (answer, error) {
	identity, err := client.AuthenticationV1().TokenReviews().Create(ctx,
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return answer{}, fmt.Errorf("create tokenreviews: %w", err)
	}
	if !identity.Status.Authenticated {
		return answer{http.StatusUnauthorized, "The API server does not accept this token."}, nil
	}
	user := identity.Status.User
	access, err := client.AuthorizationV1().SubjectAccessReviews().Create(ctx, accessReview(user, right), metav1.CreateOptions{})
	if err != nil {
		return answer{}, fmt.Errorf("create subjectaccessreviews: %w", err)
	}
	if !access.Status.Allowed {
		return answer{http.StatusForbidden, fmt.Sprintf("User %q may not %s.", user.Username, right)}, nil
	}
	return answer{status: http.StatusOK}, nil
}

func accessReview(user authenticationv1.UserInfo, right right) *authorizationv1.SubjectAccessReview {
	spec := authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups,
		Extra: make(map[string]authorizationv1.ExtraValue, len(user.Extra)),
	}
	// OpenShift carries a token's scopes here; without them it would count for more than it should.
	for key, values := range user.Extra {
		spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if right == readMetrics {
		spec.NonResourceAttributes = &authorizationv1.NonResourceAttributes{Verb: "get", Path: standardMetricsPath}
	} else {
		spec.ResourceAttributes = &authorizationv1.ResourceAttributes{Verb: "get", Group: "holdpoint.io", Resource: "reports"}
	}
	return &authorizationv1.SubjectAccessReview{Spec: spec}
}
