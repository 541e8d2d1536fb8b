package probe

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// install adds three members, which have some labels and one port.
func install(c *fixture.Cluster, name, labels string, port int32) *appsv1.StatefulSet {
	set := c.StatefulSet(name, fixture.NetworkVolumes, "a", "b", "c")
	c.Label(set, labels)
	c.EachPodSpec(set, func(spec *corev1.PodSpec) {
		spec.Containers = []corev1.Container{{Name: "main", Ports: []corev1.ContainerPort{{ContainerPort: port}}}}
	})
	for i := range 3 {
		c.Pod(fmt.Sprintf("%s-%d", name, i)).Status.PodIP = "10.0.0.1"
	}
	return set
}

// serving is a Route to members that exist only in this process.
func serving(serve func(pod *cluster.Pod, conn net.Conn)) Route {
	return func(_ context.Context, pod *cluster.Pod, _ netip.AddrPort) (io.ReadWriteCloser, error) {
		client, server := net.Pipe()
		go func() {
			defer server.Close()
			if _, err := server.Read(make([]byte, 1024)); err == nil {
				serve(pod, server)
			}
		}()
		return client, nil
	}
}

func saying(reply string) Route {
	return serving(func(_ *cluster.Pod, conn net.Conn) { _, _ = io.WriteString(conn, reply) })
}

func page(lines ...string) string {
	return "HTTP/1.1 200 OK\r\n\r\n" + strings.Join(lines, "\n") + "\n"
}

func info(lines ...string) string {
	text := strings.Join(lines, "\r\n")
	return fmt.Sprintf("$%d\r\n%s\r\n", len(text), text)
}

func askOnce(t testing.TB, p *Prober, c *fixture.Cluster) cluster.Replies {
	t.Helper()
	return p.Once(t.Context(), group.Gather(c.Snapshot(), group.Rules{}).All, systems.Builtin())
}

func describe(reply cluster.Reply) string {
	text := string(reply.Outcome)
	if reply.Leads {
		text += ", leads"
	}
	if reply.CannotSpare != "" {
		text += ", cannot spare"
	}
	return text
}

func TestWhatRepliesMean(t *testing.T) {
	t.Parallel()
	const named = "app.kubernetes.io/instance=r,app.kubernetes.io/name="
	for _, product := range []struct {
		labels  string
		port    int32
		replies map[string]string
	}{
		{named + "redis", 6379, map[string]string{
			info("loading:0", "role:master", "connected_slaves:2"):     "in-step, leads",
			info("loading:0", "role:slave", "master_link_status:up"):   "in-step",
			info("loading:0", "role:slave", "master_link_status:down"): "behind",
			"-NOAUTH Authentication required.\r\n":                     "unanswered",
			"$999999999999\r\n":                                        "unanswered",
			page("loading 0"):                                          "unanswered",
		}},
		{named + "etcd", 2381, map[string]string{
			page("etcd_server_has_leader 1", "etcd_server_is_leader 1"):         "in-step, leads",
			page("etcd_server_has_leader 0"):                                    "behind",
			page("etcd_server_has_leader one"):                                  "unanswered",
			page("other 1"):                                                     "unanswered",
			"HTTP/1.1 302 Found\r\nLocation: http://example.com/\r\n\r\n":       "unanswered",
			page(strings.Repeat("etcd_server_has_leader{a=\"b\"} 1\n", 20_000)): "unanswered",
		}},
		{named + "minio", 9000, map[string]string{
			page(): "in-step", "HTTP/1.1 412 No\r\n\r\n": "in-step, cannot spare", "HTTP/1.1 503 No\r\n\r\n": "behind", "HTTP/1.1 400 TLS\r\n\r\n": "unanswered",
		}},
		{"application=patroni,cluster-name=r", 8008, map[string]string{
			page("patroni_postgres_running 1", "patroni_replica 1", "patroni_postgres_streaming 1"): "in-step",
			page("patroni_postgres_running 1", "patroni_replica 1", "patroni_postgres_streaming 0"): "behind",
			page("patroni_postgres_running 1", "patroni_replica 0", "patroni_postgres_streaming 0"): "in-step",
		}},
		{named + "kafka", 9404, map[string]string{
			page("kafka_server_replicamanager_underreplicatedpartitions 0.0"): "in-step",
			page("kafka_server_replicamanager_underreplicatedpartitions 4.0"): "in-step, cannot spare",
		}},
		{named + "mongodb", 9216, map[string]string{
			page(`mongodb_mongod_replset_my_state{set="rs0"} 1`): "in-step, leads",
			page(`mongodb_mongod_replset_my_state{set="rs0"} 2`): "in-step",
			page(`mongodb_mongod_replset_my_state{set="rs0"} 5`): "behind",
		}},
		{named + "mariadb-galera", 9104, map[string]string{
			page("mysql_global_status_wsrep_local_state 4"): "in-step", page("mysql_global_status_wsrep_local_state 1"): "behind",
		}},
		{named + "cockroachdb", 8080, map[string]string{
			page(`ranges_underreplicated{store="1"} 0`): "in-step", page(`ranges_underreplicated{store="1"} 9`): "in-step, cannot spare",
		}},
		{named + "clickhouse", 9363, map[string]string{
			page("ClickHouseAsyncMetrics_Uptime 9", "ClickHouseMetrics_ReadonlyReplica 0"): "in-step",
			page("ClickHouseAsyncMetrics_Uptime 9", "ClickHouseMetrics_ReadonlyReplica 2"): "behind",
		}},
		{"app=rook-ceph-mgr", 9283, map[string]string{
			page(`ceph_pg_total{pool_id="1"} 32`, `ceph_pg_degraded{pool_id="1"} 0`): "in-step",
			page(`ceph_pg_total{pool_id="1"} 32`, `ceph_pg_degraded{pool_id="1"} 3`): "in-step, cannot spare",
			page(): "unanswered",
		}},
	} {
		c := fixture.New("a", "b", "c")
		install(c, "db", product.labels, product.port)
		for reply, want := range product.replies {
			if got := describe(askOnce(t, NewProber(Options{}, saying(reply), nil), c)[c.Pod("db-0").UID]); got != want {
				t.Errorf("%s: %.120q means %q, want %q", product.labels, reply, got, want)
			}
		}
	}
}

func TestAMemberThatFallsSilentIsNotUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.New("a", "b", "c")
		install(c, "db", "app=etcd", 2381)
		var endless atomic.Bool
		p := NewProber(Options{}, serving(func(pod *cluster.Pod, conn net.Conn) {
			if pod.Name == "db-2" {
				_, _ = io.Copy(io.Discard, conn)
			}
			_, err := io.WriteString(conn, page("etcd_server_has_leader 1"))
			for err == nil && pod.Name == "db-1" && endless.Load() {
				_, err = io.WriteString(conn, strings.Repeat("# more\n", 1000))
			}
		}), nil)
		askOnce(t, p, c)
		endless.Store(true)
		replies := askOnce(t, p, c)
		for pod, want := range map[string]v1.Outcome{"db-0": v1.OutcomeInStep, "db-1": v1.OutcomeSilent, "db-2": v1.OutcomeUnanswered} {
			if got := replies[c.Pod(pod).UID].Outcome; got != want {
				t.Errorf("pod %s is %s, want %s", pod, got, want)
			}
		}
	})
}

func TestOnlyAPodsOwnAddressIsDialled(t *testing.T) {
	t.Parallel()
	c := fixture.New("a", "b", "c")
	install(c, "db", "app=etcd", 2381)
	install(c, "undeclared", "app=etcd", 80)
	c.Pod("db-0").Status.PodIP, c.Pod("db-1").Spec.HostNetwork = "169.254.0.9", true
	dialled := make(chan string, 6)
	options := Options{Dial: func(_ context.Context, _, address string) (net.Conn, error) {
		dialled <- address
		return nil, net.ErrClosed
	}}
	askOnce(t, NewProber(options, options.Directly(), nil), c)
	if count := len(dialled); count != 1 || <-dialled != "10.0.0.1:2381" {
		t.Errorf("%d addresses were dialled, want that of pod db-2 alone", count)
	}
}

func TestAMemberCountsOnceItIsKnownToBeInStep(t *testing.T) {
	t.Parallel()
	inStep, behind := info("loading:0", "role:slave", "master_link_status:up"), info("loading:0", "role:slave", "master_link_status:down")
	for name, test := range map[string]struct {
		reply, settle    string
		fromFiles, stale bool
		ready            time.Duration
		want             string
	}{
		"in step":                   {reply: inStep},
		"behind":                    {reply: behind, ready: time.Hour, want: "has no link to its primary"},
		"asked before a change":     {reply: inStep, stale: true, ready: time.Hour, want: "has not been asked"},
		"a password":                {reply: "-NOAUTH\r\n", ready: 4 * time.Minute, want: "given to catch up"},
		"a password, and long ago":  {reply: "-NOAUTH\r\n", ready: 5 * time.Minute},
		"a password, and its owner": {reply: "-NOAUTH\r\n", settle: "0s"},
		"a dump":                    {fromFiles: true},
	} {
		c := fixture.New("a", "b", "c")
		set := install(c, "db", "app.kubernetes.io/name=redis", 6379)
		if test.settle != "" {
			set.Annotations = map[string]string{cluster.SettleAnnotation: test.settle}
		}
		fixture.SetReady(c.Pod("db-1"), true, fixture.At(time.Hour))
		replies := askOnce(t, NewProber(Options{}, saying(test.reply), nil), c)
		if test.stale {
			c.Pod("db-2").UID = "another"
		}
		c.Origin.FromFiles = test.fromFiles
		view := fixture.View(c.Snapshot().WithReplies(replies), time.Hour+test.ready)
		var got string
		if wait := view.MayEvict(view.Workloads[0], "db-0"); wait != nil {
			got = wait.Lines()[0]
		}
		if (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%s: the pod waits because %q, want %q", name, got, test.want)
		}
	}
}

// BenchmarkRound asks 500 members, of which 50 are frozen, each in another workload.
func BenchmarkRound(b *testing.B) {
	c := fixture.New("a", "b", "c")
	for i := range 167 {
		install(c, fmt.Sprintf("db%03d", i), "app=etcd", 2381)
	}
	route := serving(func(pod *cluster.Pod, conn net.Conn) {
		if pod.Name < "db050" && strings.HasSuffix(pod.Name, "-0") {
			_, _ = io.Copy(io.Discard, conn)
		}
		_, _ = io.WriteString(conn, page("etcd_server_has_leader 1"))
	})
	for b.Loop() {
		askOnce(b, NewProber(Options{}, route, nil), c)
	}
}
