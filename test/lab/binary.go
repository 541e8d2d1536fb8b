package lab

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"
)

// built is shared by the tests of a process, which all want the same binary.
var built struct {
	sync.Mutex
	path string
}

// Binary returns the path of Holdpoint, built from the checkout once per process
// and with the race detector if the caller has it. HOLDPOINT_BINARY names a
// ready one instead.
func Binary(t T) string {
	t.Helper()
	if path := os.Getenv("HOLDPOINT_BINARY"); path != "" {
		return path
	}
	built.Lock()
	defer built.Unlock()
	if built.path == "" {
		built.path = build(t)
	}
	return built.path
}

// Holdpoint runs the binary to its end, whatever its exit code. For standard
// input or an environment, use [Run] with [Binary].
func Holdpoint(t T, args ...string) Result {
	t.Helper()
	return Run(t, Command{Program: Binary(t), Args: args})
}

// build keeps one binary per checkout in the cache, where go build leaves it
// alone for as long as it is current.
func build(t T) string {
	t.Helper()
	root := Path(t)
	dir := filepath.Join(cacheDir(t), "build", fmt.Sprintf("%.6x-race-%t", sha256.Sum256([]byte(root)), raceEnabled))
	must(t, os.MkdirAll(dir, 0o750), "make the build directory")
	lock, err := os.Open(dir)
	must(t, err, "open the build directory")
	defer lock.Close()
	must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX), "lock the build directory")

	dependOnSources(t, root)
	path := filepath.Join(dir, "holdpoint")
	args := []string{"build", fmt.Sprintf("-race=%t", raceEnabled), "-o", path, "./cmd/exporter"}
	Output(t, Command{Program: "go", Args: args, Dir: root, Timeout: 30 * time.Minute})
	return path
}

// dependOnSources lists the product's directories. go test notes what a test
// reads, and would otherwise replay a cached pass after the product has changed.
func dependOnSources(t T, root string) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "test"}, path) {
			return fs.SkipDir
		}
		return err
	}), "list the sources")
}
