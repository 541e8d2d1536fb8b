package dump

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	sigsyaml "sigs.k8s.io/yaml"
)

// kubectlItem has each construct that kubectl commonly prints.
const kubectlItem = `- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      applied: |
        {"a":"b\n"}

          indented
      script: |-
        # no comment
    creationTimestamp: "2026-05-16T05:04:10Z"
    deletionTimestamp: null
    managedFields:
    - fieldsV1:
        f:status:
          .: {}
          k:{"type":"Ready"}: {}
    name: a
    uid: 0e4122bf-9fb0
  spec:
    args:
    - --port=80
    - - -1.5
    - 'it''s: so'
    - "a \"b\"\n"
    defaultMode: 420
    hostNetwork: true
    volumes: []
  status:
    message: '0/3 nodes are available: 3 node(s) had untolerated
      taint.'
    reason: containers with unready
      status [a]
    podIP: 127.0.0.1
`

func decoded(t interface{ Fatalf(string, ...any) }, data []byte) any {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%q: %v", data, err)
	}
	return value
}

func TestBlockWriterTakesWhatKubectlPrints(t *testing.T) {
	t.Parallel()
	want := decoded(t, must(sigsyaml.YAMLToJSON([]byte(kubectlItem))))
	for _, text := range []string{kubectlItem, crlf(kubectlItem)} {
		got, ok := new(blockWriter).toJSON([]byte(text))
		if !ok {
			t.Fatalf("gave up after %s", got)
		}
		if diff := cmp.Diff(want, decoded(t, got)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

// anyValue draws JSON whose strings are rich in what YAML gives a meaning.
func anyValue(depth int) *rapid.Generator[any] {
	word := rapid.SampledFrom([]string{"a", "items", " ", " ", "\n", ":", "#", "-", "---", "'", `"`, `\`, "|", "{", "*", "1", ".", "null", "é", "\t", strings.Repeat("long ", 18)})
	text := rapid.Map(rapid.SliceOfN(word, 0, 5), func(words []string) string { return strings.Join(words, "") })
	choices := []*rapid.Generator[any]{text.AsAny(), rapid.Int32().AsAny(), rapid.Bool().AsAny()}
	if depth > 0 {
		inner := anyValue(depth - 1)
		choices = append(choices, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(text, inner, 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestWhatKubectlWritesReadsBack(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		pod := map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"name": "a"}, "spec": anyValue(3).Draw(rt, "spec")}
		text := must(sigsyaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{pod, pod}}))
		want := decoded(rt, must(sigsyaml.YAMLToJSON(text))).(map[string]any)["items"]
		var got []any
		_, err := Read(t.Context(), []string{Stdin}, Options{Stdin: strings.NewReader(string(text))}, func(o Object) error {
			got = append(got, decoded(rt, o.JSON))
			return nil
		})
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			rt.Fatalf("%s\n%v (-want +got):\n%s", text, err, diff)
		}
	})
}

func FuzzBlockWriter(f *testing.F) {
	f.Add([]byte(kubectlItem))
	for _, seed := range []string{"a: b\n  c\n", "a: |\n b\n\n  c\nd:\n- e\n", "- 'a\n  b'\n- \"c\\n\"\n", "b:\n  - a: 1\n    c:\na: ~\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got, ok := new(blockWriter).toJSON(text)
		if !ok {
			return
		}
		want, _, err := new(converter).parseToJSON(text)
		if err != nil {
			t.Fatalf("wrote %s, but the parser says: %v", got, err)
		}
		if diff := cmp.Diff(decoded(t, want), decoded(t, got)); diff != "" {
			t.Errorf("(-parser +block):\n%s", diff)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	const items = 1000
	item := must(json.MarshalIndent(decoded(b, must(sigsyaml.YAMLToJSON([]byte(kubectlItem)))).([]any)[0], "        ", "    "))
	for name, content := range map[string]string{
		"yaml": "apiVersion: v1\nitems:\n" + strings.Repeat(kubectlItem, items) + "kind: List\n",
		"json": `{"apiVersion":"v1","items":[` + strings.Repeat(string(item)+",\n", items-1) + string(item) + `],"kind":"List"}`,
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				must(Read(b.Context(), []string{Stdin}, Options{Stdin: strings.NewReader(content)}, func(Object) error { return nil }))
			}
		})
	}
}
