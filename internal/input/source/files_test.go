package source_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
)

func readText(t *testing.T, scope source.Scope, documents ...string) *cluster.Snapshot {
	t.Helper()
	stdin := strings.NewReader(strings.Join(documents, "\n---\n"))
	snapshot, err := source.ReadFiles(t.Context(), []string{"-"}, source.FileOptions{Scope: scope, Stdin: stdin})
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func podText(metadata, node string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {namespace: a, name: p, %s}\nspec: {nodeName: %s}", metadata, node)
}

func headerText(version, rest string) string {
	return "apiVersion: holdpoint.io/" + version + "\nkind: Snapshot\nmetadata: {name: snapshot}\n" + rest
}

func TestTheNewestCopyWins(t *testing.T) {
	t.Parallel()
	const may, june = `creationTimestamp: "2026-05-01T00:00:00Z"`, `creationTimestamp: "2026-06-01T00:00:00Z"`
	for name, tc := range map[string]struct{ older, newer string }{
		"resource versions are numbers": {may + `, resourceVersion: "99"`, may + `, resourceVersion: "100"`},
		"made again after a restore":    {may + `, resourceVersion: "900"`, june + `, resourceVersion: "7"`},
		"only generations":              {"generation: 1", "generation: 2"},
		"a manifest and the real thing": {"", may},
	} {
		older, newer := podText(tc.older, "old"), podText(tc.newer, "new")
		for _, order := range [][]string{{older, newer}, {newer, older}} {
			if pods := readText(t, source.Scope{}, order...).Pods(); len(pods) != 1 || pods[0].Node != "new" {
				t.Errorf("%s: got %d pods, the first on node %s", name, len(pods), pods[0].Node)
			}
		}
	}
}

func TestAnUndecodableObjectIsMalformed(t *testing.T) {
	t.Parallel()
	snapshot := readText(t, source.Scope{}, "apiVersion: v1\nkind: Pod\nmetadata: {creationTimestamp: yesterday, name: p, namespace: a}")
	want := cluster.Ref{Namespace: "a", Kind: cluster.KindPod, Name: "p"}
	if got := cluster.All[*cluster.Malformed](snapshot); len(got) != 1 || got[0].Ref() != want || len(snapshot.Pods()) != 0 {
		t.Errorf("got %v; want only a malformed %v", got, want)
	}
}

func TestCoverageOfADump(t *testing.T) {
	t.Parallel()
	snapshot := readText(t, source.Scope{Namespaces: []string{"b"}},
		podText("", "n"),
		"apiVersion: v1\nkind: Node\nmetadata: {name: n}",
		"apiVersion: apps/v1\nkind: StatefulSetList\nitems: []",
		"apiVersion: example.com/v1\nkind: PodDisruptionBudget\nmetadata: {name: other}")
	if len(snapshot.Pods()) != 0 || len(snapshot.Nodes) != 1 {
		t.Errorf("got %d pods and %d nodes; want the node alone", len(snapshot.Pods()), len(snapshot.Nodes))
	}
	for _, kind := range []cluster.Kind{cluster.KindPod, cluster.KindNode, cluster.KindStatefulSet} {
		if !snapshot.Coverage.Has(kind) {
			t.Errorf("%s is not covered", kind)
		}
	}
	if got := snapshot.Coverage.Of(cluster.KindBudget); got.Availability != cluster.NotProvided {
		t.Errorf("budgets: got %+v; want them not provided", got)
	}
}

func TestAHealthyPodShowsThatItsNodeIsMissing(t *testing.T) {
	t.Parallel()
	for ready, want := range map[string]cluster.Availability{"True": cluster.NotProvided, "False": cluster.Synced} {
		snapshot := readText(t, source.Scope{}, "apiVersion: v1\nkind: Node\nmetadata: {name: here}",
			podText("", "gone")+fmt.Sprintf("\nstatus: {phase: Running, conditions: [{type: Ready, status: %q}]}", ready))
		got := snapshot.Coverage.Of(cluster.KindNode)
		if complete := want == cluster.Synced; got.Availability != want || snapshot.OneNode() != complete || strings.Contains(got.Cause, "gone") == complete {
			t.Errorf("Ready=%s: nodes are %+v, and OneNode is %t; want %s", ready, got, snapshot.OneNode(), want)
		}
	}
}

func TestNewestEventIsInThePast(t *testing.T) {
	t.Parallel()
	snapshot := readText(t, source.Scope{}, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p",
		"creationTimestamp": "2026-05-01T00:00:00Z", "deletionTimestamp": "2026-05-09T00:00:00Z",
		"annotations": {"quoted": "{\"startTime\":\"2026-05-08T00:00:00Z\"}"},
		"managedFields": [{"time": "2026-05-07T00:00:00Z"}]},
		"status": {"conditions": [{"type": "Ready", "lastTransitionTime" : "2026-05-02T02:00:00+02:00"}]}}`)
	if want := time.Date(2026, 5, 2, 0, 0, 0, 0, time.UTC); snapshot.NewestEvent != want || !snapshot.RecordedAt.IsZero() {
		t.Errorf("got event %v and record %v; want %v and none", snapshot.NewestEvent, snapshot.RecordedAt, want)
	}
}

func TestHeadersGiveTimeAndCoverage(t *testing.T) {
	t.Parallel()
	snapshot := readText(t, source.Scope{},
		headerText("v1", "takenAt: 2026-05-02T00:00:00Z\nnamespaces: [b]\ncoverage: {Pod: {availability: forbidden}, Node: {availability: synced}}"),
		headerText("v1", "takenAt: 2026-05-01T00:00:00Z\nnamespaces: [a]\ncoverage: {Pod: {availability: synced}, ClusterVersion: {availability: not installed}}"),
		podText("", "n"))
	for kind, want := range map[cluster.Kind]cluster.Availability{
		cluster.KindPod: cluster.Forbidden, cluster.KindNode: cluster.Synced,
		cluster.KindClusterVersion: cluster.NotInstalled, cluster.KindClaim: cluster.NotProvided,
	} {
		if got := snapshot.Coverage.Of(kind).Availability; got != want {
			t.Errorf("%s is %s; want %s", kind, got, want)
		}
	}
	if snapshot.RecordedAt.Day() != 2 || !slices.Equal(snapshot.Namespaces, []string{"a", "b"}) {
		t.Errorf("got time %v and namespaces %v", snapshot.RecordedAt, snapshot.Namespaces)
	}
}

func TestReadFilesRefuses(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"": "standard input: no Kubernetes objects",
		"{apiVersion: v1, kind: NODE, metadata: {name: n}}":             `standard input:1: there is no kind "NODE" in "v1"; write Node in v1`,
		"{apiVersion: v1, kind: Ｎｏｄｅ., metadata: {name: n}}":            "write Node in v1",
		"{apiVersion: Apps/v1, kind: StatefulSet, metadata: {name: s}}": "write StatefulSet in apps/v1",
		headerText("v2", ""):              "standard input:1: this snapshot has format v2",
		headerText("v1", ""):              "lacks its coverage",
		headerText("v1", "takenAt: soon"): "damaged",
		headerText("v1", "takenAt: 2026-05-01T00:00:00Z\ncoverage: {Pod: {availability: fine}}"): `unknown availability "fine"`,
	} {
		_, err := source.ReadFiles(t.Context(), []string{"-"}, source.FileOptions{Stdin: strings.NewReader(text)})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", text, err, want)
		}
	}
}
