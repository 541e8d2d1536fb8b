package release

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/holdpoint/holdpoint/test/lab"
)

// serveExamples returns the URL of an exporter that has evaluated the examples.
func serveExamples(t *testing.T) string {
	t.Helper()
	address := lab.Address(t)
	exporter := lab.Spawn(t, lab.Command{Program: lab.Binary(t), Args: []string{
		"serve", "-f", lab.Path(t, "examples"), "--zookeeper.dial=never", "--web.listen-address", address,
	}})
	exporter.WaitFor(t, "the first evaluation", lab.Answers(t.Context(), nil, "http://"+address+"/-/ready"))
	return "http://" + address
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	base := serveExamples(t)
	for route, code := range map[string]int{
		"/":                             http.StatusOK,
		"/metrics":                      http.StatusOK,
		"/api/v1/report":                http.StatusOK,
		"/api/v1/report?node=worker-a":  http.StatusOK,
		"/api/v1/report?node=absent":    http.StatusNotFound,
		"/gate":                         http.StatusServiceUnavailable,
		"/gate?node=worker-a":           http.StatusServiceUnavailable,
		"/gate?node=absent":             http.StatusNotFound,
		"/runbooks/HoldpointGateClosed": http.StatusOK,
		"/-/healthy":                    http.StatusOK,
		"/-/ready":                      http.StatusOK,
	} {
		if response, err := lab.Get(t.Context(), nil, base+route); err != nil || response.Code != code {
			t.Errorf("GET %s answers %d, %v; want %d", route, response.Code, err, code)
		}
	}
}

func TestServedMetrics(t *testing.T) {
	t.Parallel()
	response, err := lab.Get(t.Context(), nil, serveExamples(t)+"/metrics")
	if err != nil {
		t.Fatal(err)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(response.Body))
	if err != nil {
		t.Fatal(err)
	}
	var offered []string
	for name, family := range families {
		if !strings.HasPrefix(name, "holdpoint_") {
			continue
		}
		offered = append(offered, name+" "+strings.ToLower(family.GetType().String()))
		for _, label := range family.GetMetric()[0].GetLabel() {
			offered = append(offered, name+" label "+label.GetName())
		}
	}
	expectKept(t, "metrics-served.txt", offered)
}

// Some metrics appear only with a cluster or an Alertmanager. The reference is
// generated from the descriptors of them all, and a test keeps it current.
func TestDescribedMetrics(t *testing.T) {
	t.Parallel()
	row := regexp.MustCompile("(?m)^\\| `(holdpoint_\\w+)` \\| (\\w+) \\|([^|]*)\\|")
	var offered []string
	for _, match := range row.FindAllStringSubmatch(readFile(t, lab.Path(t, "docs", "metrics.md")), -1) {
		name, kind, labels := match[1], match[2], match[3]
		offered = append(offered, name+" "+kind)
		for label := range strings.FieldsSeq(labels) {
			offered = append(offered, name+" label "+strings.Trim(label, "`,"))
		}
	}
	expectKept(t, "metrics-described.txt", offered)
}
