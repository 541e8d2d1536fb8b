package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// PodState tells the stand-in kubelet what to do with a scheduled pod. The zero
// value runs it, makes it Ready and lets it go when it is deleted.
type PodState struct {
	// Unready keeps the pod Running but not Ready.
	Unready bool
	// StartsAfter is how long a new pod runs before it turns Ready, to within a second.
	StartsAfter time.Duration
	// Lingering keeps the pod terminating after it is deleted or evicted.
	Lingering bool
	// IP replaces the random loopback address that the pod would get.
	IP string
}

// SetPodStates makes decide rule the present and future pods of a namespace; nil
// restores the default. It is called from another goroutine, whenever a pod
// changes, and must not modify the pod.
func (c *Cluster) SetPodStates(t T, namespace string, decide func(*corev1.Pod) PodState) {
	t.Helper()
	if c.kubelet == nil {
		t.Fatalf("SetPodStates needs Options.Controllers")
	}
	c.kubelet.mu.Lock()
	c.kubelet.deciders[namespace] = decide
	c.kubelet.mu.Unlock()
	for _, key := range c.kubelet.pods.ListKeys() {
		c.kubelet.queue.Add(key)
	}
}

// WaitReady waits until a StatefulSet has all its replicas, and they are Ready.
func (c *Cluster) WaitReady(t T, namespace, name string) {
	t.Helper()
	Eventually(t, "StatefulSet "+name+" to be ready", func() error {
		set, err := c.Client.AppsV1().StatefulSets(namespace).Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		status, want := set.Status, *set.Spec.Replicas
		if status.ObservedGeneration != set.Generation || status.Replicas != want || status.ReadyReplicas != want {
			return fmt.Errorf("want %d replicas of generation %d, have %s", want, set.Generation, &status)
		}
		// Just after an eviction the status still counts the pod that has gone.
		pods, err := c.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(set.Spec.Selector)})
		if err != nil {
			return err
		}
		up := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
			isReady := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }
			return !metav1.IsControlledBy(&pod, set) || pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, isReady)
		})
		if len(up) != int(want) {
			return fmt.Errorf("%d of its %d pods are up", len(up), want)
		}
		return nil
	})
}

// kubelet plays the kubelet of every node, without running anything.
type kubelet struct {
	client kubernetes.Interface
	pods   cache.Store
	queue  workqueue.TypedDelayingInterface[string]

	mu       sync.Mutex
	deciders map[string]func(*corev1.Pod) PodState
}

func startKubelet(t T, client kubernetes.Interface) *kubelet {
	k := &kubelet{
		client:   client,
		queue:    workqueue.NewTypedDelayingQueue[string](),
		deciders: map[string]func(*corev1.Pod) PodState{},
	}
	enqueue := func(pod any) { k.queue.Add(cache.MetaObjectToName(pod.(*corev1.Pod)).String()) }
	scheduled := fields.OneTermNotEqualSelector("spec.nodeName", "")
	var informer cache.Controller
	k.pods, informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, scheduled),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, pod any) { enqueue(pod) }},
	})
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() { informer.RunWithContext(ctx) })
	wg.Go(func() { k.work(ctx) })
	t.Cleanup(func() {
		cancel()
		k.queue.ShutDown()
		wg.Wait()
	})
	return k
}

func (k *kubelet) work(ctx context.Context) {
	for {
		key, stopped := k.queue.Get()
		if stopped {
			return
		}
		if pod, exists, _ := k.pods.GetByKey(key); exists && k.sync(ctx, pod.(*corev1.Pod)) != nil {
			k.queue.AddAfter(key, 200*time.Millisecond)
		}
		k.queue.Done(key)
	}
}

func (k *kubelet) sync(ctx context.Context, pod *corev1.Pod) error {
	pods, state := k.client.CoreV1().Pods(pod.Namespace), k.stateOf(pod)
	if pod.DeletionTimestamp != nil && !state.Lingering {
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)),
			Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
		})
	}
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	if left := startUpLeft(pod, state); left > 0 {
		state.Unready = true
		k.queue.AddAfter(cache.MetaObjectToName(pod).String(), left)
	}
	next := pod.DeepCopy()
	Running(state, time.Now())(next)
	if equality.Semantic.DeepEqual(pod.Status, next.Status) {
		return nil
	}
	_, err := pods.UpdateStatus(ctx, next, metav1.UpdateOptions{})
	return err
}

// startUpLeft is zero for a pod that is Ready already.
func startUpLeft(pod *corev1.Pod, state PodState) time.Duration {
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	switch {
	case ready:
		return 0
	case pod.Status.StartTime == nil:
		return state.StartsAfter
	}
	return state.StartsAfter - time.Since(pod.Status.StartTime.Time)
}

func (k *kubelet) stateOf(pod *corev1.Pod) PodState {
	k.mu.Lock()
	decide := k.deciders[pod.Namespace]
	k.mu.Unlock()
	if decide == nil {
		return PodState{}
	}
	return decide(pod)
}

// Running gives a [Pod] the status that a kubelet would have given it at a time.
func Running(state PodState, at time.Time) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		now, status := metav1.NewTime(at), &pod.Status
		status.Phase = corev1.PodRunning
		status.StartTime = cmp.Or(status.StartTime, &now)
		status.PodIP = cmp.Or(state.IP, status.PodIP, LoopbackIP())
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
		setCondition(status, corev1.PodScheduled, true, now)
		setCondition(status, corev1.PodInitialized, true, now)
		setCondition(status, corev1.ContainersReady, !state.Unready, now)
		setCondition(status, corev1.PodReady, !state.Unready, now)
		status.ContainerStatuses = nil
		for _, container := range pod.Spec.Containers {
			status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
				Name: container.Name, Image: container.Image, Ready: !state.Unready, Started: new(true),
				State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *status.StartTime}},
			})
		}
	}
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, now metav1.Time) {
	want := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: now}
	if holds {
		want.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	switch {
	case i < 0:
		status.Conditions = append(status.Conditions, want)
	case status.Conditions[i].Status != want.Status:
		status.Conditions[i] = want
	}
}
