package e2e

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/holdpoint/holdpoint/test/lab"
)

// releaseBuildTime covers compiling every dependency on a cold, busy machine.
const releaseBuildTime = 25 * time.Minute

func TestReleasedBinariesWorkOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	// The compiler must not starve the control planes of the other tests.
	lab.Output(t, lab.Command{Program: "nice", Dir: lab.Path(t), Timeout: releaseBuildTime, Args: []string{
		"make", "dist", "image", "VERSION=v1.2.3", "PLATFORMS=linux/" + runtime.GOARCH, "IMAGE=example.com/team/holdpoint", "DIST=" + dist,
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
		dir := unpackRelease(t, filepath.Join(dist, stem+".tar.gz"))
		binary := filepath.Join(dir, "holdpoint")
		expectDiagnosis(t, binary)
		expectCompletion(t, dir)
		if result := lab.Run(t, lab.Command{Program: binary, Args: []string{"--version"}}); !strings.Contains(result.Stdout+result.Stderr, "1.2.3") {
			t.Errorf("--version: %s", result)
		}
	})

	t.Run("krew", func(t *testing.T) {
		var plugin struct {
			Spec struct {
				Version   string
				Platforms []struct{ URI, SHA256, Bin string }
			}
		}
		readReleaseFile(t, filepath.Join(dist, "holdpoint.yaml"), &plugin)
		if plugin.Spec.Version != "v1.2.3" || len(plugin.Spec.Platforms) != 1 {
			t.Fatalf("the manifest has %+v", plugin.Spec)
		}
		download, archive := plugin.Spec.Platforms[0], stem+".tar.gz"
		sum := lab.Output(t, lab.Command{Program: "sha256sum", Args: []string{archive}, Dir: dist})
		if !strings.HasSuffix(download.URI, "/v1.2.3/"+archive) || strings.Fields(sum)[0] != download.SHA256 || download.Bin != "holdpoint" {
			t.Errorf("the manifest has %+v for %s", download, sum)
		}
	})

	t.Run("image", func(t *testing.T) {
		dir := unpackRelease(t, filepath.Join(dist, stem+".image.tar"))
		var manifests []struct {
			Config           string
			RepoTags, Layers []string
		}
		readReleaseFile(t, filepath.Join(dir, "manifest.json"), &manifests)
		var image struct {
			Config struct {
				User       string
				Entrypoint []string
			}
		}
		manifest := manifests[0]
		readReleaseFile(t, filepath.Join(dir, manifest.Config), &image)
		if image.Config.User != "65532:65532" || len(manifest.Layers) != 1 || !slices.Contains(manifest.RepoTags, "example.com/team/holdpoint:1.2.3") {
			t.Fatalf("want one tagged layer that does not run as root, have %+v and %+v", manifest, image)
		}
		layer := filepath.Join(dir, manifest.Layers[0])
		listing := lab.Output(t, lab.Command{Program: "tar", Args: []string{"--force-local", "-tvf", layer, "tmp/"}})
		if !strings.HasPrefix(listing, "drwxrwxrwt") {
			t.Errorf("want a /tmp that any user can write to, have %s", listing)
		}
		binary := filepath.Join(unpackRelease(t, layer), image.Config.Entrypoint[0])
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

func readReleaseFile(t *testing.T, path string, into any) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(content, into)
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

// expectCompletion presses Tab in a real shell, with the script of an unpacked archive.
func expectCompletion(t *testing.T, dir string) {
	t.Helper()
	const pressTab = `source completions/holdpoint.bash
read -r _ _ _ _ function _ < <(complete -p holdpoint)
COMP_WORDS=(./holdpoint "$@") COMP_CWORD=$#
"$function"
echo "${COMPREPLY[@]}"`
	for typed, want := range map[string]string{"che": "check", "check --allow": "--allow-settling", "check --output mark": "markdown"} {
		args := append([]string{"-c", pressTab, "bash"}, strings.Fields(typed)...)
		if have := strings.TrimSpace(lab.Output(t, lab.Command{Program: "bash", Args: args, Dir: dir})); have != want {
			t.Errorf("holdpoint %s<Tab> offers %q, want %q", typed, have, want)
		}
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
