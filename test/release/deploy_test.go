package release

import (
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/holdpoint/holdpoint/test/lab"
)

func readYAML(t *testing.T, into any, path ...string) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(readFile(t, lab.Path(t, path...))), into); err != nil {
		t.Fatal(err)
	}
}

func TestAlertNames(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"jsonnet/generated/alerts.yaml", "deploy/chart/files/alerts.yaml"} {
		var file struct {
			Groups []struct{ Rules []struct{ Alert string } }
		}
		readYAML(t, &file, path)
		var offered []string
		for _, group := range file.Groups {
			for _, rule := range group.Rules {
				offered = append(offered, rule.Alert)
			}
		}
		expectKept(t, "alerts.txt", offered)
	}
}

func TestChartValues(t *testing.T) {
	t.Parallel()
	var values map[string]any
	readYAML(t, &values, "deploy", "chart", "values.yaml")
	expectKept(t, "chart-values.txt", chartValues("", values))
}

// chartValues returns the name of each value, and the default of each switch.
func chartValues(path string, value any) []string {
	found := []string{path}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			found = append(found, chartValues(path+"."+key, child)...)
		}
	case bool:
		found = append(found, fmt.Sprint(path, " default ", value))
	}
	return found
}
