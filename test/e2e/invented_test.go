package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/lab"
)

const ledgerConfiguration = `
systems:
  - name: ledger
    resource: {group: ledger.example.com, version: v1, kind: Ledger, plural: ledgers}
    members: [{owner: Ledger.ledger.example.com}]
    groups: [{name: scribes, tolerates: minority, desired: .spec.scribes}]
`

const ledger = `
apiVersion: ledger.example.com/v1
kind: Ledger
metadata: {name: books, namespace: bank, annotations: {note: ` + plantedPassword + `}}
spec: {scribes: 3, password: ` + plantedPassword + `}
`

// TestAnInventedOperatorTakesOnlyAConfiguration gives each of a ledger's three
// voters a StatefulSet of its own, with nothing in common but their owner. The
// first two are on node a.
func TestAnInventedOperatorTakesOnlyAConfiguration(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.InstallCRD(t, lab.CRD{Group: "ledger.example.com", Version: "v1", Kind: "Ledger"})
	c.Create(t, lab.Namespace("bank"), restrictedNamespace("watcher"), lab.StorageClass(), lab.Node("a", ""), lab.Node("b", ""), lab.Node("c", ""))
	c.Apply(t, ledger)
	owner := metav1.OwnerReference{
		APIVersion: "ledger.example.com/v1", Kind: "Ledger", Name: "books", Controller: new(true),
		UID: types.UID(c.Kubectl(t, "-n=bank", "get", "ledger/books", "-o=jsonpath={.metadata.uid}")),
	}
	for i, node := range []string{"a", "a", "b"} {
		name := fmt.Sprint("scribe", i)
		c.Create(t, lab.LocalVolume(name, node), lab.StatefulSet("bank", name, 1, lab.Claims("data"), func(set *appsv1.StatefulSet) {
			set.OwnerReferences = []metav1.OwnerReference{owner}
			set.Spec.Template.Spec.Containers[0].Image = "example.com/" + name + ":1"
		}))
		c.WaitReady(t, "bank", name)
	}
	if report := checkedReport(t, "--kubeconfig", c.Kubeconfig, "--node=a"); report.Verdict != v1.Safe {
		t.Fatalf("without the definition node a is %s already: %s", report.Verdict, report.Summary)
	}

	// From here on Holdpoint has only the role that the chart makes of the configuration.
	values, err := yaml.YAMLToJSON([]byte(ledgerConfiguration))
	if err != nil {
		t.Fatal(err)
	}
	installChart(t, c, "watcher", "replicas: 0\nconfig: "+string(values))
	live := "--kubeconfig=" + c.ServiceAccount(t, "watcher", "watcher-holdpoint").Kubeconfig
	configured := "--config.file=" + lab.WriteFile(t, "config.yaml", c.Kubectl(t, "-n=watcher", "get", "configmap/watcher-holdpoint-config", `-o=jsonpath={.data.config\.yaml}`))
	var snapshot lab.Result
	lab.Eventually(t, "the role to take effect", func() error {
		if snapshot = lab.Holdpoint(t, "snapshot", live, configured); snapshot.Code != 0 {
			return fmt.Errorf("snapshot: %s", snapshot.Stderr)
		}
		return nil
	})
	if strings.Contains(snapshot.Stdout, plantedPassword) || !strings.Contains(strings.ReplaceAll(snapshot.Stdout, `"`, ""), "scribes: 3") {
		t.Errorf("want the ledger's size and not its password in:\n%s", snapshot.Stdout)
	}

	books := v1.Workload{Namespace: "bank", Kind: "Ledger", Name: "books"}
	expect := func(input, node string, verdict v1.Verdict, reason v1.Reason) {
		t.Helper()
		report := checkedReport(t, input, configured, "--node="+node)
		hasReason := slices.ContainsFunc(report.Findings, func(f v1.Finding) bool { return f.Workload == books && f.Reason == reason })
		if report.Verdict != verdict || hasReason != (reason != "") {
			t.Errorf("%s: node %s is %s (%s), want %s with %q of %v", input, node, report.Verdict, report.Summary, verdict, reason, books)
		}
	}
	for _, input := range []string{live, "-f" + lab.WriteFile(t, "snapshot.yaml", snapshot.Stdout)} {
		expect(input, "a", v1.Blocked, finding.MajorityOnOneNode)
		expect(input, "b", v1.Safe, "")
	}

	c.Kubectl(t, "-n=bank", "patch", "ledger/books", "--type=merge", `-p={"spec": {"scribes": 4}}`)
	expect(live, "b", v1.Blocked, finding.ReplicaUnavailable)
	c.Kubectl(t, "-n=bank", "patch", "ledger/books", "--type=merge", `-p={"spec": {"scribes": "three"}}`)
	expect(live, "b", v1.Unknown, finding.NotJudged)
	expect(live, "c", v1.Safe, "")
}
