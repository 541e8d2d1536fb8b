package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdpoint/holdpoint/runbooks"
	"github.com/holdpoint/holdpoint/test/lab"
)

const colocatedAlert = "HoldpointWorkloadSinglePointOfFailure"

// startColocated runs both replicas of shop/db, and their volumes, on node a,
// and then adds node b.
func startColocated(t *testing.T) *lab.Cluster {
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.Node("a", "east"), lab.Namespace("shop"), lab.StorageClass(),
		lab.LocalVolume("a-0", "a"), lab.LocalVolume("a-1", "a"),
		lab.StatefulSet("shop", "db", 2, lab.Claims("data")))
	c.WaitReady(t, "shop", "db")
	c.Create(t, lab.Node("b", "east"), lab.LocalVolume("b-0", "b"))
	return c
}

// shellBlocks returns the commands in a piece of Markdown.
func shellBlocks(markdown string) []string {
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(markdown, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// moveByRunbook pastes the runbook's own commands for moving a replica by hand.
func moveByRunbook(t *testing.T, c *lab.Cluster) {
	t.Helper()
	page, _ := runbooks.Lookup(colocatedAlert)
	_, section, _ := strings.Cut(page, "### Move a replica by hand")
	evictAndDrop := shellBlocks(section)[:2]
	paste := func(block string) {
		t.Helper()
		script := fmt.Sprintf("kubectl() { %q --kubeconfig %q \"$@\"; }\nNAMESPACE=shop NODE=a POD=db-1 CLAIM=data-db-1\n%s",
			lab.Program(t, "kubectl"), c.Kubeconfig, block)
		lab.Output(t, c.Command("sh", "-ec", script))
	}
	paste(evictAndDrop[0])
	awaitSecondReplica(t, c, "Pending")
	paste(evictAndDrop[1])
	awaitSecondReplica(t, c, "Running b")
	c.Kubectl(t, "uncordon", "a")
}

// awaitSecondReplica waits for the phase and node of shop/db-1. kubectl delete's
// own wait can miss a deletion when the name is taken again at once.
func awaitSecondReplica(t *testing.T, c *lab.Cluster, want string) {
	t.Helper()
	lab.Eventually(t, "db-1 to be "+want, func() error {
		got := c.Kubectl(t, "-n", "shop", "get", "pod", "db-1", "--ignore-not-found", "-o", "jsonpath={.status.phase} {.spec.nodeName}")
		if strings.TrimSpace(got) != want {
			return fmt.Errorf("it is %q", got)
		}
		return nil
	})
}

// expectColocatedAlert checks a notification, which must be the same whichever way it came.
func expectColocatedAlert(t *testing.T, got lab.Notification) {
	t.Helper()
	want := map[string]string{
		"alertname": colocatedAlert, "severity": "warning", "openShiftUpdatePrecheck": "true",
		"workload_namespace": "shop", "workload_kind": "StatefulSet", "workload": "db",
		"check": "spread", "reason": "WorkloadSinglePointOfFailure",
	}
	if diff := cmp.Diff(want, got.Labels); diff != "" {
		t.Errorf("labels (-want +got):\n%s", diff)
	}
	if text := got.Annotations["description"]; !strings.HasPrefix(text, "StatefulSet shop/db runs") || !strings.Contains(text, "`holdpoint rebalance -n shop`") {
		t.Errorf("description = %q", text)
	}
	link := got.Annotations["runbook_url"]
	if !strings.HasPrefix(link, "http://127.0.0.1:") {
		t.Fatalf("runbook_url = %q, want the exporter's", link)
	}
	if response, err := lab.Get(t.Context(), nil, link); err != nil || response.Code != http.StatusOK || !strings.Contains(response.Body, "<h1>"+colocatedAlert) {
		t.Errorf("the link %s does not open the runbook: %d, %v", link, response.Code, err)
	}
}

// notified returns what the webhook has been told of the alert, in order.
func notified(alertmanager *lab.Alertmanager) []string {
	var statuses []string
	for _, n := range alertmanager.Received() {
		if n.Labels["alertname"] == colocatedAlert {
			statuses = append(statuses, n.Status)
		}
	}
	return statuses
}

func TestAlertTravelsThroughPrometheus(t *testing.T) {
	t.Parallel()
	c := startColocated(t)
	alertmanager := lab.StartAlertmanager(t)
	args := []string{"--kubeconfig", c.Kubeconfig, "--grace=0s"}
	prometheus := lab.StartPrometheus(t, alertmanager, lab.Serve(t, args...), lab.Serve(t, args...))

	expectColocatedAlert(t, alertmanager.WaitNotified(t, colocatedAlert, "firing"))
	lab.Eventually(t, "both replicas to be scraped", func() error {
		return prometheus.Query(t, `count(holdpoint_finding{reason="WorkloadSinglePointOfFailure"})`).Expect(2, "")
	})

	moveByRunbook(t, c)
	expectColocatedAlert(t, alertmanager.WaitNotified(t, colocatedAlert, "resolved"))
	if got := notified(alertmanager); !slices.Equal(got, []string{"firing", "resolved"}) {
		t.Errorf("two replicas gave the notifications %q; want one of each", got)
	}
}

func TestAlertTravelsDirectly(t *testing.T) {
	t.Parallel()
	c := startColocated(t)
	restarted, frozen := lab.StartAlertmanager(t), lab.StartAlertmanager(t)
	frozen.Signal(t, syscall.SIGSTOP)
	args := []string{
		"--kubeconfig", c.Kubeconfig, "--grace=0s", "--gate.clear-after=0s",
		"--alertmanager.url=" + frozen.URL, "--alertmanager.url=" + restarted.URL, "--alertmanager.resend-interval=1s",
	}
	address := lab.Address(t)
	external := "--web.external-url=http://" + address
	exporter := &lab.Server{URL: "http://" + address, Process: lab.Spawn(t, lab.Command{
		Program: lab.Binary(t), Args: append([]string{"serve", "--web.listen-address=" + address, external}, args...),
	})}
	exporter.WaitReady(t)
	replica := lab.Serve(t, append(args, external)...)

	firing := restarted.WaitNotified(t, colocatedAlert, "firing")
	expectColocatedAlert(t, firing)
	if firing.Annotations["finding"] == "" || firing.Annotations["remedy"] == "" {
		t.Errorf("the annotations are only %q", slices.Collect(maps.Keys(firing.Annotations)))
	}

	// Alertmanager keeps alerts only in memory, so it has this one again only if it is sent again.
	restarted.Kill()
	lab.Eventually(t, "the failure to be counted", func() error {
		failures := exporter.Scrape(t).Select("holdpoint_alertmanager_requests_total", "alertmanager="+restarted.URL, "outcome=failure")
		if len(failures) != 1 || failures[0].Value == 0 {
			return fmt.Errorf("have %v", failures)
		}
		return nil
	})
	restarted.Restart(t)
	restarted.WaitFor(t, "a second notification", func() error {
		if got := notified(restarted); !slices.Equal(got, []string{"firing", "firing"}) {
			return fmt.Errorf("have %q", got)
		}
		return nil
	})

	// Either replica alone must carry on, and resolve.
	replica.Terminate(t)
	moveByRunbook(t, c)
	expectColocatedAlert(t, restarted.WaitNotified(t, colocatedAlert, "resolved"))
	lab.Eventually(t, "the gate to open while an Alertmanager is frozen", lab.Answers(t.Context(), nil, exporter.URL+"/gate"))

	frozen.Signal(t, syscall.SIGCONT)
	c.Create(t, lab.Budget("shop", "db", 0))
	frozen.WaitNotified(t, "HoldpointDrainBlocked", "firing")
	if code := exporter.Terminate(t); code != 0 {
		t.Errorf("exit code = %d", code)
	}
	if !slices.ContainsFunc(frozen.Active(t), func(n lab.Notification) bool { return n.Labels["alertname"] == "HoldpointDrainBlocked" }) {
		t.Error("stopping the exporter resolved an alert whose fault remains")
	}
}
