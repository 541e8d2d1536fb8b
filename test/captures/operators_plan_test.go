package captures_test

import (
	"slices"
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Every pod is Ready in these, so only the system's own word shows the risk.
func TestThePlanWarnsOfADegradedSystem(t *testing.T) {
	for name, want := range map[string][]int{
		// The status names two of the three members.
		"rabbitmq-quorum-critical": {1, 2},
		"rabbitmq-healthy":         nil,
		// Archiving that fails is a warning, and takes nothing down.
		"cnpg-archiving-failing": nil,
	} {
		d := loadOperator(t, name)
		plan, err := evaluate(d.snapshot(), d.policy, d.now).Plan(t.Context(), v1.PlanOptions{})
		if err != nil {
			t.Fatal(err)
		}
		var waves []int
		for _, cost := range plan.Costs {
			if cost.Kind == v1.CostOutage && cost.Possible {
				waves = append(waves, cost.Waves...)
			}
		}
		if !slices.Equal(waves, want) {
			t.Errorf("%s has a possible outage in waves %v, want %v", name, waves, want)
		}
	}
}
