package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/lab"
)

// The gate has no wait before it reopens here, so one evaluation that took the
// cause for mended would show in the ClusterOperator's history.
func TestTheGateStaysClosedThroughAnOutageAndALostNode(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true, OpenShift: true})
	c.Create(t, lab.Node("a", ""), lab.Node("b", ""), lab.Namespace("shop"), lab.Namespace("holdpoint"), lab.StorageClass(),
		lab.LocalVolume("a-0", "a"), lab.LocalVolume("a-1", "a"), lab.StatefulSet("shop", "db", 2, lab.Claims("data")))
	c.WaitReady(t, "shop", "db")
	operator := logOperator(t, c, "holdpoint")
	server := lab.Serve(t, gateArgs(c.Kubeconfig, "holdpoint", "--grace=0s", "--state.configmap=holdpoint/holdpoint")...)
	operator.await(t, "none", heldByCrowding)

	awaitReport := func(what string, holds func(*finding.Report) bool) (report *finding.Report) {
		t.Helper()
		server.WaitFor(t, what, func() error {
			body := server.Get(t, "/api/v1/report").Body
			report = &finding.Report{}
			if err := json.Unmarshal([]byte(body), report); err != nil || !holds(report) {
				return fmt.Errorf("the report is %s", body)
			}
			return nil
		})
		if report.Gate.Upgradeable != v1.GateClosed {
			t.Fatalf("with %s the gate is %+v", what, report.Gate)
		}
		return report
	}
	bothPending := func(r *finding.Report) bool {
		return slices.ContainsFunc(r.Findings, func(f v1.Finding) bool {
			return f.Reason == finding.ReplicaUnavailable && strings.Count(strings.Join(f.Evidence, "\n"), "is Pending") == 2
		})
	}
	noFinding := func(r *finding.Report) bool { return len(r.Findings) == 0 }
	restart := func() {
		server.Kill()
		server.Restart(t)
		server.WaitReady(t)
	}

	t.Log("The node is drained for a reboot, and Holdpoint restarts meanwhile.")
	c.Kubectl(t, "drain", "a")
	awaitReport("both replicas Pending", bothPending)
	restart()
	awaitReport("both replicas Pending after a restart", bothPending)
	c.Kubectl(t, "uncordon", "a")
	c.WaitReady(t, "shop", "db")

	t.Log("The spare node goes, and the finding with it.")
	c.Kubectl(t, "delete", "node", "b")
	awaitReport("no spare node", noFinding)
	lab.Eventually(t, "the state to say since when", func() error {
		return expectText(c.Kubectl(t, "-n", "holdpoint", "get", "configmap", "holdpoint", "-o", `jsonpath={.data.gate\.v1}`), "maskedSince")
	})
	restart()
	awaitReport("no spare node after a restart", noFinding)
	c.Create(t, lab.Node("b", ""))
	report := awaitReport("the spare node back", func(r *finding.Report) bool { return r.Verdict == v1.Blocked })

	t.Log("The waiver that the message prints opens the gate for the first time, and frees no node.")
	printed := regexp.MustCompile("`holdpoint (waive [^`]*)`").FindStringSubmatch(report.Gate.Message)
	if printed == nil {
		t.Fatalf("no waiver in %q", report.Gate.Message)
	}
	expectOpenings(t, operator, 0)
	if result := lab.Holdpoint(t, append(strings.Fields(printed[1]), "--kubeconfig", c.Kubeconfig)...); result.Code != 0 {
		t.Fatal(result)
	}
	expectOpenings(t, operator, 1)
	if response := server.Get(t, "/gate?node=a"); response.Code != http.StatusServiceUnavailable {
		t.Errorf("for node a, /gate answers %+v", response)
	}
}

// expectOpenings waits until Upgradeable has been other than False so many times.
func expectOpenings(t *testing.T, log *operatorLog, want int) {
	t.Helper()
	lab.Eventually(t, fmt.Sprintf("the gate to have opened %d times", want), func() error {
		log.mu.Lock()
		defer log.mu.Unlock()
		openings := slices.DeleteFunc(slices.Clone(log.values), func(value string) bool {
			return value == "none" || strings.HasPrefix(value, "False ")
		})
		if len(openings) > want {
			t.Fatalf("Upgradeable has been %q", log.values)
		}
		if len(openings) < want {
			return fmt.Errorf("Upgradeable has been %q", log.values)
		}
		return nil
	})
}
