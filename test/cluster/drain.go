package main

import (
	"context"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/holdpoint/holdpoint/test/lab"
)

// drainTogether drains nodes in parallel, uncordons them, and returns what
// kubectl printed. It evicts only the suite's own pods.
func (s *suite) drainTogether(t lab.T, nodes []string) string {
	s.cordoned = nodes
	// With all cordoned first, no pod moves to a node that is about to be drained.
	s.kubectl(t, append([]string{"cordon"}, nodes...)...)
	results := make([]lab.Result, len(nodes))
	var drains sync.WaitGroup
	for i, node := range nodes {
		drains.Go(func() {
			results[i] = lab.Run(t, s.command("kubectl", "drain", node, "--timeout=150s", "--pod-selector", "app.kubernetes.io/instance="+s.release))
		})
	}
	drains.Wait()
	s.kubectl(t, append([]string{"uncordon"}, nodes...)...)
	s.cordoned = nil

	var output strings.Builder
	for i, result := range results {
		if result.Code != 0 {
			t.Errorf("the drain of %s did not finish: %s", nodes[i], result)
		}
		output.WriteString(result.Stdout + result.Stderr)
	}
	return output.String()
}

// observeLedger sees every change to the ledger's pods, with no code of
// Holdpoint's. Its result stops it, and returns the fewest that were up at once.
func (s *suite) observeLedger(t lab.T) (stop func() int) {
	up, fewest := map[string]bool{}, ledgerSize
	see := func(object any, exists bool) {
		pod, ok := object.(*corev1.Pod)
		if !ok {
			t.Errorf("the observer missed a change: %v", object)
			return
		}
		if exists && !isDown(*pod) {
			up[pod.Name] = true
			return
		}
		delete(up, pod.Name)
		fewest = min(fewest, len(up))
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(s.client.CoreV1().RESTClient(), "pods", s.shop, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { see(object, true) },
			UpdateFunc: func(_, object any) { see(object, true) },
			DeleteFunc: func(object any) { see(object, false) },
		},
	})
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	var watching sync.WaitGroup
	watching.Go(func() { informer.RunWithContext(ctx) })
	cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
	return func() int {
		cancel()
		watching.Wait()
		return fewest
	}
}
