package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/holdpoint/holdpoint/test/lab"
)

// deployTwoReplicas hands the lead over in each way that it can pass. The
// replicas have an account each, so that the audit log tells them apart.
func deployTwoReplicas(t *testing.T, c *lab.Cluster) {
	c.Create(t, lab.Namespace("pair"))
	replica := func(lease time.Duration) installedPod {
		user := c.NewUser(t, lab.Rule("*", "*", "*"))
		return installedPod{cluster: c, user: user, Server: lab.Serve(t, "--kubeconfig", user.Kubeconfig, "--grace=0s",
			"--gate.cluster-operator=pair", "--gate.namespaces=shop", "--state.configmap=pair/state", "--leader-elect",
			"--leader-elect.retry-period=500ms", fmt.Sprint("--leader-elect.lease-duration=", lease),
			fmt.Sprint("--leader-elect.renew-deadline=", lease*3/4))}
	}
	// This Lease outlasts the test: only a release or a takeover ends its term.
	patient := replica(time.Hour)
	awaitInstalledGate(t, c, "pair", "False")
	expectGateStayedShut := watchInstalledGate(t, c, "pair")

	hasty := replica(8 * time.Second)
	hasty.expectMetric(t, 0, "holdpoint_upgradeable")
	expectRepair(t, c, "first")
	if writes := hasty.writesSince(t, time.Time{}); len(writes) > 0 {
		t.Errorf("the follower wrote: %v", writes)
	}

	if code := patient.Terminate(t); code != 0 {
		t.Errorf("exit code %d after SIGTERM", code)
	}
	expectRepair(t, c, "second")

	patient.Restart(t)
	patient.WaitReady(t)
	hasty.Kill()
	expectRepair(t, c, "third")
	expectGateStayedShut()

	// The renew deadline is 45 minutes away, so this is no timeout.
	earlier := len(patient.Log())
	c.Kubectl(t, "-n=pair", "patch", "lease/state", "--type=merge", `--patch={"spec": {"holderIdentity": "another"}}`)
	patient.WaitFor(t, "the end of the term", func() error {
		if log := patient.Log()[earlier:]; !strings.Contains(log, "No longer leading") {
			return fmt.Errorf("the log goes on with %q", log)
		}
		return nil
	})
	deposed := time.Now()
	forceGateOpen(t, c, "pair")
	lab.Consistently(t, 2*time.Second, "no repair without the Lease", func() error { return readInstalledGate(t, c, "pair", "True") })
	if writes := patient.writesSince(t, deposed); len(writes) > 0 {
		t.Errorf("a deposed leader wrote: %v", writes)
	}
	patient.expectMetric(t, 0, "holdpoint_upgradeable")
}

// expectRepair proves that some replica leads, by an edit that leaves Upgradeable alone.
func expectRepair(t *testing.T, c *lab.Cluster, mark string) {
	t.Helper()
	c.Kubectl(t, "patch", "clusteroperator/pair", "--subresource=status", "--type=merge",
		fmt.Sprintf(`--patch={"status": {"versions": [{"name": "operator", "version": %q}]}}`, mark))
	lab.Eventually(t, "the "+mark+" leader to repair the ClusterOperator", func() error {
		operator, err := c.Dynamic.Resource(lab.OpenShift("ClusterOperator").Resource()).Get(t.Context(), "pair", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if versions, _, _ := unstructured.NestedSlice(operator.Object, "status", "versions"); strings.Contains(fmt.Sprint(versions), mark) {
			return fmt.Errorf("the versions are still %v", versions)
		}
		return nil
	})
}

// watchInstalledGate returns a check that Upgradeable has been False in every
// version of the ClusterOperator since this call.
func watchInstalledGate(t *testing.T, c *lab.Cluster, name string) func() {
	t.Helper()
	operators := c.Dynamic.Resource(lab.OpenShift("ClusterOperator").Resource())
	versions, err := operators.Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		t.Fatal(err)
	}
	return func() {
		t.Helper()
		defer versions.Stop()
		c.Kubectl(t, "annotate", "clusteroperator/"+name, "watched=until-here")
		for event := range versions.ResultChan() {
			operator, ok := event.Object.(*unstructured.Unstructured)
			if !ok || event.Type == watch.Deleted || installedUpgradeable(operator) != "False" {
				t.Fatalf("the gate did not stay shut: %s %v", event.Type, event.Object)
			}
			if operator.GetAnnotations()["watched"] != "" {
				return
			}
		}
		t.Fatal("the watch ended early")
	}
}

// writesSince leaves out the Lease, which followers must try for, and Events,
// which tell of earlier writes.
func (p installedPod) writesSince(t *testing.T, since time.Time) []lab.Request {
	t.Helper()
	return slices.DeleteFunc(p.cluster.Requests(t, p.user), func(r lab.Request) bool {
		return !r.IsWrite() || r.Resource == "leases" || r.Resource == "events" || r.Time.Before(since)
	})
}
