package source_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
)

func readTree(t *testing.T, files map[string]string) (*cluster.Snapshot, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return source.ReadFiles(t.Context(), []string{dir}, source.FileOptions{})
}

func TestAnEmptyFileOfABundleIsRefusedIfACheckReadsItsKind(t *testing.T) {
	t.Parallel()
	refused := map[string]bool{
		"pvs.json": true, "pvcs/a.json": true, "storage-classes.json": true, "pod-disruption-budgets/a.json": true,
		"events/a.json": false, "custom-resources/nodes.longhorn.io/a.yaml": false,
	}
	for _, kind := range source.Kinds(source.Scope{}) {
		refused["custom-resources/"+kind.Resource.GroupResource().String()+"/a.yaml"] = true
	}
	for name, want := range refused {
		snapshot, err := readTree(t, map[string]string{"cluster-resources/pods/a.yaml": podText("", "n"), "cluster-resources/" + name: ""})
		switch {
		case want != (err != nil):
			t.Errorf("%s: got %v; want a refusal: %t", name, err, want)
		case err == nil && (len(snapshot.UnreadFiles) != 1 || !strings.HasSuffix(snapshot.UnreadFiles[0], name)):
			t.Errorf("%s is not named in %q", name, snapshot.UnreadFiles)
		}
	}
}

func TestASnapshotOfOneNamespaceDoesNotHideThatAnotherIsMissing(t *testing.T) {
	t.Parallel()
	const volume = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, spec: {claimRef: {namespace: cart, name: c}}, status: {phase: Bound}}"
	files := map[string]string{
		"shop.yaml":    headerText("v1", "namespaces: [shop]\ncoverage: {Pod: {availability: synced}}"),
		"volumes.yaml": volume,
	}
	if snapshot, err := readTree(t, files); err != nil || snapshot.MissingNamespaces() != nil {
		t.Errorf("got %v, or a missing namespace that nobody asked for", err)
	}
	files["platform.yaml"] = podText("", "n")
	if snapshot, err := readTree(t, files); err != nil || !slices.Equal(snapshot.MissingNamespaces(), []string{"cart"}) {
		t.Errorf("got %v, or cart is not missing", err)
	}
}
