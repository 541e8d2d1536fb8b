package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

const (
	lastRelease = "2ada863"
	replicas    = 2
	// storedWaiver is in the first release's format. It matches no workload.
	storedWaiver = `[{"namespace": "elsewhere", "why": "stored by the first release", "expires": "2099-01-01T00:00:00Z"}]`
)

// releasedValues are values that the last release's chart takes. The guard fails
// closed, so that a call which it misses shows as an error.
const releasedValues = `
gate: {namespaces: [%q]}
config:
  reasons:
    ReplicaUnavailable: {grace: 20s}
extraArgs: [--gate.clear-after=1s, --leader-elect.retry-period=2s]
guard:
  mode: enforce
  failurePolicy: Fail
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]q}}
  tls: {secretName: guard-tls}
`

func imageValues(image string) string {
	repository, tag := splitImage(image)
	return fmt.Sprintf("--set-string=image.repository=%s,image.tag=%s", repository, tag)
}

func (s *suite) installLastRelease(t lab.T) {
	s.createNamespace(t, s.release)
	s.createNamespace(t, s.shop)
	s.createLedger(t)
	s.createConfigMap(t, s.release, s.release+"-waivers", map[string]string{"waivers.v1": storedWaiver})

	chart := filepath.Join(t.TempDir(), "chart.tgz")
	archive := lab.Command{Program: "git", Dir: lab.Path(t), Args: []string{"archive", "--prefix=holdpoint/", "--output", chart, lastRelease + ":deploy/chart"}}
	if result := lab.Run(t, archive); result.Code != 0 {
		t.Fatalf("the last release's chart comes from the history; try `git fetch --unshallow`: %s", result)
	}
	certificate, key := lab.Certificate(t, fmt.Sprintf("%s-guard.%[1]s.svc", s.release))
	s.kubectl(t, "--namespace", s.release, "create", "secret", "tls", "guard-tls", "--cert", certificate, "--key", key)
	values := lab.WriteFile(t, "values.yaml", fmt.Sprintf(releasedValues, s.shop))
	lab.Output(t, s.helm("install", s.release, chart, "--values", values, "--set-file=guard.tls.caBundle="+certificate, imageValues(s.previousImage)))
	s.awaitRollout(t)
	lab.Eventually(t, "the API server to reach the guard", func() error { return s.askTheGuard(t.Context()) })
	s.awaitGate(t, http.StatusOK)
}

func (s *suite) closeTheGate(t lab.T) {
	// The pods start healthy, since a workload that never ran has nothing to lose.
	cache := s.statefulSet("cache", "cache", healthyPath)
	cache.Spec.Replicas = new(int32(2))
	s.createStatefulSet(t, cache)
	s.kubectl(t, "--namespace", s.shop, "rollout", "status", "statefulset/cache")
	s.kubectl(t, "--namespace", s.shop, "patch", "statefulset/cache", "--type=json", "--patch",
		`[{"op": "replace", "path": "/spec/template/spec/containers/0/readinessProbe/httpGet/path", "value": "/no-such-page"}]`)

	lab.Eventually(t, "the closed gate to be stored", func() error {
		state, err := s.client.CoreV1().ConfigMaps(s.release).Get(t.Context(), s.release, metav1.GetOptions{})
		if err == nil && !strings.Contains(state.Data["gate.v1"], `"name":"cache"`) {
			return fmt.Errorf("the state is %v", state.Data)
		}
		return err
	})
	s.awaitGate(t, http.StatusServiceUnavailable)
}

// upgrade reuses the stored values whole, so the chart gets none of its new defaults.
// The second upgrade gives the guard its token.
func (s *suite) upgrade(t lab.T) {
	before := s.sickFinding(t, s.report(t))
	s.whileAsking(t, func() {
		for range 2 {
			// The API server's proxy is a stranger to the exporter.
			lab.Output(t, s.helm("upgrade", s.release, lab.Path(t, "deploy", "chart"), "--reuse-values", "--set=web.public=true", imageValues(s.image)))
			s.awaitRollout(t)
		}
	}, s.expectHeld)
	s.upgraded = time.Now()
	if path := s.kubectl(t, "get", "validatingwebhookconfiguration", s.release+"-guard", "--output=jsonpath={..service.path}"); path == "/evictions" {
		t.Errorf("the guard's path has no token")
	}
	lab.Eventually(t, "the notice about the guard's path to go", func() error {
		if notices := s.report(t).Notices; len(notices) > 0 {
			return fmt.Errorf("the notices are %q", notices)
		}
		return nil
	})
	report := s.report(t)
	if after := s.sickFinding(t, report); after.State != v1.Firing || after.Since.Sub(before.Since).Abs().Seconds() > 2 {
		t.Errorf("the finding was %s since %s, and is now %s since %s", before.State, before.Since, after.State, after.Since)
	}
	if len(report.BlindSpots) > 0 || len(report.Waivers) != 1 || report.Gate.Upgradeable != v1.GateClosed {
		t.Errorf("want a closed gate, the stored waiver and no trouble; have %+v, %+v and %+v", report.Gate, report.Waivers, report.BlindSpots)
	}
}

func (s *suite) openTheGate(t lab.T) {
	s.kubectl(t, "--namespace", s.shop, "delete", "statefulset/cache")
	s.awaitLedger(t)
	s.awaitGate(t, http.StatusOK)
}

func (s *suite) report(t lab.T) (report *v1.Report) {
	lab.Eventually(t, "a report", func() (err error) {
		report, err = s.exporter.Report(t.Context())
		return err
	})
	return report
}

func (s *suite) sickFinding(t lab.T, report *v1.Report) v1.Finding {
	i := slices.IndexFunc(report.Findings, func(f v1.Finding) bool {
		return f.Workload.Namespace == s.shop && f.Workload.Name == "cache" && f.Reason == "ReplicaUnavailable"
	})
	if i < 0 {
		t.Fatalf("the sick workload has no finding: %s", report.Summary)
	}
	return report.Findings[i]
}

func (s *suite) awaitGate(t lab.T, want int) {
	lab.Eventually(t, fmt.Sprint("/gate to answer ", want), func() error {
		response, err := lab.Get(t.Context(), s.http, s.url+"/gate")
		if err == nil && response.Code != want {
			return fmt.Errorf("it answers %d: %s", response.Code, response.Body)
		}
		return err
	})
}
