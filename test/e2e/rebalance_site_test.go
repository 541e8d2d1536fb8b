package e2e

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/test/lab"
)

// moveSite is a namespace with StatefulSet db, and nodes a and b of a zone
// that nothing else uses. The replicas have all landed on a, before b came.
type moveSite struct {
	*lab.Cluster
	name string
	// born is the UIDs that the claims had at first.
	born map[string]types.UID
}

type moveLayout struct {
	replicas int32
	claims   []string
	zonal    bool
	// bare leaves node b without volumes.
	bare bool
	set  func(*appsv1.StatefulSet)
	a, b func(*corev1.Node)
}

// newMoveSites makes them side by side, which is quicker than one by one.
func newMoveSites(t *testing.T, c *lab.Cluster, layouts map[string]moveLayout) map[string]*moveSite {
	t.Helper()
	sites := map[string]*moveSite{}
	for name, layout := range layouts {
		s := &moveSite{Cluster: c, name: name}
		sites[name] = s
		if layout.claims == nil {
			layout.claims = []string{"data"}
		}
		set := lab.StatefulSet(name, "db", max(layout.replicas, 2), lab.Claims(layout.claims...))
		set.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: name}
		if layout.set != nil {
			layout.set(set)
		}
		c.Create(t, lab.Namespace(name), s.newNode("a", layout.a))
		for i := range int(*set.Spec.Replicas) * len(layout.claims) {
			if volume := fmt.Sprint(s.node("a"), i); layout.zonal {
				c.Create(t, lab.ZonalVolume(volume, name))
			} else {
				c.Create(t, lab.LocalVolume(volume, s.node("a")))
			}
		}
		// Enough for every replica, so that only Holdpoint's care limits the loss.
		for i := range int(*set.Spec.Replicas) * len(layout.claims) {
			if !layout.bare {
				c.Create(t, lab.LocalVolume(fmt.Sprint(s.node("b"), i), s.node("b")))
			}
		}
		// One after the other, so that the last replica is the newest.
		set.Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
		c.Create(t, set)
	}
	for name, s := range sites {
		c.WaitReady(t, name, "db")
		c.Create(t, s.newNode("b", layouts[name].b))
		s.born = s.claimUIDs(t)
	}
	return sites
}

func (s *moveSite) node(short string) string { return s.name + "-" + short }

func (s *moveSite) newNode(short string, change func(*corev1.Node)) *corev1.Node {
	node := lab.Node(s.node(short), s.name)
	if change != nil {
		change(node)
	}
	return node
}

func moveMust[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (s *moveSite) claims(t *testing.T) []corev1.PersistentVolumeClaim {
	return moveMust(s.Client.CoreV1().PersistentVolumeClaims(s.name).List(t.Context(), metav1.ListOptions{}))(t).Items
}

func (s *moveSite) pods(t *testing.T) []corev1.Pod {
	return moveMust(s.Client.CoreV1().Pods(s.name).List(t.Context(), metav1.ListOptions{}))(t).Items
}

func (s *moveSite) nodes(t *testing.T) []corev1.Node {
	return moveMust(s.Client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{LabelSelector: corev1.LabelTopologyZone + "=" + s.name}))(t).Items
}

// claimUIDs leaves out the claims that are being deleted.
func (s *moveSite) claimUIDs(t *testing.T) map[string]types.UID {
	uids := map[string]types.UID{}
	for _, claim := range s.claims(t) {
		if claim.DeletionTimestamp == nil {
			uids[claim.Name] = claim.UID
		}
	}
	return uids
}

func (s *moveSite) annotate(t *testing.T, claim, key, value string) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, key, value)
	moveMust(s.Client.CoreV1().PersistentVolumeClaims(s.name).Patch(t.Context(), claim, types.MergePatchType, patch, metav1.PatchOptions{}))(t)
}

// allowDrop annotates the named claims or, without names, all, oldest first.
func (s *moveSite) allowDrop(t *testing.T, claims ...string) {
	t.Helper()
	if claims == nil {
		claims = slices.Sorted(maps.Keys(s.born))
	}
	for _, claim := range claims {
		s.annotate(t, claim, cluster.DropAnnotation, string(s.born[claim]))
	}
}

func (s *moveSite) patchSet(t *testing.T, patch string) {
	t.Helper()
	moveMust(s.Client.AppsV1().StatefulSets(s.name).Patch(t.Context(), "db", types.MergePatchType, []byte(patch), metav1.PatchOptions{}))(t)
}

func (s *moveSite) waitPod(t *testing.T, name, what string, matches func(*corev1.Pod) bool) {
	t.Helper()
	lab.Eventually(t, "pod "+name+" to be "+what, func() error {
		pod, err := s.Client.CoreV1().Pods(s.name).Get(t.Context(), name, metav1.GetOptions{})
		if err == nil && !matches(pod) {
			return errors.New(pod.Status.String())
		}
		return err
	})
}

// waitEvent waits for an Event on a claim whose message has some words.
func (s *moveSite) waitEvent(t *testing.T, reason, words string) {
	t.Helper()
	lab.Eventually(t, fmt.Sprintf("a %s Event in %s that says %q", reason, s.name, words), func() error {
		var have []string
		for _, event := range s.events(t) {
			if event.Reason == reason && strings.Contains(event.Message, words) {
				return nil
			}
			have = append(have, event.Reason+": "+event.Message)
		}
		return fmt.Errorf("have %s", strings.Join(have, "\n"))
	})
}

func (s *moveSite) events(t *testing.T) []corev1.Event {
	options := metav1.ListOptions{FieldSelector: "source=holdpoint,involvedObject.kind=PersistentVolumeClaim"}
	return moveMust(s.Client.CoreV1().Events(s.name).List(t.Context(), options))(t).Items
}

// versions changes with any write to the site's pods, claims or nodes.
func (s *moveSite) versions(t *testing.T) map[string]string {
	versions := map[string]string{}
	for _, pod := range s.pods(t) {
		versions[pod.Name] = pod.ResourceVersion
	}
	for _, claim := range s.claims(t) {
		versions[claim.Name] = claim.ResourceVersion
	}
	for _, node := range s.nodes(t) {
		versions[node.Name] = node.ResourceVersion
	}
	return versions
}

// expectEnd checks the guarantees once a move has ended: only the pod named
// has left node a, only the claims named are new, and nothing of Holdpoint's is left.
func (s *moveSite) expectEnd(t *testing.T, moved string, dropped ...string) {
	t.Helper()
	s.WaitReady(t, s.name, "db")
	for _, pod := range s.pods(t) {
		if (pod.Spec.NodeName == s.node("b")) != (pod.Name == moved) {
			t.Errorf("pod %s is on node %q", pod.Name, pod.Spec.NodeName)
		}
	}
	now := s.claimUIDs(t)
	for name, uid := range s.born {
		if now[name] == "" || (now[name] != uid) != slices.Contains(dropped, name) {
			t.Errorf("claim %s was %s and is %q; want only %v dropped", name, uid, now[name], dropped)
		}
	}
	for _, claim := range s.claims(t) {
		for _, key := range []string{cluster.MoveAnnotation, cluster.DropAnnotation, cluster.OpenShiftDropAnnotation} {
			if _, left := claim.Annotations[key]; left {
				t.Errorf("claim %s still has %s", claim.Name, key)
			}
		}
	}
	for _, node := range s.nodes(t) {
		if slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == cluster.FenceTaint }) {
			t.Errorf("node %s is still fenced", node.Name)
		}
	}
}

// moveAccount may read everything, and write only what the rebalancer must.
func moveAccount(t *testing.T, c *lab.Cluster, namespaces ...string) lab.User {
	t.Helper()
	user := c.NewUser(t, lab.Rule("*", "*", "list,watch"), lab.Rule("", "nodes", "get,patch"), lab.Rule("", "events", "create,patch"))
	c.Grant(t, user, "holdpoint", lab.Rule("", "configmaps", "patch,create,get"), lab.Rule("coordination.k8s.io", "leases", "get,create,update"))
	for _, namespace := range namespaces {
		c.Grant(t, user, namespace, lab.Rule("", "persistentvolumeclaims", "patch,delete"), lab.Rule("", "pods/eviction", "create"))
	}
	return user
}

// moveDeletions returns the claims that an account has asked to have deleted.
func moveDeletions(t *testing.T, c *lab.Cluster, user lab.User) []string {
	t.Helper()
	var claims []string
	for _, request := range c.Requests(t, user) {
		if request.Verb == "delete" {
			claims = append(claims, request.Namespace+"/"+request.Name)
		}
	}
	slices.Sort(claims)
	return claims
}
