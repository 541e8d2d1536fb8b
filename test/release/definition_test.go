package release

import (
	"encoding/json"
	"slices"
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

func TestDefinitionsOfFormat1KeepTheirMeaning(t *testing.T) {
	t.Parallel()
	result := lab.Holdpoint(t, "check", "-o", "json", "--grace=0s",
		"--config.file=testdata/definition/config.v1.yaml", "-f", "testdata/definition/objects.yaml")
	var report v1.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("%v: %s", err, result)
	}
	i := slices.IndexFunc(report.Findings, func(f v1.Finding) bool { return f.Reason == "SystemDegraded" })
	if i < 0 {
		t.Fatalf("the ledger is not degraded: %s", result)
	}
	f := report.Findings[i]
	if f.Workload != (v1.Workload{Namespace: "books", Kind: "Ledger", Name: "sales"}) || f.Message != "The books do not balance." {
		t.Errorf("the finding is about %v, and says %q", f.Workload, f.Message)
	}
	if !slices.Equal(f.Nodes, []string{"b"}) || f.Remedy != "Balance sales:\n  kubectl -n books exec sales-1 -- balance" {
		t.Errorf("the finding refuses %v, and advises %q", f.Nodes, f.Remedy)
	}
}
