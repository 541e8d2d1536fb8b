package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/holdpoint/holdpoint/test/lab"
)

// upgradeWith changes some values, and keeps the others.
func (s *suite) upgradeWith(t lab.T, args ...string) lab.Command {
	return s.helm(slices.Concat([]string{"upgrade", s.release, lab.Path(t, "deploy", "chart"), "--reset-then-reuse-values"}, args)...)
}

// rehearseEviction has the API server call the guard through its Service.
func (s *suite) rehearseEviction(ctx context.Context, pod string) error {
	return s.client.CoreV1().RESTClient().Post().Namespace(s.shop).Resource("pods").Name(pod).SubResource("eviction").
		SetHeader("Content-Type", "application/json").MaxRetries(0).Body(&policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: s.shop, Name: pod},
		DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
	}).Do(ctx).Error()
}

func (s *suite) askTheGuard(ctx context.Context) error { return s.rehearseEviction(ctx, "ledger-0-0") }

// expectHeld asks for the sick workload's last healthy pod.
func (s *suite) expectHeld(ctx context.Context) error {
	if err := s.rehearseEviction(ctx, "cache-0"); !apierrors.IsTooManyRequests(err) {
		return errors.Join(errors.New("the guard did not hold pod cache-0"), err)
	}
	return nil
}

func (s *suite) askTheGate(ctx context.Context) error {
	response, err := lab.Get(ctx, s.http, s.url+"/gate")
	if err == nil && response.Code != http.StatusOK {
		return fmt.Errorf("/gate answers %d: %s", response.Code, response.Body)
	}
	return err
}

func (s *suite) rollUnderLoad(t lab.T) {
	s.whileAsking(t, func() {
		s.kubectl(t, "--namespace", s.release, "rollout", "restart", "deployment/"+s.release)
		s.awaitRollout(t)
	}, s.askTheGate, s.askTheGuard)
}

// whileAsking repeats each request every 50 ms for as long as a change takes. None may fail.
func (s *suite) whileAsking(t lab.T, change func(), requests ...func(context.Context) error) {
	changing, changed := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer changed()
	var sent atomic.Int64
	for _, request := range requests {
		callers.Go(func() {
			wait.UntilWithContext(changing, func(context.Context) {
				sent.Add(1)
				if err := request(t.Context()); err != nil {
					t.Errorf("a request failed meanwhile: %v", err)
				}
			}, 50*time.Millisecond)
		})
	}
	change()
	t.Logf("%d requests were sent", sent.Load())
}

func (s *suite) drainUnderTheGuard(t lab.T) {
	nodes := s.nodesOf(t, s.shop)
	if len(nodes) != ledgerSize {
		t.Fatalf("the suite needs %d nodes that take pods, and the ledger runs on %q", ledgerSize, nodes)
	}
	fewestUp := s.observeLedger(t)
	output := s.drainTogether(t, nodes[:2])
	s.awaitLedger(t)
	if fewest := fewestUp(); fewest != ledgerSize-1 {
		t.Errorf("at worst %d of the ledger's %d pods were up; want them to leave one at a time", fewest, ledgerSize)
	}
	if !strings.Contains(output, "denied the request") {
		t.Errorf("the guard held no eviction:\n%s", output)
	}
}

func (s *suite) drainABrokenRelease(t lab.T) {
	const typo = "config.reasons.ReplicaUnavailable.grace=20min"
	if result := lab.Run(t, s.upgradeWith(t, "--set", typo)); result.Code == 0 {
		t.Fatalf("the chart took %s", typo)
	}
	// Without the state, its Role would go while the outgoing pods still use it.
	lab.Output(t, s.upgradeWith(t, "--set-string=guard.mode=off", "--set=state.enabled=true"))
	s.awaitRollout(t)
	s.kubectl(t, "--namespace", s.release, "patch", "configmap/"+s.release+"-config", "--type=merge", "--patch", `{"data": {"config.yaml": "no: such key"}}`)
	s.drainTogether(t, s.nodesOf(t, s.release))
	pods, err := s.pods(t, s.release)
	must(t, err, "list Holdpoint's pods")
	if slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !isDown(pod) }) {
		t.Errorf("a new pod came up, so the release was not broken")
	}
}

// nodesOf returns the nodes that run a namespace's pods.
func (s *suite) nodesOf(t lab.T, namespace string) []string {
	pods, err := s.pods(t, namespace)
	must(t, err, "list the pods of "+namespace)
	var nodes []string
	for _, pod := range pods {
		nodes = append(nodes, pod.Spec.NodeName)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
