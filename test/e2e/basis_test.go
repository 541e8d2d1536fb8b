package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

func TestAnUnknownOwnerIsWatchedOnceItOwnsAWorkload(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.InstallCRD(t, lab.CRD{Group: "example.com", Version: "v1", Kind: "Ledger"})
	c.Create(t, lab.Namespace("shop"), lab.Node("a", ""), lab.Node("b", ""))
	const ledger = "{apiVersion: example.com/v1, kind: Ledger, metadata: {namespace: shop, name: db}, status: {conditions: [{type: Ready, status: '%s'}]}}"
	c.Apply(t, fmt.Sprintf(ledger, "False"))
	user := c.NewUser(t, lab.Rule("*", "*", "*"))
	server := lab.Serve(t, "--kubeconfig", user.Kubeconfig, "--grace=0s")
	if slices.ContainsFunc(c.Requests(t, user), func(r lab.Request) bool { return r.Resource == "ledgers" }) {
		t.Error("a kind was read that owns nothing")
	}

	uid := types.UID(c.Kubectl(t, "-n", "shop", "get", "ledgers.example.com", "db", "-o", "jsonpath={.metadata.uid}"))
	c.Create(t, lab.StatefulSet("shop", "db", 2, func(set *appsv1.StatefulSet) {
		set.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Ledger", Name: "db", UID: uid, Controller: new(true)}}
	}))
	awaitMetric(t, server, 1, "holdpoint_finding", "reason=SystemDegraded")
	c.Apply(t, fmt.Sprintf(ledger, "True"))
	awaitMetric(t, server, 1, "holdpoint_verdict", "verdict=safe")

	narrow := c.NewUser(t, lab.Rule(",apps,policy,storage.k8s.io,admissionregistration.k8s.io", "*", "get,list,watch"))
	expectExit(t, lab.Holdpoint(t, "check", "--verbose", "--kubeconfig", narrow.Kubeconfig), 0, "rbac.owners")
}

// Nothing listens at these pods' addresses.
func TestAMemberThatCannotBeReachedIsJudgedByPrometheus(t *testing.T) {
	t.Parallel()
	exporter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		for ordinal, hasLeader := range []int{1, 1, 0} {
			fmt.Fprintf(w, "etcd_server_has_leader{namespace=\"shop\",pod=\"etcd-%d\"} %d\n", ordinal, hasLeader)
		}
	}))
	t.Cleanup(exporter.Close)
	prometheus := lab.StartPrometheus(t, nil, &lab.Server{URL: exporter.URL})
	c := startFourNodes(t)
	set := chartSet("shop", "etcd", "etcd", "etcd", 3, map[string]int32{"etcd": 2379})
	set.Spec.VolumeClaimTemplates, set.Spec.Template.Spec.Containers[0].VolumeMounts = nil, nil
	c.Create(t, lab.Namespace("shop"), set)
	lab.Eventually(t, "the members' outcomes", func() error {
		var outcomes []v1.Outcome
		for _, w := range checkedReport(t, append(probingLoopback(), "--kubeconfig", c.Kubeconfig, "--prometheus.url", prometheus.URL)...).Workloads {
			for _, member := range w.Members {
				outcomes = append(outcomes, member.Outcome)
			}
		}
		if !slices.Equal(outcomes, []v1.Outcome{v1.OutcomeInStep, v1.OutcomeInStep, v1.OutcomeBehind}) {
			return fmt.Errorf("they are %q", outcomes)
		}
		return nil
	})
}
