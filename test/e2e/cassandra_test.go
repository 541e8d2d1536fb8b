package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/captures"
	"github.com/holdpoint/holdpoint/test/lab"
)

func TestGoOnlyCassandraExamples(t *testing.T) {
	t.Parallel()
	const skew = "RackRevisionSkew blocker firing"
	together := runCheck(t, 1, "-f", lab.Path(t, "examples"))
	for name, want := range map[string]struct {
		code     int
		findings []string
	}{
		"looping-action": {1, []string{"ActionStuck blocker firing", skew}},
		"partial-update": {1, []string{skew}},
		"image-drift":    {0, []string{"ImageConfigDrift warning firing"}},
	} {
		alone := runCheck(t, want.code, "-f", lab.Path(t, "examples", name+".yaml"))
		if diff := cmp.Diff(want.findings, captures.Summarize(alone.Findings)); diff != "" {
			t.Errorf("%s alone (-want +got):\n%s", name, diff)
		}
		if diff := cmp.Diff(want.findings, summarizeNamespace(together, name)); diff != "" {
			t.Errorf("%s among the others (-want +got):\n%s", name, diff)
		}
	}
}

// TestCassandraLive starts from a cluster that has no operator's definitions.
func TestCassandraLive(t *testing.T) {
	t.Parallel()
	c := &captureLab{Cluster: lab.Start(t, lab.Options{}), shared: map[string]bool{}}
	c.Create(t, lab.Namespace("holdpoint"))
	server := lab.Serve(t, "--kubeconfig", c.Kubeconfig, "--state.configmap=holdpoint/state", "--watch.stale-after=10s", "--zookeeper.dial=never")
	const skew, status = "holdpoint_rack_revision_skew", "holdpoint_check_status"

	t.Run("a definition installed later is picked up", func(t *testing.T) {
		awaitMetric(t, server, 1, status, "check=rackskew", "status=absent")
		c.load(t, "casskop-stuck", "loop", "v2")
		awaitMetric(t, server, 1, skew, "workload_namespace=loop", "workload_kind=CassandraCluster", "workload=cassandra-cluster")
		awaitMetric(t, server, 1, status, "check=stuckaction", "status=ok")
	})

	t.Run("the clock outlives a new startTime, a flap and a restart", func(t *testing.T) {
		const since, duration = "holdpoint_finding_since_timestamp_seconds", "holdpoint_stuck_action_duration_seconds"
		lasted := func(seconds float64) func() error {
			return func() error {
				samples := server.Scrape(t).Select(duration, "workload_namespace=loop", "rack=dc1-rack1", "action=UpdateStatefulSet")
				if len(samples) != 1 || float64(samples[0].Value) < seconds {
					return fmt.Errorf("have %v", samples)
				}
				return nil
			}
		}
		// Each pod that the load made Ready was progress, so let those pass.
		server.WaitFor(t, "the action to age", lasted(3))
		before := float64(server.Scrape(t).Select(since, "reason=ActionStuck")[0].Value)

		// Without its stored clock, a new process would date the action from this flap.
		now := time.Now().UTC().Format(time.RFC3339)
		c.Kubectl(t, "-n", "loop", "patch", "pod", "cassandra-cluster-dc1-rack1-0", "--subresource=status",
			"-p", `{"status":{"conditions":[{"type":"Ready","status":"True","lastTransitionTime":"`+now+`"}]}}`)
		c.Kubectl(t, "-n", "loop", "patch", "cassandracluster", "cassandra-cluster", "--type=merge",
			"-p", `{"status":{"cassandraRackStatus":{"dc1-rack1":{"cassandraLastAction":{"startTime":"`+now+`"}}}}}`)
		server.Terminate(t)
		server.Restart(t)
		server.WaitReady(t)
		awaitMetric(t, server, before, since, "reason=ActionStuck")
		server.WaitFor(t, "the action to age further", lasted(4))
	})

	t.Run("a definition is removed and comes back in another version", func(t *testing.T) {
		c.Kubectl(t, "-n", "loop", "delete", "statefulsets,pods,pdb", "--all", "--force", "--wait=false")
		c.RemoveCRD(t, lab.CRD{Group: "db.orange.com", Version: "v2", Kind: "CassandraCluster"})
		awaitMetric(t, server, 1, status, "check=rackskew", "status=absent")
		c.load(t, "casskop-healthy", "newer", "v3")
		awaitMetric(t, server, 0, skew, "workload_namespace=newer")
		server.WaitFor(t, "the old series to go", func() error {
			if len(server.Scrape(t).Select(skew, "workload_namespace=loop")) > 0 {
				return errors.New("it is still there")
			}
			return nil
		})
	})
	server.Terminate(t)

	t.Run("captures at rest give their results", func(t *testing.T) {
		atRest := slices.DeleteFunc(captures.All(), func(capture captures.Capture) bool { return capture.Moving })
		var safe []string
		for _, capture := range atRest {
			c.load(t, capture.Name, capture.Name, "v3")
			if capture.Verdict == v1.Safe {
				safe = append(safe, capture.Name)
			}
		}
		// The verdict is over the safe ones; the findings are of all.
		report := runCheck(t, 0, "--kubeconfig", c.Kubeconfig, "--grace=0s", "--zookeeper.dial=never", "--gate.namespaces="+strings.Join(safe, ","))
		for _, capture := range atRest {
			if diff := cmp.Diff(capture.Findings, summarizeNamespace(report, capture.Name)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", capture.Name, diff)
			}
		}
	})
}

// captureLab is a cluster that several captures share.
type captureLab struct {
	*lab.Cluster
	// shared has the Nodes and StorageClasses, which every capture repeats.
	shared map[string]bool
}

// load puts a capture in a namespace of its own, with CassKop's resource in the
// given version.
func (c *captureLab) load(t *testing.T, name, namespace, cassKopVersion string) {
	t.Helper()
	text, err := captures.Get(name).Objects()
	if err != nil {
		t.Fatal(err)
	}
	renamed := strings.NewReplacer("db.orange.com/v2", "db.orange.com/"+cassKopVersion, ": pvc-", ": "+namespace+"-").Replace(string(text))
	var kept []*unstructured.Unstructured
	for _, object := range lab.Decode(t, renamed) {
		switch kind := object.GetKind(); {
		case kind == "Service" || c.shared[kind+object.GetName()]:
			continue
		case kind == "PersistentVolume":
			if err := unstructured.SetNestedField(object.Object, namespace, "spec", "claimRef", "namespace"); err != nil {
				t.Fatal(err)
			}
		case object.GetNamespace() == "":
			c.shared[kind+object.GetName()] = true
		default:
			object.SetNamespace(namespace)
		}
		kept = append(kept, object)
	}
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": kept})
	if err != nil {
		t.Fatal(err)
	}
	c.Load(t, lab.WriteFile(t, namespace+".json", string(list)))
}

func summarizeNamespace(report *finding.Report, namespace string) []string {
	return captures.Summarize(slices.DeleteFunc(slices.Clone(report.Findings), func(f v1.Finding) bool { return f.Workload.Namespace != namespace }))
}
