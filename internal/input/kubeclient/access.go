package kubeclient

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CanI asks the API server, as `kubectl auth can-i` does, whether the client's
// own credentials may do something to a resource.
func CanI(ctx context.Context, client Interface, attributes authorizationv1.ResourceAttributes) (bool, error) {
	return review(ctx, client, authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &attributes})
}

// CanIGetPath is CanI for a path that is no resource, such as /metrics.
func CanIGetPath(ctx context.Context, client Interface, path string) (bool, error) {
	attributes := authorizationv1.NonResourceAttributes{Verb: "get", Path: path}
	return review(ctx, client, authorizationv1.SelfSubjectAccessReviewSpec{NonResourceAttributes: &attributes})
}

func review(ctx context.Context, client Interface, spec authorizationv1.SelfSubjectAccessReviewSpec) (bool, error) {
	answer, err := client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
	return err == nil && answer.Status.Allowed, err
}
