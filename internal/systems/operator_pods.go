package systems

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Runs reports whether a pod is the operator's. A chart's hooks run in Jobs that carry the same labels.
func (o *Operator) Runs(pod *cluster.Pod) bool {
	// A pointer spares the allocation that boxing the labels would cost.
	return slices.ContainsFunc(o.Pods, func(s Selector) bool { return s.Selects(&pod.Labels) }) && !pod.OfJob()
}

// OperatorPods finds the pods of every operator, in one pass over all the pods.
func (c *Catalog) OperatorPods(pods []*cluster.Pod) map[*Operator][]*cluster.Pod {
	byValue := c.operatorsByRequiredValue()
	found := map[*Operator][]*cluster.Pod{}
	try := func(pod *cluster.Pod, operators []*Operator) {
		for _, operator := range operators {
			ofOperator := found[operator]
			isListed := len(ofOperator) > 0 && ofOperator[len(ofOperator)-1] == pod
			if !isListed && operator.Runs(pod) {
				found[operator] = append(ofOperator, pod)
			}
		}
	}
	for _, pod := range pods {
		try(pod, byValue[""])
		for _, value := range pod.Labels.All() {
			try(pod, byValue[value])
		}
	}
	return found
}

// operatorsByRequiredValue files an operator under one label value for each of its
// selectors, or under "" for a selector that requires none.
func (c *Catalog) operatorsByRequiredValue() map[string][]*Operator {
	byValue := map[string][]*Operator{}
	for _, d := range c.All {
		if d.Operator == nil {
			continue
		}
		for _, selector := range d.Operator.Pods {
			for _, value := range selector.requiredValues() {
				byValue[value] = append(byValue[value], d.Operator)
			}
		}
	}
	return byValue
}
