package finding_test

import (
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

func TestEveryCommandOfALineNamesTheTarget(t *testing.T) {
	target := finding.Target{Context: "prod east"}
	for command, want := range map[string]string{
		"kubectl cordon a":                        "kubectl cordon --context='prod east' a",
		"kubectl -n shop get pods":                "kubectl --context='prod east' -n shop get pods",
		"oc get co && holdpoint check":            "oc get --context='prod east' co && holdpoint check --context='prod east'",
		"echo '; kubectl x' | kubectl apply -f -": "echo '; kubectl x' | kubectl apply --context='prod east' -f -",
		"kubectl -n a exec p -- kubectl version":  "kubectl --context='prod east' -n a exec p -- kubectl version",
		"holdpoint explain DrainBlocked":          "holdpoint explain DrainBlocked",
	} {
		if got := target.AimCommand(command); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestOnlyARemedysCommandsAreAimed(t *testing.T) {
	remedy := v1.Remedy(finding.Advise("kubectl drain will hang:", "kubectl get pdb"))
	want := v1.Remedy(finding.Advise("kubectl drain will hang:", "kubectl get --kubeconfig=/k --context=c pdb"))
	if got := (finding.Target{Kubeconfig: "/k", Context: "c"}).Aim(remedy); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := (finding.Target{}).Aim(remedy); got != remedy {
		t.Errorf("without a target: %s", got)
	}
}
