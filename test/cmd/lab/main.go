// Command lab runs a control plane with a sick workload, Holdpoint, Prometheus
// and Alertmanager on loopback until it is interrupted. `make lab` starts it.
package main

import (
	"fmt"
	"os"

	"github.com/holdpoint/holdpoint/test/lab"
)

const guide = `
Both replicas of the StatefulSet shop/db, and their volumes, are on node-a.

  Holdpoint     %s
  Prometheus    %s/alerts
  Alertmanager  %s

In another terminal:

  export KUBECONFIG=%s
  alias kubectl=%s holdpoint=%s

See the verdict and the closed gate:

  holdpoint check --server %[1]s
  kubectl describe clusteroperator holdpoint

Open the gate for a minute:

  holdpoint waive shop/db --for 1m --why 'trying it out' --state.configmap holdpoint/holdpoint

Ask for a plan, and run the annotate command that it prints to have a replica moved:

  holdpoint rebalance
  kubectl -n shop get pods -o wide --watch

Ctrl-C stops everything and removes its files.
`

func main() {
	os.Exit(lab.Main(run))
}

func run(t lab.T) {
	fmt.Println("Starting the control plane...")
	c := lab.Start(t, lab.Options{Controllers: true, OpenShift: true})
	c.Create(t, lab.Namespace("holdpoint"), lab.Namespace("shop"), lab.StorageClass(),
		lab.Node("node-a", "east"), lab.LocalVolume("a-0", "node-a"), lab.LocalVolume("a-1", "node-a"),
		lab.StatefulSet("shop", "db", 2, lab.Claims("data")), lab.Budget("shop", "db", 1))
	c.WaitReady(t, "shop", "db")
	c.Create(t, lab.Node("node-b", "west"), lab.LocalVolume("b-0", "node-b"))

	server := lab.Serve(t, "--kubeconfig", c.Kubeconfig, "--grace=5s", "--gate.clear-after=5s",
		"--state.configmap=holdpoint/holdpoint", "--leader-elect",
		"--gate.cluster-operator=holdpoint", "--gate.namespaces=shop", "--rebalance.namespaces=shop", "--rebalance.drop-delay=10s")
	alertmanager := lab.StartAlertmanager(t)
	prometheus := lab.StartPrometheus(t, alertmanager, server)

	fmt.Printf(guide, server.URL, prometheus.URL, alertmanager.URL, c.Kubeconfig, lab.Program(t, "kubectl"), lab.Binary(t))
	<-t.Context().Done()
}
