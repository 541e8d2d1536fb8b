package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"k8s.io/client-go/kubernetes/scheme"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/test/lab"
)

// shapeTable has what a user waits for: the whole of `holdpoint check -f`.
func shapeTable(t lab.T) string {
	out := newTable("`check -f` on", "Processor time", "Times its healthy twin", "Times a tenth of it")
	for _, shape := range fixture.SickShapes() {
		whole := timeCheck(t, shape.Build(shape.Size), v1.Blocked)
		times := func(other time.Duration) string { return fmt.Sprintf("%.1f", whole.Seconds()/other.Seconds()) }
		out.row(shape.Title, fmt.Sprintf("%.1f s", whole.Seconds()),
			times(timeCheck(t, shape.Twin(shape.Size), v1.Safe)), times(timeCheck(t, shape.Build(shape.Size/10), v1.Blocked)))
	}
	return out.String()
}

// timeCheck returns the median processor time of three runs.
func timeCheck(t lab.T, c *fixture.Cluster, want v1.Verdict) time.Duration {
	path := lab.WriteFile(t, "cluster.json", dumpOf(t, c))
	var times []time.Duration
	for range 3 {
		command := exec.CommandContext(t.Context(), lab.Binary(t), "check", "-f", path, "--now", fixture.At(time.Hour).Format(time.RFC3339))
		// A blocker makes it exit with 1.
		text, err := command.Output()
		if !bytes.HasPrefix(text, []byte("Verdict: "+want)) {
			t.Fatalf("want the verdict %s, and have %.300q: %v", want, text, err)
		}
		times = append(times, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
	}
	return percentile(times, 50)
}

func dumpOf(t lab.T, c *fixture.Cluster) string {
	var dump strings.Builder
	for _, object := range c.Objects {
		kinds, _, err := scheme.Scheme.ObjectKinds(object)
		must(t, err)
		object.GetObjectKind().SetGroupVersionKind(kinds[0])
		must(t, json.NewEncoder(&dump).Encode(object))
	}
	return dump.String()
}
