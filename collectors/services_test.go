package collectors_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

// serve adds a Deployment and its Service.
func (c *drainCluster) serve(namespace, name string, nodes ...string) *corev1.Service {
	pods := c.deployment(name, nodes...)
	for _, pod := range pods {
		pod.Namespace = namespace
	}
	return c.Service(name, pods...)
}

// admit adds a webhook that fails closed on the creation of a resource, answered by Service ops/gate-webhook.
func (c *drainCluster) admit(group, resource string, nodes ...string) *admissionv1.ValidatingWebhook {
	c.deployment("web", "b", "c")
	c.serve("ops", "gate-webhook", nodes...)
	webhook := c.evictionWebhook()
	webhook.Rules[0].APIGroups, webhook.Rules[0].Resources = []string{group}, []string{resource}
	return webhook
}

// crowd puts more Services before the pods of one, which sort and are filed ahead of it.
func (c *drainCluster) crowd(name string, count int) {
	for i := range count {
		other := fixture.Get[*corev1.Service](c.Cluster, name).DeepCopy()
		other.Name, other.Spec.Type, other.Spec.Ports = fmt.Sprint("a-", i), corev1.ServiceTypeClusterIP, nil
		c.Add(other)
	}
}

func TestWhatADrainLeavesWithoutAnEndpoint(t *testing.T) {
	t.Parallel()
	dns := func(namespace string, nodes ...string) func(*drainCluster) {
		return func(c *drainCluster) {
			c.serve(namespace, "dns", nodes...).Spec.Ports = []corev1.ServicePort{{Port: 53}}
		}
	}
	proxy := func(namespace string) func(*drainCluster) {
		return func(c *drainCluster) {
			c.StatefulSet("db", fixture.NetworkVolumes, "b", "c").Annotations = map[string]string{cluster.ToleratesAnnotation: "all"}
			c.serve(namespace, "pgbouncer", "a")
		}
	}
	for name, tc := range map[string]struct {
		build   func(*drainCluster)
		refused bool
		named   []string
		counted int
	}{
		"DNS on one node":         {build: dns("kube-system", "a", "a"), refused: true, named: []string{"outage dns"}},
		"DNS on two":              {build: dns("kube-system", "a", "b")},
		"DNS with one replica":    {build: dns("kube-system", "a"), named: []string{"downtime dns"}},
		"a tenant's own resolver": {build: dns("shop", "a", "a"), counted: 1},
		"a LoadBalancer": {
			build: func(c *drainCluster) { c.serve("shop", "front", "a").Spec.Type = corev1.ServiceTypeLoadBalancer },
			named: []string{"downtime front"},
		},
		"an ingress controller":    {build: func(c *drainCluster) { c.serve("edge", "ingress-nginx", "a") }, named: []string{"downtime ingress-nginx"}},
		"a pooler beside its data": {build: proxy("data"), named: []string{"downtime pgbouncer"}},
		"a pooler of nothing":      {build: proxy("shop"), counted: 1},
		"a cache":                  {build: func(c *drainCluster) { c.serve("shop", "cache", "a") }, counted: 1},
		"a webhook on other pods":  {build: func(c *drainCluster) { c.admit("", "pods", "a") }, named: []string{"downtime gate-webhook"}},
		"a webhook on its own pod": {
			build:   func(c *drainCluster) { c.admit("", "pods", "a").NamespaceSelector = &metav1.LabelSelector{} },
			refused: true, named: []string{"hang gate-webhook"},
		},
		"the same with a pod elsewhere": {build: func(c *drainCluster) { c.admit("", "pods", "a", "b").NamespaceSelector = &metav1.LabelSelector{} }},
		"a webhook that fails open": {
			build: func(c *drainCluster) { c.admit("", "pods", "a").FailurePolicy = new(admissionv1.Ignore) }, counted: 1,
		},
		"a webhook on Ingresses": {
			build: func(c *drainCluster) {
				c.admit("networking.k8s.io", "ingresses", "a").NamespaceSelector = &metav1.LabelSelector{}
			}, counted: 1,
		},
		"DNS behind six others": {
			build:   func(c *drainCluster) { dns("kube-system", "a", "a")(c); c.crowd("dns", 6) },
			refused: true, named: []string{"outage dns"}, counted: 6,
		},
		"DNS behind more than are counted": {
			build:   func(c *drainCluster) { dns("kube-system", "a", "a")(c); c.crowd("dns", 500) },
			refused: true, named: []string{"outage dns"}, counted: 32,
		},
		"an aggregated API behind as many": {
			build: func(c *drainCluster) {
				c.serve("ops", "metrics", "a", "a")
				c.crowd("metrics", 500)
				c.Records = append(c.Records, &cluster.APIService{
					Meta:    cluster.Meta{Kind: cluster.KindAPIService, Name: "v1.example.com"},
					Backend: cluster.Ref{Namespace: "ops", Kind: cluster.KindService, Name: "metrics"},
				})
			},
			refused: true, named: []string{"outage metrics"}, counted: 32,
		},
		"a webhook behind as many": {
			build: func(c *drainCluster) { c.admit("", "pods", "a"); c.crowd("gate-webhook", 500) },
			named: []string{"downtime gate-webhook"}, counted: 32,
		},
		"a webhook on evictions behind as many, which is not down": {
			build: func(c *drainCluster) {
				c.admit("", "pods/eviction", "a", "b").NamespaceSelector = &metav1.LabelSelector{}
				c.crowd("gate-webhook", 500)
			},
		},
		"a LoadBalancer behind six others": {
			build: func(c *drainCluster) {
				c.serve("shop", "front", "a").Spec.Type = corev1.ServiceTypeLoadBalancer
				c.crowd("front", 6)
			},
			named: []string{"downtime front"}, counted: 6,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newDrainCluster("a", "b", "c")
			tc.build(c)
			report := c.evaluate(time.Hour)
			if answer, _ := report.ForNode("a"); (answer.Verdict == v1.Blocked) != tc.refused {
				t.Errorf("node a is %s: %+v", answer.Verdict, answer.Findings)
			}
			plan, err := report.Plan(t.Context(), v1.PlanOptions{MaxParallel: 1})
			if err != nil {
				t.Fatal(err)
			}
			var named []string
			for _, cost := range plan.Costs {
				if cost.Workload.Name != "db" && cost.Workload.Name != "web" {
					named = append(named, fmt.Sprint(cost.Kind, " ", cost.Workload.Name))
				}
			}
			if diff := cmp.Diff(tc.named, slices.Compact(named)); diff != "" || plan.OtherServices != tc.counted {
				t.Errorf("%d other Services, and the costs (-want +got):\n%s", plan.OtherServices, diff)
			}
		})
	}
}

func TestThePlatformAndTheNextVersion(t *testing.T) {
	t.Parallel()
	degradePool := func(c *drainCluster) {
		c.Records = append(c.Records, &cluster.MachineConfigPool{Meta: cluster.Meta{Kind: cluster.KindMachineConfigPool, Name: "worker"}, Degraded: "a node is stuck"})
	}
	kubelet := func(release, upgradeTo string) func(*drainCluster) {
		return func(c *drainCluster) {
			c.Node("b").Status.NodeInfo.KubeletVersion = release
			if upgradeTo != "" {
				c.policy.UpgradeTo = version.MustParseGeneric(upgradeTo)
			}
		}
	}
	called := func(removedIn, user string) func(*drainCluster) {
		return func(c *drainCluster) {
			c.Records = append(c.Records, &cluster.APIRequestCount{
				Meta:   cluster.Meta{Kind: cluster.KindAPIRequestCount, Name: "old"},
				APIUse: cluster.APIUse{API: "old", RemovedIn: removedIn, Users: []string{user}},
			})
		}
	}
	for name, tc := range map[string]struct {
		change func(*drainCluster)
		want   string
	}{
		"a degraded pool":                 {degradePool, "PlatformDegraded blocker"},
		"a kubelet three releases behind": {kubelet("v1.30.4", ""), "PlatformDegraded blocker"},
		"a kubelet two behind":            {kubelet("v1.31.0-eks-1", ""), ""},
		"the old kubelet is what is next": {kubelet("v1.30.4", "1.33"), ""},
		"an API that goes next":           {called("1.34", "ci"), "RemovedAPIInUse warning"},
		"an API that goes later":          {called("1.35", "ci"), ""},
		"the control plane's own watch":   {called("1.34", "system:kube-controller-manager"), ""},
	} {
		c := newDrainCluster("a", "b")
		c.Node("a").Status.NodeInfo.KubeletVersion = "v1.33.2"
		tc.change(c)
		var got []string
		for _, f := range c.evaluate(2 * time.Hour).Findings {
			got = append(got, fmt.Sprint(f.Reason, " ", f.Severity))
		}
		if strings.Join(got, ",") != tc.want {
			t.Errorf("%s: findings %q, want %q", name, got, tc.want)
		}
	}
}

func TestAPlanLeavesOutTheNodesThatAreUpgraded(t *testing.T) {
	t.Parallel()
	c := newDrainCluster("a", "b", "c")
	for node, release := range map[string]string{"a": "v1.34.1", "b": "v1.33.5", "c": "v1.34.0"} {
		c.Node(node).Status.NodeInfo.KubeletVersion = release
	}
	for to, want := range map[string][]string{"1.34": {"b"}, "1.34.1": {"b", "c"}, "1.35": {"a", "b", "c"}} {
		c.policy.UpgradeTo = version.MustParseGeneric(to)
		plan, err := c.evaluate(time.Hour).Plan(t.Context(), v1.PlanOptions{MaxParallel: 1})
		if err != nil {
			t.Fatal(err)
		}
		var nodes []string
		for _, wave := range plan.Waves {
			nodes = append(nodes, wave.Nodes...)
		}
		if slices.Sort(nodes); !slices.Equal(nodes, want) {
			t.Errorf("to %s: nodes %q, want %q", to, nodes, want)
		}
	}
}
