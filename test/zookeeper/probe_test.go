// Package zookeeper_test holds the probe against Debian's ZooKeeper.
package zookeeper_test

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	client "github.com/go-zookeeper/zk"
	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/input/probe"
	"github.com/holdpoint/holdpoint/internal/input/zookeeper"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
	"github.com/holdpoint/holdpoint/test/lab"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var zk = cluster.Ref{Namespace: fixture.Namespace, Kind: pravega.Kind, Name: "zk"}

func options() probe.Options {
	return probe.Options{AllowedCIDRs: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}
}

// addEnsemble adds a resource whose pods are at the members' addresses.
func addEnsemble(c *fixture.Cluster, name string, members ...*lab.ZooKeeper) {
	c.ZooKeeper(name, slices.Repeat([]string{"a"}, len(members))...)
	for i, member := range members {
		c.Pod(fmt.Sprint(name, "-", i)).Status.PodIP = member.IP
	}
}

func workloads(members ...*lab.ZooKeeper) []*cluster.Workload {
	c := fixture.New("a")
	addEnsemble(c, "zk", members...)
	return group.Gather(c.Snapshot(), group.Rules{}).All
}

// start runs a Prober until stop is called or the test ends.
func start(t testing.TB, o probe.Options, all []*cluster.Workload) (p *zookeeper.Prober, stop func()) {
	p = zookeeper.NewProber(o)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { p.Run(ctx, func() []*cluster.Workload { return all }, func() {}) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return p, stop
}

// summary is a result in a form that does not depend on who was elected.
type summary struct {
	// Members is each one's mode or problem, sorted.
	Members []string
	Znodes  pravega.Znodes
	// Servers and Followers are the leader's.
	Servers   []pravega.Server
	Followers *int
}

func summarise(e *pravega.Ensemble) summary {
	s := summary{Znodes: e.Znodes}
	for _, member := range e.Members {
		s.Members = append(s.Members, string(member.Mode)+member.Problem)
	}
	if leaders := e.InMode(pravega.ModeLeader); len(leaders) == 1 {
		s.Servers, s.Followers = leaders[0].Servers, leaders[0].Followers
	}
	slices.Sort(s.Members)
	return s
}

// expect probes some members until they give the wanted answers.
func expect(t *testing.T, members []*lab.ZooKeeper, want summary) {
	t.Helper()
	o := options()
	o.Interval, o.Timeout = time.Second, 2*time.Second
	p, stop := start(t, o, workloads(members...))
	defer stop()
	lab.Eventually(t, "the probe's answers", func() error {
		var got summary
		if e := p.Probes().Ensembles[zk]; e != nil {
			got = summarise(e)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			return fmt.Errorf("(-want +got):\n%s", diff)
		}
		return nil
	})
}

func ask(t *testing.T, member *lab.ZooKeeper, word string) string {
	t.Helper()
	reply, err := member.Ask(word)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestAProbeLeavesNoWarningInTheServersLog(t *testing.T) {
	t.Parallel()
	const warning = "Connection request from old client"
	member := lab.StartEnsemble(t, 1).Members[0]
	expect(t, []*lab.ZooKeeper{member}, summary{
		Members: []string{"leader"}, Znodes: pravega.Znodes{State: pravega.ZnodesAbsent}, Servers: []pravega.Server{{ID: 1}},
	})
	if strings.Contains(member.Log(), warning) {
		t.Errorf("the server logged:\n%s", member.Log())
	}

	// The library by itself does cause the warning, so the log can show it.
	session, _, err := client.Connect([]string{member.Address()}, 10*time.Second, client.WithLogInfo(false))
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	member.WaitForLog(t, warning)
}

func TestProbeOfAnEnsemble(t *testing.T) {
	t.Parallel()
	e := lab.StartEnsemble(t, 3)
	want := summary{
		Members: []string{"follower", "follower", "leader"},
		Znodes:  pravega.Znodes{State: pravega.ZnodesAbsent},
		Servers: []pravega.Server{{ID: 1}, {ID: 2}, {ID: 3}},
	}
	expect(t, e.Members, want)

	e.Members[0].CLI(t, "create", "/zookeeper-operator")
	want.Znodes.State = pravega.ZnodesParentOnly
	expect(t, e.Members, want)

	e.Members[0].CLI(t, "create", "/zookeeper-operator/zk", "CLUSTER_SIZE=3")
	want.Znodes = pravega.Znodes{State: pravega.ZnodesPresent, Data: "CLUSTER_SIZE=3"}
	once := zookeeper.NewProber(options()).Once(t.Context(), workloads(e.Members...)).Ensembles[zk]
	if diff := cmp.Diff(want, summarise(once)); diff != "" || once.Unconfirmed {
		t.Errorf("one-shot, unconfirmed %t (-want +got):\n%s", once.Unconfirmed, diff)
	}
	for _, member := range e.Members {
		if connections := ask(t, member, "cons"); strings.Contains(connections, "sid=") {
			t.Errorf("a session is still open, and would hold up the pod's shutdown:\n%s", connections)
		}
	}

	// A member that has founded an ensemble of its own.
	stray := lab.StartEnsemble(t, 1).Members[0]
	follower := slices.IndexFunc(once.Members, func(m pravega.Member) bool { return m.Mode == pravega.ModeFollower })
	split := slices.Clone(e.Members)
	split[follower] = stray
	expect(t, split, summary{Members: []string{"follower", "leader", "leader"}})

	// A joiner that was never promoted.
	e.Members[0].CLI(t, "reconfig", "-add", fmt.Sprintf("server.4=%s:2888:3888:observer;2181", lab.LoopbackIP()))
	want.Servers = append(want.Servers, pravega.Server{ID: 4, Observer: true})
	expect(t, e.Members, want)

	e.Members[follower].Kill()
	want.Members, want.Followers = []string{"follower", "leader", "refused the connection"}, new(1)
	expect(t, e.Members, want)

	other := (follower + 1) % 3
	e.Members[other].Kill()
	expect(t, e.Members, summary{Members: []string{"not serving", "refused the connection", "refused the connection"}})
	last := e.Members[(other+1)%3]
	if reply := ask(t, last, "ruok"); reply != "imok" {
		t.Errorf("ruok without a quorum gave %q; the docs say that it proves nothing", reply)
	}

	last.Signal(t, syscall.SIGSTOP)
	expect(t, []*lab.ZooKeeper{last}, summary{Members: []string{"did not answer within 2s"}})
}

func TestProbeOfALockedDownServer(t *testing.T) {
	t.Parallel()
	members := lab.StartEnsemble(t, 1, "4lw.commands.whitelist=srvr", "skipACL=no").Members
	// Without conf, the membership comes from its znode.
	expect(t, members, summary{Members: []string{"leader"}, Znodes: pravega.Znodes{State: pravega.ZnodesAbsent}, Servers: []pravega.Server{{ID: 1}}})

	members[0].CLI(t, "create", "/zookeeper-operator", "", "world:anyone:c")
	expect(t, members, summary{Members: []string{"leader"}, Znodes: pravega.Znodes{Problem: "pod zk-0 wants credentials, which Holdpoint never sends"}})
}

// BenchmarkRound times the first round of 100 three-member ensembles, a tenth
// of them frozen. They all stand for the same few servers.
func BenchmarkRound(b *testing.B) {
	healthy, frozen := lab.StartEnsemble(b, 3).Members, lab.StartEnsemble(b, 1).Members
	frozen[0].Signal(b, syscall.SIGSTOP)
	c := fixture.New("a")
	for i := range 100 {
		if i%10 == 0 {
			addEnsemble(c, fmt.Sprint("zk", i), slices.Repeat(frozen, 3)...)
		} else {
			addEnsemble(c, fmt.Sprint("zk", i), healthy...)
		}
	}
	all := group.Gather(c.Snapshot(), group.Rules{}).All
	for b.Loop() {
		p, stop := start(b, options(), all)
		lab.Eventually(b, "a round of every ensemble", func() error {
			results, read := p.Probes().Ensembles, 0
			for _, e := range results {
				if e.Znodes.State != pravega.ZnodesUnknown {
					read++
				}
			}
			if len(results) != 100 || read != 90 {
				return fmt.Errorf("%d results, %d with znodes", len(results), read)
			}
			return nil
		})
		stop()
	}
}
