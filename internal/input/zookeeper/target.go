package zookeeper

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// maxMembers bounds the connections that one resource can cause.
const maxMembers = 15

// target is an ensemble to ask.
type target struct {
	resource *pravega.Cluster
	// size is the StatefulSet's.
	size int
	pods []*cluster.Pod
}

// targetsOf picks the running pods that each ZookeeperCluster controls through
// its StatefulSet. A terminating pod is left alone, as its hook waits for clients.
func targetsOf(workloads []*cluster.Workload) map[cluster.Ref]target {
	targets := map[cluster.Ref]target{}
	for _, w := range workloads {
		resource, set := pravega.Of(w)
		if set == nil || resource.Terminating() {
			continue
		}
		t := target{resource: resource, size: set.Replicas}
		for _, pod := range set.Pods {
			ordinal, ok := set.Ordinal(pod)
			if ok && pod.Name == set.PodName(ordinal) && pod.Phase == corev1.PodRunning && !pod.Terminating() {
				t.pods = append(t.pods, pod)
			}
		}
		targets[resource.Ref()] = t
	}
	return targets
}

// same reports whether nothing has happened that would change the answers.
func (t target) same(other target) bool {
	return t.size == other.size && t.resource.MetaRootCreated == other.resource.MetaRootCreated &&
		slices.EqualFunc(t.pods, other.pods, func(a, b *cluster.Pod) bool {
			return a.UID == b.UID && a.IP == b.IP && a.ReadyCondition == b.ReadyCondition
		})
}

// worthConfirming reports whether another round could bring better news: the
// answers are not those of a healthy ensemble, and some member was dialled.
func (t target) worthConfirming(e *pravega.Ensemble) bool {
	if !slices.ContainsFunc(e.Members, func(m pravega.Member) bool { return !m.Forbidden }) {
		return false
	}
	if !t.resource.MetaRootCreated || e.Znodes.Data != pravega.FormatSize(t.size) || len(e.InMode(pravega.ModeLeader)) != 1 {
		return true
	}
	return slices.ContainsFunc(e.Members, func(m pravega.Member) bool { return !m.Mode.Serving() || !allVote(m.Servers, t.size) })
}

// allVote reports whether the servers are voters with the IDs 1 to size.
func allVote(servers []pravega.Server, size int) bool {
	for ordinal, server := range servers {
		if server != (pravega.Server{ID: pravega.ServerID(ordinal)}) {
			return false
		}
	}
	return len(servers) == size
}

// addressOf returns where to dial a pod, or why it must not be dialled.
func addressOf(pod *cluster.Pod, allowed []netip.Prefix) (netip.AddrPort, error) {
	ip, err := netip.ParseAddr(pod.IP)
	port := pravega.ClientPort(pod)
	switch {
	case pod.HostNetwork:
		return netip.AddrPort{}, errors.New("it uses the host's network")
	case err != nil || ip.Zone() != "":
		return netip.AddrPort{}, errors.New("it has no IP address")
	case port < 0 || port > math.MaxUint16:
		return netip.AddrPort{}, errors.New("its client port is out of range")
	}
	ip = ip.Unmap()
	return netip.AddrPortFrom(ip, uint16(port)), permit(ip, allowed)
}

func permit(ip netip.Addr, allowed []netip.Prefix) error {
	if local, isLocal := localRange(ip); isLocal {
		// A range as wide as 0.0.0.0/0 does not say that these are meant.
		if !slices.ContainsFunc(allowed, func(p netip.Prefix) bool { return p.Contains(ip) && p.Bits() >= local.Bits() }) {
			return fmt.Errorf("%s is a loopback or link-local address that --zookeeper.allowed-cidrs does not list", ip)
		}
		return nil
	}
	if !ip.IsGlobalUnicast() {
		return fmt.Errorf("%s is not the address of one host", ip)
	}
	if len(allowed) > 0 && !slices.ContainsFunc(allowed, func(p netip.Prefix) bool { return p.Contains(ip) }) {
		return fmt.Errorf("%s is outside --zookeeper.allowed-cidrs", ip)
	}
	return nil
}

// localRange returns the loopback or link-local range that holds an address.
// Those reach Holdpoint's own pod, its node and the cloud's metadata service.
func localRange(ip netip.Addr) (netip.Prefix, bool) {
	for _, text := range []string{"127.0.0.0/8", "169.254.0.0/16", "::1/128", "fe80::/10"} {
		if prefix := netip.MustParsePrefix(text); prefix.Contains(ip) {
			return prefix, true
		}
	}
	return netip.Prefix{}, false
}
