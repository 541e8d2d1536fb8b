package dump

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// headBytes is how much of a file decides what it is.
const headBytes = 64 << 10

const tarBlock = 512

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
	case has(0, "\x28\xb5\x2f\xfd"), has(0, "\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame.
		return formatZstd
	}
	return formatText
}

// readStream unwraps whatever f is packed in, down to text.
func (r *reader) readStream(f file, stream io.Reader) error {
	in := bufio.NewReaderSize(&sticky{Reader: stream}, headBytes)
	head, _ := in.Peek(headBytes) // The next read repeats the error, at its line.
	kind, wantedBefore := formatOf(head), r.wanted
	fault := at(Position{File: f.name}, r.readFormat(f, kind, in))
	// A text decides for itself, and an archive of wanted objects must be whole.
	if kind == formatText || r.wanted > wantedBefore {
		return fault
	}
	return r.deferFault(f, unknownKinds, fault)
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
	case formatXZ:
		plain, err := newXZReader(in)
		if err != nil {
			return err
		}
		return r.readCompressed(f, plain)
	case formatZstd:
		plain, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
		if err != nil {
			return err
		}
		defer plain.Close()
		return r.readCompressed(f, plain)
	case formatTar:
		return r.readTars(f, in)
	default:
		return r.readZipStream(f, in)
	}
}

func (r *reader) readCompressed(f file, plain io.Reader) error {
	f.layers++
	if !hasDumpSuffix(f.base) {
		f.base = f.stem()
	}
	return r.readStream(f, counted{plain, r.meter.addExpanded})
}

// readTars reads archives that follow one another, as `cat a.tgz b.tgz` leaves
// them. Reading to the end also reaches the checksum of the compression.
func (r *reader) readTars(f file, in *bufio.Reader) error {
	for {
		if err := r.readTar(f, in); err != nil {
			return err
		}
		if err := skipZeros(in); err != nil {
			return ignoreEOF(err)
		}
		if head, _ := in.Peek(tarBlock); formatOf(head) != formatTar {
			return errJoined
		}
	}
}

// skipZeros moves past the padding at the end of an archive.
func skipZeros(in *bufio.Reader) error {
	for {
		c, err := in.ReadByte()
		if err != nil {
			return err
		}
		if c != 0 {
			return in.UnreadByte()
		}
	}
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
			if consumed-before < tarBlock {
				return errCutShort
			}
			return nil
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

// member describes an entry of an archive, if it is worth opening. Its name is
// only ever printed: nothing is unpacked.
func (r *reader) member(archive file, name string) (file, bool) {
	parts := strings.Split(strings.ReplaceAll(name, `\`, "/"), "/")
	base := parts[len(parts)-1]
	member := file{name: archive.name + "!" + name, path: archive.path + "/" + strings.Join(parts, "/"), base: base, layers: archive.layers + 1}
	r.layout.note(member)
	// Folders above the dump may be hidden ones, as in home/me/.cache/dump.
	isPassedOver := func(folder string) bool { return folder == "__MACOSX" || folder == ".git" || folder == insightsFolder }
	if isHidden(base) || isBystander(base) || slices.ContainsFunc(parts, isPassedOver) {
		r.summary.SkippedFiles++
		return file{}, false
	}
	return member, true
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
