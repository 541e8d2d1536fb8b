package e2e

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/holdpoint/holdpoint/test/lab"
)

// watchedGroup is a replica group as a test has built it. The observer judges
// it by counting Ready pods, with no code of Holdpoint's.
type watchedGroup struct {
	name string
	// tolerates is as in the annotation.
	tolerates string
	// domains has the names of the pods in each rack or zone.
	domains [][]string
}

func (g watchedGroup) size() int { return len(slices.Concat(g.domains...)) }

func (g watchedGroup) isUp(ready map[string]bool) bool {
	down, domainsHit := 0, 0
	for _, pods := range g.domains {
		before := down
		for _, pod := range pods {
			if !ready[pod] {
				down++
			}
		}
		if down > before {
			domainsHit++
		}
	}
	switch g.tolerates {
	case "minority":
		return 2*down < g.size()
	case "all-but-one":
		return down < g.size()
	case "one-domain":
		return domainsHit <= 1
	}
	most, _ := strconv.Atoi(g.tolerates)
	return down <= most
}

// observer sees every change to the pods of a namespace, in order.
type observer struct {
	groups []watchedGroup
	pods   cache.Store

	mu      sync.Mutex
	ready   map[string]bool
	outages []string
}

// observe returns once it has seen every pod of the groups Ready.
func observe(t *testing.T, c *lab.Cluster, namespace string, groups []watchedGroup) *observer {
	t.Helper()
	o := &observer{groups: groups, ready: map[string]bool{}}
	var informer cache.Controller
	o.pods, informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(c.Client.CoreV1().RESTClient(), "pods", namespace, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(pod any) { o.see(pod, true) },
			UpdateFunc: func(_, pod any) { o.see(pod, true) },
			DeleteFunc: func(pod any) { o.see(pod, false) },
		},
	})
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { informer.RunWithContext(ctx) })
	t.Cleanup(func() {
		cancel()
		running.Wait()
	})
	o.outagesOnceRecovered(t, c, namespace)
	return o
}

func (o *observer) see(object any, exists bool) {
	name, _ := cache.DeletionHandlingObjectToName(object)
	pod, _ := object.(*corev1.Pod)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ready[name.Name] = exists && serves(pod)
	for _, g := range o.groups {
		if !g.isUp(o.ready) && !slices.Contains(o.outages, g.name) {
			o.outages = append(o.outages, g.name)
		}
	}
}

func serves(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// outagesOnceRecovered waits until every pod is Ready and the observer has seen
// that. It returns the groups that were down at any moment since the last call.
func (o *observer) outagesOnceRecovered(t *testing.T, c *lab.Cluster, namespace string) []string {
	t.Helper()
	var outages []string
	lab.Eventually(t, "every pod to be Ready", func() error {
		live, err := c.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		current := map[string]bool{}
		for i := range live.Items {
			pod := &live.Items[i]
			seen, _, _ := o.pods.Get(pod)
			last, known := seen.(*corev1.Pod)
			current[pod.Name] = known && last.ResourceVersion == pod.ResourceVersion
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		for _, g := range o.groups {
			for _, pod := range slices.Concat(g.domains...) {
				if !current[pod] || !o.ready[pod] {
					return fmt.Errorf("pod %s is not", pod)
				}
			}
		}
		outages, o.outages = o.outages, nil
		return nil
	})
	return outages
}
