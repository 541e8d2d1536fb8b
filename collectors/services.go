package collectors

import (
	"fmt"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// describeUnserved words a Service that is left without a Ready pod.
func describeUnserved(h *disruption.Harm) finding.Observation {
	service := h.Dependency.Service
	what := map[disruption.Role]string{
		disruption.RoleProxy: "a proxy of a stateful workload", disruption.RoleIngress: "an ingress controller", disruption.RoleLoadBalancer: "a LoadBalancer",
		disruption.RoleAPIService: "a part of the Kubernetes API", disruption.RoleDNS: "the cluster's DNS",
		disruption.RoleWebhook: "a webhook without which pods cannot be created", disruption.RoleOwnWebhook: "a webhook without which pods cannot be created",
	}[h.Dependency.Role]
	o := observe(h.Workload, finding.WorkloadSinglePointOfFailure)
	o.Structural, o.Nodes, o.Since, o.Evidence = true, h.Nodes, h.Since, describePlaces(h.Down)
	o.Message = fmt.Sprintf("Draining node %s leaves no Ready pod for Service %s, which is %s.", finding.List(h.Nodes), service.Name, what)
	o.Remedy = finding.Advise("Run a second replica on another node, with a PodDisruptionBudget.")
	if len(h.Pods) > 1 {
		o.Remedy = finding.Advise("Have its pods leave one at a time:", finding.Kubectl(service.Namespace, "create", "poddisruptionbudget", h.Workload.Name,
			"--selector", service.PodSelector().String(), "--min-available", "1"))
	}
	return o
}

// judgeServices observes the cluster's own services that one drain would take down.
func judgeServices(in *Input, result *finding.Result) {
	for _, w := range in.Workloads {
		for _, h := range in.Forecast(w) {
			if h.Cause == disruption.Unserved && h.Kind == v1.CostOutage {
				o := describeUnserved(&h)
				// A drain can have put the pods together.
				if in.Nodes.AnyDraining {
					o.Hold = v1.HeldByCordon
				}
				result.Observe(o)
			}
		}
	}
}
