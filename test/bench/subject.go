package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/test/lab"
)

const (
	peerModule    = "k8s.io/kube-state-metrics/v2"
	peerVersion   = "v2.20.0"
	peerResources = "pods,statefulsets,persistentvolumeclaims,persistentvolumes,nodes"
	// peerMetrics is the least that rules on spread and rollouts would need.
	peerMetrics = "kube_pod_info,kube_pod_owner,kube_pod_status_ready,kube_pod_spec_volumes_persistentvolumeclaims_info," +
		"kube_node_labels,kube_node_spec_unschedulable,kube_statefulset_replicas,kube_statefulset_metadata_generation," +
		"kube_statefulset_status_replicas_ready,kube_statefulset_status_replicas_updated,kube_statefulset_status_current_revision," +
		"kube_statefulset_status_update_revision,kube_statefulset_status_observed_generation," +
		"kube_persistentvolumeclaim_info,kube_persistentvolume_labels,kube_persistentvolume_claim_ref"

	scrapeInterval = 15 * time.Second
)

// subject is a program being measured. Sizes are in MiB.
type subject struct {
	*lab.Process
	url  string
	user lab.User

	firstAnswer, scrape, scrapeWithGzip time.Duration
	peak, settled                       float64
	// anonymous is what is left of settled without the mapped program.
	anonymous float64
	series    int
}

type pair struct{ holdpoint, peer *subject }

func installPeer(t lab.T) string {
	dir := t.TempDir()
	lab.Output(t, lab.Command{
		Program: "go", Args: []string{"install", peerModule + "@" + peerVersion},
		Env: []string{"GOBIN=" + dir}, Dir: dir, Timeout: 30 * time.Minute,
	})
	return filepath.Join(dir, "kube-state-metrics")
}

// listMode makes client-go use streaming lists, or fall back on LIST.
func listMode(streaming bool) []string {
	return []string{"KUBE_FEATURE_WatchListClient=" + strconv.FormatBool(streaming)}
}

func (b *bench) startHoldpoint(streaming bool) *subject {
	name, address := fmt.Sprintf("holdpoint-%t", streaming), lab.Address(b.t)
	user := b.cluster.NewUser(b.t, lab.Rule("*", "*", "*"))
	return b.start(user, address, lab.Command{Program: lab.Binary(b.t), Env: listMode(streaming), Args: []string{
		"serve", "--kubeconfig=" + user.Kubeconfig, "--web.listen-address=" + address,
		"--state.configmap=default/" + name, "--leader-elect", "--gate.cluster-operator=" + name, "--gate.namespaces=*",
		// Or the sick sets would start to fire, and be written about, in mid-run.
		"--grace=0s",
	}}, map[string]int{
		`holdpoint_ha_spread_domains{topology="node"`: b.fleet.sets + b.operators,
		`holdpoint_verdict{verdict="unknown"} 0`:      1,
	})
}

func (b *bench) startPeer(program string, streaming bool) *subject {
	port := strconv.Itoa(lab.Port(b.t))
	user := b.cluster.NewUser(b.t, lab.Rule("*", "*", "list,watch"))
	replicas := b.fleet.sets * replicasPerSet
	return b.start(user, net.JoinHostPort("127.0.0.1", port), lab.Command{Program: program, Env: listMode(streaming), Args: []string{
		"--kubeconfig=" + user.Kubeconfig, "--resources=" + peerResources, "--metric-allowlist=" + peerMetrics,
		"--host=127.0.0.1", "--port=" + port, "--telemetry-host=127.0.0.1", "--telemetry-port=" + strconv.Itoa(lab.Port(b.t)),
	}}, map[string]int{
		"kube_pod_info{":                   b.fleet.pods() + b.operated[cluster.KindPod],
		"kube_statefulset_replicas{":       b.fleet.sets + b.operated[cluster.KindStatefulSet],
		"kube_node_spec_unschedulable{":    b.fleet.nodes + b.operated[cluster.KindNode],
		"kube_persistentvolumeclaim_info{": replicas + b.operated[cluster.KindClaim],
		"kube_persistentvolume_claim_ref{": replicas + b.operated[cluster.KindVolume],
	})
}

// start times a program until a scrape holds at least as many series with each prefix
// as the fleet calls for. The peer answers 200 long before that.
func (b *bench) start(user lab.User, address string, command lab.Command, complete map[string]int) *subject {
	began := time.Now()
	s := &subject{Process: lab.Spawn(b.t, command), url: "http://" + address + "/metrics", user: user}
	s.WaitFor(b.t, "a complete scrape", func() error {
		response, err := lab.Get(b.t.Context(), nil, s.url)
		if err != nil {
			return err
		}
		s.firstAnswer = time.Since(began)
		for prefix, want := range complete {
			if got := strings.Count(response.Body, "\n"+prefix); got < want {
				return fmt.Errorf("%d of %d series start with %s", got, want, prefix)
			}
		}
		return nil
	})
	return s
}

func (s *subject) fetch(t lab.T) string { return s.fetchWith(t, nil) }

func (s *subject) fetchWith(t lab.T, client *http.Client) string {
	response, err := lab.Get(t.Context(), client, s.url)
	must(t, err)
	if response.Code != http.StatusOK {
		t.Fatalf("GET %s: %d", s.url, response.Code)
	}
	return response.Body
}

// scrape does as Prometheus would, for a period.
func (b *bench) scrape(subjects []*subject, period time.Duration) {
	every(b.t, scrapeInterval, period, func(int) {
		for _, s := range subjects {
			s.fetch(b.t)
		}
	})
}

// settle returns the requests other than
// watches and the lease's that the first subject made once it was at rest.
func (b *bench) settle(subjects []*subject, period time.Duration) []lab.Request {
	atRest := time.Now().Add(min(period/2, time.Minute))
	b.scrape(subjects, period)
	return slices.DeleteFunc(b.cluster.Requests(b.t, subjects[0].user), func(r lab.Request) bool {
		return r.Time.Before(atRest) || r.Verb == "watch" || r.Resource == "leases"
	})
}

func (s *subject) measureAtRest(t lab.T) {
	s.peak, s.settled = memory(t, s.PID(), "VmHWM"), memory(t, s.PID(), "VmRSS")
	s.anonymous = memory(t, s.PID(), "RssAnon")
	// By default the peer does not compress, whatever it is asked for.
	s.scrape = s.timeScrapes(t, &http.Client{Transport: &http.Transport{DisableCompression: true}})
	s.scrapeWithGzip = s.timeScrapes(t, nil)
	for line := range strings.Lines(s.fetch(t)) {
		if line[0] != '#' {
			s.series++
		}
	}
}

func (s *subject) timeScrapes(t lab.T, client *http.Client) (median time.Duration) {
	var times []time.Duration
	for range 31 {
		began := time.Now()
		s.fetchWith(t, client)
		times = append(times, time.Since(began))
	}
	return percentile(times, 50)
}

// percentile goes by nearest rank.
func percentile(times []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)*p+99)/100-1]
}

// procField returns the rest of the line that starts with name in a file of /proc.
func procField(t lab.T, path, name string) string {
	content, err := os.ReadFile(path)
	must(t, err)
	for line := range strings.Lines(string(content)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func mebibytes(t lab.T, kibibytes string) float64 {
	size, err := strconv.ParseFloat(strings.TrimSuffix(kibibytes, " kB"), 64)
	must(t, err)
	return size / 1024
}

func memory(t lab.T, pid int, name string) float64 {
	return mebibytes(t, procField(t, fmt.Sprintf("/proc/%d/status", pid), name))
}

// processorTime is what a process has used, in user and system mode.
func processorTime(t lab.T, pid int) time.Duration {
	const tick, utime, stime = 10 * time.Millisecond, 11, 12 // Fields count from after the name.
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	must(t, err)
	_, rest, _ := strings.Cut(string(stat), ") ")
	var used time.Duration
	for _, field := range strings.Fields(rest)[utime : stime+1] {
		ticks, err := strconv.Atoi(field)
		must(t, err)
		used += time.Duration(ticks) * tick
	}
	return used
}
