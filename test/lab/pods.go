package lab

import (
	"path/filepath"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Host is where a pod's programs run. The pod keeps it when it is created again.
type Host struct {
	Pod, IP, Dir string
}

// Runner runs the programs of a pod. It calls ready once the pod's readiness probe would
// pass, and returns them to be ended with SIGTERM.
type Runner func(host Host) (programs []*Process, ready func() error)

// Hosts gives each pod an address and a folder of its own.
func Hosts(t T, pods ...string) []Host {
	var hosts []Host
	for _, pod := range pods {
		hosts = append(hosts, Host{Pod: pod, IP: LoopbackIP(), Dir: filepath.Join(t.TempDir(), pod)})
	}
	return hosts
}

// RunPods has the stand-in kubelet run real programs for the pods of a namespace. A pod
// is Ready when its Runner says so, and terminates when its programs have ended.
func (c *Cluster) RunPods(t T, namespace string, hosts []Host, run Runner) {
	s := &supervisor{t: t, cluster: c, run: run, hosts: map[string]Host{}, pods: map[types.UID]*supervised{}}
	for _, host := range hosts {
		s.hosts[host.Pod] = host
	}
	c.SetPodStates(t, namespace, s.decide)
	t.Cleanup(s.running.Wait)
}

type supervisor struct {
	t       T
	cluster *Cluster
	run     Runner
	hosts   map[string]Host
	running sync.WaitGroup

	mu   sync.Mutex
	pods map[types.UID]*supervised
}

type supervised struct {
	state   PodState
	deleted chan struct{}
	delete  func()
}

func (s *supervisor) decide(pod *corev1.Pod) PodState {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pods[pod.UID]
	if p == nil {
		p = &supervised{state: PodState{Unready: true, Lingering: true, IP: s.hosts[pod.Name].IP}, deleted: make(chan struct{})}
		p.delete, s.pods[pod.UID] = sync.OnceFunc(func() { close(p.deleted) }), p
		s.running.Go(func() { s.live(pod.ObjectMeta, p) })
	}
	if pod.DeletionTimestamp != nil {
		p.delete()
	}
	return p.state
}

func (s *supervisor) live(pod metav1.ObjectMeta, p *supervised) {
	set := func(flag *bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		*flag = false
		s.cluster.kubelet.queue.Add(pod.Namespace + "/" + pod.Name)
	}
	programs, ready := s.run(s.hosts[pod.Name])
	Eventually(s.t, "pod "+pod.Name+" to pass its probe", func() error {
		select {
		case <-p.deleted:
		case <-s.t.Context().Done():
		default:
			return ready()
		}
		return nil
	})
	set(&p.state.Unready)
	select {
	case <-s.t.Context().Done():
		return
	case <-p.deleted:
	}
	for _, program := range programs {
		if program.Running() {
			program.Terminate(s.t)
		}
	}
	set(&p.state.Lingering)
}
