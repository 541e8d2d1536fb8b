package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

var (
	planSeeds     = flag.Int("plan-seeds", 4, "how many random clusters to upgrade by their plan, at each --max-parallel")
	planFirstSeed = flag.Int("plan-first-seed", 0, "the seed of the first of them")
)

// soloGroup has one replica, so the observer sees its downtime as an outage.
const soloGroup = "solo"

// planTally counts how the real upgrades compare with their plans.
type planTally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (p *planTally) count(what string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts[what]++
}

// Each cluster is planned once and then upgraded in that order, whatever the plan
// foretells. Whatever goes down or hangs must have been in the plan.
func TestRealUpgradesBearOutThePlan(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.StorageClass())
	tally := &planTally{counts: map[string]int{}}
	// The upgrades mostly wait, so they do not queue for a processor as parallel tests would.
	var upgrades sync.WaitGroup
	for i := range 2 * *planSeeds {
		seed, parallel := *planFirstSeed+i, []int{1, 3}[i%2]
		upgrades.Go(func() {
			t.Run(fmt.Sprintf("seed %d, %d at a time", seed, parallel), func(t *testing.T) {
				tally.planAndUpgrade(t, newRandomCluster(t, c, seed), parallel)
			})
		})
	}
	upgrades.Wait()
	for _, what := range slices.Sorted(maps.Keys(tally.counts)) {
		t.Logf("%s: %d", what, tally.counts[what])
	}
	for _, needed := range []string{"outage, foretold, happened", "downtime, foretold, happened", "hang, foretold, happened", "waves of several nodes"} {
		if tally.counts[needed] == 0 {
			t.Errorf("the seeds should give at least one of: %s", needed)
		}
	}
}

func (p *planTally) planAndUpgrade(t *testing.T, r *randomCluster, parallel int) {
	t.Helper()
	r.addGroup(t, soloGroup, groupShape{"all-but-one", []int{1}})
	r.observer = observe(t, r.Cluster, r.namespace, r.groups)
	r.waitForBudgets(t)

	result := lab.Holdpoint(t, "plan", "--kubeconfig", r.Kubeconfig, "-n", r.namespace, "-o", "json",
		"--selector", "pool="+r.namespace, "--max-parallel", fmt.Sprint(parallel))
	var plan v1.Plan
	if err := json.Unmarshal([]byte(result.Stdout), &plan); err != nil || len(plan.Waves) == 0 {
		t.Fatalf("no plan: %v, %s", err, result)
	}
	downLater := map[string]bool{}
	for i, wave := range plan.Waves {
		p.count("waves")
		if len(wave.Nodes) > 1 {
			p.count("waves of several nodes")
		}
		hung, down := r.upgradeWave(t, wave)
		for _, node := range wave.Nodes {
			p.compare(t, "hang", node, hangsOn(wave, node), false, slices.Contains(hung, node))
		}
		for _, g := range r.groups {
			effect, possible := v1.EffectOutage, outageIsPossible(&plan, g.name, i+1)
			if g.name == soloGroup {
				effect, possible = v1.EffectDowntime, mayBeDownAgain(&plan, g.name, i+1)
			}
			foretold, happened := hasEffect(wave, g.name, effect), slices.Contains(down, g.name)
			p.compare(t, string(effect), fmt.Sprint(g.name, " in wave ", i+1), foretold, possible, happened)
			downLater[g.name] = downLater[g.name] || (possible && happened)
		}
	}
	for _, g := range r.groups {
		if outageIsPossible(&plan, g.name, len(plan.Waves)) && !downLater[g.name] {
			p.count("outage, only possible, did not happen")
		}
	}
	if t.Failed() {
		t.Log(result.Stdout)
	}
}

func (p *planTally) compare(t *testing.T, kind, where string, foretold, possible, happened bool) {
	t.Helper()
	switch {
	case foretold && happened:
		p.count(kind + ", foretold, happened")
	case foretold:
		p.count(kind + ", foretold, did not happen")
		t.Logf("the %s of %s did not happen", kind, where)
	case possible && happened:
		p.count(kind + ", only possible, happened")
	case happened:
		t.Errorf("the %s of %s was not in the plan", kind, where)
	}
}

func hangsOn(wave v1.Wave, node string) bool {
	return slices.ContainsFunc(wave.Hangs, func(h v1.Hang) bool { return h.Node == node })
}

// hasEffect knows a group's pods by their names, which begin with the group's.
func hasEffect(wave v1.Wave, group string, effect v1.Effect) bool {
	return slices.ContainsFunc(wave.Effects, func(e v1.PodEffect) bool { return e.Effect == effect && strings.HasPrefix(e.Pod, group) })
}

func outageIsPossible(plan *v1.Plan, group string, wave int) bool {
	return slices.ContainsFunc(plan.Costs, func(c v1.Cost) bool {
		return c.Kind == v1.CostOutage && c.Possible && strings.HasPrefix(c.Workload.Name, group) && c.Waves[0] <= wave
	})
}

// mayBeDownAgain is true once a single replica has moved, as its downtime says.
func mayBeDownAgain(plan *v1.Plan, group string, wave int) bool {
	return slices.ContainsFunc(plan.Costs, func(c v1.Cost) bool {
		return c.Kind == v1.CostDowntime && strings.HasPrefix(c.Workload.Name, group) && c.Waves[0] < wave && strings.Contains(c.Message, "down again")
	})
}

// upgradeWave drains some nodes at once, and brings them back when every drain has
// ended. It returns the nodes whose drain hung, and the groups that went down.
func (r *randomCluster) upgradeWave(t *testing.T, wave v1.Wave) (hung, down []string) {
	t.Helper()
	for _, node := range wave.Nodes {
		setCordon(t, r.Cluster, node, true)
	}
	var drains []*lab.Process
	for _, node := range wave.Nodes {
		// A drain that should hang is not given long, and can only be miscounted.
		timeout := lab.Patience - 30*time.Second
		if hangsOn(wave, node) {
			timeout = 20 * time.Second
		}
		drains = append(drains, lab.Spawn(t, r.Command("kubectl", "drain", node, "--timeout", timeout.String())))
	}
	for i, drain := range drains {
		if drain.Wait(t) != 0 {
			hung = append(hung, wave.Nodes[i])
		}
	}
	for _, node := range wave.Nodes {
		setCordon(t, r.Cluster, node, false)
	}
	down = r.observer.outagesOnceRecovered(t, r.Cluster, r.namespace)
	r.waitForBudgets(t)
	return hung, down
}
