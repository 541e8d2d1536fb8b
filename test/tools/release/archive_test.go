package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"testing"
	"time"
)

// The end-to-end tests unpack only the host's archive, which is never a zip.
func TestZipUnpacks(t *testing.T) {
	packed, err := packZip([]file{{"holdpoint.exe", 0o755, []byte("program")}}, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(archive, "holdpoint.exe"); string(content) != "program" {
		t.Errorf("unpacked %q: %v", content, err)
	}
}
