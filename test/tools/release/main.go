// Command release builds Holdpoint's archives and container images. The Makefile
// runs it from the root of the checkout.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// release is what all the files of one version have in common.
type release struct {
	version, revision, ldflags string
	// time stamps every file, so that the same commit gives the same bytes.
	time time.Time
	dir  string
	// downloads is the URL under which the archives will be published.
	downloads string
}

const mainPackage = "./cmd/exporter"

type platform struct{ os, arch string }

func (p platform) program() string {
	if p.os == "windows" {
		return "holdpoint.exe"
	}
	return "holdpoint"
}

func (p platform) archiveSuffix() string {
	if p.os == "windows" {
		return ".zip"
	}
	return ".tar.gz"
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("release: ", err)
	}
}

func run() error {
	var r release
	flag.StringVar(&r.version, "version", "", "version, without the leading v")
	flag.StringVar(&r.revision, "revision", "", "commit")
	flag.StringVar(&r.ldflags, "ldflags", "", "linker flags that stamp the binary")
	flag.StringVar(&r.dir, "out", "dist", "directory to write to")
	flag.StringVar(&r.downloads, "download-url", "", "URL under which the archives will be published")
	epoch := flag.Int64("epoch", 0, "time of the commit, in Unix seconds")
	list := flag.String("platforms", "", "OS/ARCH pairs, separated by spaces")
	image := flag.String("image", "", "build images of this repository instead of archives")
	flag.Parse()
	r.time = time.Unix(*epoch, 0).UTC()

	platforms, err := parsePlatforms(*list)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return err
	}
	if *image != "" {
		err = r.writeImages(platforms, *image)
	} else {
		err = r.writeArchives(platforms)
	}
	if err != nil {
		return err
	}
	return r.writeChecksums()
}

func parsePlatforms(list string) ([]platform, error) {
	var platforms []platform
	for pair := range strings.FieldsSeq(list) {
		system, arch, ok := strings.Cut(pair, "/")
		if !ok {
			return nil, fmt.Errorf("platform %q is not of the form linux/amd64", pair)
		}
		platforms = append(platforms, platform{system, arch})
	}
	if len(platforms) == 0 {
		return nil, errors.New("name at least one platform")
	}
	return platforms, nil
}

// contents builds the static binary and returns it with the licence.
func (r release) contents(p platform) ([]file, error) {
	scratch, err := os.MkdirTemp("", "holdpoint-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	name := p.program()
	path := filepath.Join(scratch, name)
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w "+r.ldflags, "-o", path, mainPackage)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("go build: %w", err)
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	licence, err := os.ReadFile("LICENSE")
	return []file{{name, 0o755, binary}, {"LICENSE", 0o644, licence}}, err
}

func (r release) fileName(p platform, suffix string) string {
	return fmt.Sprintf("holdpoint_%s_%s_%s%s", r.version, p.os, p.arch, suffix)
}

// announce logs the path of a file that is about to be written, and returns it.
func (r release) announce(name string) string {
	path := filepath.Join(r.dir, name)
	log.Print(path)
	return path
}

// writeChecksums covers this version's files, whichever run wrote them.
func (r release) writeChecksums() error {
	entries, err := os.ReadDir(r.dir)
	if err != nil {
		return err
	}
	var sums []byte
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, "holdpoint_"+r.version+"_") && name != "holdpoint-"+r.version+".tgz" {
			continue
		}
		content, err := os.ReadFile(filepath.Join(r.dir, name))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
	}
	return os.WriteFile(filepath.Join(r.dir, "checksums.txt"), sums, 0o644)
}
