package lab

import (
	"os"
	"path/filepath"
	"syscall"
)

// etcd is the one member behind a Cluster.
type etcd struct {
	*Process
	url, dataDir string
}

func startEtcd(t T) *etcd {
	t.Helper()
	e := &etcd{url: "http://" + Address(t), dataDir: filepath.Join(t.TempDir(), "etcd")}
	peer := "http://" + Address(t)
	e.Process = Spawn(t, Command{Program: "etcd", Env: controlPlaneEnv(), Args: []string{
		"--data-dir=" + e.dataDir, "--unsafe-no-fsync", "--log-level=error",
		"--listen-client-urls=" + e.url, "--advertise-client-urls=" + e.url,
		"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
	}})
	e.waitHealthy(t)
	return e
}

func (e *etcd) waitHealthy(t T) {
	t.Helper()
	e.WaitFor(t, "etcd", Answers(t.Context(), nil, e.url+"/health"))
}

// BackUpEtcd freezes etcd for long enough to copy its data directory. restore puts
// the copy back as an administrator would, with the API server down, so that
// every object and the resourceVersion are as they were.
func (c *Cluster) BackUpEtcd(t T) (restore func()) {
	t.Helper()
	backup := filepath.Join(t.TempDir(), "backup")
	// The API server's open watches would hold up a graceful stop, and a frozen
	// process leaves its files as a crash does, which etcd recovers from.
	c.etcd.Signal(t, syscall.SIGSTOP)
	err := os.CopyFS(backup, os.DirFS(c.etcd.dataDir))
	c.etcd.Signal(t, syscall.SIGCONT)
	must(t, err, "copy etcd's data")
	return func() {
		t.Helper()
		c.APIServer.Kill()
		c.etcd.Kill()
		must(t, os.RemoveAll(c.etcd.dataDir), "remove etcd's data")
		must(t, os.Rename(backup, c.etcd.dataDir), "put etcd's backup in place")
		c.etcd.Restart(t)
		c.etcd.waitHealthy(t)
		c.RestartAPIServer(t)
	}
}
