package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/captures"
	"github.com/holdpoint/holdpoint/test/lab"
)

// TestOperatorsLive starts from a cluster that has none of the operators' resources.
func TestOperatorsLive(t *testing.T) {
	t.Parallel()
	c := &captureLab{Cluster: lab.Start(t, lab.Options{}), shared: map[string]bool{}}
	c.Create(t, lab.Namespace("holdpoint"))
	installChart(t, c.Cluster, "holdpoint", "{}")
	user := c.ServiceAccount(t, "holdpoint", "holdpoint")
	server := lab.Serve(t, "--kubeconfig", user.Kubeconfig, "--grace=0s", "--watch.stale-after=20s")
	readsLeases := func() bool {
		return slices.ContainsFunc(c.Requests(t, user), func(r lab.Request) bool { return r.Resource == "leases" })
	}
	awaitMetric(t, server, 1, "holdpoint_check_status", "check=health", "status=ok")
	if readsLeases() {
		t.Error("Leases were read before any operator had a resource")
	}

	names := []string{
		"cnpg-healthy", "cnpg-status-unreachable", "eck-healthy", "eck-yellow", "rabbitmq-healthy", "rabbitmq-quorum-critical",
		"promop-healthy", "promop-reconcile-failed", "zalando-healthy", "zalando-update-failed",
		"pgo-healthy", "pgo-paused", "rollout-healthy", "rollout-paused",
	}
	want := map[string][]string{}
	for _, capture := range captures.Operators() {
		if slices.Contains(names, capture.Name) {
			c.loadWithoutOperator(t, capture.Capture)
			want[capture.Name] = capture.Findings
		}
	}
	server.WaitFor(t, "each capture's findings", func() error {
		report, got := &finding.Report{}, map[string][]string{}
		if err := json.Unmarshal([]byte(server.Get(t, "/api/v1/report").Body), report); err != nil {
			return err
		}
		for _, name := range names {
			got[name] = summarizeNamespace(report, name)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			return fmt.Errorf("(-want +got):\n%s", diff)
		}
		return nil
	})
	awaitMetric(t, server, 1, "holdpoint_check_status", "check=health", "status=ok")

	c.Apply(t, `
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: db9c8771.cnpg.io, namespace: default}
spec: {holderIdentity: gone_1, leaseDurationSeconds: 15, renewTime: "2020-01-01T00:00:00.000000Z"}`)
	awaitMetric(t, server, 1, "holdpoint_finding", "workload_namespace=cnpg-healthy", "reason=NotReconciled", "state=firing")
	if !readsLeases() {
		t.Error("the audit log shows no request for a Lease")
	}

	firstRelease := c.NewUser(t, lab.Rule("", "pods,nodes,persistentvolumes,persistentvolumeclaims,configmaps", "list,watch"),
		lab.Rule("apps,policy,storage.k8s.io", "*", "list,watch"))
	report := runCheck(t, 0, "--kubeconfig", firstRelease.Kubeconfig, "--grace=0s", "--gate.namespaces=*-healthy")
	for _, check := range report.Checks {
		if check.Name == "health" && (check.Status != "partial" || !strings.Contains(check.Note, "forbidden to list elasticsearches")) {
			t.Errorf("under the first release's role, the health check is %s: %s", check.Status, check.Note)
		}
	}
}

// loadWithoutOperator puts a capture in a namespace of its name. It leaves out
// the operator's own namespace, since nothing here would renew its Lease.
func (c *captureLab) loadWithoutOperator(t *testing.T, capture captures.Capture) {
	t.Helper()
	text, err := capture.Objects()
	if err != nil {
		t.Fatal(err)
	}
	var kept []*unstructured.Unstructured
	for _, object := range lab.Decode(t, strings.ReplaceAll(string(text), ": pvc-", ": "+capture.Name+"-")) {
		kind, namespace := object.GetKind(), object.GetNamespace()
		ofOperator := strings.HasSuffix(namespace, "-system") || namespace == "postgres-operator"
		switch {
		case ofOperator, kind == "Lease", kind == "ValidatingWebhookConfiguration", c.shared[kind+object.GetName()]:
			continue
		case kind == "PersistentVolume":
			if err := unstructured.SetNestedField(object.Object, capture.Name, "spec", "claimRef", "namespace"); err != nil {
				t.Fatal(err)
			}
		case namespace == "":
			c.shared[kind+object.GetName()] = true
		default:
			object.SetNamespace(capture.Name)
		}
		kept = append(kept, object)
	}
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": kept})
	if err != nil {
		t.Fatal(err)
	}
	c.Load(t, lab.WriteFile(t, capture.Name+".json", string(list)))
}
