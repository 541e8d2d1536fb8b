// Cluster tries the chart on a cluster with real kubelets. It installs the last
// release's chart, upgrades it, drains nodes under the guard, and uninstalls.
// Run it with `make test-cluster`.
package main

import (
	"flag"
	"os"
	"time"

	"github.com/holdpoint/holdpoint/test/lab"
)

type options struct {
	kubeconfig, consent  string
	image, previousImage string
	auditLog             string
}

func main() {
	var o options
	flag.StringVar(&o.kubeconfig, "kubeconfig", "", "the cluster to use, in the file's current context")
	flag.StringVar(&o.consent, "drain-nodes-of", "", "the name of that context, as consent to drain its nodes")
	flag.StringVar(&o.image, "image", "", "Holdpoint's image as REPOSITORY:TAG, which the nodes must have or be able to pull")
	flag.StringVar(&o.previousImage, "previous-image", "", "the last release's image, to write the state that is upgraded; by default -image")
	flag.StringVar(&o.auditLog, "audit-log", "", "the API server's audit log, to look for denied requests")
	flag.Parse()
	os.Exit(lab.Main(func(t lab.T) { run(t, o) }))
}

func run(t lab.T, o options) {
	s := newSuite(t, o)
	// Cleaning up must go on after an interrupt.
	t.Cleanup(func() { s.removeEverything(uninterrupted{t}) })
	for _, step := range []struct {
		name string
		run  func(lab.T)
	}{
		{"Install the last release's chart", s.installLastRelease},
		{"A sick workload closes the gate", s.closeTheGate},
		{"An upgrade keeps the values, the state and the guard", s.upgrade},
		{"The gate opens when the workload is mended", s.openTheGate},
		{"A rolling update drops no request", s.rollUnderLoad},
		{"Parallel drains under the guard keep a majority up", s.drainUnderTheGuard},
		{"A broken Holdpoint hangs no drain", s.drainABrokenRelease},
		{"No request was denied", s.readAuditLog},
	} {
		started := time.Now()
		t.Logf("=== %s", step.name)
		step.run(t)
		if t.Failed() {
			return
		}
		t.Logf("--- PASS (%s)", time.Since(started).Round(time.Second))
	}
}

// must ends the run if err is set, saying what was being done.
func must(t lab.T, err error, doing string) {
	if err != nil {
		t.Fatalf("%s: %v", doing, err)
	}
}
