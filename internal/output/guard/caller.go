package guard

import (
	"context"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// authenticate returns the guard's webhooks that name a path. A managed control
// plane presents no certificate, so knowing the path is what marks a caller as
// the API server.
//
// While the webhooks cannot be read there are none, and the caller is not known
// to be a stranger. It is then refused in words that tell nothing of the cluster,
// since a 404 would let its evictions through.
func (g *Guard) authenticate(ctx context.Context, path string) (evaluation *engine.Evaluation, webhooks []*cluster.Webhook, isStranger bool) {
	evaluation = g.options.Latest()
	// The API server may have learnt of a new path before the latest evaluation did.
	if evaluation != nil && webhooksAt(evaluation, path) == nil && g.options.CatchUp(ctx) == nil {
		evaluation = g.options.Latest()
	}
	if evaluation == nil {
		return nil, nil, false
	}
	webhooks = webhooksAt(evaluation, path)
	return evaluation, webhooks, webhooks == nil && evaluation.Snapshot.Coverage.Has(cluster.KindValidatingWebhooks)
}

func webhooksAt(evaluation *engine.Evaluation, path string) []*cluster.Webhook {
	var named []*cluster.Webhook
	digest := cluster.DigestOfPath(path)
	for _, webhook := range disruption.GuardWebhooks(evaluation.Snapshot) {
		if webhook.Path == digest {
			named = append(named, webhook)
		}
	}
	return named
}

// selectsNamespace takes the API server's word for a namespace whose labels are not known.
func selectsNamespace(snapshot *cluster.Snapshot, webhooks []*cluster.Webhook, namespace string) bool {
	return slices.ContainsFunc(webhooks, func(webhook *cluster.Webhook) bool {
		may, _ := webhook.Selects(snapshot, namespace)
		return may
	})
}
