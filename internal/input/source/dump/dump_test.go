package dump

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdpoint/holdpoint/internal/finding"
)

const (
	podA = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"
	podB = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n"
	list = "apiVersion: v1\nitems:\n" +
		"- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: a\n" +
		"- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: b\n" +
		"kind: List\nmetadata:\n  resourceVersion: \"\"\n"
	jsonA    = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}`
	jsonB    = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"b"}}`
	jsonList = "{\n  \"apiVersion\": \"v1\",\n  \"items\": [\n    " + jsonA + ",\n    " + jsonB + "\n  ],\n  \"kind\": \"List\"\n}\n"
	bare     = `{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}`
	logs     = "==== START logs for container c of pod n/p ====\n{\"broken\napiVersion: [\nno newline==== END logs for container c of pod n/p ====\n"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// collect reads the Pods under paths, and returns their names.
func collect(t *testing.T, stdin io.Reader, paths ...string) ([]string, Summary, error) {
	t.Helper()
	var names []string
	opts := Options{Stdin: stdin, Resources: []schema.GroupResource{{Resource: "pods"}}, Want: func(gvk schema.GroupVersionKind) bool {
		return gvk == schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
	}}
	summary, err := Read(t.Context(), paths, opts, func(o Object) error {
		var h head
		err := json.Unmarshal(o.JSON, &h)
		names = append(names, h.Metadata.Name)
		return err
	})
	return names, summary, err
}

func gzipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(0, errors.Join(second(io.WriteString(w, content)), w.Close()))
	return out.String()
}

func second[T any](_ T, err error) error { return err }

func tarred(files map[string]string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(0, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}))
		must(io.WriteString(w, files[name]))
	}
	must(0, w.Close())
	return out.String()
}

func zipped(files map[string]string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(io.WriteString(must(w.Create(name)), files[name]))
	}
	must(0, w.Close())
	return out.String()
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy, s string) string {
	return must(unicode.UTF16(order, mark).NewEncoder().String(s))
}

func crlf(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }

func indented(s string) string { return "  " + strings.ReplaceAll(s, "\n", "\n  ") }

// forms are ways to save the Pods a and b.
func forms() map[string]string {
	return map[string]string{
		"list":                 list,
		"list, indented":       indented(list),
		"list, kind first":     "kind: List\napiVersion: v1\nitems: # two\n\n  - " + jsonA + "\n# next\n  -\n    " + jsonB,
		"list, flow style":     "---\n{\n  apiVersion: \"v1\",\n  items: [" + jsonA + ", " + jsonB + ",],\n  kind: \"List\",\n}\n",
		"list in a list":       `{"apiVersion":"v1","kind":"List","items":[` + jsonList + `]}`,
		"documents":            podA + "---\n" + podB,
		"empty documents":      "%YAML 1.1\n--- # first\n---\n# none\n---\n" + podA + "...\n---\nnull\n---\n{}\n---\n" + podB + "---",
		"appended":             podA + podB,
		"appended lists":       "apiVersion: v1\nitems: []\nkind: List\n" + list + "apiVersion: v1\nitems: []\nkind: List\n",
		"sequence":             "- " + jsonA + "\n- " + jsonB + "\n",
		"JSON list":            jsonList,
		"JSON array":           "[" + jsonA + "," + jsonB + "]",
		"JSON concatenated":    jsonA + jsonB,
		"JSON lines":           jsonA + "\n\n" + jsonB + "\n",
		"JSON with markers":    "--- " + jsonA + "\n---\n" + jsonB,
		"YAML then JSON":       podA + jsonB,
		"typed":                `{"kind":"PodList","apiVersion":"v1","metadata":{},"items":[` + bare + `]}`,
		"typed, kind last":     `{"apiVersion":"v1","items":[` + bare + `],"kind":"PodList"}`,
		"typed YAML":           "apiVersion: v1\nitems:\n- metadata:\n    name: a\n- metadata:\n    name: b\nkind: PodList\n",
		"pages":                `{"kind":"PodList","apiVersion":"v1","metadata":{"continue":"x"},"items":[` + jsonA + `]}{"kind":"PodList","apiVersion":"v1","items":[` + jsonB + `]}`,
		"cluster-info dump":    jsonA + "\n" + logs + jsonB + "\n" + logs,
		"cluster-info, YAML":   podA + logs + "---\n" + podB,
		"CRLF":                 crlf(list),
		"CR, after a comment":  strings.ReplaceAll("# two\n"+list, "\n", "\r"),
		"CRLF JSON":            crlf(jsonList),
		"BOM":                  bom + podA + bom + podB,
		"UTF-16LE":             utf16(unicode.LittleEndian, unicode.UseBOM, crlf(list)),
		"UTF-16BE":             utf16(unicode.BigEndian, unicode.UseBOM, jsonList),
		"Latin-1":              "# caf\xe9\n" + podA + "  annotations:\n    by: Ren\xe9\n" + podB,
		"warnings":             "Warning: v1 X is deprecated: use: Y\nW1225 05:00:00.1 1 a.go:1] old\n" + podA + "Warning: a: b\n" + podB,
		"warning before JSON":  "Warning: old\n" + jsonList,
		"other kinds":          podA + "---\napiVersion: x.io/v1\nkind: Pod\nmetadata: {name: x}\n---\napiVersion: x.io/v1\nitems:\n- milk\nkind: ShoppingList\nmetadata: {name: y}\n---\n" + podB,
		"objects quoted":       podA + "data:\n  x: |\n    ---\n" + "    apiVersion: v1\n    items:\n    - 1\n" + podB,
		"aliases across items": "apiVersion: &v v1\nitems:\n- &a\n  apiVersion: *v\n  kind: Pod\n  metadata: {name: a}\n- <<: *a\n  metadata: {name: b}\nkind: List\nalso: *v\n",
		"gzip":                 gzipped(list),
		"xz":                   xzipped(list),
		"zstd":                 zstandard(list),
		"tar.zst":              zstandard(tarred(map[string]string{"a.yaml": podA, "b.json.xz": xzipped(jsonB)})),
		"joined tar":           tarred(map[string]string{"a.yaml": podA}) + strings.Repeat("\x00", 8192) + tarred(map[string]string{"b.yaml": podB}),
		"joined tar.gz":        gzipped(tarred(map[string]string{"a.yaml": podA})) + gzipped(tarred(map[string]string{"b.yaml": podB})),
		"joined xz":            xzipped(podA) + xzipped(podB),
		"padded zip":           zipped(map[string]string{"a.yaml": podA, "b.yaml": podB}) + strings.Repeat("\x00", 512),
		"tar.gz":               gzipped(tarred(map[string]string{"./a.yaml": podA, "b.json.gz": gzipped(jsonB)})),
		"zip":                  zipped(map[string]string{"a.yaml": podA, "b.tgz": gzipped(tarred(map[string]string{"b": podB}))}),
	}
}

func TestEveryFormGivesTheSameObjects(t *testing.T) {
	t.Parallel()
	for name, content := range forms() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := folder(t, map[string]string{"dump": content})
			for _, path := range []string{Stdin, filepath.Join(dir, "dump"), dir} {
				got, _, err := collect(t, iotest.OneByteReader(strings.NewReader(content)), path)
				if err != nil || !slices.Equal(got, []string{"a", "b"}) {
					t.Errorf("%s: got %v, %v; want a and b", path, got, err)
				}
			}
		})
	}
}

func mustGather() map[string]string {
	return map[string]string{
		"timestamp":       "2026-05-16 07:00:00.5 +0200 CEST m=+0.1\n2026-05-16 07:04:10 +0200 CEST m=+250.1\n",
		"image/timestamp": "2026-05-16 05:01:00.1 +0000 UTC m=+0.1\n",
		"image/version":   "openshift/must-gather\n4.18\n",
		"image/namespaces/n/apps/statefulsets.yaml":      "---\napiVersion: apps/v1\nitems: []\nkind: StatefulSetList\n",
		"image/namespaces/n/core/pods.yaml":              "---\n" + strings.Replace(list, "kind: List", "kind: PodList", 1),
		"image/namespaces/n/core/empty.yaml":             "",
		"image/namespaces/n/pods/a/c/c/logs/current.log": podA,
		"image/audit_logs/audit.log.gz":                  gzipped(jsonA),
		"image/etcd_info/endpoint_health.json":           `[{"endpoint": "e", "health": true}]`,
		"image/etcd_info/alarm_list.json":                "Error: context deadline exceeded",
		"image/monitoring/rules.json":                    `{"items": [1, {"a": 2}]}`,
		"image/nodes.txt":                                "NAME   STATUS\nn      Ready\n",
		"image/core":                                     "\x7fELF\x02\x01\x01\x00\x00\x00",
		"image/namespaces/n/core/._pods.yaml":            "\x00\x05\x16\x07",
		"__MACOSX/image/pods.yaml":                       "\x00\x05\x16\x07",
		"event-filter.html":                              "<html>apiVersion: v1",
	}
}

func TestMustGather(t *testing.T) {
	t.Parallel()
	packed := folder(t, map[string]string{"m.tar.gz": gzipped(tarred(mustGather())), "m.zip": zipped(mustGather())})
	for _, path := range []string{folder(t, mustGather()), filepath.Join(packed, "m.tar.gz"), filepath.Join(packed, "m.zip")} {
		got, summary, err := collect(t, nil, path)
		if err != nil || !slices.Equal(got, []string{"a", "b"}) {
			t.Fatalf("%s: got %v, %v; want a and b", path, got, err)
		}
		want := Summary{
			GatheredAt:   time.Date(2026, 5, 16, 5, 4, 10, 0, time.UTC),
			Listed:       map[schema.GroupKind]bool{{Kind: "Pod"}: true, {Group: "apps", Kind: "StatefulSet"}: true},
			Files:        2,
			SkippedFiles: summary.SkippedFiles, // Archives count hidden files too.
			Objects:      2,
		}
		if len(summary.Unread) != 2 || !strings.HasSuffix(summary.Unread[0], "alarm_list.json") || !strings.HasSuffix(summary.Unread[1], "empty.yaml") {
			t.Errorf("%s: named %q; want the error message and the empty file", path, summary.Unread)
		}
		summary.Unread = nil
		if diff := cmp.Diff(want, summary); diff != "" || summary.SkippedFiles < 10 {
			t.Errorf("%s: skipped %d files; summary (-want +got):\n%s", path, summary.SkippedFiles, diff)
		}
	}
}

func TestFolderFollowsLinksOnce(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"..data/a.yaml": podA})
	for link, target := range map[string]string{"a.yaml": "..data/a.yaml", "loop": ".", "gone": "nowhere", "other": folder(t, map[string]string{"b.yml": podB})} {
		must(0, os.Symlink(target, filepath.Join(dir, link)))
	}
	if got, _, err := collect(t, nil, dir); err != nil || !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %v, %v; want a and b", got, err)
	}
}

func laughs() string {
	var text strings.Builder
	text.WriteString(podA + "l0: &l0 [x, x, x, x, x, x, x, x, x]\n")
	for i := range 9 {
		fmt.Fprintf(&text, "l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 9))
	}
	return text.String()
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	onion := list
	for range maxArchiveNesting + 1 {
		onion = gzipped(onion)
	}
	cutList, _, _ := strings.Cut(list, "kind: List")
	twoFiles := tarred(map[string]string{"a.yaml": podA, "b.yaml": podB})
	for name, tc := range map[string]struct{ content, place, cause string }{
		"empty":                {"", "f.yaml: ", "no Kubernetes objects"},
		"only comments":        {"# none\n---\n", "f.yaml: ", "no Kubernetes objects"},
		"prose":                {"Dear reader\n", "f.yaml: ", "no Kubernetes objects"},
		"binary":               {"\x7fELF\x02\x01\x01\x00", "f.yaml:1: ", "control characters"},
		"table":                {"Warning: old\nNAMESPACE   NAME   READY   UP-TO-DATE\nn   a   1/1   1\n", "f.yaml:2: ", "kubectl table"},
		"table appended":       {podA + "NAME   AGE\na   1d\n", "f.yaml:5: ", "kubectl table"},
		"table as JSON":        {`{"kind":"Table","apiVersion":"meta.k8s.io/v1","rows":[]}`, "f.yaml:1: ", "kubectl table"},
		"forbidden":            {list + "Error from server (Forbidden): nodes is forbidden\n", "f.yaml:14: ", "nodes is forbidden"},
		"status":               {`{"kind":"Status","apiVersion":"v1","status":"Failure","message":"no \u001b[2J"}`, "f.yaml:1: ", `no \x1b[2J`},
		"one page":             {`{"kind":"PodList","apiVersion":"v1","metadata":{"continue":"x"},"items":[]}`, "f.yaml:1: ", "one page"},
		"cut list":             {cutList, "f.yaml:10: ", "truncated"},
		"cut object":           {podA + "---\napiVersion: v1\nkind: Pod\nmetadata:\n", "f.yaml:6: ", "truncated"},
		"cut JSON":             {jsonList[:110], "f.yaml:5: ", "truncated"},
		"cut logs":             {jsonA + "\n" + logs[:55], "f.yaml:3: ", "truncated"},
		"cut gzip":             {gzipped(list)[:60], "f.yaml:", "truncated"},
		"cut tar":              {twoFiles[:1024], "f.yaml: ", "truncated"},
		"joined zips":          {zipped(map[string]string{"a.yaml": podA}) + zipped(map[string]string{"b.yaml": podB}), "f.yaml: ", "joined"},
		"joined to a zip":      {zipped(map[string]string{"a.yaml": podA}) + gzipped(podB), "f.yaml: ", "joined"},
		"joined to a tar":      {twoFiles + podB, "f.yaml: ", "joined"},
		"cut zip":              {zipped(mustGather())[:900], "f.yaml: ", "truncated"},
		"in an archive":        {zipped(map[string]string{"d/p.json": jsonList[:110]}), "f.yaml!d/p.json:5: ", "truncated"},
		"bad YAML":             {strings.Replace(list, "name: b", "name: b: c", 1), "f.yaml:10: ", "invalid YAML"},
		"unclosed YAML":        {strings.Replace(list, "name: b", "labels: {a: b", 1), "f.yaml:10: ", "invalid YAML"},
		"a tab":                {podA + "\tuid: x\n", "f.yaml:", "a tab"},
		"a Markdown fence":     {"```yaml\n" + podA + "```\n", "f.yaml:1: ", "begins with `"},
		"bad JSON":             {strings.Replace(jsonList, `"name":"b"`, "\n\"name\" 1", 1), "f.yaml:6: ", "invalid JSON"},
		"bad JSON object":      {"{\n\"kind\": \"Pod\",\n\"spec\": {\n\"a\": tru\n}}", "f.yaml:4: ", "invalid JSON"},
		"key twice":            {podA + "  name: b\n", "f.yaml:5: ", "twice"},
		"item with no kind":    {`{"kind":"List","apiVersion":"v1","items":[` + "\n" + bare + `]}`, "f.yaml:2: ", "lacks its apiVersion or kind"},
		"cut xz":               {"\xfd7zXZ\x00", "f.yaml: ", "truncated"},
		"large YAML":           {podA + "x: " + strings.Repeat("x", maxObjectBytes), "f.yaml:1: ", "16 MiB"},
		"large JSON":           {`{"x":"` + strings.Repeat("x", maxObjectBytes) + `"}`, "f.yaml:1: ", "16 MiB"},
		"deep YAML":            {podA + "x: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "f.yaml:5: ", "200 levels"},
		"deep JSON":            {`{"x":` + strings.Repeat("[", 20_000), "f.yaml:1: ", "max depth"},
		"lines that end in CR": {strings.ReplaceAll("# two\n"+podA+"---\n"+podB, "\n", "\r"), "f.yaml:1: ", "line endings"},
		"UTF-16 without a BOM": {"k\x00i\x00n\x00d\x00:\x00", "f.yaml:1: ", "control characters"},
		"a template":           {"kind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n", "f.yaml:3: ", "render it first"},
		"alias of itself":      {podA + "x: &x [*x]\n", "f.yaml:5: ", "200 levels"},
		"alias bomb":           {laughs(), "f.yaml:10: ", "aliases expand"},
		"archive onion":        {onion, "f.yaml: ", "5 layers"},
		"archive bomb":         {gzipped(strings.Repeat(gzipped("#"+strings.Repeat("x", 1<<20)), 1000)), "f.yaml:1: ", "500 times"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, _, err := collect(t, nil, filepath.Join(folder(t, map[string]string{"f.yaml": tc.content}), "f.yaml"))
			if err == nil || !strings.Contains(err.Error(), tc.place) || !strings.Contains(err.Error(), tc.cause) {
				t.Errorf("got %v; want %q and %q", err, tc.place, tc.cause)
			}
		})
	}
}

func TestEveryCutOfAListIsRefused(t *testing.T) {
	t.Parallel()
	for _, whole := range []string{list[:strings.Index(list, "List")+4], strings.TrimSpace(jsonList), gzipped(list), xzipped(list), zstandard(list)} {
		for size := range len(whole) {
			if got, _, err := collect(t, strings.NewReader(whole[:size]), Stdin); err == nil {
				t.Errorf("read %v from %q", got, whole[:size])
			}
		}
	}
}

func TestABrokenDumpInAFolderIsRefused(t *testing.T) {
	t.Parallel()
	for _, content := range []string{list[:60], jsonList[:60], "NAME   READY\na   1/1\n"} {
		_, _, err := collect(t, nil, folder(t, map[string]string{"a.yaml": podA, "b.yaml": content}))
		if err == nil || !strings.Contains(err.Error(), "b.yaml:") {
			t.Errorf("%q: got %v; want a refusal of b.yaml", content, err)
		}
	}
}

func TestPositionsAndErrorsOfTheCallback(t *testing.T) {
	t.Parallel()
	var lines []int
	stop := errors.New("enough")
	_, err := Read(t.Context(), []string{Stdin}, Options{Stdin: strings.NewReader(list + "---\n" + jsonList + podA)}, func(o Object) error {
		if lines = append(lines, o.Line); len(lines) == 5 {
			return stop
		}
		return nil
	})
	if want := []int{3, 7, 18, 19, 23}; !slices.Equal(lines, want) || !errors.Is(err, stop) || err.Error() != "standard input:23: enough" {
		t.Errorf("got lines %v and %v; want %v and the callback's error", lines, err, want)
	}
}

func TestLongTypedListWaitsOnDiskAndReportsProgress(t *testing.T) {
	t.Parallel()
	const items = 100
	item := `{"metadata":{"name":"a"},"x":"` + strings.Repeat("x", spoolMemory/90) + `"},`
	content := `{"apiVersion":"v1","items":[` + strings.TrimSuffix(strings.Repeat(item, items), ",") + `],"kind":"PodList"}`
	var last Progress
	summary, err := Read(t.Context(), []string{folder(t, map[string]string{"p.json": content})}, Options{Progress: func(p Progress) { last = p }}, func(o Object) error {
		if string(o.JSON)+"," != item {
			return errors.New("the item changed")
		}
		return nil
	})
	if err != nil || summary.Objects != items || last.Total != int64(len(content)) || last.Bytes < last.Total-progressStep {
		t.Errorf("got %d objects, %+v, %v", summary.Objects, last, err)
	}
}

func TestCancellation(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Read(ctx, []string{Stdin}, Options{Stdin: strings.NewReader(list)}, func(Object) error { return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v; want the cancellation", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, content := range forms() {
		f.Add([]byte(content))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		_, err := Read(t.Context(), []string{Stdin}, Options{Stdin: bytes.NewReader(content)}, func(o Object) error {
			if !json.Valid(o.JSON) || o.Line < 1 || o.GVK.Empty() {
				t.Errorf("handed over %q as %v from line %d", o.JSON, o.GVK, o.Line)
			}
			return nil
		})
		if _, placed := errors.AsType[*Error](err); err != nil && (!placed || finding.Printable(err.Error()) != err.Error()) {
			t.Errorf("%q has no place, or is not fit for a terminal", err)
		}
	})
}
