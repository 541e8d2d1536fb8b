package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestRulesPanelsAndPagesNameOnlyExportedMetrics(t *testing.T) {
	exported, err := reference()
	if err != nil {
		t.Fatal(err)
	}
	for _, pattern := range []string{"jsonnet/generated/alerts.yaml", "jsonnet/generated/dashboard.json", "runbooks/*.md", "docs/*.md"} {
		files, err := filepath.Glob(filepath.Join("../../../..", pattern))
		if err != nil {
			t.Fatal(err)
		}
		named := 0
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, name := range regexp.MustCompile(`\bholdpoint_[a-z_]*[a-z]\b`).FindAllString(string(content), -1) {
				named++
				if !strings.Contains(exported, "| `"+name+"` |") {
					t.Errorf("%s names %s, which is not exported", file, name)
				}
			}
		}
		if named == 0 {
			t.Errorf("%s names no metric", pattern)
		}
	}
}
