package casskop

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/cassandra"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

const remarkNoCheck = "spec.noCheckStsAreEqual is true, which keeps the operator on the first rack"

type operator struct{}

func (operator) Paused(pod *cluster.Pod) string {
	name, status := pod.Labels.Get("operation-name"), pod.Labels.Get("operation-status")
	if _, known := operationHarm(name); known && (status == "Manual" || status == "Paused") {
		return name
	}
	return ""
}

// AwaitsStart is never true: the server starts with its container.
func (operator) AwaitsStart(*cluster.Pod) bool { return false }

func (operator) SkewRemedy(c *racks.Cluster) finding.Remedy { return walkRemedy(c) }

func (operator) SpecRemedy(c *racks.Cluster) finding.Remedy { return walkRemedy(c) }

func (operator) CanaryRemedy(c *racks.Cluster) finding.Remedy {
	return finding.Advise("When the updated pods have proved themselves, set the rack's rollingPartition to 0:",
		finding.Kubectl(c.Namespace, "edit", "cassandracluster", c.Name))
}

func (operator) ActionRemedy(c *racks.Cluster, action racks.Action) finding.Remedy {
	switch {
	case action.Stage == racks.Paused:
		return finding.Advise("When it is time for the operation, release it:", requestOperation(c, action.Name, cassandra.PodNames(action.Pods)))
	case action.Work == racks.Streaming || action.Work == racks.Rewriting:
		return cassandra.SlowWorkRemedy(c, action)
	}
	return walkRemedy(c)
}

func (operator) FailureRemedy(c *racks.Cluster, failure racks.Failure) finding.Remedy {
	pods := cassandra.PodNames(failure.Pods)
	if len(pods) == 0 {
		return finding.Advise("The operator will not try again. Find the cause in its log.")
	}
	return finding.Advise("The operator will not try again. Find the cause:",
		finding.Kubectl(c.Namespace, "logs", pods[0], "-c", cassandra.Container, "--tail=200")).
		Then("Then ask for the operation again:", requestOperation(c, failure.Name, pods))
}

func (operator) BadTemplateAdvice() string {
	return "If the spec is at fault, correct it. If the pod cannot be scheduled, also set spec.unlockNextOperation, or the operator goes on waiting."
}

func requestOperation(c *racks.Cluster, name string, pods []string) string {
	if len(pods) == 0 {
		pods = []string{"-l", "cassandracluster=" + c.Name + ",operation-name=" + name + ",operation-status in (Manual,Paused)"}
	}
	return finding.Kubectl(c.Namespace, slices.Concat([]string{"label", "--overwrite", "pod"}, pods,
		[]string{"operation-name=" + name, "operation-status=ToDo"})...)
}

// walkRemedy is for an operator that does not get through its racks.
func walkRemedy(c *racks.Cluster) finding.Remedy {
	if slices.Contains(c.Remarks, remarkNoCheck) {
		return finding.Advise("With noCheckStsAreEqual the operator never gets past the first rack. Turn it off:",
			finding.Kubectl(c.Namespace, "patch", "cassandracluster", c.Name, "--type", "merge", "-p", `{"spec":{"noCheckStsAreEqual":false}}`))
	}
	const findOperator = "kubectl get deployments -A -o wide | grep casskop"
	if !slices.ContainsFunc(c.Actions, func(a racks.Action) bool { return a.Name == actionUpdateStatefulSet }) {
		return finding.Advise("CassKop stops at the first rack that is not Running, and writes no StatefulSet while the budget allows no disruption:",
			finding.Kubectl(c.Namespace, "get", "statefulsets,pods,pdb", "-l", "cassandracluster="+c.Name)).
			Then("If those are healthy, see that the operator is running and is 2.1.17 or later, and read its log:", findOperator)
	}
	return finding.Advise("Upgrade CassKop to 2.1.17 or later: older versions loop on one rack (cscetbon/casskop#108), "+
		"and restarting the operator or the pods does not help. The other racks then roll unaided.", findOperator).
		Then("Then, if the cluster's Service is not headless, delete it so that the operator makes it anew:",
			finding.Kubectl(c.Namespace, "get", "service", c.Name, "-o", "jsonpath={.spec.clusterIP}")).
		Then("On a later version, undo any edit of the resource's labels, which causes the same loop.")
}
