package lab

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ZooKeeperPort is the client port of every member. Each has an address of its own.
const ZooKeeperPort = 2181

// Ensemble is a running ZooKeeper ensemble, configured as pravega's operator
// configures one.
type Ensemble struct {
	// Members are in the order of their IDs, which start at 1.
	Members []*ZooKeeper
}

// ZooKeeper is one member. [Process] has ways to stop, freeze and restart it.
type ZooKeeper struct {
	*Process
	IP string
}

// StartEnsemble runs an ensemble until t ends, and waits until every member
// serves. Settings are lines of zoo.cfg that override the lab's.
func StartEnsemble(t T, size int, settings ...string) *Ensemble {
	t.Helper()
	e := &Ensemble{}
	var servers []string
	for id := 1; id <= size; id++ {
		ip := LoopbackIP()
		e.Members = append(e.Members, &ZooKeeper{IP: ip})
		servers = append(servers, fmt.Sprintf("server.%d=%s:2888:3888:participant;%[2]s:%d", id, ip, ZooKeeperPort))
	}
	for i, member := range e.Members {
		member.spawn(t, i+1, slices.Concat(servers, settings))
	}
	e.WaitServing(t)
	return e
}

func (z *ZooKeeper) spawn(t T, id int, settings []string) {
	t.Helper()
	dir := t.TempDir()
	config := append([]string{
		"dataDir=" + dir, "forceSync=no", "preAllocSize=64",
		// A syncLimit above the operator's 2 keeps a loaded machine from breaking the quorum.
		"tickTime=2000", "initLimit=30", "syncLimit=5",
		"standaloneEnabled=false", "reconfigEnabled=true", "skipACL=yes", "admin.enableServer=false",
		"4lw.commands.whitelist=cons, envi, conf, crst, srvr, stat, mntr, ruok",
	}, settings...)
	for name, content := range map[string]string{"myid": strconv.Itoa(id), "zoo.cfg": strings.Join(config, "\n")} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content+"\n"), 0o600), "write %s", name)
	}
	z.Process = Spawn(t, zooKeeperCommand(t, "org.apache.zookeeper.server.quorum.QuorumPeerMain", filepath.Join(dir, "zoo.cfg")))
}

// zooKeeperCommand runs a class of Debian's ZooKeeper, or of the one on
// ZOOKEEPER_CLASSPATH, in a virtual machine that starts quickly.
func zooKeeperCommand(t T, class string, args ...string) Command {
	t.Helper()
	classpath := os.Getenv("ZOOKEEPER_CLASSPATH")
	if classpath == "" {
		const jar = "/usr/share/java/zookeeper.jar"
		_, err := os.Stat(jar)
		must(t, err, "ZooKeeper is not installed; run `make tools`, or set ZOOKEEPER_CLASSPATH")
		classpath = jar + ":/usr/share/java/slf4j-simple.jar:/usr/share/java/commons-cli.jar"
	}
	return Command{Program: "java", Args: append([]string{
		"-Xmx64m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-Dorg.slf4j.simpleLogger.log.org.apache.zookeeper.server.ZooKeeperServer=warn",
		"-Dzookeeper.jmx.log4j.disable=true", "-cp", classpath, class,
	}, args...)}
}

// WaitServing waits until every member that runs is serving.
func (e *Ensemble) WaitServing(t T) {
	t.Helper()
	for _, member := range e.Members {
		if !member.Running() {
			continue
		}
		member.WaitFor(t, "ZooKeeper to serve", func() error {
			reply, err := member.Ask("srvr")
			if err == nil && !strings.Contains(reply, "Mode: ") {
				return errors.New(reply)
			}
			return err
		})
	}
}

// Address returns the member's client address.
func (z *ZooKeeper) Address() string { return net.JoinHostPort(z.IP, strconv.Itoa(ZooKeeperPort)) }

// Ask sends a four-letter word and returns the reply.
func (z *ZooKeeper) Ask(word string) (string, error) {
	const timeout = 10 * time.Second
	conn, err := net.DialTimeout("tcp", z.Address(), timeout)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(timeout)); err != nil {
		return "", err
	}
	if _, err := io.WriteString(conn, word); err != nil {
		return "", err
	}
	reply, err := io.ReadAll(conn)
	return string(reply), err
}

// CLI runs what zkCli.sh would with these arguments in the member's pod, and
// returns its output. It must succeed.
func (z *ZooKeeper) CLI(t T, args ...string) string {
	t.Helper()
	return Output(t, zooKeeperCommand(t, "org.apache.zookeeper.ZooKeeperMain", append([]string{"-server", z.Address()}, args...)...))
}
