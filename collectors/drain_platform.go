package collectors

import (
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/placement"
)

// platform is what the check needs to know of the cluster as a whole.
type platform struct {
	anyReady, anyCordon bool
	// lastCordon is when the latest drain began.
	lastCordon   time.Time
	pooledNodes  int
	controlPlane []*cluster.Node
	// neverDrained is single-node OpenShift.
	neverDrained bool
	// addons looks at every pod, so it waits until an exception asks.
	addons func() addons
}

type addons struct {
	drainCleaner bool
	// system is true when the platform's own pods are in sight.
	system bool
}

func surveyPlatform(in *Input) platform {
	p := platform{
		neverDrained: in.Snapshot.SingleReplica && in.Snapshot.OneNode(),
		addons:       sync.OnceValue(func() addons { return findAddons(in.Snapshot) }),
	}
	for _, node := range in.Snapshot.Nodes {
		p.anyReady = p.anyReady || node.Ready
		if placement.Draining(node) {
			p.anyCordon, p.lastCordon = true, cluster.Latest(p.lastCordon, cordonedAt(node, in.Now))
		}
		if pooled(node) {
			p.pooledNodes++
		}
		if slices.ContainsFunc([]string{"master", "control-plane"}, func(role string) bool {
			_, ok := node.Labels["node-role.kubernetes.io/"+role]
			return ok
		}) {
			p.controlPlane = append(p.controlPlane, node)
		}
	}
	return p
}

// cordonedAt reads the taint that follows a cordon, or gives it the benefit of the doubt.
func cordonedAt(node *cluster.Node, now time.Time) time.Time {
	for _, taint := range node.Taints {
		if taint.Key == corev1.TaintNodeUnschedulable && taint.TimeAdded != nil {
			return taint.TimeAdded.Time
		}
	}
	return now
}

func findAddons(snapshot *cluster.Snapshot) addons {
	var a addons
	for _, pod := range snapshot.Pods {
		a.system = a.system || pod.Namespace == "kube-system" || strings.HasPrefix(pod.Namespace, "openshift-")
		a.drainCleaner = a.drainCleaner || pod.Healthy() && pod.Labels.Get("app") == "strimzi-drain-cleaner"
	}
	return a
}
