package cli

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// sample is an entry of testdata/samples/*.yaml: a small cluster, and its right answer.
// The answers are model-labelled.
type sample struct {
	// Input is a file in testdata/samples/inputs, without its .gz.
	Input string
	// Replace has pairs of a regular expression and its replacement, which make a near miss of the input.
	Replace []string
	Command string
	Args    []string

	// Verdict may list several, with bars between them.
	Verdict string
	// Reasons and NoReasons are written Reason, Reason:severity or Reason:state.
	Reasons, NoReasons []string
	Refuses, Allows    []string
	MostFindings       *int
	Says, NeverSays    string
}

func TestSamples(t *testing.T) {
	files, _ := filepath.Glob("testdata/samples/*.yaml")
	if len(files) == 0 {
		t.Fatal("there are no samples")
	}
	for _, file := range files {
		var samples map[string]sample
		text, err := os.ReadFile(file)
		if err == nil {
			err = yaml.UnmarshalStrict(text, &samples)
		}
		if err != nil {
			t.Fatal(err)
		}
		for name, s := range samples {
			t.Run(name, func(t *testing.T) {
				input := s.read(t)
				s.expect(t, input)
				if s.Command == "" {
					t.Log("and its snapshot:")
					redacted, _ := runOn(t, input, "snapshot")
					s.expect(t, redacted)
				}
			})
		}
	}
}

func (s *sample) read(t *testing.T) string {
	t.Helper()
	packed, err := os.ReadFile(filepath.Join("testdata", "samples", "inputs", s.Input+".gz"))
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(s.Replace, 2) {
		pattern := regexp.MustCompile(pair[0])
		if !pattern.Match(text) {
			t.Fatalf("the input has no %s to replace", pair[0])
		}
		text = pattern.ReplaceAll(text, []byte(pair[1]))
	}
	return string(text)
}

func runOn(t *testing.T, input string, args ...string) (output string, code exitError) {
	t.Helper()
	var out bytes.Buffer
	err := run(t.Context(), append(args, "-f", "-"), streams{strings.NewReader(input), &out, io.Discard})
	if err != nil && !errors.As(err, &code) {
		t.Fatalf("%v: %v", args, err)
	}
	return out.String(), code
}

func (s *sample) expect(t *testing.T, input string) {
	t.Helper()
	args := slices.Concat([]string{cmp.Or(s.Command, "check"), "-o", "json", "--now", "2026-03-01T12:00:00Z"}, s.Args)
	output, _ := runOn(t, input, args...)
	var report v1.Report
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		t.Fatal(err)
	}
	if s.Verdict != "" && !slices.Contains(strings.Split(s.Verdict, "|"), string(report.Verdict)) {
		t.Errorf("the verdict is %s, want %s: %s", report.Verdict, s.Verdict, report.Summary)
	}
	s.expectFindings(t, report.Findings)
	for _, node := range slices.Concat(s.Refuses, s.Allows) {
		want := exitError(0)
		if slices.Contains(s.Refuses, node) {
			want = exitBlocked
		}
		if _, code := runOn(t, input, append(args, "--node", node)...); code != want {
			t.Errorf("node %s has %v, want %v", node, code, want)
		}
	}
	if !regexp.MustCompile(s.Says).MatchString(output) {
		t.Errorf("the answer does not say %s", s.Says)
	}
	if s.NeverSays != "" && regexp.MustCompile(s.NeverSays).MatchString(output) {
		t.Errorf("the answer says %s", s.NeverSays)
	}
}

func (s *sample) expectFindings(t *testing.T, findings []v1.Finding) {
	t.Helper()
	var found []string
	for _, f := range findings {
		found = append(found, string(f.Reason), fmt.Sprintf("%s:%s", f.Reason, f.Severity), fmt.Sprintf("%s:%s", f.Reason, f.State))
	}
	for _, reason := range slices.Concat(s.Reasons, s.NoReasons) {
		if want := slices.Contains(s.Reasons, reason); slices.Contains(found, reason) != want {
			t.Errorf("the findings are %v; want %s to be among them: %t", found, reason, want)
		}
	}
	if s.MostFindings != nil && len(findings) > *s.MostFindings {
		t.Errorf("the findings are %v, want at most %d", found, *s.MostFindings)
	}
}

func TestNoValueOfAnArgumentOrAVariableIsKept(t *testing.T) {
	const password = "planted-pa55word"
	for input, replace := range map[string][]string{
		"minio-two-on-one-node.json":             {`minio http://`, "minio http://root:" + password + "@"},
		"galera-two-on-one-node.json":            {`"name":"MARIADB_GALERA_CLUSTER_NAME"(,"value":"[^"]*")?`, `"name":"MARIADB_GALERA_CLUSTER_NAME","value":"` + password + `"`},
		"strimzi-cleaner-watches-elsewhere.json": {`"value":"other"`, `"value":"` + password + `"`},
		"vault-needs-hand-unseal.json":           {`service_registration`, `seal \"transit\" { token = \"` + password + `\" }`},
		"starrocks-reconciling-for-ever.json":    {`"phase":"reconciling"`, `"state":{"token":"` + password + `"},"token":"` + password + `"`},
	} {
		planted := (&sample{Input: input, Replace: replace}).read(t)
		for _, args := range [][]string{{"snapshot"}, {"check", "-o", "json"}, {"plan", "-o", "json"}} {
			if output, _ := runOn(t, planted, args...); strings.Contains(output, password) {
				t.Errorf("%s of %s gives the password away", args[0], input)
			}
		}
	}
}
