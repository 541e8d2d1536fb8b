package site

import (
	"context"
	"fmt"
	"slices"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/guard"
)

// newGuard returns a guard that judges by a Watcher's evaluations.
func (s *Site) newGuard(w *Watcher, o GatekeeperOptions, events record.EventRecorder) *guard.Guard {
	client := s.Connection.Client
	return guard.New(guard.Options{
		Mode: o.GuardMode, ExemptUsers: o.GuardExemptUsers, State: s.State,
		Latest: w.evaluation, CatchUp: w.Loop.CatchUp, Read: s.Connection.API.Read, Members: s.Members,
		Leases: client.CoordinationV1().Leases(s.State.Namespace), Core: client.CoreV1().RESTClient(),
		Now: time.Now, Events: events, Registerer: o.Metrics.Registry, Log: s.Log,
	})
}

// removeGuard removes the webhook's configuration, which would otherwise go on
// calling pods that are gone, and then the Leases. An account that may not list
// them is told so: most installations have no guard, so that is no failure.
func (c *cleaner) removeGuard(ctx context.Context, state types.NamespacedName) {
	configurations := c.Connection.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	list, err := configurations.List(ctx, metav1.ListOptions{LabelSelector: cluster.GuardLabel})
	if err != nil {
		c.noteUnlisted(fmt.Errorf("cannot list the guard's ValidatingWebhookConfigurations: %w", err))
		list = &admissionregistrationv1.ValidatingWebhookConfigurationList{}
	}
	for i := range list.Items {
		configuration := &list.Items[i]
		if !callsGuardIn(configuration, state.Namespace) {
			continue
		}
		err := configurations.Delete(ctx, configuration.Name, *metav1.NewPreconditionDeleteOptions(string(configuration.UID)))
		if !apierrors.IsNotFound(err) {
			c.note("ValidatingWebhookConfiguration "+configuration.Name, err == nil, err)
		}
	}

	removed, err := guard.RemoveLeases(ctx, c.Connection.Client.CoordinationV1().Leases(state.Namespace), state)
	c.note(finding.Plural(removed, "Lease")+" of the guard", removed > 0, nil)
	if err != nil {
		c.noteUnlisted(err)
	}
}

func (c *cleaner) noteUnlisted(err error) {
	if apierrors.IsForbidden(err) {
		c.tell(fmt.Sprintf("If the guard was on, run this again with more rights: %v.", err))
		return
	}
	c.note("", false, err)
}

// callsGuardIn spares the guard of an installation in another namespace.
func callsGuardIn(configuration *admissionregistrationv1.ValidatingWebhookConfiguration, namespace string) bool {
	return !slices.ContainsFunc(configuration.Webhooks, func(webhook admissionregistrationv1.ValidatingWebhook) bool {
		service := webhook.ClientConfig.Service
		return service != nil && service.Namespace != namespace
	})
}
