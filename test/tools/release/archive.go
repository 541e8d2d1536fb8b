package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"time"
)

type file struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// completionScripts returns what the program itself prints for each shell.
func completionScripts() ([]file, error) {
	scripts := []file{{name: "completions/holdpoint.bash", mode: 0o644}, {name: "completions/_holdpoint", mode: 0o644}}
	for i, shell := range []string{"bash", "zsh"} {
		// These are the release's own settings, so that nothing is compiled twice.
		run := exec.Command("go", "run", "-trimpath", mainPackage, "--completion-script-"+shell)
		run.Env, run.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		script, err := run.Output()
		if err != nil {
			return nil, fmt.Errorf("print the completion script for %s: %w", shell, err)
		}
		scripts[i].content = script
	}
	return scripts, nil
}

// writeArchives writes an archive for each platform, and the krew manifest that lists them.
func (r release) writeArchives(platforms []platform) error {
	completions, err := completionScripts()
	if err != nil {
		return err
	}
	for _, p := range platforms {
		if err := r.writeArchive(p, completions); err != nil {
			return fmt.Errorf("%s/%s: %w", p.os, p.arch, err)
		}
	}
	return r.writeKrewManifest(platforms)
}

func (r release) writeArchive(p platform, completions []file) error {
	files, err := r.contents(p)
	if err != nil {
		return err
	}
	pack := packTarGzip
	if p.os == "windows" {
		pack = packZip
	}
	archive, err := pack(append(files, completions...), r.time)
	if err != nil {
		return err
	}
	return os.WriteFile(r.announce(r.fileName(p, p.archiveSuffix())), archive, 0o644)
}

func packTarGzip(files []file, modified time.Time) ([]byte, error) {
	var buffer bytes.Buffer
	compressor := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(compressor)
	for _, f := range files {
		header := &tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.content)), ModTime: modified}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return buffer.Bytes(), err
}

func packZip(files []file, modified time.Time) ([]byte, error) {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return buffer.Bytes(), err
}
