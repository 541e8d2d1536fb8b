package e2e

import (
	"flag"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/holdpoint/holdpoint/test/lab"
)

var drainSeeds = flag.Int("drain-seeds", 4, "how many random clusters to drain")

// drainTally counts the answers for nodes, and what the real drains then did.
type drainTally struct {
	mu                       sync.Mutex
	allowed, refused         int
	outages, hangs, needless int
}

// Every node is drained, whatever the answer. A yes must do no harm, and a no
// that does none is counted as needless.
func TestRealDrainsBearOutTheAnswerForANode(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.StorageClass())
	var tally drainTally
	t.Run("seeds", func(t *testing.T) {
		for seed := range *drainSeeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				r := newRandomCluster(t, c, seed, 5)
				for _, node := range r.nodes {
					tally.askAndDrain(t, r, node)
				}
			})
		}
	})
	t.Logf("%d drains allowed; %d refused, of which %d caused an outage, %d hung and %d were needless",
		tally.allowed, tally.refused, tally.outages, tally.hangs, tally.needless)
	if tally.allowed == 0 || tally.outages == 0 {
		t.Error("the seeds should give a drain that is allowed, and one in which the observer sees an outage")
	}
}

func (d *drainTally) askAndDrain(t *testing.T, r *randomCluster, node string) {
	t.Helper()
	answer := lab.Holdpoint(t, "check", "--kubeconfig", r.Kubeconfig, "-n", r.namespace, "--node", node)
	if answer.Code > 1 {
		t.Fatalf("neither a yes nor a no: %s", answer)
	}
	// A drain that should hang is not given long, and can only be miscounted.
	allowed, timeout := answer.Code == 0, 20*time.Second
	if allowed {
		timeout = lab.Patience - 30*time.Second
	}
	hung, outages := r.upgrade(t, node, timeout)

	d.mu.Lock()
	defer d.mu.Unlock()
	if allowed {
		d.allowed++
		if hung || outages != nil {
			t.Errorf("node %s was allowed; its drain hung: %t, and took down: %v\n%s", node, hung, outages, answer.Stdout)
		}
		return
	}
	d.refused++
	switch {
	case outages != nil:
		d.outages++
	case hung:
		d.hangs++
	default:
		d.needless++
		t.Logf("node %s was refused, and its drain did no harm:\n%s", node, answer.Stdout)
	}
}
