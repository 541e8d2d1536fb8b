package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

var everyDrainer = flag.Bool("every-drainer", false, "upgrade the real databases under the documented loop and the guard as well")

const probingNobody = "--probe.dial=never"

func probingLoopback() []string {
	return []string{"--probe.dial=always", "--probe.allowed-cidrs=127.0.0.0/8", "--probe.interval=2s"}
}

func fourNodes() []string { return []string{"a", "b", "c", "d"} }

// client writes four times a second, and remembers what it was told.
type client struct {
	*database
	cluster *lab.Cluster
	stop    func()

	acknowledged []int
	longestGap   time.Duration
}

// install puts each pod's volume on a node of its own, the first pod's on the last of them, and returns once a client is writing.
func install(t *testing.T, c *lab.Cluster, db *database, namespace *corev1.Namespace) *client {
	t.Helper()
	c.Create(t, namespace)
	c.RunPods(t, db.name, db.hosts, db.run)
	for i, host := range db.hosts {
		c.Create(t, lab.LocalVolume(db.name+"-"+host.Pod, fourNodes()[len(db.hosts)-1-i], func(volume *corev1.PersistentVolume) {
			volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: db.name, Name: "data-" + host.Pod}
		}))
	}
	for _, set := range db.sets {
		c.Create(t, set)
	}
	for _, set := range db.sets {
		c.WaitReady(t, db.name, set.Name)
	}
	if db.prepare != nil {
		lab.Eventually(t, db.name+" to be prepared", db.prepare)
	}
	lab.Eventually(t, db.name+" to take a write", func() error { return db.write(0) })

	writer := &client{database: db, cluster: c}
	ctx, cancel := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	writing.Go(func() {
		pace, last := time.Tick(250*time.Millisecond), time.Now()
		for key := 1; ctx.Err() == nil; key++ {
			err := db.write(key)
			if writer.longestGap = max(writer.longestGap, time.Since(last)); err == nil {
				writer.acknowledged, last = append(writer.acknowledged, key), time.Now()
			}
			<-pace
		}
	})
	writer.stop = func() {
		cancel()
		writing.Wait()
	}
	t.Cleanup(writer.stop)
	return writer
}

// lost counts the acknowledged writes that are not there.
func (c *client) lost(t *testing.T) int {
	t.Helper()
	c.stop()
	// The last node's pods may still be starting, which the end of the test would interrupt.
	for _, set := range c.sets {
		c.cluster.WaitReady(t, c.name, set.Name)
	}
	lab.Eventually(t, c.name+" to take a write again", func() error { return c.write(0) })
	missing := slices.DeleteFunc(slices.Clone(c.acknowledged), func(key int) bool { return c.has(t, key) })
	t.Logf("%s: %d writes acknowledged, %d lost, longest gap %s", c.name, len(c.acknowledged), len(missing), c.longestGap.Round(100*time.Millisecond))
	return len(missing)
}

// has asks until it gets an answer, since a server that is slow or still starting has lost nothing.
func (c *client) has(t *testing.T, key int) bool {
	t.Helper()
	var err error
	lab.Eventually(t, fmt.Sprint(c.name, " to answer for key ", key), func() error {
		if err = c.read(key); errors.Is(err, errAbsent) {
			return nil
		}
		return err
	})
	return err == nil
}

func startFourNodes(t *testing.T) *lab.Cluster {
	t.Helper()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.StorageClass())
	for _, node := range fourNodes() {
		c.Create(t, lab.Node(node, ""))
	}
	return c
}

func installAll(t *testing.T, c *lab.Cluster, namespace func(string) *corev1.Namespace) []*client {
	t.Helper()
	systems := []*database{redisWithSentinel(t, 5*time.Second), redisWithReplicas(t), postgresWithReplica(t), etcdOfThree(t), minioOfFour(t)}
	clients := make([]*client, len(systems))
	eachOf(len(systems), func(i int) { clients[i] = install(t, c, systems[i], namespace(systems[i].name)) })
	if t.Failed() {
		t.FailNow()
	}
	lab.Eventually(t, "every system to say that it is in step", func() error {
		report := checkedReport(t, append(probingLoopback(), "--kubeconfig", c.Kubeconfig)...)
		if slices.ContainsFunc(report.Workloads, func(w v1.WorkloadBasis) bool { return w.Basis != v1.BasisVerified }) || len(report.Workloads) != len(systems) {
			return fmt.Errorf("%+v", report.Workloads)
		}
		return nil
	})
	return clients
}

func plainNamespace(name string) *corev1.Namespace { return lab.Namespace(name) }

func planOf(t *testing.T, c *lab.Cluster) (plan v1.Plan) {
	t.Helper()
	result := lab.Holdpoint(t, append([]string{"plan", "--kubeconfig", c.Kubeconfig, "-o", "json"}, probingLoopback()...)...)
	if json.Unmarshal([]byte(result.Stdout), &plan) != nil {
		t.Fatal(result)
	}
	return plan
}

// expectNoHarm allows a gap that the plan has foretold: a downtime, or the time of an election.
func expectNoHarm(t *testing.T, plan v1.Plan, clients []*client) {
	t.Helper()
	const hiccup, election = 3 * time.Second, 15 * time.Second
	for _, c := range clients {
		c.stop()
	}
	for _, c := range clients {
		foretold := func(kind v1.CostKind) bool {
			return slices.ContainsFunc(plan.Costs, func(cost v1.Cost) bool { return cost.Kind == kind && cost.Workload.Namespace == c.name })
		}
		gapIsAllowed := c.longestGap <= hiccup || foretold(v1.CostDowntime) || c.longestGap <= election && foretold(v1.CostFailover)
		if c.lost(t) > 0 || !gapIsAllowed {
			t.Errorf("%s came to harm, and the plan had %+v", c.name, plan.Costs)
		}
	}
}

func upgradeAll(t *testing.T, c *lab.Cluster, args ...string) (record v1.UpgradeRecord) {
	t.Helper()
	args = append([]string{"upgrade", "v2", "--yes", "--kubeconfig", c.Kubeconfig, "-o", "json"}, args...)
	result := lab.Run(t, lab.Command{Program: lab.Binary(t), Args: args, Timeout: 3 * lab.Patience})
	if t.Log(result.Stderr); result.Code != 0 || json.Unmarshal([]byte(result.Stdout), &record) != nil {
		t.Fatal(result)
	}
	return record
}

// It is not parallel, as the databases' elections must not starve.
func TestClientsOfRealDatabasesLoseNothingToAnUpgrade(t *testing.T) { //nolint:paralleltest // See above.
	sideBySide(t, map[string]func(*testing.T){"holdpoint upgrade": clientsUnderOwnUpgrade, "holdpoint upgrade, asking nobody": controlUnderOwnUpgrade})
	if *everyDrainer {
		sideBySide(t, map[string]func(*testing.T){"the documented loop": clientsUnderTheLoop, "the documented loop, asking nobody": controlUnderTheLoop})
		sideBySide(t, map[string]func(*testing.T){"the guard": clientsUnderTheGuard, "the guard, asking nobody": controlUnderTheGuard})
	}
}

func clientsUnderOwnUpgrade(t *testing.T) {
	t.Helper()
	c := startFourNodes(t)
	clients := installAll(t, c, plainNamespace)
	plan := planOf(t, c)
	// The nodes of the fixed primaries are away for long enough to compare the record with the clients.
	record := upgradeAll(t, c, append(probingLoopback(), `--exec=case $HOLDPOINT_NODE in b|c) sleep 7; esac`)...)
	expectNoHarm(t, plan, clients)
	for _, writer := range clients {
		var recorded time.Duration
		for _, cost := range record.Costs {
			if cost.Workload.Namespace != writer.name || cost.Kind == v1.CostFailover {
				continue
			}
			if !cost.Foretold || !writer.hasFixedPrimary || len(cost.Seen) != 1 {
				t.Fatalf("the record has %+v", cost)
			}
			recorded = cost.Seen[0].Ended.Sub(cost.Seen[0].Began)
			t.Logf("%s: the record has a downtime of %s", writer.name, recorded)
		}
		if writer.hasFixedPrimary && (recorded == 0 || (recorded-writer.longestGap).Abs() > 5*time.Second) {
			t.Errorf("%s was down for %s, and the record says %s", writer.name, writer.longestGap, recorded)
		}
	}
}

// expectLoss is the control: an upgrade that neither probes nor waits must lose writes, or the other runs show nothing.
func expectLoss(t *testing.T, c *lab.Cluster, namespace func(string) *corev1.Namespace, upgrade func()) {
	t.Helper()
	// No copy ends before the primary goes, however slow the machine.
	db := redisWithSentinel(t, time.Hour/4)
	db.sets[0].Annotations = map[string]string{"holdpoint.io/settle": "0s"}
	writer := install(t, c, db, namespace(db.name))
	upgrade()
	if writer.lost(t) == 0 {
		t.Error("no write was lost")
	}
}

func controlUnderOwnUpgrade(t *testing.T) {
	t.Helper()
	c := startFourNodes(t)
	expectLoss(t, c, plainNamespace, func() { upgradeAll(t, c, probingNobody, "--exec=true") })
}

func upgradeByTheLoop(t *testing.T, c *lab.Cluster, probing ...string) {
	t.Helper()
	loop := documentedLoop(t, c, "HOLDPOINT_URL="+lab.Serve(t, append(probing, "--kubeconfig", c.Kubeconfig)...).URL)
	loop.Timeout = 3 * lab.Patience
	lab.Output(t, loop)
}

func clientsUnderTheLoop(t *testing.T) {
	t.Helper()
	c := startFourNodes(t)
	clients := installAll(t, c, plainNamespace)
	plan := planOf(t, c)
	upgradeByTheLoop(t, c, probingLoopback()...)
	expectNoHarm(t, plan, clients)
}

func controlUnderTheLoop(t *testing.T) {
	t.Helper()
	c := startFourNodes(t)
	expectLoss(t, c, plainNamespace, func() { upgradeByTheLoop(t, c, probingNobody) })
}

// drainEachNode never asks Holdpoint, so only the guard can hold it.
func drainEachNode(t *testing.T, c *lab.Cluster) {
	t.Helper()
	for _, node := range fourNodes() {
		c.Kubectl(t, "drain", node)
		c.Kubectl(t, "uncordon", node)
	}
}

func clientsUnderTheGuard(t *testing.T) {
	t.Helper()
	c := startFourNodes(t)
	site := startGuards(t, c, "guard", "enforce", probingLoopback()...)
	clients := installAll(t, c, site.namespace)
	plan := planOf(t, c)
	drainEachNode(t, c)
	expectNoHarm(t, plan, clients)
}

func controlUnderTheGuard(t *testing.T) {
	t.Helper()
	c := startFourNodes(t)
	site := startGuards(t, c, "guard", "enforce", probingNobody)
	expectLoss(t, c, site.namespace, func() { drainEachNode(t, c) })
}
