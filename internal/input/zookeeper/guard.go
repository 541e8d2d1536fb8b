package zookeeper

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/holdpoint/holdpoint/internal/input/probe"
)

// The sizes of ZooKeeper's wire format, in bytes.
const (
	intSize = 4
	// replyHeaderSize is an xid, a zxid and an error code. A handshake's fixed
	// part (version, timeout, session) is as long.
	replyHeaderSize = 16
	statSize        = 68
	maxFrame        = 64 << 10
)

// The requests that may be sent. None of them changes a znode.
const (
	opGetData = 4
	opSync    = 9
	opPing    = 11
	opClose   = -11
)

const (
	// minTimeoutMillis keeps a server from having itself pinged in a tight loop.
	minTimeoutMillis = 100
	// codeAuthRequired is the reply of a server that insists on SASL.
	codeAuthRequired = -124
)

var (
	errNotARead = errors.New("refusing to send a request that is not a read")
)

// guard stands between the client library and a server. The library believes
// every length that it is sent: a short frame or a zero timeout panics in a
// goroutine of its own, and an HTTP reply makes it allocate a gigabyte. So it
// is shown only whole frames that are well-formed replies to its own requests.
type guard struct {
	net.Conn

	// unread is the rest of a checked frame. Like welcomed, only Read uses it.
	unread   bytes.Reader
	welcomed bool

	mu      sync.Mutex
	greeted bool
	pending []request
	failed  error
}

type request struct{ xid, op int32 }

// Write notes each request, which the library writes in one piece.
func (g *guard) Write(frame []byte) (int, error) {
	if g.takeGreeting() {
		n, err := g.Conn.Write(withReadOnlyFlag(frame))
		return min(n, len(frame)), g.fail(err)
	}
	if err := g.note(frame); err != nil {
		return 0, g.fail(err)
	}
	n, err := g.Conn.Write(frame)
	return n, g.fail(err)
}

// takeGreeting is true once, for the request that opens the session.
func (g *guard) takeGreeting() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	first := !g.greeted
	g.greeted = true
	return first
}

// withReadOnlyFlag adds the field that ZooKeeper 3.4 put at the end of the
// greeting. The library leaves it out, so the server would log a warning about an
// old client at each probe. It is false, as a server without a quorum must not answer.
func withReadOnlyFlag(greeting []byte) []byte {
	body := append(slices.Clone(greeting[intSize:]), 0)
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

func (g *guard) note(frame []byte) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(frame) < 3*intSize {
		return errNotARead
	}
	r := request{xid: int32At(frame, intSize), op: int32At(frame, 2*intSize)}
	if r.op != opGetData && r.op != opSync && r.op != opPing && r.op != opClose {
		return errNotARead
	}
	g.pending = append(g.pending, r)
	return nil
}

func (g *guard) Read(p []byte) (int, error) {
	if g.unread.Len() == 0 {
		frame, err := g.nextFrame()
		if err != nil {
			return 0, g.fail(err)
		}
		g.unread.Reset(frame)
	}
	return g.unread.Read(p)
}

// nextFrame returns a checked frame, with its length in front.
func (g *guard) nextFrame() ([]byte, error) {
	frame := make([]byte, intSize)
	if _, err := io.ReadFull(g.Conn, frame); err != nil {
		return nil, err
	}
	length := int32At(frame, 0)
	if length < replyHeaderSize || length > maxFrame {
		return nil, fmt.Errorf("%w: a frame of %d bytes", errMalformed, length)
	}
	frame = append(frame, make([]byte, length)...)
	body := frame[intSize:]
	if _, err := io.ReadFull(g.Conn, body); err != nil {
		return nil, err
	}
	if !g.welcomed {
		g.welcomed = true
		return frame, checkHandshake(body)
	}
	return frame, g.checkReply(body)
}

func checkHandshake(body []byte) error {
	timeout, session := int32At(body, intSize), binary.BigEndian.Uint64(body[2*intSize:])
	if timeout < minTimeoutMillis || session == 0 || !holdsBuffer(body[replyHeaderSize:], 0) {
		return fmt.Errorf("%w: a bad handshake", errMalformed)
	}
	return nil
}

func (g *guard) checkReply(body []byte) error {
	op, asked := g.answer(int32At(body, 0))
	code, payload := int32At(body, replyHeaderSize-intSize), body[replyHeaderSize:]
	switch {
	case !asked:
		// That includes watch events: no watch is ever set.
		return fmt.Errorf("%w: a reply to no request", errMalformed)
	case code == codeAuthRequired:
		return probe.ErrWantsCredentials
	case code != 0:
		return nil
	case op == opGetData && !holdsBuffer(payload, statSize),
		op == opSync && (!holdsBuffer(payload, 0) || int32At(payload, 0) < 0):
		return fmt.Errorf("%w: a length beyond the end of its frame", errMalformed)
	}
	return nil
}

// answer strikes a request off, and returns its operation.
func (g *guard) answer(xid int32) (op int32, asked bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.IndexFunc(g.pending, func(r request) bool { return r.xid == xid })
	if i < 0 {
		return 0, false
	}
	op = g.pending[i].op
	g.pending = slices.Delete(g.pending, i, i+1)
	return op, true
}

// holdsBuffer reports whether data is a length, that many bytes, and at least
// trailing more. The length -1 means null.
func holdsBuffer(data []byte, trailing int) bool {
	if len(data) < intSize+trailing {
		return false
	}
	length := int(int32At(data, 0))
	return length >= -1 && length <= len(data)-intSize-trailing
}

func int32At(data []byte, offset int) int32 { return int32(binary.BigEndian.Uint32(data[offset:])) }

// fail remembers the first error, and returns the one that it is given.
func (g *guard) fail(err error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failed = cmp.Or(g.failed, err)
	return err
}

// failure returns why the connection broke, or nil.
func (g *guard) failure() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.failed
}
