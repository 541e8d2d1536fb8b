package guard

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

const (
	// ProbePod is a pod that does not exist. The guard asks for a dry run of its
	// eviction, and needs the right to evict no other.
	ProbePod = "holdpoint-guard-probe"

	probeEvery   = 10 * time.Second
	probeTimeout = 10 * time.Second
	// failuresToReport lets a replica restart, or the API server, without an alarm.
	failuresToReport = 3
	sweepEvery       = 10 * time.Minute
)

var webhookURL = regexp.MustCompile(`(https://[^/\s"]+)/[^\s"]*`)

// withoutPath is for the API server's errors, which quote the guard's secret path.
func withoutPath(message string) string { return webhookURL.ReplaceAllString(message, "$1/...") }

func probeReply(mode v1.GuardMode) string { return "Holdpoint's guard is in mode " + string(mode) }

// Run checks that the API server calls the guard, and removes idle Leases, until
// ctx ends. A webhook that fails open shows no other sign of being cut off.
func (g *Guard) Run(ctx context.Context) {
	var sweeping sync.WaitGroup
	defer sweeping.Wait()
	sweeping.Go(func() { wait.UntilWithContext(ctx, g.sweep, sweepEvery) })

	failures := 0
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		evaluation := g.options.Latest()
		if evaluation == nil {
			return
		}
		err := g.probe(ctx, evaluation.Snapshot)
		if err == nil {
			failures = 0
			g.unreachable.Store(nil)
			return
		}
		failures++
		if failures >= failuresToReport && g.unreachable.Swap(&err) == nil {
			g.options.Log.Error("The API server does not reach the guard", "err", err)
		}
	}, probeEvery)
}

func (g *Guard) probe(ctx context.Context, snapshot *cluster.Snapshot) error {
	webhook, namespace, err := probeTarget(snapshot, g.options.State.Namespace)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	// A dry run changes nothing, so there is no leadership to confirm.
	reply := g.options.Core.Post().Namespace(namespace).Resource("pods").Name(ProbePod).SubResource("eviction").
		Param("dryRun", metav1.DryRunAll).SetHeader("Content-Type", "application/json").MaxRetries(0).
		Body(probeBody(namespace)).Do(ctx)
	said := func(mode v1.GuardMode) bool {
		return slices.ContainsFunc(reply.Warnings(), func(w utilnet.WarningHeader) bool { return w.Text == probeReply(mode) })
	}
	switch err := reply.Error(); {
	case said(webhook.Guard):
		return nil
	case said(g.options.Mode):
		return fmt.Errorf("the webhook's configuration is labelled %s=%s, but the guard runs with --guard.mode=%s",
			cluster.GuardLabel, webhook.Guard, g.options.Mode)
	case err == nil || apierrors.IsNotFound(err):
		return fmt.Errorf("an eviction in namespace %s was not shown to the guard; check the webhook's Service, port and certificate", namespace)
	default:
		return fmt.Errorf("a trial eviction in namespace %s failed: %s", namespace, withoutPath(err.Error()))
	}
}

func probeBody(namespace string) []byte {
	// A namespace's name holds nothing that JSON would escape.
	return fmt.Appendf(nil, `{"apiVersion":%q,"kind":"Eviction","metadata":{"namespace":%q,"name":%q}}`,
		policyv1.SchemeGroupVersion.String(), namespace, ProbePod)
}

// probeTarget finds this guard's webhook, and a namespace for which it is called.
func probeTarget(snapshot *cluster.Snapshot, own string) (*cluster.Webhook, string, error) {
	for _, kind := range []cluster.Kind{cluster.KindValidatingWebhooks, cluster.KindNamespace} {
		if coverage := snapshot.Coverage.Of(kind); coverage.Availability != cluster.Synced {
			return nil, "", fmt.Errorf("cannot tell which namespaces are guarded, as %s objects are %s", kind.Name(), coverage.Availability)
		}
	}
	webhooks := disruption.GuardWebhooks(snapshot)
	i := slices.IndexFunc(webhooks, func(w *cluster.Webhook) bool { return w.ServiceNamespace == "" || w.ServiceNamespace == own })
	if i < 0 {
		return nil, "", fmt.Errorf("no ValidatingWebhookConfiguration on pods/eviction has the label %s", cluster.GuardLabel)
	}
	for _, namespace := range cluster.All[*cluster.Namespace](snapshot) {
		isWatched := len(snapshot.Namespaces) == 0 || slices.Contains(snapshot.Namespaces, namespace.Name)
		if isWatched && !namespace.Terminating() && disruption.GuardCovers(snapshot, webhooks[i], namespace.Name) {
			return webhooks[i], namespace.Name, nil
		}
	}
	return nil, "", errors.New("the webhook's namespaceSelector selects no namespace that can be guarded")
}
