package upgrade

import (
	"context"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
)

type right = authorizationv1.ResourceAttributes

func drainRights() []right {
	return []right{
		{Verb: "get", Resource: "nodes"}, {Verb: "list", Resource: "nodes"}, {Verb: "watch", Resource: "nodes"}, {Verb: "patch", Resource: "nodes"},
		{Verb: "list", Resource: "pods"}, {Verb: "watch", Resource: "pods"}, {Verb: "create", Resource: "pods", Subresource: "eviction"},
		{Verb: "list", Group: "apps", Resource: "statefulsets"}, {Verb: "watch", Group: "apps", Resource: "statefulsets"},
	}
}

func upgradeRights(leaseNamespace string) []right {
	lease := func(verb, namespace, name string) right {
		return right{Verb: verb, Group: coordinationv1.GroupName, Resource: "leases", Namespace: namespace, Name: name}
	}
	return append(drainRights(), right{Verb: "create", Resource: "events", Namespace: metav1.NamespaceDefault}, lease("get", corev1.NamespaceNodeLease, ""),
		lease("create", leaseNamespace, ""), lease("get", leaseNamespace, leaseName), lease("update", leaseNamespace, leaseName))
}

// checkRights names every right that is missing.
func checkRights(ctx context.Context, client kubeclient.Interface, rights []right) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var missing []string
	for _, needed := range rights {
		allowed, err := kubeclient.CanI(ctx, client, needed)
		if err != nil {
			return fmt.Errorf("cannot check your rights: %w", err)
		}
		if allowed {
			continue
		}
		words := needed.Verb + " " + strings.TrimSuffix(needed.Resource+"/"+needed.Subresource, "/")
		if needed.Namespace != "" {
			words += " in namespace " + needed.Namespace
		}
		missing = append(missing, words)
	}
	if missing != nil {
		return fmt.Errorf("nothing was changed, as you lack the right to %s", strings.Join(missing, ", "))
	}
	return nil
}
