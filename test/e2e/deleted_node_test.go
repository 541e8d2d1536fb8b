package e2e

import (
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/test/lab"
)

// The pod garbage collector leaves the pod alone for at least 40 seconds.
func TestNoDrainIsAllowedWhileAReplicaOutlivesItsNode(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.Node("a", ""), lab.Node("b", ""), lab.Namespace("shop"), lab.StorageClass(),
		lab.LocalVolume("a-0", "a"), lab.LocalVolume("b-0", "b"), lab.StatefulSet("shop", "db", 2, lab.Claims("data")))
	c.WaitReady(t, "shop", "db")
	check := []string{"check", "--kubeconfig", c.Kubeconfig, "--node", "b"}
	if before := lab.Holdpoint(t, check...); before.Code != 0 {
		t.Fatalf("with both nodes, want node b to be free, have %s", before)
	}

	c.Kubectl(t, "delete", "node", "a")
	if after := lab.Holdpoint(t, check...); after.Code == 0 || !strings.Contains(after.Stdout, "is still marked Ready, but its node a has been deleted") {
		t.Errorf("without node a, want node b to be refused for that, have %s", after)
	}
}
