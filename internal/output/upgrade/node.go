package upgrade

import (
	"context"
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// edit changes a node as it is now, and tries until the API server has taken that. A
// node that is gone needs no change.
func (r *run) edit(ctx context.Context, name string, change func(*corev1.Node)) error {
	return r.await(ctx, name, func(ctx context.Context, _ *engine.Evaluation) (string, error) {
		if err := r.patch(ctx, name, change); err != nil && !apierrors.IsNotFound(err) {
			return failedRequest(err), nil
		}
		return "", nil
	})
}

func (r *run) patch(ctx context.Context, name string, change func(*corev1.Node)) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	nodes := r.Client.CoreV1().Nodes()
	node, err := nodes.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	changed := node.DeepCopy()
	change(changed)
	// That puts the version into the patch, so it fails if somebody has cordoned the node meanwhile.
	node.ResourceVersion = ""
	before, _ := json.Marshal(node) // What was decoded can be encoded.
	after, _ := json.Marshal(changed)
	patch, err := strategicpatch.CreateTwoWayMergePatch(before, after, node)
	if err == nil {
		_, err = nodes.Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}

// announce shows a step, and leaves an Event on the node. No step waits for its Event.
func (r *run) announce(ctx context.Context, node, severity, reason, words string) {
	r.Progress.did(node, words)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout/10)
	defer cancel()
	now := metav1.Now()
	_, _ = r.Client.CoreV1().Events(metav1.NamespaceDefault).Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "holdpoint-"},
		// kubectl describe looks for a node's Events by its name in place of its UID.
		InvolvedObject: corev1.ObjectReference{Kind: "Node", Name: node, UID: types.UID(node)},
		Source:         corev1.EventSource{Component: "holdpoint"}, Type: severity, Reason: reason,
		Message:        finding.Truncate(strings.TrimPrefix(r.witness.name+": "+words, ": "), 1000),
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
}
