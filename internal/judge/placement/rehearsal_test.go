package placement_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/placement"
)

func describe(outlook placement.Outlook) string {
	if outlook.Node == nil {
		return "no node"
	}
	return outlook.Node.Name + " " + outlook.Obstacle.String()
}

func onceUncordoned(r *placement.Rehearsal, c placement.Candidate, node *cluster.Node) placement.Obstacle {
	defer r.Fork()()
	r.Uncordon(node)
	return r.Fit(c).On(node)
}

func TestDrain(t *testing.T) {
	for _, test := range []struct {
		name  string
		rules func(*corev1.PodSpec)
		// The two pods of node a leave in turn, and then the second is asked back.
		first, second string
		back          placement.Obstacle
	}{
		{"no rules", func(*corev1.PodSpec) {}, "b can take the pod", "b can take the pod", fits},
		{"the first takes the room", func(spec *corev1.PodSpec) { request(spec, corev1.ResourceCPU, "3") }, "b can take the pod", "b has no room", fits},
		{"the first takes the domain", func(spec *corev1.PodSpec) { spec.Affinity = fixture.Apart("db", host) },
			"b can take the pod", "b is ruled out by anti-affinity", fits},
		{"the first takes the port", func(spec *corev1.PodSpec) { listen(spec, corev1.ContainerPort{HostPort: 80}) },
			"b can take the pod", "b has a pod on the same host port", fits},
		{"the drained node is the emptiest domain", func(spec *corev1.PodSpec) { spread(spec, "db", host) },
			"b can take the pod", "b is ruled out by topology spread", fits},
		{"only its own node suits", func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{host: "a"} },
			"b " + unsuitable.String(), "b " + unsuitable.String(), fits},
		{"not even that", func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{"gone": "yes"} },
			"b " + unsuitable.String(), "b " + unsuitable.String(), unsuitable},
		{"it tolerates the cordon", func(spec *corev1.PodSpec) {
			spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		}, "a can take the pod", "a can take the pod", fits},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := fixture.New("a", "b")
			c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a", "a"), test.rules)
			v := viewOf(c)
			r := v.Rehearse(v.Node("a"))
			if have := describe(r.Move(v.candidate("db-0"))); have != test.first {
				t.Errorf("db-0: %s; want: %s", have, test.first)
			}
			if have := describe(r.Move(v.candidate("db-1"))); have != test.second {
				t.Errorf("db-1: %s; want: %s", have, test.second)
			}
			if have := onceUncordoned(r, v.candidate("db-1"), v.Node("a")); have != test.back {
				t.Errorf("once uncordoned, a %s; want: %s", have, test.back)
			}
			if have := describe(r.Move(v.candidate("db-1"))); have != test.second {
				t.Errorf("after asking about its return, db-1: %s; want: %s", have, test.second)
			}
		})
	}
}

func TestANominatedPodCountsInItsDomainAndTakesNoRoom(t *testing.T) {
	c := fixture.New("a", "b")
	c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a", "a"), func(spec *corev1.PodSpec) {
		request(spec, corev1.ResourceCPU, "3")
		spec.Affinity = fixture.Apart("db", host)
	})
	c.EachPodSpec(c.StatefulSet("web", fixture.NoClaims, "a"), func(spec *corev1.PodSpec) { request(spec, corev1.ResourceCPU, "3") })
	v := viewOf(c)
	r, b := v.Rehearse(v.Node("a")), v.Node("b")

	r.Nominate(v.candidate("db-0"), b)
	if node := r.NodeOf(v.candidate("db-0")); node != nil {
		t.Errorf("the nominated pod is on node %s", node.Name)
	}
	if peer, stranger := r.Fit(v.candidate("db-1")).On(b), r.Fit(v.candidate("web-0")).On(b); peer != placement.AntiAffinity || stranger != fits {
		t.Errorf("for its peer, b %s; for another pod, b %s", peer, stranger)
	}
	r.Evict(v.candidate("db-0"))
	if first, second := describe(r.Move(v.candidate("db-1"))), describe(r.Move(v.candidate("web-0"))); first != "b can take the pod" || second != "b has no room" {
		t.Errorf("once the nomination is dropped: %s, and then %s", first, second)
	}
}

func randomNode(random *rand.Rand, name string) *corev1.Node {
	node := fixture.New(name).Node(name)
	for _, key := range [...]string{zone, fixture.RackLabel} {
		if value := random.IntN(5); value > 0 {
			node.Labels[key] = fmt.Sprint(value)
		}
	}
	node.Spec.Unschedulable = random.IntN(6) == 0
	return node
}

// randomCluster has pods wherever chance puts them, whether or not they fit.
func randomCluster(random *rand.Rand) (c *fixture.Cluster, nodes, pods []string) {
	c = fixture.New()
	for i := range 2 + random.IntN(6) {
		nodes = append(nodes, fmt.Sprint("node-", i))
		c.Add(randomNode(random, nodes[i]))
	}
	rules := fixture.RandomRules{Rand: random, Apps: []string{"a", "b"}, Namespaces: []string{"one", "one", "two"}, Zones: []string{"1", "2"}, HostPort: 80}
	for i := range 12 {
		pods = append(pods, fmt.Sprint("pod-", i))
		pod := rules.Pod(pods[i])
		pod.Spec.NodeName = nodes[random.IntN(len(nodes))]
		c.Add(pod)
	}
	return c, nodes, pods
}

// digress adds a node and moves some pods, in a fork that it throws away.
func digress(random *rand.Rand, r *placement.Rehearsal, start view, surge string, pods []string) {
	defer r.Fork()()
	c := fixture.New()
	c.Add(randomNode(random, surge))
	r.AddNode(c.Snapshot().Node(surge))
	r.Cordon(start.Nodes[random.IntN(len(start.Nodes))])
	for range 3 {
		r.Move(start.candidate(pods[random.IntN(len(pods))]))
	}
}

// Whatever a Rehearsal has been through, it must answer as a new Index does of
// a cluster in which the same things really happened. A discarded fork never did.
func TestRehearsalAgreesWithTheChangedCluster(t *testing.T) {
	t.Parallel()
	seen := map[placement.Obstacle]bool{}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		c, nodes, pods := randomCluster(random)
		start := viewOf(c)
		r := start.Rehearse()
		for step := range 25 {
			node, pod := nodes[random.IntN(len(nodes))], pods[random.IntN(len(pods))]
			record, candidate := &cluster.Node{Meta: cluster.Meta{Name: node}}, start.candidate(pod)
			// The pod's template may have changed since the Snapshot.
			candidate.Scheduling = cluster.NewScheduling(&c.Pod(pod).Spec)
			digress(rand.New(rand.NewPCG(seed, uint64(step))), r, start, fmt.Sprint("surge-", step), pods)
			switch action := random.IntN(10); {
			case action == 0:
				r.Cordon(record)
				c.Node(node).Spec.Unschedulable = true
			case action == 1:
				r.Uncordon(record)
				c.Node(node).Spec.Unschedulable = false
			case action == 2:
				name := fmt.Sprint("surge-", step)
				c.Add(randomNode(random, name))
				r.AddNode(c.Snapshot().Node(name))
				nodes = append(nodes, name)
			case action == 3 && len(nodes) > 1:
				r.RemoveNode(record)
				c.Remove(c.Node(node))
				nodes = slices.DeleteFunc(nodes, func(name string) bool { return name == node })
			case action == 4:
				r.Evict(candidate)
				c.Pod(pod).Spec.NodeName = ""
			case action == 5:
				c.Pod(pod).Spec.Affinity, c.Pod(pod).Spec.NodeName = fixture.Apart("a", fixture.RackLabel), node
				candidate.Scheduling = cluster.NewScheduling(&c.Pod(pod).Spec)
				r.Bind(candidate, record)
			default:
				c.Pod(pod).Spec.NodeName = ""
				if outlook := r.Move(candidate); outlook.Obstacle == fits {
					c.Pod(pod).Spec.NodeName = outlook.Node.Name
				}
			}

			now, asked := viewOf(c), pods[random.IntN(len(pods))]
			candidate = start.candidate(asked)
			candidate.Scheduling = now.candidate(asked).Scheduling
			rehearsed, actual := r.Fit(candidate), now.Fit(now.candidate(asked))
			for _, node := range now.Nodes {
				seen[actual.On(node)] = true
				if have, want := rehearsed.On(node), actual.On(node); have != want {
					t.Fatalf("seed %d, step %d, pod %s: %s %s; want: %s", seed, step, asked, node.Name, have, want)
				}
			}
		}
	}
	for _, obstacle := range []placement.Obstacle{fits, unsuitable, affinity, anti, skew, port, full, cordoned} {
		if !seen[obstacle] {
			t.Errorf("no node %s", obstacle)
		}
	}
}

func TestRehearsalsShareAnIndex(t *testing.T) {
	t.Parallel()
	drain := func(v view, node string, pods []string) (outlooks []string) {
		r := v.Rehearse(v.Node(node))
		for _, pod := range pods {
			if c := v.candidate(pod); c.Replaces.Node == node {
				outlooks = append(outlooks, describe(r.Move(c)), onceUncordoned(r, c, v.Node(node)).String())
			}
		}
		return outlooks
	}
	for seed := range uint64(20) {
		c, nodes, pods := randomCluster(rand.New(rand.NewPCG(seed, 2)))
		shared := viewOf(c)
		alone := map[string][]string{}
		for _, node := range nodes {
			alone[node] = drain(viewOf(c), node, pods)
		}
		var group sync.WaitGroup
		for _, node := range slices.Repeat(nodes, 2) {
			want := alone[node]
			group.Go(func() {
				if have := drain(shared, node, pods); !slices.Equal(have, want) {
					t.Errorf("seed %d, %s: have %q, want %q", seed, node, have, want)
				}
			})
		}
		group.Wait()
	}
}
