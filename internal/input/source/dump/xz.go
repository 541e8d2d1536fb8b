package dump

import (
	"bufio"
	"errors"
	"io"

	"github.com/ulikunitz/xz"
)

func newXZReader(in io.Reader) (io.Reader, error) {
	return xz.ReaderConfig{DictCap: maxWindowBytes}.NewReader(bufio.NewReader(&xzInput{Reader: in}))
}

// xzInput sees to it that the data ends with a stream's footer, since package
// xz takes a cut between two blocks for the end.
type xzInput struct {
	io.Reader
	// last holds the last two bytes that are not padding.
	last [2]byte
}

func (x *xzInput) Read(p []byte) (int, error) {
	n, err := x.Reader.Read(p)
	for _, c := range p[:n] {
		if c != 0 {
			x.last = [2]byte{x.last[1], c}
		}
	}
	if errors.Is(err, io.EOF) && string(x.last[:]) != "YZ" {
		return n, errCutShort
	}
	return n, err
}
