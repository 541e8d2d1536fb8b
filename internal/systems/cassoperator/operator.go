package cassoperator

import (
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/cassandra"
	"github.com/holdpoint/holdpoint/internal/systems/racks"
)

const (
	resourceName = "cassandradatacenter"
	findOperator = "kubectl get deployments -A -o wide | grep cass-operator"
)

type operator struct{}

func (operator) Paused(*cluster.Pod) string { return "" }

// AwaitsStart reads the label that the operator changes when it starts Cassandra.
func (operator) AwaitsStart(pod *cluster.Pod) bool {
	return pod.Labels.Get("cassandra.datastax.com/node-state") == "Ready-to-Start"
}

func (operator) SkewRemedy(c *racks.Cluster) finding.Remedy {
	return releaseUpdate(c, finding.Advise("Finish the update, which restarts the remaining racks. How depends on the operator's version:", findOperator)).
		Then("Before 1.20 the operator needs no permission, so look for an unready pod and read its log.")
}

// DriftRemedy says how to bring a datacenter and its ImageConfig together.
func DriftRemedy(c *racks.Cluster, operatorNamespace string) finding.Remedy {
	return releaseUpdate(c, finding.Advise("To apply the new images, which restarts every pod, first restart the operator: it reads the ImageConfig only as it starts.",
		finding.Kubectl(operatorNamespace, "get", "deployments", "-o", "name")+" | grep cass-operator | xargs "+
			finding.Kubectl(operatorNamespace, "rollout", "restart"))).
		Then("To keep the running images, pin them with serverImage, systemLoggerImage or podTemplateSpec.")
}

// releaseUpdate adds how to let the operator change templates that no edit of
// the spec has asked it to.
func releaseUpdate(c *racks.Cluster, remedy finding.Remedy) finding.Remedy {
	const annotation = "cassandra.datastax.com/autoupdate-spec"
	annotate := func(change string) string {
		return finding.Kubectl(c.Namespace, "annotate", "--overwrite", resourceName, c.Name, annotation+change)
	}
	return remedy.
		Then("On 1.23.0 or later, allow one update:", annotate("=once")).
		Then("On 1.20.0 to 1.22.4, once stops after the first rack (k8ssandra/cass-operator#699). "+
			"Use always, remove it when the racks agree, and upgrade to 1.23.2 or later:", annotate("=always"), annotate("-"))
}

func (operator) CanaryRemedy(c *racks.Cluster) finding.Remedy {
	return finding.Advise("When the canary has proved itself, let the rest follow:",
		finding.Kubectl(c.Namespace, "patch", resourceName, c.Name, "--type", "merge", "-p", `{"spec":{"canaryUpgrade":false}}`))
}

func (operator) SpecRemedy(c *racks.Cluster) finding.Remedy {
	return finding.Advise("The operator changes templates only while every pod is Ready, and a spec that it refuses leaves only a ValidationFailed event:",
		events(c)).Then("If there is no such cause, see that the operator is running, and read its log:", findOperator)
}

func (operator) ActionRemedy(c *racks.Cluster, action racks.Action) finding.Remedy {
	switch {
	case action.Stage == racks.Queued:
		return finding.Advise("See that the task gives the datacenter's namespace, and that the operator is running:",
			finding.Kubectl(c.Namespace, "get", "cassandratask", action.Task, "-o", "yaml"), findOperator)
	case action.Work == racks.Streaming || action.Work == racks.Rewriting:
		return cassandra.SlowWorkRemedy(c, action)
	case action.Work == racks.Adjusting && action.Task == "":
		return finding.Advise("The claims' events say why a volume does not grow:",
			finding.Kubectl(c.Namespace, "get", "events", "--field-selector", "involvedObject.kind=PersistentVolumeClaim"))
	}
	return finding.Advise("See that the operator is running, and read its events and its log:", events(c), findOperator)
}

func (operator) FailureRemedy(c *racks.Cluster, failure racks.Failure) finding.Remedy {
	if failure.Task == "" {
		return finding.Advise("Take back the change of size or storage that the operator refused, or remove the cause that it gives:",
			finding.Kubectl(c.Namespace, "edit", resourceName, c.Name))
	}
	return finding.Advise("The operator will not try again. Find the cause:",
		finding.Kubectl(c.Namespace, "get", "cassandratask", failure.Task, "-o", "yaml")).
		Then("Then create a new task for the same work, which clears this finding.")
}

func (operator) BadTemplateAdvice() string {
	return "If the spec is at fault, correct it. Before 1.24, also list the rack in spec.forceUpgradeRacks, or the operator goes on waiting."
}

func events(c *racks.Cluster) string {
	return finding.Kubectl(c.Namespace, "get", "events", "--field-selector", "involvedObject.name="+c.Name)
}
