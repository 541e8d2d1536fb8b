package dump

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
)

// headBytes is how much of a file decides what it is.
const headBytes = 64 << 10

type format string

const (
	formatText  format = ""
	formatGzip  format = "gzip"
	formatBzip2 format = "bzip2"
	formatZip   format = "zip"
	formatTar   format = "tar"
	formatXZ    format = "xz"
	formatZstd  format = "zstd"
)

// formatOf goes by content, since names lie and standard input has none.
func formatOf(head []byte) format {
	has := func(offset int, magic string) bool {
		return len(head) > offset && bytes.HasPrefix(head[offset:], []byte(magic))
	}
	switch {
	case has(0, "\x1f\x8b"):
		return formatGzip
	case has(0, "BZh") && has(4, "1AY&SY"):
		return formatBzip2
	case has(0, "PK\x03\x04"), has(0, "PK\x05\x06"):
		return formatZip
	case has(257, "ustar\x00"), has(257, "ustar  \x00"):
		return formatTar
	case has(0, "\xfd7zXZ\x00"):
		return formatXZ
	case has(0, "\x28\xb5\x2f\xfd"):
		return formatZstd
	}
	return formatText
}

// readStream unwraps whatever f is packed in, down to text.
func (r *reader) readStream(f file, stream io.Reader) error {
	in := bufio.NewReaderSize(&sticky{Reader: stream}, headBytes)
	head, _ := in.Peek(headBytes) // The next read repeats the error, at its line.
	return at(Position{File: f.name}, r.readFormat(f, formatOf(head), in))
}

func (r *reader) readFormat(f file, kind format, in *bufio.Reader) error {
	if kind != formatText && f.layers >= maxArchiveNesting {
		return errLayers
	}
	switch kind {
	case formatText:
		return r.readText(f, in)
	case formatGzip:
		plain, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		return r.readCompressed(f, plain)
	case formatBzip2:
		return r.readCompressed(f, bzip2.NewReader(in))
	case formatTar:
		return r.readTar(f, in)
	case formatZip:
		return r.readZipStream(f, in)
	default:
		if f.named || hasDumpSuffix(strings.TrimSuffix(f.base, path.Ext(f.base))) {
			return fmt.Errorf("%[1]s compression is not supported; pipe it in with `%[1]s -dc FILE | holdpoint check -f -`", kind)
		}
		r.summary.SkippedFiles++
		return nil
	}
}

func (r *reader) readCompressed(f file, plain io.Reader) error {
	f.layers++
	if !hasDumpSuffix(f.base) {
		f.base = strings.TrimSuffix(f.base, path.Ext(f.base))
	}
	return r.readStream(f, counted{plain, r.meter.addExpanded})
}

func (r *reader) readTar(f file, in io.Reader) error {
	// archive/tar takes a cut between two members for the end, so see to it
	// that the closing blocks were there.
	var consumed int
	archive := tar.NewReader(counted{in, func(n int) error { consumed += n; return nil }})
	for {
		before := consumed
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			const block = 512
			if consumed-before < block {
				return errCutShort
			}
			_, err = io.Copy(io.Discard, in) // Reach the checksum of the compression around it.
			return err
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if member, ok := r.member(f, header.Name); ok {
			// A sparse member expands without any compression.
			if err := r.readStream(member, counted{archive, r.meter.addExpanded}); err != nil {
				return err
			}
		}
		if _, err := io.Copy(io.Discard, counted{archive, r.meter.addExpanded}); err != nil {
			return err
		}
	}
}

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

// member describes an entry of an archive, if it is worth opening. Its name is
// only ever printed: nothing is unpacked.
func (r *reader) member(archive file, name string) (file, bool) {
	parts := strings.Split(strings.ReplaceAll(name, `\`, "/"), "/")
	base := parts[len(parts)-1]
	// Folders above the dump may be hidden ones, as in home/me/.cache/dump.
	if isHidden(base) || isBystander(base) || slices.Contains(parts, "__MACOSX") || slices.Contains(parts, ".git") {
		r.summary.SkippedFiles++
		return file{}, false
	}
	return file{name: archive.name + "!" + name, base: base, layers: archive.layers + 1}, true
}

// sticky repeats its first error, which bufio.Reader reports only once.
type sticky struct {
	io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.Reader.Read(p)
	}
	return n, s.err
}
