package e2e

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/lab"
)

const zkZnode = "/zookeeper-operator/zookeeper"

func TestZooKeeper(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{})
	c.InstallCRD(t, lab.CRD{Group: "zookeeper.pravega.io", Version: "v1beta1", Kind: "ZookeeperCluster", Status: true})
	for name, scenario := range map[string]func(*testing.T, *zkSite){
		"repairs": zkRepairs,
		"outages": zkOutages,
		"restart": zkRollingRestart,
		"garbage": zkGarbage,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, &zkSite{Cluster: c, namespace: name, interval: time.Second})
		})
	}
}

// zkRepairs spoils a healthy ensemble in each way that has a repair command,
// and runs what Holdpoint prints.
func zkRepairs(t *testing.T, s *zkSite) {
	s.startEnsemble(t)
	s.serve(t, "--grace=0s")
	s.awaitHealthy(t)
	zk := s.ensemble.Members[0]
	for _, fault := range []struct {
		rule  string
		cause func()
	}{
		{"flag_false_znode_exists", func() { s.patchStatus(t, `"metaRootCreated":null`) }},
		{"flag_true_znode_missing", func() { zk.CLI(t, "deleteall", "/zookeeper-operator") }},
		{"size_drift", func() { zk.CLI(t, "set", zkZnode, "CLUSTER_SIZE=2") }},
		{"half_created", func() {
			zk.CLI(t, "delete", zkZnode)
			s.patchStatus(t, `"metaRootCreated":null`)
		}},
		{"stale_member", func() { zk.CLI(t, "reconfig", "-add", "server.4="+lab.LoopbackIP()+":2888:3888:participant;2181") }},
		{"upgrade_stale", func() {
			s.patchStatus(t, `"currentVersion":"0.2.14","conditions":[{"type":"Upgrading","status":"True"},{"type":"Error","status":"True","reason":"UpgradeFailed"}]`)
		}},
	} {
		fault.cause()
		f := s.await(t, finding.ZnodeStatusMismatch, fault.rule)
		s.expectGate(t, "/gate", http.StatusServiceUnavailable)
		lab.Eventually(t, "one mismatch", func() error { return s.server.Scrape(t).Expect(1, "holdpoint_znode_status_mismatches") })
		if fault.rule == "flag_false_znode_exists" {
			s.expectCheck(t, 1, fault.rule)
		}
		s.apply(t, f.Remedy)
		s.awaitHealthy(t)
	}
	s.expectCheck(t, 0, "")
}

func zkOutages(t *testing.T, s *zkSite) {
	// Longer than the timeout, so that goroutines can be counted between rounds.
	s.interval = 3 * time.Second
	s.startEnsemble(t)
	s.serve(t, "--grace=0s", "--state.configmap="+s.namespace+"/holdpoint")
	s.awaitHealthy(t)
	members := s.ensemble.Members
	goroutines := s.gauge(t, "go_goroutines")

	for _, member := range members {
		member.Signal(t, syscall.SIGSTOP)
	}
	f := s.await(t, finding.NotJudged, "pod zookeeper-0 did not answer within 2s")
	if !strings.Contains(string(f.Remedy), "NetworkPolicy") {
		t.Errorf("the remedy has no hint about NetworkPolicy:\n%s", f.Remedy)
	}
	s.expectCheck(t, 3, "did not answer within 2s")
	lab.Eventually(t, "no claim about a frozen ensemble, and no goroutine left waiting for it", func() error {
		if claimed := s.server.Scrape(t).Select("holdpoint_znode_status_mismatches"); len(claimed) > 0 {
			return fmt.Errorf("have %v", claimed)
		}
		if now := s.gauge(t, "go_goroutines"); now > goroutines {
			return fmt.Errorf("%v goroutines, up from %v", now, goroutines)
		}
		return nil
	})

	s.apply(t, f.Remedy)
	s.expectGate(t, "/gate", http.StatusOK)
	for _, member := range members {
		member.Signal(t, syscall.SIGCONT)
	}
	s.awaitHealthy(t)

	// The pods stay Ready, and the waiver for being out of reach covers no outage.
	members[0].Kill()
	members[1].Kill()
	s.await(t, finding.QuorumLost, "pod zookeeper-2 says that it is not serving")
	s.expectGate(t, "/gate", http.StatusServiceUnavailable)

	// A new process must not open the gate before it has asked for itself.
	lab.Eventually(t, "the closed gate to be stored", func() error {
		if stored := s.Kubectl(t, "-n", s.namespace, "get", "configmap", "holdpoint", "-o", "yaml"); !strings.Contains(stored, `"reason":"QuorumLost"`) {
			return errors.New(stored)
		}
		return nil
	})
	lab.Output(t, s.Command(lab.Binary(t), "waive", s.namespace+"/zookeeper", "--remove", "--state.configmap="+s.namespace+"/holdpoint"))
	s.server.Restart(t)
	s.server.WaitReady(t)
	lab.Eventually(t, "the new process to find the outage", func() error {
		if gate := s.server.Get(t, "/gate"); gate.Code == http.StatusOK {
			t.Fatalf("the gate opened: %s", gate.Body)
		}
		_, err := s.only(t, finding.QuorumLost, "")
		return err
	})
}

// zkRollingRestart takes down one member at a time, the leader among them.
func zkRollingRestart(t *testing.T, s *zkSite) {
	s.startEnsemble(t)
	s.serve(t)
	s.awaitHealthy(t)
	s.inspect = func(report *finding.Report) {
		for _, f := range report.Findings {
			if f.State == v1.Firing || f.Reason == finding.ZnodeStatusMismatch {
				t.Fatalf("a restart gave %+v", f)
			}
		}
	}
	node := func(i int) string { return fmt.Sprintf("/gate?node=%s-node-%d", s.namespace, i%3) }
	for i, member := range s.ensemble.Members {
		pod := fmt.Sprint("zookeeper-", i)
		member.Kill()
		s.await(t, finding.ReplicaUnavailable, "pod "+pod+" is Ready, but refused the connection")
		s.expectGate(t, node(i), http.StatusOK)
		s.expectGate(t, node(i+1), http.StatusServiceUnavailable)
		s.expectGate(t, "/gate", http.StatusOK)
		s.replacePod(t, pod)
		member.Restart(t)
		s.awaitHealthy(t)
	}
}

// zkGarbage puts servers that break the protocol behind the pods' addresses.
func zkGarbage(t *testing.T, s *zkSite) {
	ints := func(values ...int32) string {
		encoded, _ := binary.Append(nil, binary.BigEndian, values)
		return string(encoded)
	}
	welcome := ints(20, 0, 10000, 0, 1, 0)
	sessions := [][]string{
		{"HTTP/1.1 400 Bad Request\r\n\r\n"},
		{ints(20, 0, 0, 0, 1, 0)},
		{ints(20, 0, 10000, 0, 1, 1<<29)},
		{welcome, ints(4, 1)},
		{welcome, ints(20, 1, 0, 0, 0, 0), ints(20, 2, 0, 0, 0, 1<<29)},
	}
	var opened atomic.Int32
	s.load(t,
		zkImpostor(t, func(request string) []string {
			if len(request) == len("srvr") {
				return []string{"Mode: leader\n"}
			}
			return sessions[int(opened.Add(1))%len(sessions)]
		}),
		zkImpostor(t, func(string) []string { return []string{strings.Repeat("\x1b[31m\xff\n", 1<<20)} }),
		zkImpostor(t, func(string) []string { return []string{strings.Repeat("x", 1<<20)} }))
	s.serve(t, "--grace=0s")
	s.await(t, finding.NotJudged, "pod zookeeper-0 sent a reply that is not ZooKeeper's")
	before, seen := s.gauge(t, "go_memstats_sys_bytes"), opened.Load()
	s.server.WaitFor(t, "every kind of bad session", func() error {
		if more := int(opened.Load() - seen); more <= len(sessions) {
			return fmt.Errorf("only %d so far", more)
		}
		return nil
	})
	s.await(t, finding.NotJudged, "pod zookeeper-2 sent a reply that is not ZooKeeper's")
	// Each length in those replies, if believed, would take at least 512 MiB.
	if after := s.gauge(t, "go_memstats_sys_bytes"); after > before+32<<20 || after > 256<<20 {
		t.Errorf("memory went from %.0f to %.0f MiB", before/(1<<20), after/(1<<20))
	}
}

// zkImpostor listens at a new address, and answers a connection's requests with
// the replies that its first one is given.
func zkImpostor(t *testing.T, replies func(request string) []string) (ip string) {
	ip = lab.LoopbackIP()
	listener, err := net.Listen("tcp", net.JoinHostPort(ip, strconv.Itoa(lab.ZooKeeperPort)))
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			request := make([]byte, 1024)
			n, _ := conn.Read(request)
			for i, reply := range replies(string(request[:n])) {
				if i > 0 {
					_, _ = conn.Read(request)
				}
				_, _ = conn.Write([]byte(reply))
			}
			_ = conn.Close()
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	return ip
}
