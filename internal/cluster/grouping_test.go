package cluster_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
)

type ensemble struct{ cluster.Meta }

func (*ensemble) System() cluster.System { return cluster.ZooKeeper }

func TestGroup(t *testing.T) {
	owned := func(c *fixture.Cluster, apiVersion string) {
		c.StatefulSet("zk", fixture.NoClaims, "a").OwnerReferences = []metav1.OwnerReference{fixture.Owner(apiVersion, "ZookeeperCluster", "ens")}
	}
	resource := func(c *fixture.Cluster, uid string) {
		meta := cluster.Meta{Kind: cluster.KindZookeeperCluster, Namespace: fixture.Namespace, Name: "ens", UID: fixture.Owner("", "", uid).UID}
		c.Records = append(c.Records, &ensemble{meta})
	}
	strimzi := func(c *fixture.Cluster, pool, role string) {
		c.OwnedPod("kafka-"+pool, fixture.Owner("core.strimzi.io/v1beta2", "StrimziPodSet", pool), fixture.LocalVolumes, "a").Labels = map[string]string{
			"strimzi.io/name": "bus-kafka", "strimzi.io/" + role + "-role": "true", "app.kubernetes.io/name": "kafka",
		}
	}
	for name, tc := range map[string]struct {
		build    func(*fixture.Cluster)
		grouping cluster.Grouping
		want     []string
	}{
		"a resource takes its sets": {
			build: func(c *fixture.Cluster) { owned(c, "zookeeper.pravega.io/v1beta1"); resource(c, "ens") },
			want:  []string{"ZookeeperCluster/ens pods=1 desired=1 quorum"},
		},
		"a later resource of the same name does not": {
			build: func(c *fixture.Cluster) { owned(c, "zookeeper.pravega.io/v1beta1"); resource(c, "later") },
			want:  []string{"ZookeeperCluster/ens pods=0 desired=0 quorum", "StatefulSet/zk pods=1 desired=1"},
		},
		"nor does another project's kind of that name": {
			build: func(c *fixture.Cluster) { owned(c, "zookeeper.stackable.tech/v1alpha1") },
			want:  []string{"StatefulSet/zk pods=1 desired=1"},
		},
		"Strimzi's pools join by role": {
			build: func(c *fixture.Cluster) {
				strimzi(c, "x", "broker")
				strimzi(c, "y", "broker")
				strimzi(c, "z", "controller")
			},
			want: []string{"StrimziPodSet/bus-kafka pods=2 desired=2 quorum", "StrimziPodSet/bus-kafka-controllers pods=1 desired=1 quorum"},
		},
		"a CloudNativePG instance is wanted while it has a claim": {
			build: func(c *fixture.Cluster) {
				owner := fixture.Owner("postgresql.cnpg.io/v1", "Cluster", "pg")
				for _, name := range []string{"pg-1", "pg-2"} {
					c.OwnedPod(name, owner, fixture.LocalVolumes, "a")
					claim := fixture.Get[*corev1.PersistentVolumeClaim](c, "data-"+name)
					claim.OwnerReferences, claim.Labels = []metav1.OwnerReference{owner}, map[string]string{"cnpg.io/instanceName": name}
				}
				c.Remove(c.Pod("pg-2"))
			},
			want: []string{"Cluster/pg pods=1 desired=2"},
		},
		"pods without claims, a DaemonSet's and a task's are stateless": {
			build: func(c *fixture.Cluster) {
				c.OwnedPod("web-1", fixture.Owner("apps/v1", "ReplicaSet", "web-5d4"), fixture.NoClaims, "a").Labels["pod-template-hash"] = "5d4"
				c.OwnedPod("logs-1", fixture.Owner("apps/v1", "DaemonSet", "logs"), fixture.NetworkVolumes, "a")
				c.OwnedPod("ci-1", fixture.Owner("tekton.dev/v1", "TaskRun", "ci"), fixture.NetworkVolumes, "a").Spec.RestartPolicy = corev1.RestartPolicyNever
			},
			want: []string{"TaskRun/ci stateless", "DaemonSet/logs stateless", "Deployment/web stateless"},
		},
		"the configuration joins sets and names quorums": {
			build: func(c *fixture.Cluster) {
				c.StatefulSet("zone-a", fixture.NoClaims, "a").Spec.Template.Labels["tier"] = "ingest"
				c.StatefulSet("zone-b", fixture.NoClaims, "a").Spec.Template.Labels["tier"] = "ingest"
				c.StatefulSet("pg", fixture.NoClaims, "a")
				c.Pod("pg-0").Labels["app.kubernetes.io/name"] = "patroni"
			},
			grouping: cluster.Grouping{QuorumSystems: []string{"patroni"}, Workloads: []cluster.Configured{
				{Namespace: fixture.Namespace, Name: "ingesters", Selector: labels.SelectorFromSet(labels.Set{"tier": "ingest"})},
			}},
			want: []string{"Workload/ingesters pods=2 desired=2", "StatefulSet/pg pods=1 desired=1 quorum"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := fixture.New("a")
			tc.build(c)
			var got []string
			for _, w := range cluster.Group(c.Snapshot(), tc.grouping).All {
				line := fmt.Sprintf("%s/%s pods=%d desired=%d", w.Kind, w.Name, len(w.Pods), w.Desired)
				if !w.Stateful {
					line = fmt.Sprintf("%s/%s stateless", w.Kind, w.Name)
				}
				if w.Quorum {
					line += " quorum"
				}
				got = append(got, line)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
