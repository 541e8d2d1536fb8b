package release

import (
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/test/lab"
)

// A snapshot keeps only the annotations that Holdpoint reads.
func TestAnnotations(t *testing.T) {
	t.Parallel()
	for _, annotation := range promised(t, "annotations.txt") {
		claim := `{"apiVersion": "v1", "kind": "PersistentVolumeClaim",
			"metadata": {"namespace": "shop", "name": "data", "annotations": {"` + annotation + `": "yes"}}}`
		result := lab.Run(t, lab.Command{Program: lab.Binary(t), Args: []string{"snapshot", "-f", "-"}, Stdin: claim})
		if !strings.Contains(result.Stdout, annotation) {
			t.Errorf("the annotation %s is no longer read: %s", annotation, result)
		}
	}
}

// The fence is seen only during a move, which takes a cluster.
func TestFenceTaint(t *testing.T) {
	t.Parallel()
	const taint = "holdpoint.io/rebalancing"
	if !strings.Contains(readFile(t, lab.Binary(t)), taint) {
		t.Errorf("the binary does not know the taint %s", taint)
	}
}
