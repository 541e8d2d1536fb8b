package zookeeper

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/input/probe"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

func prefixes(texts ...string) []netip.Prefix {
	var parsed []netip.Prefix
	for _, text := range texts {
		parsed = append(parsed, netip.MustParsePrefix(text))
	}
	return parsed
}

func TestAddressOf(t *testing.T) {
	for _, tt := range []struct {
		ip      string
		allowed []string
		// want is the address, or part of the refusal.
		want string
	}{
		{"192.0.2.7", nil, "192.0.2.7:2181"},
		{"2001:db8::7", nil, "[2001:db8::7]:2181"},
		{"192.0.2.7", []string{"198.51.100.0/24", "192.0.2.0/24"}, "192.0.2.7:2181"},
		{"192.0.2.7", []string{"127.0.0.0/8"}, "outside"},
		{"127.0.0.2", nil, "loopback or link-local"},
		{"127.0.0.2", []string{"0.0.0.0/0"}, "loopback or link-local"},
		{"127.0.0.2", []string{"127.1.0.0/16"}, "loopback or link-local"},
		{"127.0.0.2", []string{"127.0.0.0/8"}, "127.0.0.2:2181"},
		{"::ffff:127.0.0.2", []string{"::/0"}, "loopback or link-local"},
		{"::1", []string{"::/0"}, "loopback or link-local"},
		{"::1", []string{"::1/128"}, "[::1]:2181"},
		{"169.254.1.1", []string{"128.0.0.0/1"}, "loopback or link-local"},
		{"169.254.1.1", []string{"169.254.1.0/24"}, "169.254.1.1:2181"},
		{"fe80::1", nil, "loopback or link-local"},
		{"fe80::1%eth0", []string{"fe80::/10"}, "no IP address"},
		{"0.0.0.0", []string{"0.0.0.0/0"}, "not the address of one host"},
		{"::", nil, "not the address of one host"},
		{"224.0.0.1", nil, "not the address of one host"},
		{"255.255.255.255", nil, "not the address of one host"},
		{"zk.example.com", nil, "no IP address"},
		{"", nil, "no IP address"},
	} {
		address, err := probe.Options{AllowedCIDRs: prefixes(tt.allowed...), Flag: "--zookeeper.allowed-cidrs"}.AddressOf(&cluster.Pod{IP: tt.ip}, pravega.DefaultClientPort)
		if err == nil && address.String() != tt.want || err != nil && !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%q within %v: got %v, %v; want %s", tt.ip, tt.allowed, address, err, tt.want)
		}
	}
}

// ensembles returns a cluster of ensembles zk0, zk1 and so on. Member m of
// ensemble e is at 127.1.e.m.
func ensembles(count, size int) *fixture.Cluster {
	c := fixture.New("a")
	for e := range count {
		c.ZooKeeper(fmt.Sprint("zk", e), slices.Repeat([]string{"a"}, size)...)
		for m := range size {
			c.Pod(fmt.Sprintf("zk%d-%d", e, m)).Status.PodIP = fmt.Sprintf("127.1.%d.%d", e, m)
		}
	}
	return c
}

func workloadsOf(c *fixture.Cluster) []*cluster.Workload {
	return group.Gather(c.Snapshot(), group.Rules{}).All
}

// dialled returns the addresses that a Prober asks its dialer for.
func dialled(t *testing.T, c *fixture.Cluster) []string {
	t.Helper()
	var mu sync.Mutex
	var addresses []string
	synctest.Test(t, func(t *testing.T) {
		NewProber(probe.Options{AllowedCIDRs: prefixes("127.1.0.0/16"), Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			mu.Lock()
			defer mu.Unlock()
			addresses = append(addresses, address)
			return nil, syscall.ECONNREFUSED
		}}).Once(t.Context(), workloadsOf(c))
	})
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

func TestOnlyTheResourcesOwnRunningPodsAreDialled(t *testing.T) {
	const first, second = "127.1.0.0:2181", "127.1.0.1:2181"
	port := func(number int32) func(*corev1.Pod) {
		return func(p *corev1.Pod) {
			p.Spec.Containers = []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "client", ContainerPort: number}}}}
		}
	}
	for name, tt := range map[string]struct {
		change func(*corev1.Pod)
		want   []string
	}{
		"unready":            {func(p *corev1.Pod) { fixture.SetReady(p, false, fixture.At(0)) }, []string{first, second}},
		"own port":           {port(12181), []string{first, "127.1.0.1:12181"}},
		"impossible port":    {port(65536 + 22), []string{first}},
		"terminating":        {func(p *corev1.Pod) { fixture.Terminate(p, fixture.At(0), time.Minute) }, []string{first}},
		"pending":            {func(p *corev1.Pod) { p.Status.Phase = corev1.PodPending }, []string{first}},
		"ended":              {func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed }, []string{first}},
		"host network":       {func(p *corev1.Pod) { p.Spec.HostNetwork = true }, []string{first}},
		"outside the CIDRs":  {func(p *corev1.Pod) { p.Status.PodIP = "127.2.0.1" }, []string{first}},
		"same labels only":   {func(p *corev1.Pod) { p.OwnerReferences = nil }, []string{first}},
		"an earlier set's":   {func(p *corev1.Pod) { p.OwnerReferences[0].UID = "earlier" }, []string{first}},
		"another namespace":  {func(p *corev1.Pod) { p.Namespace = "other" }, []string{first}},
		"not the set's name": {func(p *corev1.Pod) { p.Name = "other-1" }, []string{first}},
	} {
		t.Run(name, func(t *testing.T) {
			c := ensembles(1, 2)
			tt.change(c.Pod("zk0-1"))
			if got := dialled(t, c); !slices.Equal(got, tt.want) {
				t.Errorf("dialled %v, want %v", got, tt.want)
			}
		})
	}
}

func TestEnsemblesThatAreNotDialled(t *testing.T) {
	for name, change := range map[string]func(*cluster.Meta, *metav1.OwnerReference){
		"being deleted":         func(m *cluster.Meta, _ *metav1.OwnerReference) { m.Deletion = &cluster.Deletion{Asked: fixture.At(0)} },
		"an earlier resource's": func(_ *cluster.Meta, o *metav1.OwnerReference) { o.UID = "earlier" },
		"another operator's":    func(_ *cluster.Meta, o *metav1.OwnerReference) { o.APIVersion = "example.com/v1" },
	} {
		t.Run(name, func(t *testing.T) {
			c := fixture.New("a")
			resource, set := c.ZooKeeper("zk", "a")
			c.Pod("zk-0").Status.PodIP = "127.1.0.0"
			change(&resource.Meta, &set.OwnerReferences[0])
			if got := dialled(t, c); got != nil {
				t.Errorf("dialled %v", got)
			}
		})
	}
}

func TestOneResourceCannotCauseManyConnections(t *testing.T) {
	if got := dialled(t, ensembles(1, 200)); len(got) != maxMembers {
		t.Errorf("dialled %d pods, want %d", len(got), maxMembers)
	}
}
