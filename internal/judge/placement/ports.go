package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

const (
	// everyAddress is the hostIP of a port that is taken on all of a node's addresses.
	everyAddress = ""
	// someAddress files a port a second time, under no address in particular.
	someAddress = "some"
)

// hostPort is a port of a node.
type hostPort struct {
	protocol corev1.Protocol
	port     int32
	address  string
	// owner stands in for the ports of a pod on the host's network that
	// declares none. The scheduler would put two such pods of one controller on
	// a node, but the second could not listen.
	owner types.UID
}

func hostNetworkOwner(pod *cluster.Pod) types.UID {
	if pod == nil || !pod.HostNetwork {
		return ""
	}
	return pod.Owner().UID
}

func (p resident) hostPorts() []hostPort {
	var ports []hostPort
	for _, port := range p.Scheduling.Ports.List() {
		address := port.HostIP
		if address == "0.0.0.0" {
			address = everyAddress
		}
		ports = append(ports, hostPort{protocol: port.Protocol, port: port.HostPort, address: address})
	}
	if ports == nil && p.hostNetworkOwner != "" {
		ports = append(ports, hostPort{owner: p.hostNetworkOwner})
	}
	return ports
}

func (p hostPort) on(address string) hostPort {
	p.address = address
	return p
}

// portsTaken returns the keys under which a pod's ports are filed, each once.
func (p resident) portsTaken() []hostPort {
	var taken []hostPort
	for _, port := range p.hostPorts() {
		for _, key := range [...]hostPort{port, port.on(someAddress)} {
			if !slices.Contains(taken, key) {
				taken = append(taken, key)
			}
		}
	}
	return taken
}

// rivals returns the keys of the ports that cannot be used together with this one.
func (p hostPort) rivals() []hostPort {
	if p.address == everyAddress {
		return []hostPort{p.on(someAddress)}
	}
	return []hostPort{p, p.on(everyAddress)}
}

// findHostPortUsers sorts the Snapshot's pods by the ports that they take.
func (x *Index) findHostPortUsers() map[hostPort][]*cluster.Pod {
	users := map[hostPort][]*cluster.Pod{}
	for _, pod := range x.snapshot.Pods() {
		for _, port := range residentOf(pod).portsTaken() {
			users[port] = append(users[port], pod)
		}
	}
	return users
}

func (r *Rehearsal) hostPortConflicts(pod resident, old *boundPod) []conflict {
	var conflicts []conflict
	for _, port := range pod.hostPorts() {
		for _, rival := range port.rivals() {
			users := r.index.portUsers.get(rival, func() *podSet {
				return &podSet{among: r.index.hostPorts()[rival], includes: func(pod resident) bool { return slices.Contains(pod.portsTaken(), rival) }}
			})
			conflicts = append(conflicts, conflict{pods: users, counts: r.count(users, r.byPort[rival], old)})
		}
	}
	return conflicts
}
