package dump

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

const spoolMemory = 8 << 20

// spool holds bytes that are needed later: in memory while they are few, then
// in a temporary file.
type spool struct {
	buffer []byte
	file   *os.File
	size   int64
}

func (s *spool) Write(p []byte) (int, error) {
	s.buffer = append(s.buffer, p...)
	s.size += int64(len(p))
	if len(s.buffer) < spoolMemory {
		return len(p), nil
	}
	return len(p), s.flush()
}

func (s *spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "holdpoint-"); err != nil {
			return fmt.Errorf("this input needs a temporary file; set TMPDIR to a writable folder: %w", err)
		}
		// Where the system allows it, even a killed process leaves nothing behind.
		_ = os.Remove(s.file.Name())
	}
	_, err = s.file.Write(s.buffer)
	s.buffer = s.buffer[:0]
	return err
}

// content returns everything written so far.
func (s *spool) content() (*io.SectionReader, error) {
	if s.file == nil {
		return io.NewSectionReader(bytes.NewReader(s.buffer), 0, s.size), nil
	}
	return io.NewSectionReader(s.file, 0, s.size), s.flush()
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
