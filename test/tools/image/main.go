// Command image writes what the Dockerfile would build, as `docker save` would.
//
// ko cannot take its place: it needs a registry or a daemon for a base image, and
// always puts the program under /ko-app, while alerts tell people to run /holdpoint.
package main

import (
	"archive/tar"
	"bytes"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

type options struct {
	program, licence, arch        string
	repository, version, revision string
	// time stamps every file, so that the same commit gives the same bytes.
	time time.Time
	out  string
}

func main() {
	var o options
	flag.StringVar(&o.program, "program", "", "static Linux binary")
	flag.StringVar(&o.licence, "licence", "LICENSE", "licence to put beside it")
	flag.StringVar(&o.arch, "arch", "", "GOARCH of the binary")
	flag.StringVar(&o.repository, "repository", "", "name of the image")
	flag.StringVar(&o.version, "version", "", "version, without the leading v")
	flag.StringVar(&o.revision, "revision", "", "commit")
	flag.TextVar(&o.time, "time", time.Time{}, "time of the commit, in RFC 3339")
	flag.StringVar(&o.out, "out", "", "file to write")
	flag.Parse()
	log.SetFlags(0)
	if err := o.write(); err != nil {
		log.Fatal("image: ", err)
	}
}

func (o options) write() error {
	tag, err := name.NewTag(o.repository + ":" + o.version)
	if err != nil {
		return fmt.Errorf("name the image: %w", err)
	}
	layer, err := o.layer()
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, o.config())
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	return tarball.WriteToFile(o.out, tag, image)
}

func (o options) layer() (v1.Layer, error) {
	program, err := os.ReadFile(o.program)
	if err != nil {
		return nil, err
	}
	licence, err := os.ReadFile(o.licence)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, file := range []struct {
		name    string
		mode    int64
		content []byte
	}{
		{"holdpoint", 0o755, program},
		{"LICENSE", 0o644, licence},
		// A zip that arrives on standard input is kept here while it is read.
		{"tmp/", 0o1777, nil},
	} {
		header := &tar.Header{Name: file.name, Mode: file.mode, Size: int64(len(file.content)), ModTime: o.time}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(file.content); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}

func (o options) config() *v1.ConfigFile {
	return &v1.ConfigFile{
		OS:           "linux",
		Architecture: o.arch,
		Created:      v1.Time{Time: o.time.UTC()},
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			// A number, or the kubelet cannot verify runAsNonRoot.
			User:         "65532:65532",
			Entrypoint:   []string{"/holdpoint"},
			Cmd:          []string{"serve"},
			ExposedPorts: map[string]struct{}{"9762/tcp": {}},
			Labels: map[string]string{
				"org.opencontainers.image.title":    "Holdpoint",
				"org.opencontainers.image.licenses": "Apache-2.0",
				"org.opencontainers.image.version":  o.version,
				"org.opencontainers.image.revision": o.revision,
			},
		},
	}
}
