package release

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

// jsonFields returns the path and the JSON type of every value in a document.
func jsonFields(t *testing.T, document string) []string {
	t.Helper()
	var decoded any
	if err := json.Unmarshal([]byte(document), &decoded); err != nil {
		t.Fatalf("%v in:\n%s", err, document)
	}
	return leaves("", decoded)
}

func leaves(path string, value any) []string {
	var found []string
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			found = append(found, leaves(path+"."+key, child)...)
		}
	case []any:
		for _, child := range value {
			found = append(found, leaves(path+"[]", child)...)
		}
	case float64:
		found = append(found, path+" number")
	default:
		found = append(found, fmt.Sprintf("%s %T", path, value))
	}
	return found
}

// fill sets everything in a value, so that its JSON omits no field. The depth
// bounds a type that contains itself.
func fill(value reflect.Value, depth int) {
	if depth == 0 || !value.CanSet() {
		return
	}
	if value.Type() == reflect.TypeFor[time.Time]() {
		value.Set(reflect.ValueOf(time.Unix(1e9, 0)))
		return
	}
	switch value.Kind() {
	case reflect.Struct:
		for _, field := range value.Fields() {
			fill(field, depth-1)
		}
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), depth-1)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), depth-1)
	case reflect.String:
		value.SetString("text")
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Int, reflect.Int32, reflect.Int64:
		value.SetInt(1)
	default:
	}
}

// No one run shows every field, so this fills the types in.
func TestDocumentFields(t *testing.T) {
	t.Parallel()
	for file, document := range map[string]any{
		"report-fields.txt": &v1.Report{}, "report-list-fields.txt": &v1.ReportList{}, "plan-fields.txt": &v1.Plan{},
	} {
		fill(reflect.ValueOf(document).Elem(), 10)
		encoded, err := json.Marshal(document)
		if err != nil {
			t.Fatal(err)
		}
		expectKept(t, file, jsonFields(t, string(encoded)))
	}
}

func TestCheckPrintsTheReport(t *testing.T) {
	t.Parallel()
	output := lab.Holdpoint(t, "check", "-f", lab.Path(t, "examples"), "-o", "json").Stdout
	var report struct {
		APIVersion, Kind, Verdict string
		Checks                    []struct{ Name, Status string }
	}
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		t.Fatal(err)
	}
	if report.APIVersion != "holdpoint.io/v1" || report.Kind != "Report" || report.Verdict != "blocked" {
		t.Errorf("the report is a %s %s, and says %s", report.APIVersion, report.Kind, report.Verdict)
	}
	var enabled []string
	for _, check := range report.Checks {
		if check.Status != "disabled" {
			enabled = append(enabled, check.Name)
		}
	}
	expectKept(t, "default-checks.txt", enabled)
}

func TestRebalanceFields(t *testing.T) {
	t.Parallel()
	crowded := readFile(t, lab.Path(t, "examples", "single-point-of-failure.yaml"))
	waiver := lab.WriteFile(t, "config.yaml", "waivers: [{namespace: single-point-of-failure, why: a test}]")
	var offered []string
	for _, run := range []struct {
		input string
		flags []string
	}{
		{input: crowded},
		// The rest bring out a refusal, a caution, an obstacle and an unknown.
		{input: crowded, flags: []string{"--config.file", waiver}},
		{input: without(crowded, "kind: StorageClass")},
		{input: without(crowded, "name: worker-b-disk-0")},
		{input: crowded, flags: []string{"--no-collector.spread"}},
	} {
		args := append([]string{"rebalance", "-f", "-", "-o", "json"}, run.flags...)
		offered = append(offered, jsonFields(t, lab.Run(t, lab.Command{Program: lab.Binary(t), Args: args, Stdin: run.input}).Stdout)...)
	}
	expectKept(t, "rebalance-fields.txt", offered)
}

// without leaves out the YAML documents that contain a text.
func without(documents, text string) string {
	const separator = "\n---\n"
	var kept []string
	for document := range strings.SplitSeq(documents, separator) {
		if !strings.Contains(document, text) {
			kept = append(kept, document)
		}
	}
	return strings.Join(kept, separator)
}
