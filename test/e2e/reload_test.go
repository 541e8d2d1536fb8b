package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

// ledgerSystem defines an operator whose groups have their size in a given field.
func ledgerSystem(sizeField string) string {
	return fmt.Sprintf(`
systems:
  - name: ledger
    resource: {group: example.com, version: v1, kind: Ledger, plural: ledgers}
    members: [{owner: Ledger.example.com, withoutClaims: true}]
    groups: [{name: nodes, desired: %s}]
`, sizeField)
}

func TestTheWatchesFollowAReload(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{})
	c.InstallCRD(t, lab.CRD{Group: "example.com", Version: "v1", Kind: "Ledger"})
	c.Create(t, lab.Namespace("books"), lab.Node("a", "one"), lab.Node("b", "two"))
	c.Apply(t, "{apiVersion: example.com/v1, kind: Ledger, metadata: {namespace: books, name: ledger}, spec: {small: 3, large: 5}}")
	uid := types.UID(c.Kubectl(t, "-n", "books", "get", "ledger", "ledger", "-o", "jsonpath={.metadata.uid}"))
	for _, node := range []string{"a", "b"} {
		c.Create(t, lab.Pod("books", "ledger-"+node, node, lab.Running(lab.PodState{}, time.Now().Add(-time.Hour)), func(pod *corev1.Pod) {
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Ledger", Name: "ledger", UID: uid, Controller: new(true)}}
		}))
	}

	user := c.NewUser(t, lab.Rule("*", "*", "list,watch"))
	path := lab.WriteFile(t, "config.yaml", "{}")
	server := lab.Serve(t, "--kubeconfig", user.Kubeconfig, "--config.file", path, "--grace=0s")
	client, err := v1.NewClient(server.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	reloads := 0
	reload := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		reloads++
		server.WaitFor(t, "the reload", func() error {
			if strings.Count(server.Log(), "Reloaded the configuration") < reloads {
				return fmt.Errorf("reload %d is not logged", reloads)
			}
			return nil
		})
	}
	// Two pods run, and the finding says of how many.
	says := func(verdict v1.Verdict, count string) func() error {
		return func() error {
			report, err := client.Report(t.Context())
			if err != nil {
				return err
			}
			said := slices.ContainsFunc(report.Findings, func(f v1.Finding) bool { return strings.Contains(f.Message, count) })
			if report.Verdict != verdict || said != (count != "") {
				return fmt.Errorf("the verdict is %s (%s), with %+v", report.Verdict, report.Summary, report.Findings)
			}
			return nil
		}
	}
	requests := func(resource, name string) (count int) {
		for _, r := range c.Requests(t, user) {
			// A streaming list is a watch that begins with every object.
			lists := r.Verb == "list" || strings.Contains(r.URI, "sendInitialEvents=true")
			if lists && r.Resource == resource && r.Name == name {
				count++
			}
		}
		return count
	}

	server.WaitFor(t, "a verdict without the definition", says(v1.Safe, ""))
	reload(ledgerSystem(".spec.small"))
	server.WaitFor(t, "the new kind to be read", says(v1.Blocked, "2 of 3"))

	// The records at hand lack spec.large, and no others can be had for now.
	c.APIServer.Signal(t, syscall.SIGSTOP)
	reload(ledgerSystem(".spec.large"))
	lab.Consistently(t, 2*time.Second, "the old records to be judged by the old definition", says(v1.Blocked, "2 of 3"))
	c.APIServer.Signal(t, syscall.SIGCONT)
	server.WaitFor(t, "the new field to be read", says(v1.Blocked, "2 of 5"))

	listed := requests("pods", "")
	waived := "waivers: [{namespace: books, why: a test}] # The systems are on other lines now.\n" + ledgerSystem(".spec.large")
	reload(waived)
	server.WaitFor(t, "the waiver", says(v1.Safe, "2 of 5"))
	if now := requests("pods", ""); now != listed || listed == 0 {
		t.Errorf("a new waiver took the lists of pods from %d to %d", listed, now)
	}

	reload(waived + "imageConfigs: [books/images]")
	server.WaitFor(t, "the ConfigMap to be read", func() error {
		if requests("configmaps", "images") == 0 {
			return fmt.Errorf("the requests are %v", c.Requests(t, user))
		}
		return nil
	})
}
