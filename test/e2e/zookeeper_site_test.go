package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/lab"
)

// zkSite is the example's ZookeeperCluster in a namespace of its own, with a
// Holdpoint that watches only that.
type zkSite struct {
	*lab.Cluster
	namespace string
	ensemble  *lab.Ensemble
	server    *lab.Server
	interval  time.Duration
	// inspect, if set, sees every report that is fetched.
	inspect func(*finding.Report)
}

func (s *zkSite) startEnsemble(t *testing.T) {
	s.ensemble = lab.StartEnsemble(t, 3)
	members := s.ensemble.Members
	members[0].CLI(t, "create", "/zookeeper-operator")
	members[0].CLI(t, "create", zkZnode, "CLUSTER_SIZE=3")
	s.load(t, members[0].IP, members[1].IP, members[2].IP)
}

// load creates the example's objects with a healthy status, and pods at these addresses.
func (s *zkSite) load(t *testing.T, ips ...string) {
	example, err := os.ReadFile(lab.Path(t, "examples", "znode-mismatch.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	renamed := strings.NewReplacer("znode-mismatch", s.namespace, "zk-", s.namespace+"-").Replace(string(example))
	s.Load(t, lab.WriteFile(t, "objects.yaml", renamed), func(object *unstructured.Unstructured) {
		// The example is trimmed of the probe that the operator gives each server.
		if containers, _, _ := unstructured.NestedSlice(object.Object, "spec", "containers"); containers != nil {
			containers[0].(map[string]any)["readinessProbe"] = map[string]any{"exec": map[string]any{"command": []any{"zookeeperReady.sh"}}}
			_ = unstructured.SetNestedSlice(object.Object, containers, "spec", "containers") // It was read from there.
		}
		if ordinal, err := strconv.Atoi(strings.TrimPrefix(object.GetName(), "zookeeper-")); err == nil && object.GetKind() == "Pod" {
			_ = unstructured.SetNestedField(object.Object, ips[ordinal], "status", "podIP")
		}
	})
	s.patchStatus(t, `"metaRootCreated":true,"currentVersion":"0.2.15","conditions":[{"type":"PodsReady","status":"True"}],`+
		`"members":{"ready":["zookeeper-0","zookeeper-1","zookeeper-2"]}`)
}

func (s *zkSite) patchStatus(t *testing.T, fields string) {
	s.Kubectl(t, "-n", s.namespace, "patch", "zookeepercluster", "zookeeper", "--subresource=status", "--type=merge", "-p", `{"status":{`+fields+`}}`)
}

// replacePod puts a new Ready pod in the place, and at the address, of an old one.
func (s *zkSite) replacePod(t *testing.T, name string) {
	pods := s.Client.CoreV1().Pods(s.namespace)
	pod, err := pods.Get(t.Context(), name, metav1.GetOptions{})
	if err == nil {
		err = pods.Delete(t.Context(), name, *metav1.NewDeleteOptions(0))
	}
	if err != nil {
		t.Fatal(err)
	}
	pod.UID, pod.ResourceVersion, pod.Status.Conditions = "", "", nil
	lab.Running(lab.PodState{}, time.Now())(pod)
	s.Create(t, pod)
}

func (s *zkSite) flags(more ...string) []string {
	return append([]string{
		"--kubeconfig", s.Kubeconfig, "-n", s.namespace,
		"--zookeeper.allowed-cidrs=127.0.0.0/8", "--zookeeper.interval=" + s.interval.String(), "--zookeeper.timeout=2s",
	}, more...)
}

func (s *zkSite) serve(t *testing.T, flags ...string) {
	s.server = lab.Serve(t, s.flags(append(flags, "--gate.clear-after=0s")...)...)
}

func (s *zkSite) report(t *testing.T) *finding.Report {
	var report finding.Report
	if err := json.Unmarshal([]byte(s.server.Get(t, "/api/v1/report").Body), &report); err != nil {
		t.Fatal(err)
	}
	if s.inspect != nil {
		s.inspect(&report)
	}
	return &report
}

func (s *zkSite) gauge(t *testing.T, name string) float64 {
	samples := s.server.Scrape(t).Select(name)
	if len(samples) != 1 {
		t.Fatalf("want one %s, have %v", name, samples)
	}
	return float64(samples[0].Value)
}

// only returns the one finding that no other explains, if it has this reason and evidence.
func (s *zkSite) only(t *testing.T, reason v1.Reason, evidence string) (v1.Finding, error) {
	findings := slices.DeleteFunc(s.report(t).Findings, func(f v1.Finding) bool { return f.ExplainedBy != nil })
	if len(findings) != 1 || findings[0].Reason != reason ||
		!slices.ContainsFunc(findings[0].Evidence, func(line string) bool { return strings.Contains(line, evidence) }) {
		return v1.Finding{}, fmt.Errorf("have %+v", findings)
	}
	return findings[0], nil
}

func (s *zkSite) await(t *testing.T, reason v1.Reason, evidence string) (f v1.Finding) {
	t.Helper()
	s.server.WaitFor(t, fmt.Sprintf("%s with %q", reason, evidence), func() (err error) {
		f, err = s.only(t, reason, evidence)
		return err
	})
	return f
}

func (s *zkSite) awaitHealthy(t *testing.T) {
	t.Helper()
	s.server.WaitFor(t, "a healthy ensemble", func() error {
		if findings := s.report(t).Findings; len(findings) > 0 {
			return fmt.Errorf("have %+v", findings)
		}
		metrics := s.server.Scrape(t)
		return errors.Join(
			metrics.Expect(0, "holdpoint_znode_status_mismatches", "workload_namespace="+s.namespace, "workload=zookeeper"),
			metrics.Expect(1, "holdpoint_check_status", "check=znode", "status=ok"),
			metrics.Expect(1, "holdpoint_upgradeable"))
	})
}

func (s *zkSite) expectGate(t *testing.T, path string, code int) {
	t.Helper()
	s.server.WaitFor(t, fmt.Sprint(path, " to answer ", code), func() error {
		if gate := s.server.Get(t, path); gate.Code != code {
			return fmt.Errorf("have %d %s", gate.Code, gate.Body)
		}
		return nil
	})
}

// expectCheck runs a one-shot check that dials for itself.
func (s *zkSite) expectCheck(t *testing.T, code int, text string) {
	t.Helper()
	result := lab.Holdpoint(t, append([]string{"check"}, s.flags("--zookeeper.dial=always", "-o", "json")...)...)
	if result.Code != code || !strings.Contains(result.Stdout, text) {
		t.Fatalf("want exit code %d and %q, have %s", code, text, result)
	}
}

// apply runs a remedy's commands as printed. With no kubelet to exec through,
// the lab runs what follows "zkCli.sh" against that pod's server.
func (s *zkSite) apply(t *testing.T, remedy v1.Remedy) {
	t.Helper()
	for _, line := range remedy.Lines() {
		if !line.Command {
			continue
		}
		if exec, args, found := strings.Cut(line.Text, " -c zookeeper -- zkCli.sh "); found {
			ordinal, err := strconv.Atoi(strings.TrimPrefix(exec, "kubectl --kubeconfig="+s.Kubeconfig+" -n "+s.namespace+" exec zookeeper-"))
			if err != nil {
				t.Fatalf("%s is not run in a member's pod", line.Text)
			}
			s.ensemble.Members[ordinal].CLI(t, strings.Fields(args)...)
			continue
		}
		const programs = `kubectl() { "$KUBECTL" "$@"; }; holdpoint() { "$HOLDPOINT" "$@" --state.configmap="$STATE"; }; `
		shell := s.Command("sh", "-c", programs+line.Text)
		shell.Env = append(shell.Env, "KUBECTL="+lab.Program(t, "kubectl"), "HOLDPOINT="+lab.Binary(t), "STATE="+s.namespace+"/holdpoint")
		lab.Output(t, shell)
	}
}
