package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"time"
)

type file struct {
	name    string
	mode    fs.FileMode
	content []byte
}

func (r release) writeArchive(p platform) error {
	files, err := r.contents(p)
	if err != nil {
		return err
	}
	pack, suffix := packTarGzip, ".tar.gz"
	if p.os == "windows" {
		pack, suffix = packZip, ".zip"
	}
	archive, err := pack(files, r.time)
	if err != nil {
		return err
	}
	return os.WriteFile(r.path(p, suffix), archive, 0o644)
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
