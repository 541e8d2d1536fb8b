package e2e

import (
	"debug/elf"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdpoint/holdpoint/test/lab"
)

// releaseBuildTime covers compiling every dependency on a cold, busy machine.
const releaseBuildTime = 25 * time.Minute

func TestReleasedBinariesWorkOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	lab.Output(t, lab.Command{Program: "make", Dir: lab.Path(t), Timeout: releaseBuildTime, Args: []string{
		"dist", "image", "VERSION=v1.2.3", "PLATFORMS=linux/" + runtime.GOARCH, "IMAGE=example.com/team/holdpoint", "DIST=" + dist,
	}})
	stem := "holdpoint_1.2.3_linux_" + runtime.GOARCH

	t.Run("checksums", func(t *testing.T) {
		got := lab.Output(t, lab.Command{Program: "sha256sum", Args: []string{"--check", "checksums.txt"}, Dir: dist})
		for _, name := range []string{stem + ".tar.gz", stem + ".image.tar", "holdpoint-1.2.3.tgz"} {
			if !strings.Contains(got, name) {
				t.Errorf("%s has no checksum:\n%s", name, got)
			}
		}
	})

	t.Run("chart", func(t *testing.T) {
		rendered := lab.Output(t, lab.Command{Program: "helm", Args: []string{
			"template", filepath.Join(dist, "holdpoint-1.2.3.tgz"), "--set=image.repository=example.com/team/holdpoint",
		}})
		if !strings.Contains(rendered, "example.com/team/holdpoint:1.2.3") {
			t.Errorf("the chart does not run the image of its own version:\n%s", rendered)
		}
	})

	t.Run("archive", func(t *testing.T) {
		binary := filepath.Join(unpackRelease(t, filepath.Join(dist, stem+".tar.gz")), "holdpoint")
		expectDiagnosis(t, binary)
		if result := lab.Run(t, lab.Command{Program: binary, Args: []string{"--version"}}); !strings.Contains(result.Stdout+result.Stderr, "1.2.3") {
			t.Errorf("--version: %s", result)
		}
	})

	t.Run("image", func(t *testing.T) {
		dir := unpackRelease(t, filepath.Join(dist, stem+".image.tar"))
		var manifests []struct {
			Config           string
			RepoTags, Layers []string
		}
		readImageFile(t, filepath.Join(dir, "manifest.json"), &manifests)
		var image struct {
			Config struct {
				User       string
				Entrypoint []string
			}
		}
		manifest := manifests[0]
		readImageFile(t, filepath.Join(dir, manifest.Config), &image)
		if image.Config.User != "65532:65532" || len(manifest.Layers) != 1 || !slices.Contains(manifest.RepoTags, "example.com/team/holdpoint:1.2.3") {
			t.Fatalf("want one tagged layer that does not run as root, have %+v and %+v", manifest, image)
		}
		binary := filepath.Join(unpackRelease(t, filepath.Join(dir, manifest.Layers[0])), image.Config.Entrypoint[0])
		expectStatic(t, binary)
		expectDiagnosis(t, binary)
	})

	t.Run("go install", func(t *testing.T) {
		clone, bin := t.TempDir(), t.TempDir()
		lab.Output(t, lab.Command{Program: "git", Args: []string{"clone", "--quiet", "file://" + lab.Path(t), clone}})
		// The release's own flags spare compiling every dependency once more.
		lab.Output(t, lab.Command{
			Program: "go", Args: []string{"install", "-trimpath", "./cmd/exporter"},
			Dir: clone, Env: []string{"GOBIN=" + bin, "CGO_ENABLED=0"}, Timeout: releaseBuildTime,
		})
		if err := os.RemoveAll(clone); err != nil {
			t.Fatal(err)
		}
		expectDiagnosis(t, filepath.Join(bin, "exporter"))
	})
}

func unpackRelease(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	lab.Output(t, lab.Command{Program: "tar", Args: []string{"--force-local", "-xf", archive, "-C", dir}})
	return dir
}

func readImageFile(t *testing.T, path string, into any) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// expectStatic fails for a binary that wants a loader, which the image lacks.
func expectStatic(t *testing.T, binary string) {
	t.Helper()
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if file.Section(".interp") != nil {
		t.Errorf("%s is linked dynamically", binary)
	}
}

func expectDiagnosis(t *testing.T, binary string) {
	t.Helper()
	incident, err := os.ReadFile(lab.Path(t, "examples", "looping-action.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Dir(lab.WriteFile(t, "incident.yaml", string(incident)))
	result := lab.Run(t, lab.Command{Program: binary, Args: []string{"check", "-f", "incident.yaml"}, Dir: dir})
	if result.Code != 1 || !strings.Contains(result.Stdout, "RackRevisionSkew") {
		t.Errorf("want the incident diagnosed, have %s", result)
	}
	if runbook := lab.Output(t, lab.Command{Program: binary, Args: []string{"explain", "RackRevisionSkew"}, Dir: dir}); !strings.Contains(runbook, "Mitigation") {
		t.Errorf("want the runbook, have %s", runbook)
	}
}
