package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/lab"
)

const plantedPassword = "correct-horse-battery"

// plantPassword puts it in every object's annotations, in custom resources'
// configuration, and in the environment and arguments of every container.
func plantPassword(object *unstructured.Unstructured) {
	_ = unstructured.SetNestedField(object.Object, `{"password":"`+plantedPassword+`"}`, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	path := []string{"spec", "containers"}
	switch object.GetKind() {
	case "StatefulSet":
		path = []string{"spec", "template", "spec", "containers"}
	case "CassandraCluster", "CassandraDatacenter", "ZookeeperCluster":
		_ = unstructured.SetNestedField(object.Object, plantedPassword, "spec", "config", "keystore_password")
	}
	containers, found, _ := unstructured.NestedSlice(object.Object, path...)
	for _, element := range containers {
		container, _ := element.(map[string]any)
		env, _ := container["env"].([]any)
		container["env"] = append(env, map[string]any{"name": "PASSWORD", "value": plantedPassword})
		container["args"] = []any{"--password=" + plantedPassword}
	}
	if found {
		_ = unstructured.SetNestedSlice(object.Object, containers, path...)
	}
}

func checkedReport(t *testing.T, args ...string) (report finding.Report) {
	t.Helper()
	result := lab.Holdpoint(t, append([]string{"check", "-o", "json"}, args...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("%v: %s", err, result)
	}
	return report
}

func TestSnapshot(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{})
	loaded := map[string]bool{}
	for _, example := range []string{"looping-action", "image-drift", "znode-mismatch"} {
		var fresh []string
		for _, object := range lab.Decode(t, readCheckedIn(t, "examples", example+".yaml")) {
			// The examples have nodes and classes in common.
			if key := object.GetKind() + "/" + object.GetNamespace() + "/" + object.GetName(); !loaded[key] {
				loaded[key] = true
				data, _ := object.MarshalJSON()
				fresh = append(fresh, string(data))
			}
		}
		c.Load(t, lab.WriteFile(t, example+".json", strings.Join(fresh, "\n")), plantPassword)
	}
	if !strings.Contains(c.Kubectl(t, "get", "statefulsets", "-A", "-o", "jsonpath={..env}"), plantedPassword) {
		t.Fatal("the password was not planted")
	}
	noNodes := c.NewUser(t,
		lab.Rule("", "pods,persistentvolumes,persistentvolumeclaims,configmaps", "list"),
		lab.Rule("apps,policy,storage.k8s.io,db.orange.com,cassandra.datastax.com,zookeeper.pravega.io", "*", "list"))
	noWebhooks := c.NewUser(t, lab.Rule("", "*", "list"),
		lab.Rule("apps,policy,storage.k8s.io,db.orange.com,cassandra.datastax.com,zookeeper.pravega.io", "*", "list"))

	for name, tc := range map[string]struct {
		kubeconfig, warning string
		code                int
	}{
		"as the administrator": {kubeconfig: c.Kubeconfig},
		"forbidden webhooks":   {kubeconfig: noWebhooks.Kubeconfig, warning: "forbidden to list validatingwebhookconfigurations"},
		"forbidden a kind":     {kubeconfig: noNodes.Kubeconfig, warning: "incomplete: forbidden to list nodes", code: 3},
	} {
		t.Run(name, func(t *testing.T) {
			began := time.Now().Truncate(time.Second)
			taken := lab.Holdpoint(t, "snapshot", "--kubeconfig", tc.kubeconfig)
			if taken.Code != tc.code || !strings.Contains(taken.Stderr, tc.warning) {
				t.Fatalf("exit code %d and %q; want %d and %q", taken.Code, taken.Stderr, tc.code, tc.warning)
			}
			if strings.Contains(taken.Stdout, plantedPassword) {
				t.Error("the snapshot holds the password")
			}
			// Without the API server's version, the next one would be told from the kubelets, which the lab has none of.
			const upgradeTo = "--upgrade.to=1.35"
			got := checkedReport(t, upgradeTo, "--grace=0s", "-f", lab.WriteFile(t, "snapshot.yaml", taken.Stdout))
			if got.TimeSource != v1.TimeFromRecord || got.EvaluatedAt.Before(began) {
				t.Errorf("evaluated at %v, by %s; want the time of the snapshot", got.EvaluatedAt, got.TimeSource)
			}
			want := checkedReport(t, upgradeTo, "--grace=0s", "--kubeconfig", tc.kubeconfig, "--now", got.EvaluatedAt.Format(time.RFC3339))
			// A context's name can hold an account's, so a snapshot does not say whose it is.
			if got.Cluster != (v1.Cluster{}) {
				t.Errorf("the snapshot names its cluster: %+v", got.Cluster)
			}
			got.TimeSource, got.Cluster = want.TimeSource, want.Cluster
			if diff := cmp.Diff(want, got, inAnyKubeconfig()); diff != "" {
				t.Errorf("(-live +snapshot):\n%s", diff)
			}
			missing := map[v1.Reason]bool{
				finding.ActionStuck: true, finding.RackRevisionSkew: true, finding.ImageConfigDrift: true, finding.ZnodeStatusMismatch: true,
			}
			for _, f := range got.Findings {
				delete(missing, f.Reason)
			}
			if len(missing) > 0 {
				t.Errorf("the snapshot gives none of %v", missing)
			}
		})
	}
}
