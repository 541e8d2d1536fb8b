package engine_test

import (
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// tenants has a crowded StatefulSet in namespace data, whose drain must be rehearsed, and
// a stateless pod in each of shop and blog. Holdpoint's guard runs in a fourth.
func tenants() *fixture.Cluster {
	c := fixture.New("a", "b", "c")
	c.EachPodSpec(c.StatefulSet("db", fixture.NetworkVolumes, "a", "a"), func(spec *corev1.PodSpec) { request(spec, "1") })
	for _, namespace := range []string{"shop", "blog"} {
		c.OwnedPod(namespace, fixture.Owner("apps/v1", "ReplicaSet", namespace), fixture.NoClaims, "c").Namespace = namespace
	}
	c.Guard("c")
	c.Records = append(c.Records, &cluster.Lease{
		Meta: cluster.Meta{Kind: cluster.KindLease, Namespace: "blog", Name: "operator"}, Holder: "a", Renewed: minute(1), Duration: time.Minute,
	})
	return c
}

func request(spec *corev1.PodSpec, cpu string) {
	spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}}}}
}

func TestWhichNamespacesAChangeHasJudged(t *testing.T) {
	t.Parallel()
	all, none := []string{"blog", "data", "holdpoint", "shop"}, func(*fixture.Cluster) {}
	unready := func(pod string) func(*fixture.Cluster) {
		return func(c *fixture.Cluster) { fixture.SetReady(c.Pod(pod), false, minute(2)) }
	}
	grown := func(cpu string) func(*fixture.Cluster) {
		return func(c *fixture.Cluster) { request(&c.Pod("shop").Spec, cpu) }
	}
	terminating := func(grace time.Duration) func(*fixture.Cluster) {
		return func(c *fixture.Cluster) { fixture.Terminate(c.Pod("shop"), minute(0), grace) }
	}
	renewed := func(at time.Time) func(*fixture.Cluster) {
		return func(c *fixture.Cluster) {
			lease := *c.Records[0].(*cluster.Lease)
			lease.Renewed, c.Records[0] = at, &lease
		}
	}
	withHostPort := func(c *fixture.Cluster) {
		c.Pod("db-0").Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}}
	}
	besideDB := func(c *fixture.Cluster) { c.Pod("shop").Spec.NodeName = "a" }
	shunsEveryDB := func(c *fixture.Cluster) {
		apart := fixture.Apart("db", corev1.LabelHostname)
		apart.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].NamespaceSelector = &metav1.LabelSelector{}
		c.Pod("shop").Spec.Affinity = apart
	}
	turnsOperator := func(c *fixture.Cluster) { c.Pod("shop").Labels["app.kubernetes.io/name"] = "cloudnative-pg" }
	turnsEtcd := func(c *fixture.Cluster) {
		c.Label(fixture.Get[*appsv1.StatefulSet](c, "db"), "app.kubernetes.io/name=etcd")
	}
	setsDefaults := func(c *fixture.Cluster) {
		c.Records = append(c.Records, &cluster.MachineDefaults{Meta: cluster.Meta{Namespace: "shop", Name: "kubevirt"}})
	}
	shop, withData := []string{"shop"}, []string{"data", "holdpoint", "shop"}
	for name, tc := range map[string]struct {
		before, change func(*fixture.Cluster)
		changed        []string
		want           []string
	}{
		"an idle tick":                       {none, none, nil, nil},
		"a renewed Lease":                    {none, renewed(minute(2)), nil, nil},
		"a Lease that has run out":           {renewed(minute(0)), none, nil, all},
		"a pod's readiness":                  {none, unready("shop"), shop, []string{"holdpoint", "shop"}},
		"a pod that leaves room enough":      {none, grown("3"), shop, []string{"holdpoint", "shop"}},
		"a pod that takes the last room":     {none, grown("3500m"), shop, withData},
		"a deadline that has come":           {terminating(30 * time.Second), none, nil, []string{"holdpoint", "shop"}},
		"a deadline that is still to come":   {terminating(90 * time.Second), none, nil, nil},
		"the pod of a webhook":               {none, unready("holdpoint"), []string{"holdpoint"}, all},
		"a pod on a node that was rehearsed": {besideDB, grown("100m"), shop, withData},
		"any pod, beside a host port":        {withHostPort, grown("100m"), shop, withData},
		"a rule about other namespaces":      {none, shunsEveryDB, shop, withData},
		"a new operator":                     {none, turnsOperator, shop, all},
		"a new sort of system":               {none, turnsEtcd, []string{"data"}, all},
		"a shared record":                    {none, setsDefaults, shop, all},
		"a node":                             {none, func(c *fixture.Cluster) { c.Node("b").Spec.Unschedulable = true }, []string{""}, all},
	} {
		var judged []string
		checks := append(collectors.All(), collectors.Collector{Name: "spy", Collect: func(in *collectors.Input) finding.Result {
			judged = []string{}
			for _, w := range in.Workloads {
				judged = append(judged, w.Namespace)
			}
			return finding.Result{}
		}})
		c := tenants()
		tc.before(c)
		first, memory := engine.EvaluateWith(checks, engine.Inputs{Snapshot: c.Snapshot()}, engine.Memory{}, engine.Policy{}, engine.At(minute(1)))
		tc.change(c)
		changed := map[string][]cluster.Record{}
		for _, namespace := range tc.changed {
			changed[namespace] = slices.DeleteFunc(c.AllRecords(), func(r cluster.Record) bool { return r.Metadata().Namespace != namespace })
		}
		judged = nil
		engine.EvaluateWith(checks, engine.Inputs{Snapshot: first.Snapshot.Update(c.Origin, changed, c.Records)}, memory, engine.Policy{}, engine.At(minute(2)))
		if !slices.Equal(judged, tc.want) || (judged == nil) != (tc.want == nil) {
			t.Errorf("%s: the checks ran on %q, want %q", name, judged, tc.want)
		}
	}
}
