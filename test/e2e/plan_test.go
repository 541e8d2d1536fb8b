package e2e

import (
	"cmp"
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
		seed, parallel, nodes := *planFirstSeed+i, []int{1, 3}[i%2], []int{2, 3, 4, 8}[i/2%4]
		upgrades.Go(func() {
			t.Run(fmt.Sprintf("seed %d, %d nodes, %d at a time", seed, nodes, parallel), func(t *testing.T) {
				tally.planAndUpgrade(t, newRandomCluster(t, c, seed, nodes), parallel)
			})
		})
	}
	upgrades.Wait()
	for _, what := range slices.Sorted(maps.Keys(tally.counts)) {
		t.Logf("%s: %d", what, tally.counts[what])
	}
	for _, needed := range []string{"outage, certain, happened", "downtime, certain, happened", "waves of several nodes", "clusters that were safe"} {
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

	result := lab.Holdpoint(t, "plan", "--kubeconfig", r.Kubeconfig, "-n", r.namespace, "-o", "json", "--grace=0s",
		"--selector", "pool="+r.namespace, "--max-parallel", fmt.Sprint(parallel))
	var plan v1.Plan
	if err := json.Unmarshal([]byte(result.Stdout), &plan); err != nil || len(plan.Waves) == 0 {
		t.Fatalf("no plan: %v, %s", err, result)
	}
	p.count("clusters that were " + string(plan.Verdict))
	// happened has the first wave in which each harm came to each group.
	happened := map[groupHarm]int{}
	for i, wave := range plan.Waves {
		if len(wave.Nodes) > 1 {
			p.count("waves of several nodes")
		}
		for _, harm := range r.upgradeWave(t, wave) {
			happened[harm] = cmp.Or(happened[harm], i+1)
		}
	}
	for _, g := range r.groups {
		for _, kind := range []v1.CostKind{v1.CostOutage, v1.CostHang, v1.CostDowntime} {
			harm := groupHarm{g.name, kind}
			p.compare(t, &plan, harm, happened[harm], happened[groupHarm{g.name, v1.CostHang}] > 0)
		}
	}
	if t.Failed() {
		t.Log(result.Stdout)
	}
}

type groupHarm struct {
	group string
	kind  v1.CostKind
}

// compare takes a wave of 0 for a harm that did not happen. After a hang the plan goes on
// as if the pods had left, which they have not, so then nothing else must happen.
func (p *planTally) compare(t *testing.T, plan *v1.Plan, harm groupHarm, wave int, hung bool) {
	t.Helper()
	i := slices.IndexFunc(plan.Costs, func(c v1.Cost) bool { return c.Kind == harm.kind && strings.HasPrefix(c.Workload.Name, harm.group) })
	if i < 0 {
		if wave > 0 {
			t.Errorf("%v in wave %d was not in the plan", harm, wave)
		}
		return
	}
	cost := plan.Costs[i]
	p.count(fmt.Sprintf("%s, %s, %s", harm.kind, map[bool]string{false: "certain", true: "possible"}[cost.Possible], map[bool]string{false: "did not happen", true: "happened"}[wave > 0]))
	switch {
	case !cost.Possible && wave == 0 && !hung:
		t.Errorf("%v was certain, and did not happen", harm)
	case !cost.Possible && harm.kind != v1.CostDowntime && plan.Verdict != v1.Blocked:
		t.Errorf("%v is certain under the verdict %s", harm, plan.Verdict)
	}
}

func hangsOn(wave v1.Wave, node string) bool {
	return slices.ContainsFunc(wave.Hangs, func(h v1.Hang) bool { return h.Node == node })
}

// upgradeWave drains some nodes at once, and brings them back when every drain has
// ended. It returns what befell the groups.
func (r *randomCluster) upgradeWave(t *testing.T, wave v1.Wave) (harms []groupHarm) {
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
		if drain.Wait(t) == 0 {
			continue
		}
		left := r.Kubectl(t, "-n", r.namespace, "get", "pods", "--field-selector=spec.nodeName="+wave.Nodes[i], "-o", "jsonpath={..labels.group}")
		// Without a pod that waits for a node, a group was only still taking turns.
		pending := r.Kubectl(t, "-n", r.namespace, "get", "pods", "--field-selector=spec.nodeName=", "-o", "jsonpath={..labels.group}")
		for group := range strings.FieldsSeq(left) {
			if strings.Contains(pending, group) {
				harms = append(harms, groupHarm{group, v1.CostHang})
			}
		}
	}
	for _, node := range wave.Nodes {
		setCordon(t, r.Cluster, node, false)
	}
	for _, group := range r.observer.outagesOnceRecovered(t, r.Cluster, r.namespace) {
		harms = append(harms, groupHarm{group, map[bool]v1.CostKind{false: v1.CostOutage, true: v1.CostDowntime}[group == soloGroup]})
	}
	r.waitForBudgets(t)
	return harms
}
