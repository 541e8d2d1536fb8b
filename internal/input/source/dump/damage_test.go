package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
)

func xzipped(content string) string {
	var out bytes.Buffer
	w := must(xz.WriterConfig{DictCap: 1 << 16}.NewWriter(&out))
	must(0, errors.Join(second(io.WriteString(w, content)), w.Close()))
	return out.String()
}

func zstandard(content string) string {
	return string(must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))).EncodeAll([]byte(content), nil))
}

type outcome string

const (
	quiet   outcome = "quiet"
	named   outcome = "named"
	refused outcome = "refused"
)

// outcomeOf reads pod a beside other files, and says what became of the file called name.
func outcomeOf(t *testing.T, path, name string) outcome {
	t.Helper()
	got, summary, err := collect(t, nil, path)
	switch {
	case err != nil && strings.Contains(err.Error(), name):
		return refused
	case err != nil || !slices.Equal(got, []string{"a"}):
		t.Fatalf("got %v, %v; want pod a, or a refusal of %s", got, err, name)
	case len(summary.Unread) == 1 && strings.HasSuffix(summary.Unread[0], name):
		return named
	case len(summary.Unread) > 0:
		t.Fatalf("named %q; want at most %s", summary.Unread, name)
	}
	return quiet
}

func TestDamagedFilesInAFolderOrAnArchive(t *testing.T) {
	t.Parallel()
	const (
		redacted      = "- apiVersion: x.io/v1\n  kind: Engine\n  metadata:\n    name: e\n    ownerReferences:\n    - apiVersion: v1\n      kind: Pod\n  status:\n    ip: ***HIDDEN***\n"
		redactedPod   = "- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: b\n  status:\n    podIP: ***HIDDEN***\n"
		installConfig = "apiVersion: v1\nbaseDomain: x\nmetadata:\n  name: demo\nplatform:\n  none: {}\n"
		cutEvents     = "apiVersion: v1\nitems:\n- apiVersion: v1\n  involvedObject:\n    kind: Pod\n  kind: Event\n  metadata:\n    name: e\n"
		forbidden     = "Error from server (Forbidden): pods is forbidden\n"
	)
	gather := map[string]string{"m/timestamp": ""}
	bundle := map[string]string{"b/cluster-resources/groups.json": "[]"}
	for about, tc := range map[string]struct {
		beside        map[string]string
		name, content string
		want          outcome
	}{
		"empty":                      {nil, "shop.yaml", "", refused},
		"only a marker":              {nil, "shop.yaml", "---\n", refused},
		"only kubectl's log":         {nil, "shop.yaml", "E1225 05:00:00.1 1 a.go:1] no route\n", refused},
		"kubectl's error":            {nil, "shop.json", forbidden, refused},
		"another program's error":    {nil, "shop.yaml", "Error: context deadline exceeded\n", refused},
		"the shell's error":          {nil, "shop.yaml", "bash: kubectl: command not found\n", refused},
		"a proxy's page":             {nil, "shop.json", "<html>Bad Gateway</html>", refused},
		"an error in JSON":           {nil, "shop.json", `{"error":"unauthorized"}`, refused},
		"a failed Status":            {nil, "shop.json", `{"kind":"Status","apiVersion":"v1","status":"Failure"}`, refused},
		"only zeros":                 {nil, "shop.yaml", strings.Repeat("\x00", 2*headBytes), refused},
		"UTF-16 without its mark":    {nil, "shop.yaml", utf16(unicode.LittleEndian, unicode.IgnoreBOM, strings.Repeat(podB, 1000)), refused},
		"an empty archive":           {nil, "shop.tar.gz", "", refused},
		"a cut archive":              {nil, "shop.tar.gz", gzipped(tarred(map[string]string{"b.yaml": podB}))[:50], refused},
		"a List cut before its pods": {nil, "shop.yaml", cutEvents, refused},
		"a pod without its kind":     {nil, "shop.yaml", "apiVersion: v1\nmetadata: {name: b}\nspec: {}\n", refused},
		"a redacted pod":             {nil, "shop.yaml", redacted + redactedPod, refused},
		"two objects run together":   {nil, "shop.yaml", redacted + strings.Replace(redactedPod, "-", " ", 1), refused},

		"empty pods":                  {nil, "pods.yaml", "", refused},
		"an empty pod":                {nil, "pod.yaml", "", refused},
		"empty in a folder of pods":   {nil, "pods/events.yaml", "", refused},
		"empty in a folder of jobs":   {nil, "jobs/shop.yaml", "", refused},
		"empty jobs of another group": {nil, "jobs.x.io.yaml", "", refused},
		"an empty status":             {nil, "status.yaml", "", refused},
		"a cut pod among the events":  {nil, "events.yaml", podB[:40] + "[", refused},

		"empty events":                 {nil, "events.yaml", "", named},
		"empty jobs, with their group": {nil, "jobs.batch.json", "", named},
		"an empty secret":              {nil, "Secret.yaml", "\n", named},
		"forbidden secrets":            {nil, "secrets.yaml", "Error from server (Forbidden): secrets is forbidden\n", named},
		"only comments":                {nil, "shop.yaml", "# none\n", named},
		"a cut list of events":         {nil, "events.yaml", cutEvents, named},
		"a cut typed list":             {nil, "x.json", `{"kind":"EventList","apiVersion":"v1","items":[{"meta`, named},
		"a cut object of no matter":    {nil, "x.json", `{"apiVersion":"v1","kind":"Secret","metadata":{"na`, named},

		"no resources":          {nil, "shop.yaml", "No resources found in shop namespace.\n", quiet},
		"an empty array":        {nil, "pods.json", "[]\n", quiet},
		"other YAML":            {nil, "values.yaml", "replicas: 3\n", quiet},
		"a chart":               {nil, "Chart.yaml", "apiVersion: v2\nname: db\n", quiet},
		"an install-config":     {nil, "install-config.yaml", installConfig, quiet},
		"a redacted other kind": {nil, "x.yaml", redacted + redacted, quiet},
		"a broken document":     {nil, "x.yaml", "apiVersion: v1\nkind: Secret\ndata:\n  a: ***HIDDEN***\n", quiet},
		"an empty log":          {nil, "x.stderr", "", quiet},

		"must-gather: empty pods":      {gather, "m/namespaces/n/core/pods.yaml", "", refused},
		"must-gather: an error":        {gather, "m/namespaces/n/core/pods.yaml", forbidden, refused},
		"must-gather: a file beside":   {gather, "shop.yaml", "", refused},
		"must-gather: empty routes":    {gather, "m/namespaces/n/route.openshift.io/routes.yaml", "", named},
		"must-gather: cut rules":       {gather, "m/monitoring/rules.json", `{"status":"succ`, named},
		"must-gather: a cut archive":   {gather, "m/nodes/n/sysinfo.tgz", gzipped(tarred(map[string]string{"cpu": "x"}))[:40], named},
		"must-gather: Insights' pods":  {gather, "m/insights-data/i.tar.gz", gzipped(tarred(map[string]string{"b.json": jsonB, "install-config": installConfig})), quiet},
		"bundle: empty pods":           {bundle, "b/cluster-resources/pods/shop.json", "", refused},
		"bundle: pods not listed":      {bundle, "b/cluster-resources/pods-errors.json", `["pods is forbidden"]`, named},
		"bundle: a list with no kinds": {bundle, "b/run/events.json", `{"items":[{"metadata":{"name":"e"},"involvedObject":{"kind":"Pod","apiVersion":"v1"}}]}`, quiet},
		"bundle: pods with no kinds":   {bundle, "b/cluster-resources/pods/n.json", "[" + bare + "]", refused},
		"bundle: no errors":            {bundle, "b/cluster-resources/pods-errors.json", "", quiet},
		"bundle: jobs not listed":      {bundle, "b/cluster-resources/jobs-errors.json", `["jobs is forbidden"]`, quiet},
		"bundle: another group's pods": {bundle, "b/cluster-resources/custom-resources/pods.x.io/n.yaml", "", named},
		"bundle: YAML beside its JSON": {
			map[string]string{"b/cluster-resources/custom-resources/pods/n.json": "[]"}, "b/cluster-resources/custom-resources/pods/n.yaml", redactedPod, quiet,
		},
	} {
		t.Run(about, func(t *testing.T) {
			t.Parallel()
			files := map[string]string{"a.yaml": podA, tc.name: tc.content}
			maps.Copy(files, tc.beside)
			packed := filepath.Join(folder(t, map[string]string{"all.tgz": gzipped(tarred(files))}), "all.tgz")
			for _, path := range []string{folder(t, files), packed} {
				if got := outcomeOf(t, path, tc.name); got != tc.want {
					t.Errorf("%s is %s in %s; want it %s", tc.name, got, filepath.Base(path), tc.want)
				}
			}
		})
	}
}

func TestAnEmptyFileThatTheUserNames(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"a.yaml": podA, "events.yaml": "", "pods.yaml": ""})
	whole, events, pods := filepath.Join(dir, "a.yaml"), filepath.Join(dir, "events.yaml"), filepath.Join(dir, "pods.yaml")
	if got, summary, err := collect(t, nil, events, whole); err != nil || len(got) != 1 || !slices.Equal(summary.Unread, []string{events}) {
		t.Errorf("got %v and %v, and named %q; want pod a, and the events named", got, err, summary.Unread)
	}
	for _, paths := range [][]string{{pods, whole}, {events}} {
		if _, _, err := collect(t, nil, paths...); !errors.Is(err, errEmpty) || !strings.Contains(err.Error(), paths[0]) {
			t.Errorf("%q: got %v; want the first refused", paths, err)
		}
	}
}

func TestObjectsAfterABrokenOneOfAnotherKindAreRead(t *testing.T) {
	t.Parallel()
	const broken = "apiVersion: x.io/v1\nkind: Engine\nip: ***HIDDEN***\n---\n"
	got, _, err := collect(t, nil, folder(t, map[string]string{"x.yaml": podA + "---\n" + broken + podB}))
	if err != nil || !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %v, %v; want a and b", got, err)
	}
}

func TestEveryCutOfAListInAFolderIsRefused(t *testing.T) {
	t.Parallel()
	for name, whole := range map[string]string{
		"x.yaml": list[:strings.Index(list, "List")+4], "x.json": strings.TrimSpace(jsonList),
		"y.json": `{"kind":"PodList","apiVersion":"v1","items":[` + bare + `]}`, "x.tgz": gzipped(tarred(map[string]string{"b.yaml": podB})),
	} {
		for size := range len(whole) {
			archive := zipped(map[string]string{"a.yaml": podA, name: whole[:size]})
			if got, _, err := collect(t, strings.NewReader(archive), Stdin); err == nil {
				t.Errorf("read %v beside %q", got, whole[:size])
			}
		}
	}
}

func TestPages(t *testing.T) {
	t.Parallel()
	page := func(kind, version, rest string) string {
		return fmt.Sprintf(`{"kind":%q,"apiVersion":"v1","metadata":{"resourceVersion":%q%s},"items":[%s]}`, kind, version, rest, jsonA)
	}
	const more = `,"continue":"x"`
	first, middle, last := page("PodList", "7", more+`,"remainingItemCount":2`), page("PodList", "7", more+`,"remainingItemCount":1`), page("PodList", "7", "")
	for about, tc := range map[string]struct {
		content string
		whole   bool
	}{
		"every page, in any order":       {last + first + middle, true},
		"pages that give no count":       {page("PodList", "7", more) + last, true},
		"a page of another kind":         {jsonA + `{"kind":"EventList","apiVersion":"v1","metadata":{"continue":"x"},"items":[]}`, true},
		"the middle page is missing":     {first + last, false},
		"a first page and another list":  {page("PodList", "7", more) + page("PodList", "8", ""), false},
		"a first page in a generic List": {page("List", "7", more), false},
	} {
		_, _, err := collect(t, strings.NewReader(tc.content), Stdin)
		if tc.whole != (err == nil) || err != nil && !strings.Contains(err.Error(), "one page") {
			t.Errorf("%s: got %v", about, err)
		}
	}
}
