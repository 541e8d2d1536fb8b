package dump

import "io"

const progressStep = 1 << 20

// meter watches the bytes that flow through a Read: it reports progress, stops
// on cancellation and enforces the limit on expansion.
type meter struct {
	cancelled func() error
	report    func(stored int64)

	stored, expanded, reported int64
}

func (m *meter) addStored(n int) error {
	m.stored += int64(n)
	if m.stored-m.reported >= progressStep {
		m.reported = m.stored
		m.report(m.stored)
	}
	return m.cancelled()
}

func (m *meter) addExpanded(n int) error {
	m.expanded += int64(n)
	if m.expanded > freeExpansion+maxExpansionRatio*m.stored {
		return errExpands
	}
	return m.cancelled()
}

// counted passes the size of each read to add, which may fail it.
type counted struct {
	io.Reader
	add func(int) error
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if stop := c.add(n); stop != nil {
		return 0, stop
	}
	return n, err
}

// countedAt is counted for random access.
type countedAt struct {
	io.ReaderAt
	add func(int) error
}

func (c countedAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.ReaderAt.ReadAt(p, offset)
	if stop := c.add(n); stop != nil {
		return 0, stop
	}
	return n, err
}
