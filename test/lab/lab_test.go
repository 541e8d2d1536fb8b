package lab_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/test/lab"
)

func TestControllersRunAStatefulSet(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.Node("a", "east"), lab.Namespace("shop"), lab.StorageClass(),
		lab.LocalVolume("local", "a"), lab.ZonalVolume("zonal", "east"),
		lab.StatefulSet("shop", "db", 2, lab.Claims("data")), lab.Budget("shop", "db", 1))
	c.WaitReady(t, "shop", "db")
	waitFor := func(what, jsonpath, want string) {
		t.Helper()
		lab.Eventually(t, what, func() error {
			if got := c.Kubectl(t, "-n=shop", "get", "pod/db-0", "--ignore-not-found", "-o=jsonpath="+jsonpath); got != want {
				return fmt.Errorf("have %q, want %q", got, want)
			}
			return nil
		})
	}

	c.Kubectl(t, "-n=shop", "label", "pod/db-0", "generation=first")
	c.SetPodStates(t, "shop", func(*corev1.Pod) lab.PodState { return lab.PodState{Lingering: true} })
	c.Kubectl(t, "-n=shop", "delete", "pod/db-0", "--wait=false")
	c.SetPodStates(t, "shop", func(*corev1.Pod) lab.PodState {
		return lab.PodState{Unready: true, Lingering: true, IP: "127.1.2.3"}
	})
	const state = `{.metadata.labels.generation} {.status.podIP} {.status.conditions[?(@.type=="Ready")].status}`
	waitFor("the old pod to linger, unready", state, "first 127.1.2.3 False")

	c.SetPodStates(t, "shop", func(*corev1.Pod) lab.PodState { return lab.PodState{IP: "127.1.2.4"} })
	waitFor("a new pod", state, " 127.1.2.4 True")
}

func TestAPIServerAlone(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{OpenShift: true})

	t.Run("a dump keeps its status and owners", func(t *testing.T) {
		c.Load(t, "testdata/dump.yaml")
		set, err := c.Client.AppsV1().StatefulSets("shop").Get(t.Context(), "db", metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		pod, err := c.Client.CoreV1().Pods("shop").Get(t.Context(), "db-0", metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if !metav1.IsControlledBy(pod, set) || set.Status.ReadyReplicas != 1 || set.Status.ObservedGeneration != set.Generation {
			t.Errorf("owners %v, StatefulSet %s with status %s", pod.OwnerReferences, set.UID, &set.Status)
		}
		if !netip.MustParseAddr(pod.Status.PodIP).IsLoopback() || pod.DeletionTimestamp == nil {
			t.Errorf("want a terminating pod on loopback, have %s, deleted at %v", pod.Status.PodIP, pod.DeletionTimestamp)
		}
		want := string(set.OwnerReferences[0].UID) + " Stuck"
		if got := c.Kubectl(t, "-n=shop", "get", "widget/db", "-o=jsonpath={.metadata.uid} {.status.phase}"); got != want {
			t.Errorf("the custom resource has %q, want %q", got, want)
		}
	})

	t.Run("a definition comes and goes", func(t *testing.T) {
		crd := lab.CRD{Group: "example.com", Version: "v1", Kind: "Gadget", Status: true}
		c.InstallCRD(t, crd)
		gadget := lab.Decode(t, "apiVersion: example.com/v1\nkind: Gadget\nmetadata: {name: g, namespace: default}\nstatus: {phase: Up}")[0]
		c.Create(t, gadget)
		if gadget.GetUID() == "" || gadget.Object["status"] == nil {
			t.Errorf("stored %v, want a UID and a status", gadget)
		}
		c.RemoveCRD(t, crd)
		if _, err := c.Dynamic.Resource(crd.Resource()).List(t.Context(), metav1.ListOptions{}); !apierrors.IsNotFound(err) {
			t.Errorf("listing a removed kind: %v", err)
		}
	})

	t.Run("rights are enforced and audited", func(t *testing.T) {
		user := c.NewUser(t)
		list := lab.Command{Program: "kubectl", Args: []string{"--kubeconfig", user.Kubeconfig, "get", "--raw", "/api/v1/namespaces/default/pods"}}
		revoke := c.Grant(t, user, "default", lab.Rule("", "pods", "list"))
		lab.Output(t, list)
		revoke()
		lab.Run(t, list)
		lab.Eventually(t, "both requests in the audit log", func() error {
			var codes []int
			for _, request := range c.Requests(t, user) {
				if request.Resource == "pods" && !request.IsWrite() {
					codes = append(codes, request.Code)
				}
			}
			if !slices.Equal(codes, []int{http.StatusOK, http.StatusForbidden}) {
				return fmt.Errorf("have %v", codes)
			}
			return nil
		})
	})

	t.Run("a restart keeps the data", func(t *testing.T) {
		c.Apply(t, "apiVersion: config.openshift.io/v1\nkind: ClusterOperator\nmetadata: {name: kept}\nspec: {}")
		c.RestartAPIServer(t)
		if got := c.Kubectl(t, "get", "clusteroperators", "-o=name"); !strings.Contains(got, "kept") {
			t.Errorf("have %q after the restart", got)
		}
	})
}

func TestMainCleansUpAfterAFailure(t *testing.T) {
	t.Parallel()
	var survivor *lab.Process
	code := lab.Main(func(t lab.T) {
		survivor = lab.Spawn(t, lab.Command{Program: "sleep", Args: []string{"600"}})
		lab.Spawn(t, lab.Command{Program: "false"}).WaitFor(t, "what cannot happen", func() error { return errors.New("not yet") })
	})
	if code != 1 || survivor.Running() {
		t.Errorf("exit code %d, child running: %t; want 1 and false", code, survivor.Running())
	}
}
