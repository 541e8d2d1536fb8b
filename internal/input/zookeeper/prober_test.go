package zookeeper

import (
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/input/probe"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// These tests are about timing, on the virtual clock of a bubble, which also
// fails a test that leaves a goroutine behind. test/zookeeper has real servers.

var zk0 = cluster.Ref{Namespace: fixture.Namespace, Kind: pravega.Kind, Name: "zk0"}

// frozen is a server that accepts and never answers.
func frozen(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

func refuse(context.Context, string, string) (net.Conn, error) { return nil, syscall.ECONNREFUSED }

// running is a Prober in the background.
type running struct {
	*Prober
	workloads atomic.Pointer[[]*cluster.Workload]
	changes   atomic.Int32
	stop      func()
}

func run(t *testing.T, dial func(context.Context, string, string) (net.Conn, error), workloads []*cluster.Workload) *running {
	r := &running{Prober: NewProber(probe.Options{AllowedCIDRs: prefixes("127.0.0.0/8"), Dial: dial})}
	r.workloads.Store(&workloads)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.Run(ctx, func() []*cluster.Workload { return *r.workloads.Load() }, func() { r.changes.Add(1) })
	}()
	r.stop = func() {
		cancel()
		<-done
	}
	t.Cleanup(r.stop)
	return r
}

// after advances the bubble's clock, and returns the results then.
func (r *running) after(d time.Duration) pravega.Probes {
	time.Sleep(d)
	synctest.Wait()
	return r.Probes()
}

func TestAFrozenMemberCostsOneDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, piped(frozen), workloadsOf(ensembles(1, 3)))
		if probes := r.after(probe.DefaultTimeout - time.Millisecond); !probes.Dialling || len(probes.Ensembles) > 0 {
			t.Fatalf("before the deadline: %+v", probes)
		}
		e := r.after(time.Millisecond).Ensembles[zk0]
		if e == nil || len(e.InMode(pravega.ModeUnknown)) != 3 || e.Members[0].Problem != "did not answer within 5s" {
			t.Errorf("at the deadline: %+v", e)
		}
	})
}

func TestAHundredFrozenEnsemblesTakeUnderThirtySeconds(t *testing.T) {
	workloads := workloadsOf(ensembles(100, 3))
	synctest.Test(t, func(t *testing.T) {
		var dials atomic.Int32
		r := run(t, piped(func(conn net.Conn) {
			dials.Add(1)
			frozen(conn)
		}), workloads)
		if r.after(time.Second); dials.Load() != 3*probe.MaxRounds {
			t.Errorf("%d connections at once, want %d", dials.Load(), 3*probe.MaxRounds)
		}
		for range 10 {
			if got := len(r.after(29 * time.Second).Ensembles); got != 100 {
				t.Fatalf("%d ensembles have a current result", got)
			}
		}
	})
}

func TestAFrozenEnsembleDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, func(ctx context.Context, network, address string) (net.Conn, error) {
			if strings.HasPrefix(address, "127.1.0.") {
				return piped(frozen)(ctx, network, address)
			}
			return refuse(ctx, network, address)
		}, workloadsOf(ensembles(100, 1)))
		if got := len(r.after(0).Ensembles); got != 99 {
			t.Errorf("%d ensembles have a result, want all but the frozen one", got)
		}
	})
}

func TestRunFollowsTheWorkloads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, refuse, nil)
		r.after(time.Minute)
		c := ensembles(1, 3)
		r.workloads.Store(new(workloadsOf(c)))
		if r.after(probe.LookEvery).Ensembles[zk0] == nil || r.changes.Load() != 1 {
			t.Fatalf("a new ensemble was not asked promptly, or gave %d changes", r.changes.Load())
		}
		if e := r.after(time.Hour).Ensembles[zk0]; time.Since(e.Asked) > probe.DefaultInterval || r.changes.Load() != 1 {
			t.Errorf("the same answers for an hour: last asked %s ago, %d changes", time.Since(e.Asked), r.changes.Load())
		}
		c.Pod("zk0-2").UID = "replaced"
		r.workloads.Store(new(workloadsOf(c)))
		if e := r.after(probe.LookEvery).Ensembles[zk0]; e.Members[2].PodUID != "replaced" || r.changes.Load() != 2 {
			t.Errorf("a new pod was not asked promptly: %+v", e)
		}
		r.workloads.Store(new([]*cluster.Workload(nil)))
		if probes := r.after(probe.LookEvery); len(probes.Ensembles) > 0 {
			t.Errorf("a deleted ensemble is remembered: %+v", probes)
		}
	})
}

func TestOldResultsAreNotPresentedAsCurrent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, refuse, workloadsOf(ensembles(1, 1)))
		r.after(0)
		r.stop()
		if len(r.after(time.Minute).Ensembles) != 1 {
			t.Error("a result expired early")
		}
		if probes := r.after(time.Second); !probes.Dialling || len(probes.Ensembles) > 0 {
			t.Errorf("an old result is still given: %+v", probes)
		}
	})
}

func TestStoppingIsNotHeldUpOrTakenForAnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, piped(frozen), workloadsOf(ensembles(3, 3)))
		r.after(time.Second)
		began := time.Now()
		r.stop()
		if took, probes := time.Since(began), r.Probes(); took > 0 || len(probes.Ensembles) > 0 {
			t.Errorf("stopping took %s and left %+v", took, probes)
		}
	})
}

func TestRunBelievesALostQuorumOnlyOnceAnElectionWouldBeOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := run(t, piped(script([]byte(notServing))), workloadsOf(ensembles(1, 3)))
		if e := r.after(0).Ensembles[zk0]; !e.NoQuorum() || !e.Unconfirmed {
			t.Errorf("first round: %+v", e)
		}
		if e := r.after(probe.DefaultInterval).Ensembles[zk0]; !e.NoQuorum() || e.Unconfirmed || r.changes.Load() != 2 {
			t.Errorf("second round: %+v, after %d changes", e, r.changes.Load())
		}
	})
}

func TestOnceWantsTheSameBadNewsTwice(t *testing.T) {
	for name, tt := range map[string]struct {
		replies     []string
		unconfirmed bool
	}{
		"steady":         {[]string{notServing, notServing}, false},
		"changed once":   {[]string{httpReply, notServing, notServing}, false},
		"never the same": {[]string{notServing, httpReply, notServing, httpReply}, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var rounds atomic.Int32
				p := NewProber(probe.Options{AllowedCIDRs: prefixes("127.0.0.0/8"), Dial: piped(func(conn net.Conn) {
					script([]byte(tt.replies[rounds.Add(1)-1]))(conn)
				})})
				began := time.Now()
				e := p.Once(t.Context(), workloadsOf(ensembles(1, 1))).Ensembles[zk0]
				if took := time.Since(began); e.Unconfirmed != tt.unconfirmed || took != time.Duration(len(tt.replies)-1)*confirmAfter {
					t.Errorf("got %+v after %d rounds in %s", e, rounds.Load(), took)
				}
			})
		})
	}
}

func TestEndlessRepliesAreCutOff(t *testing.T) {
	for name, tt := range map[string]struct {
		chunk string
		pause time.Duration
		want  string
	}{
		"flood": {strings.Repeat(srvrReply, 1000), 0, "sent a reply that is not ZooKeeper's"},
		"drip":  {"x", time.Second, "did not answer within 5s"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := run(t, piped(func(conn net.Conn) {
					_, err := conn.Read(make([]byte, 4))
					for ; err == nil; time.Sleep(tt.pause) {
						_, err = io.WriteString(conn, tt.chunk)
					}
				}), workloadsOf(ensembles(1, 1)))
				if e := r.after(probe.DefaultTimeout + 2*time.Second).Ensembles[zk0]; e == nil || e.Members[0].Problem != tt.want {
					t.Errorf("got %+v, want a member that %s", e, tt.want)
				}
			})
		})
	}
}
