package collectors

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

const restartOperator = "Then restart the operator, or wait up to 17 minutes for its next attempt."

func findOperatorRemedy() finding.Remedy {
	return finding.Advise("Find the operator's pod and read its log. If the cause has passed, restart it:",
		"kubectl get pods --all-namespaces | grep zookeeper-operator")
}

func awaitRoundRemedy() finding.Remedy {
	return finding.Advise("Ask again in a few seconds. If this lasts, run Holdpoint with --log.level=debug to see each failed question.")
}

func (z *ensemble) patch(body string, flags ...string) string {
	return finding.Kubectl(z.w.Namespace, slices.Concat([]string{"patch", pravega.Resource, z.w.Name}, flags, []string{"--type=merge", "-p", body})...)
}

func (z *ensemble) patchStatus(fields string) string {
	return z.patch(`{"status":{`+fields+`}}`, "--subresource=status")
}

func (z *ensemble) setFlag() string { return z.patchStatus(`"metaRootCreated":true`) }

// zkCli runs ZooKeeper's client in a pod that serves or, failing that, is Ready.
func (z *ensemble) zkCli(words ...string) string {
	i := slices.IndexFunc(z.w.Pods, func(p *cluster.Pod) bool { return p.Healthy() && z.modeOf(p).Serving() })
	if i < 0 {
		i = slices.IndexFunc(z.w.Pods, (*cluster.Pod).Healthy)
	}
	if i < 0 {
		return zkCliIn(z.w.Namespace, z.w.Name+"-0", pravega.DefaultClientPort, words...)
	}
	return zkCliIn(z.w.Namespace, z.w.Pods[i].Name, pravega.ClientPort(z.w.Pods[i]), words...)
}

func zkCliIn(namespace, pod string, port int, words ...string) string {
	command := []string{"exec", pod, "-c", pravega.Container, "--", "zkCli.sh"}
	if port != pravega.DefaultClientPort {
		command = append(command, "-server", "localhost:"+strconv.Itoa(port))
	}
	return finding.Kubectl(namespace, append(command, words...)...)
}

// createZnodes returns the commands that create whichever znodes are absent.
func (z *ensemble) createZnodes() []string {
	child := z.zkCli("create", z.resource.Znode(), pravega.FormatSize(z.set.Replicas))
	if z.answers.Znodes.State == pravega.ZnodesParentOnly {
		return []string{child}
	}
	return []string{z.zkCli("create", pravega.ParentZnode), child}
}

func (z *ensemble) upgradeRemedy() finding.Remedy {
	const atRest = `"targetVersion":null,"conditions":[{"type":"PodsReady","status":"%s"},{"type":"Upgrading","status":"False"},{"type":"Error","status":"False"}]`
	running := pravega.RunningTag(z.set)
	switch {
	case !z.settled():
		return finding.Advise("Set spec.image to an image that works:", finding.Kubectl(z.w.Namespace, "edit", pravega.Resource, z.w.Name)).
			Then("Clear the failure, so that the operator updates the StatefulSet again:", z.patchStatus(fmt.Sprintf(atRest, "False"))).
			Then("Then delete any pod that is not Ready on the bad image.")
	case running == "", !z.resource.StatusFrozen() && running != z.resource.Tag:
		// The set has not been given the spec's image, and no status will change that.
		return findOperatorRemedy()
	}
	// Marshalling a string cannot fail.
	version, _ := json.Marshal(running)
	return finding.Advise("Record what the pods run, and end the upgrade:", z.patchStatus(`"currentVersion":`+string(version)+","+fmt.Sprintf(atRest, "True")))
}

func (z *ensemble) rejoinRemedy(advice, pod string) finding.Remedy {
	return finding.Advise(advice+":", finding.Kubectl(z.w.Namespace, "logs", pod, "-c", pravega.Container, "--tail=100")).
		Then("If the other members have a quorum without it, restart it alone:", finding.Evict(z.w.Namespace, pod))
}

func (z *ensemble) quorumRemedy() finding.Remedy {
	commands := []string{finding.Kubectl(z.w.Namespace, "get", "pods", "-l", "app="+z.w.Name, "-o", "wide")}
	if i := slices.IndexFunc(z.w.Pods, func(p *cluster.Pod) bool { return z.modeOf(p) == pravega.ModeNotServing }); i >= 0 {
		commands = append(commands, finding.Kubectl(z.w.Namespace, "logs", z.w.Pods[i].Name, "-c", pravega.Container, "--tail=100"))
	}
	return finding.Advise("Stop any drain, and bring members back on their own volumes until more than half run and can reach each other. "+
		"Do not scale, and delete no claim:", commands...)
}

func (z *ensemble) splitRemedy() finding.Remedy {
	var commands []string
	for _, pod := range z.w.Pods {
		if z.modeOf(pod) == pravega.ModeLeader {
			commands = append(commands, zkCliIn(z.w.Namespace, pod.Name, pravega.ClientPort(pod), "config"))
		}
	}
	return finding.Advise("Stop any drain, and find the leader that has founded an ensemble of its own:", commands...).
		Then("Copy the data of both sides before you change anything; the runbook has the steps.")
}

func (z *ensemble) networkRemedy() finding.Remedy {
	port := pravega.DefaultClientPort
	if len(z.w.Pods) > 0 {
		port = pravega.ClientPort(z.w.Pods[0])
	}
	return finding.Advise(fmt.Sprintf("If ZooKeeper is well, a NetworkPolicy or a service mesh may be keeping Holdpoint from port %d of its pods:", port),
		finding.Kubectl(z.w.Namespace, "get", "networkpolicies")).
		Then("If it is meant to be out of reach, and you have examined it yourself:", z.waive())
}

func (z *ensemble) forbiddenRemedy() finding.Remedy {
	return finding.Advise("If the address is in your pod network, add that range to --zookeeper.allowed-cidrs.").
		Then("Otherwise examine the ensemble yourself, and then:", z.waive())
}

func (z *ensemble) waive() string {
	return finding.Command("holdpoint", "waive", z.w.Address.String(), "--check", finding.CheckZnode, "--reason", string(finding.NotJudged),
		"--for", "4h", "--why", "examined and found well")
}
