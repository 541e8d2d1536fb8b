package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

const (
	firstRelease = "b63bbe2"
	replicas     = 2
	// storedWaiver is in the first release's format. It matches no workload.
	storedWaiver = `[{"namespace": "elsewhere", "why": "stored by the first release", "expires": "2099-01-01T00:00:00Z"}]`
)

// firstValues are values that the first release's chart takes.
const firstValues = `
state: {enabled: true}
gate: {namespaces: [%q]}
config:
  reasons:
    ReplicaUnavailable: {grace: 20s}
extraArgs: [--gate.clear-after=1s, --leader-elect.retry-period=2s]
`

func imageValues(image string) string {
	repository, tag := splitImage(image)
	return fmt.Sprintf("--set-string=image.repository=%s,image.tag=%s", repository, tag)
}

func (s *suite) installFirstRelease(t lab.T) {
	s.createNamespace(t, s.release)
	s.createNamespace(t, s.shop)
	s.createLedger(t)
	s.createConfigMap(t, s.release, s.release+"-waivers", map[string]string{"waivers.v1": storedWaiver})

	chart := filepath.Join(t.TempDir(), "chart.tgz")
	archive := lab.Command{Program: "git", Dir: lab.Path(t), Args: []string{"archive", "--prefix=holdpoint/", "--output", chart, firstRelease + ":deploy/chart"}}
	if result := lab.Run(t, archive); result.Code != 0 {
		t.Fatalf("the first release's chart comes from the history; try `git fetch --unshallow`: %s", result)
	}
	values := lab.WriteFile(t, "values.yaml", fmt.Sprintf(firstValues, s.shop))
	lab.Output(t, s.helm("install", s.release, chart, "--values", values, imageValues(s.previousImage)))
	s.awaitRollout(t)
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
func (s *suite) upgrade(t lab.T) {
	before := s.sickFinding(t, s.report(t))
	lab.Output(t, s.helm("upgrade", s.release, lab.Path(t, "deploy", "chart"), "--reuse-values", imageValues(s.image)))
	s.awaitRollout(t)

	report := s.report(t)
	if after := s.sickFinding(t, report); after.State != v1.Firing || after.Since.Sub(before.Since).Abs().Seconds() > 2 {
		t.Errorf("the finding was %s since %s, and is now %s since %s", before.State, before.Since, after.State, after.Since)
	}
	if len(report.Notices) > 0 || len(report.BlindSpots) > 0 || len(report.Waivers) != 1 || report.Gate.Upgradeable != v1.GateClosed {
		t.Errorf("want a closed gate, the stored waiver and no trouble; have %+v, %+v, %q and %+v", report.Gate, report.Waivers, report.Notices, report.BlindSpots)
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
