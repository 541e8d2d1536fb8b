package e2e

import (
	"bufio"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/test/lab"
)

// database is a real system in a namespace of its name, with a client that shares no code with Holdpoint.
type database struct {
	name  string
	sets  []*appsv1.StatefulSet
	hosts []lab.Host
	run   lab.Runner
	// prepare is tried until it succeeds, before the first write.
	prepare func() error
	// write returns nil only if the system has acknowledged the key.
	write func(key int) error
	// read returns errAbsent only if the system has answered that it lacks the key.
	read func(key int) error
	// hasFixedPrimary is true if clients cannot write while its first pod is away.
	hasFixedPrimary bool
}

var errAbsent = errors.New("it is not there")

// chartSet is labelled as Bitnami's charts do it. containers has a port for each name.
func chartSet(namespace, name, product, component string, replicas int32, containers map[string]int32) *appsv1.StatefulSet {
	return lab.StatefulSet(namespace, name, replicas, lab.Claims("data"), func(set *appsv1.StatefulSet) {
		set.Labels = map[string]string{"app.kubernetes.io/name": product, "app.kubernetes.io/instance": "db", "app.kubernetes.io/component": component}
		maps.Copy(set.Spec.Template.Labels, set.Labels)
		spec := &set.Spec.Template.Spec
		model := spec.Containers[0]
		spec.Containers = nil
		for name, port := range containers {
			model.Name, model.Ports = name, []corev1.ContainerPort{{ContainerPort: port}}
			spec.Containers = append(spec.Containers, model)
		}
	})
}

func anyHost(hosts []lab.Host, try func(lab.Host) error) (err error) {
	for _, host := range hosts {
		if err = try(host); err == nil {
			break
		}
	}
	return err
}

func isFirstStart(t *testing.T, host lab.Host) bool {
	t.Helper()
	err := os.Mkdir(host.Dir, 0o700)
	if err != nil && !errors.Is(err, os.ErrExist) {
		t.Error(err)
	}
	return err == nil
}

// askRedis returns the first string of the reply to an inline command.
func askRedis(ip, port, command string) (string, error) {
	conn, err := net.DialTimeout("tcp", net.JoinHostPort(ip, port), time.Second) //nolint:noctx // It has a deadline.
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if _, err := fmt.Fprint(conn, command, "\r\n"); errors.Join(err, conn.SetDeadline(time.Now().Add(2*time.Second))) != nil {
		return "", err
	}
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		switch line := lines.Text(); {
		case line == "$-1":
			return "", errAbsent
		case strings.HasPrefix(line, "-"), line == "*-1":
			return "", errors.New(line)
		case !strings.HasPrefix(line, "*") && !strings.HasPrefix(line, "$"):
			return line, nil
		}
	}
	return "", io.ErrUnexpectedEOF
}

func tellRedis(ip, command string) error {
	_, err := askRedis(ip, "6379", command)
	return err
}

func spawnRedis(t *testing.T, host lab.Host, primary string, args ...string) *lab.Process {
	t.Helper()
	args = append(args, "--bind", host.IP, "--bind-source-addr", host.IP, "--protected-mode", "no", "--dir", host.Dir, "--repl-diskless-sync-delay", "0")
	if primary != host.IP {
		args = append(args, "--replicaof", primary, "6379")
	}
	return lab.Spawn(t, lab.Command{Program: "redis-server", Args: args})
}

func redisWithReplicas(t *testing.T) *database {
	t.Helper()
	hosts, ports := lab.Hosts(t, "master-0", "replicas-0", "replicas-1"), map[string]int32{"redis": 6379}
	return &database{
		name: "redis", hosts: hosts, hasFixedPrimary: true,
		sets: []*appsv1.StatefulSet{chartSet("redis", "master", "redis", "master", 1, ports), chartSet("redis", "replicas", "redis", "replica", 2, ports)},
		run: func(host lab.Host) ([]*lab.Process, func() error) {
			isFirstStart(t, host)
			return []*lab.Process{spawnRedis(t, host, hosts[0].IP, "--appendonly", "yes")}, func() error { return tellRedis(host.IP, "PING") }
		},
		write: func(key int) error { return tellRedis(hosts[0].IP, fmt.Sprint("SET ", key, " x")) },
		read:  func(key int) error { return tellRedis(hosts[0].IP, fmt.Sprint("GET ", key)) },
	}
}

// redisWithSentinel keeps nothing on disk, and a replica is Ready while it copies the data, which takes resync.
func redisWithSentinel(t *testing.T, resync time.Duration) *database {
	t.Helper()
	const delayForAKey = 10 * time.Millisecond
	hosts := lab.Hosts(t, "node-0", "node-1", "node-2")
	primary := func() (ip string, err error) {
		err = anyHost(hosts, func(host lab.Host) (err error) {
			ip, err = askRedis(host.IP, "26379", "SENTINEL get-master-addr-by-name db")
			return err
		})
		return ip, err
	}
	tellPrimary := func(command string) error {
		ip, err := primary()
		if err != nil {
			return err
		}
		return tellRedis(ip, command)
	}
	run := func(host lab.Host) ([]*lab.Process, func() error) {
		leader, config := hosts[0].IP, filepath.Join(host.Dir, "sentinel.conf")
		if isFirstStart(t, host) {
			text := fmt.Sprintf("sentinel monitor db %s 6379 2\nsentinel down-after-milliseconds db 2000\nsentinel failover-timeout db 4000\n", leader)
			if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
				t.Error(err)
			}
		} else {
			// As the chart's script does, a former primary gives the Sentinels time to replace it.
			deadline := time.Now().Add(20 * time.Second)
			lab.Eventually(t, "another primary", func() (err error) {
				if leader, err = primary(); (err != nil || leader == host.IP) && time.Now().Before(deadline) {
					return errors.New("there is none")
				}
				return nil
			})
		}
		sentinel := lab.Spawn(t, lab.Command{Program: "redis-server", Args: []string{config, "--sentinel", "--bind", host.IP, "--bind-source-addr", host.IP, "--protected-mode", "no"}})
		server := spawnRedis(t, host, leader, "--save", "", "--dbfilename", fmt.Sprint(time.Now().UnixNano()), "--enable-debug-command", "yes", "--rdb-key-save-delay", fmt.Sprint(delayForAKey.Microseconds()))
		return []*lab.Process{server, sentinel}, func() error { return tellRedis(host.IP, "ROLE") }
	}
	return &database{
		name: "sentinel", hosts: hosts, run: run,
		sets:    []*appsv1.StatefulSet{chartSet("sentinel", "node", "redis", "node", 3, map[string]int32{"redis": 6379, "sentinel": 26379})},
		prepare: func() error { return tellPrimary(fmt.Sprint("DEBUG POPULATE ", int(resync/delayForAKey))) },
		write:   func(key int) error { return tellPrimary(fmt.Sprint("SET ", key, " x")) },
		read:    func(key int) error { return tellPrimary(fmt.Sprint("GET ", key)) },
	}
}

// request fails unless the answer is 200 and has some text.
func request(t *testing.T, method, address, body, want string) error {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: 3 * time.Second}).Do(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch isOK := response.StatusCode == http.StatusOK; {
	case err != nil:
		return err
	case response.StatusCode == http.StatusNotFound, isOK && !strings.Contains(string(answer), want):
		return fmt.Errorf("%w: %s: %.200s", errAbsent, response.Status, answer)
	case !isOK:
		return fmt.Errorf("%s: %.200s", response.Status, answer)
	}
	return nil
}

func etcdOfThree(t *testing.T) *database {
	t.Helper()
	hosts := lab.Hosts(t, "etcd-0", "etcd-1", "etcd-2")
	var peers []string
	for _, host := range hosts {
		peers = append(peers, fmt.Sprintf("%s=http://%s:2380", host.Pod, host.IP))
	}
	call := func(path string, key int, want string) error {
		body := fmt.Sprintf(`{"key":%q}`, base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(key))))
		return anyHost(hosts, func(host lab.Host) error {
			return request(t, http.MethodPost, "http://"+host.IP+":2379/v3/kv/"+path, body, want)
		})
	}
	return &database{
		name: "etcd", hosts: hosts, sets: []*appsv1.StatefulSet{chartSet("etcd", "etcd", "etcd", "etcd", 3, map[string]int32{"etcd": 2379})},
		run: func(host lab.Host) ([]*lab.Process, func() error) {
			client, peer := "http://"+host.IP+":2379", "http://"+host.IP+":2380"
			server := lab.Spawn(t, lab.Command{Program: "etcd", Args: []string{
				"--name", host.Pod, "--data-dir", host.Dir, "--initial-cluster", strings.Join(peers, ","), "--log-level", "error",
				"--listen-client-urls", client, "--advertise-client-urls", client, "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
			}})
			return []*lab.Process{server}, func() error { return request(t, http.MethodGet, client+"/readyz", "", "") }
		},
		write: func(key int) error { return call("put", key, "revision") },
		read:  func(key int) error { return call("range", key, "kvs") },
	}
}

// minioOfFour is Ready as soon as it runs, as the chart has no readiness probe.
func minioOfFour(t *testing.T) *database {
	t.Helper()
	hosts := lab.Hosts(t, "minio-0", "minio-1", "minio-2", "minio-3")
	var drives []string
	// MinIO takes every loopback address for its own, so each server has another port behind the pod's.
	addresses := map[lab.Host]string{}
	for _, host := range hosts {
		addresses[host] = lab.Address(t)
		drives = append(drives, "http://"+addresses[host]+host.Dir)
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addresses[host]})
		proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
		server := &http.Server{Addr: host.IP + ":9000", Handler: proxy, ReadHeaderTimeout: time.Minute}
		go server.ListenAndServe() //nolint:errcheck // The test waits for an answer.
		t.Cleanup(func() { _ = server.Close() })
	}
	call := func(method string, key int) error {
		return anyHost(hosts, func(host lab.Host) error {
			return request(t, method, fmt.Sprint("http://", host.IP, ":9000/keys/", key), "", "")
		})
	}
	asAdmin := func(path, body string) lab.Result {
		return lab.Run(t, lab.Command{Program: "curl", Args: []string{
			"-sSf", "--noproxy", "*", "-m", "5", "-X", "PUT", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", "minioadmin:minioadmin",
			"-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-d", body, "http://" + hosts[0].IP + ":9000" + path,
		}})
	}
	return &database{
		name: "minio", hosts: hosts, sets: []*appsv1.StatefulSet{chartSet("minio", "minio", "minio", "minio", 4, map[string]int32{"minio": 9000})},
		run: func(host lab.Host) ([]*lab.Process, func() error) {
			isFirstStart(t, host)
			return []*lab.Process{lab.Spawn(t, lab.Command{
				Program: "minio", Args: append([]string{"server", "--address", addresses[host], "--certs-dir", host.Dir + "-certs"}, drives...),
				// In a container it would not look for itself on loopback.
				Env: []string{"_MINIO_SERVER_LOCAL=" + addresses[host], "MINIO_CI_CD=1", "MINIO_UPDATE=off", "MINIO_BROWSER=off"},
			})}, func() error { return nil }
		},
		prepare: func() error {
			asAdmin("/keys", "")
			policy := `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":"*","Action":["s3:GetObject","s3:PutObject"],"Resource":"arn:aws:s3:::keys/*"}]}`
			if result := asAdmin("/keys?policy=", policy); result.Code != 0 {
				return errors.New(result.Stderr)
			}
			return nil
		},
		write: func(key int) error { return call(http.MethodPut, key) },
		read:  func(key int) error { return call(http.MethodGet, key) },
	}
}

func postgresWithReplica(t *testing.T) *database {
	t.Helper()
	hosts, ports := lab.Hosts(t, "primary-0", "read-0"), map[string]int32{"postgresql": 5432, "metrics": 9187}
	server, err := filepath.EvalSymlinks(lab.Program(t, "postgres"))
	if err != nil {
		t.Fatal(err)
	}
	command := func(program string, args ...string) lab.Command {
		c := lab.Command{Program: filepath.Join(filepath.Dir(server), program), Args: args, Dir: "/", Env: []string{"PGUSER=postgres", "PGCONNECT_TIMEOUT=2"}}
		// PostgreSQL refuses to run as root.
		if os.Getuid() == 0 {
			c.Program, c.Args = "setpriv", append([]string{"--reuid=65534", "--inh-caps=+dac_override", "--ambient-caps=+dac_override", c.Program}, args...)
		}
		return c
	}
	try := func(c lab.Command, want string) error {
		switch result := lab.Run(t, c); {
		case result.Code != 0:
			return errors.New(result.String())
		case !strings.Contains(result.Stdout, want):
			return errAbsent
		}
		return nil
	}
	sql := func(host lab.Host, query, want string) error {
		return try(command("psql", "-XAt", "-h", host.IP, "-c", query), want)
	}
	run := func(host lab.Host) ([]*lab.Process, func() error) {
		if _, err := os.Stat(host.Dir); err != nil {
			create := command("pg_basebackup", "-h", hosts[0].IP, "-D", host.Dir, "-R", "-N", "-c", "fast")
			if host == hosts[0] {
				create = command("initdb", "-D", host.Dir, "-U", "postgres", "-A", "trust", "-N")
			}
			lab.Eventually(t, "the data of "+host.Pod, func() error { return try(create, "") })
		}
		rules := lab.WriteFile(t, "hba.conf", "host all,replication all 127.0.0.0/8 trust\n")
		exporter := lab.Spawn(t, lab.Command{
			Program: "prometheus-postgres-exporter", Args: []string{"--web.listen-address", host.IP + ":9187"},
			Env: []string{"DATA_SOURCE_NAME=postgresql://postgres@" + host.IP + "/postgres?sslmode=disable"},
		})
		postgres := lab.Spawn(t, command("postgres", "-D", host.Dir, "-h", host.IP, "-k", "", "-c", "hba_file="+rules, "-c", "shared_buffers=8MB", "-c", "wal_retrieve_retry_interval=500"))
		return []*lab.Process{exporter, postgres}, func() error { return sql(host, "select 1", "1") }
	}
	return &database{
		name: "postgresql", hosts: hosts, run: run, hasFixedPrimary: true,
		sets:    []*appsv1.StatefulSet{chartSet("postgresql", "primary", "postgresql", "primary", 1, ports), chartSet("postgresql", "read", "postgresql", "read", 1, ports)},
		prepare: func() error { return sql(hosts[0], "create table keys (key int)", "") },
		write:   func(key int) error { return sql(hosts[0], fmt.Sprintf("insert into keys values (%d)", key), "") },
		read: func(key int) error {
			return sql(hosts[0], fmt.Sprint("select 'found' from keys where key = ", key), "found")
		},
	}
}
