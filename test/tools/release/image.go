package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func (r release) writeImages(platforms []platform, repository string) error {
	for _, p := range platforms {
		if err := r.writeImage(p, repository); err != nil {
			return fmt.Errorf("%s/%s: %w", p.os, p.arch, err)
		}
	}
	return nil
}

// writeImage writes what the Dockerfile would build, as `docker save` would.
func (r release) writeImage(p platform, repository string) error {
	if p.os != "linux" {
		return errors.New("images are for Linux only")
	}
	tag, err := name.NewTag(repository + ":" + r.version)
	if err != nil {
		return fmt.Errorf("name the image: %w", err)
	}
	files, err := r.contents(p)
	if err != nil {
		return err
	}
	packed, err := packTarGzip(append(files, scratchFolder()), r.time)
	if err != nil {
		return err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil })
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, r.imageConfig(p))
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	return tarball.WriteToFile(r.announce(r.fileName(p, ".image.tar")), tag, image)
}

// scratchFolder is where a zip that arrives on standard input is kept while it is read.
func scratchFolder() file { return file{name: "tmp/", mode: 0o1777} }

func (r release) imageConfig(p platform) *v1.ConfigFile {
	return &v1.ConfigFile{
		OS:           p.os,
		Architecture: p.arch,
		Created:      v1.Time{Time: r.time},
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
				"org.opencontainers.image.version":  r.version,
				"org.opencontainers.image.revision": r.revision,
			},
		},
	}
}
