package dump

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
)

// zipSize returns the size of a zip archive that can be read in place.
func zipSize(in *os.File) (int64, bool) {
	info, err := in.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	var magic [4]byte
	_, err = in.ReadAt(magic[:], 0)
	return info.Size(), err == nil && formatOf(magic[:]) == formatZip
}

// readZipStream sets a zip archive aside first, since its index comes last.
func (r *reader) readZipStream(f file, in io.Reader) error {
	var copied spool
	defer copied.close()
	if _, err := io.Copy(&copied, in); err != nil {
		return err
	}
	content, err := copied.content()
	if err != nil {
		return err
	}
	return r.readZip(f, content, content.Size())
}

func (r *reader) readZip(f file, in io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(in, size)
	if errors.Is(err, zip.ErrFormat) {
		return fmt.Errorf("the zip archive has no index: %w", errCutShort)
	}
	if err != nil {
		return err
	}
	if !isOneZip(in, size, archive) {
		return errJoined
	}
	for _, entry := range archive.File {
		if !entry.Mode().IsRegular() {
			continue
		}
		if member, ok := r.member(f, entry.Name); ok {
			if err := r.readZipEntry(member, entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) readZipEntry(member file, entry *zip.File) error {
	content, err := entry.Open()
	if err != nil {
		return at(Position{File: member.name}, err)
	}
	defer content.Close()
	return r.readStream(member, counted{content, r.meter.addExpanded})
}

// isOneZip reports whether the archive fills the file. Of two in one file,
// archive/zip sees only one. The record that ends an archive says where its
// index lies, counted from the archive's own start.
func isOneZip(in io.ReaderAt, size int64, archive *zip.Reader) bool {
	const endBytes, locatorBytes, zip64EndBytes = 22, 20, 56
	tail := make([]byte, min(size, 2*math.MaxUint16))
	tailStart := size - int64(len(tail))
	if _, err := in.ReadAt(tail, tailStart); ignoreEOF(err) != nil {
		return false
	}
	end := bytes.LastIndex(tail, []byte("PK\x05\x06"))
	if end < 0 || end+endBytes > len(tail) || len(bytes.TrimRight(tail, "\x00")) > end+endBytes+len(archive.Comment) {
		return false
	}
	order := binary.LittleEndian
	if locator := tail[max(end-locatorBytes, 0):]; hasPrefix(locator, "PK\x06\x07") {
		return order.Uint64(locator[8:])+zip64EndBytes+locatorBytes == uint64(tailStart)+uint64(end)
	}
	indexBytes, indexStart := order.Uint32(tail[end+12:]), order.Uint32(tail[end+16:])
	return int64(indexStart)+int64(indexBytes) == tailStart+int64(end)
}
