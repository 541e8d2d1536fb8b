package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Program returns the path of a program that `make tools` installed or that is
// on PATH. A missing program fails t: the suite never skips.
func Program(t T, name string) string {
	t.Helper()
	if path, err := exec.LookPath(filepath.Join(cacheDir(t), "bin", name)); err == nil {
		return path
	}
	path, err := exec.LookPath(name)
	must(t, err, "%s is not installed; run `make tools`", name)
	return path
}

// cacheDir must agree with hack/tools.sh.
func cacheDir(t T) string {
	t.Helper()
	if dir := os.Getenv("HOLDPOINT_CACHE"); dir != "" {
		return dir
	}
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return filepath.Join(dir, "holdpoint")
	}
	home, err := os.UserHomeDir()
	must(t, err, "find the cache directory; set HOLDPOINT_CACHE")
	return filepath.Join(home, ".cache", "holdpoint")
}

// Path returns the absolute path of a file in the checkout, such as
// Path(t, "examples"). With no elements it is the checkout's root.
func Path(t T, elements ...string) string {
	t.Helper()
	dir, err := os.Getwd()
	must(t, err, "find the checkout")
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "test", "lab", "doc.go")); err == nil {
			return filepath.Join(dir, filepath.Join(elements...))
		}
	}
	t.Fatalf("the lab must run inside Holdpoint's checkout")
	return ""
}

// WriteFile writes a file into a new temporary directory and returns its path.
func WriteFile(t T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600), "write %s", name)
	return path
}

func readFile(t T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err, "read a file")
	return content
}

// moduleDir returns where the Go module cache keeps a dependency.
func moduleDir(t T, module string) string {
	t.Helper()
	list := Command{Program: "go", Args: []string{"list", "-m", "-f", "{{.Dir}}", module}, Dir: Path(t)}
	if dir := strings.TrimSpace(Output(t, list)); dir != "" {
		return dir
	}
	Output(t, Command{Program: "go", Args: []string{"mod", "download", module}, Dir: Path(t)})
	return strings.TrimSpace(Output(t, list))
}
