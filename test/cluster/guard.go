package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/holdpoint/holdpoint/test/lab"
)

// guardValues fail closed, so that a call that the guard misses shows as an error.
const guardValues = `
guard:
  mode: enforce
  failurePolicy: Fail
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %q}}
  tls: {secretName: guard-tls}
`

// upgradeWith changes some values, and keeps the others.
func (s *suite) upgradeWith(t lab.T, args ...string) lab.Command {
	return s.helm(slices.Concat([]string{"upgrade", s.release, lab.Path(t, "deploy", "chart"), "--reset-then-reuse-values"}, args)...)
}

func (s *suite) switchOnTheGuard(t lab.T) {
	service := fmt.Sprintf("%s-guard.%[1]s.svc", s.release)
	certificate, key := lab.Certificate(t, service)
	s.kubectl(t, "--namespace", s.release, "create", "secret", "tls", "guard-tls", "--cert", certificate, "--key", key)
	values := lab.WriteFile(t, "guard.yaml", fmt.Sprintf(guardValues, s.shop))
	lab.Output(t, s.upgradeWith(t, "--values", values, "--set-file=guard.tls.caBundle="+certificate))
	s.awaitRollout(t)
	lab.Eventually(t, "the API server to reach the guard", func() error { return s.rehearseEviction(t.Context()) })
}

// rehearseEviction has the API server call the guard through its Service.
func (s *suite) rehearseEviction(ctx context.Context) error {
	return s.client.PolicyV1().Evictions(s.shop).Evict(ctx, &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: s.shop, Name: "ledger-0-0"},
		DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
	})
}

func (s *suite) askTheGate(ctx context.Context) error {
	response, err := lab.Get(ctx, s.http, s.url+"/gate")
	if err == nil && response.Code != http.StatusOK {
		return fmt.Errorf("/gate answers %d: %s", response.Code, response.Body)
	}
	return err
}

func (s *suite) rollUnderLoad(t lab.T) {
	s.switchOnTheGuard(t)
	s.awaitGate(t, http.StatusOK)

	rolling, rolled := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer rolled()
	var sent atomic.Int64
	for _, request := range []func(context.Context) error{s.askTheGate, s.rehearseEviction} {
		callers.Go(func() {
			wait.UntilWithContext(rolling, func(context.Context) {
				sent.Add(1)
				if err := request(t.Context()); err != nil {
					t.Errorf("a request failed during the rolling update: %v", err)
				}
			}, 50*time.Millisecond)
		})
	}
	s.kubectl(t, "--namespace", s.release, "rollout", "restart", "deployment/"+s.release)
	s.awaitRollout(t)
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
	lab.Output(t, s.upgradeWith(t, "--set-string=guard.mode=off"))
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
