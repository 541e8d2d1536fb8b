package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/test/lab"
)

func readCheckedIn(t *testing.T, elements ...string) string {
	t.Helper()
	content, err := os.ReadFile(lab.Path(t, elements...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestDashboardQueriesReturnData(t *testing.T) {
	t.Parallel()
	// The examples have everything that the dashboard shows, but for what only a live member can say.
	server := lab.Serve(t, "-f", lab.Path(t, "examples"))
	c := startFourNodes(t)
	install(t, c, redisWithReplicas(t), plainNamespace("redis")).stop()
	mute := chartSet("mute", "mute", "etcd", "etcd", 3, map[string]int32{"etcd": 2379})
	mute.Spec.VolumeClaimTemplates, mute.Spec.Template.Spec.Containers[0].VolumeMounts = nil, nil
	c.Create(t, plainNamespace("mute"), mute)
	prometheus := lab.StartPrometheus(t, nil, server, lab.Serve(t, append(probingLoopback(), "--kubeconfig", c.Kubeconfig)...))

	exposition := server.Get(t, "/metrics").Body
	lab.Output(t, lab.Command{Program: "promtool", Args: []string{"check", "metrics"}, Stdin: exposition})
	reference := readCheckedIn(t, "docs", "metrics.md")
	for _, match := range regexp.MustCompile(`(?m)^# TYPE (holdpoint_\w+)`).FindAllStringSubmatch(exposition, -1) {
		if !strings.Contains(reference, "`"+match[1]+"`") {
			t.Errorf("%s is missing from the metrics reference", match[1])
		}
	}

	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
		Templating struct {
			List []struct{ Name, Query string }
		}
	}
	if err := json.Unmarshal([]byte(readCheckedIn(t, "jsonnet", "generated", "dashboard.json")), &dashboard); err != nil {
		t.Fatal(err)
	}
	queries := map[string]string{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries[target.Expr] = panel.Title
		}
	}
	for _, variable := range dashboard.Templating.List {
		if match := regexp.MustCompile(`^label_values\((.*), \w+\)$`).FindStringSubmatch(variable.Query); match != nil {
			queries[match[1]] = "$" + variable.Name
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no query")
	}

	all := strings.NewReplacer("$cluster", ".*", "$namespace", ".*")
	for query, title := range queries {
		prometheus.WaitFor(t, title, func() error {
			if len(prometheus.Query(t, all.Replace(query))) == 0 {
				return errors.New("there is no data for " + query)
			}
			return nil
		})
	}
}
