package zookeeper

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/holdpoint/holdpoint/internal/input/probe"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

const codeNoNode, codeNoAuth = -101, -102

func ints(values ...int32) []byte {
	encoded, _ := binary.Append(nil, binary.BigEndian, values)
	return encoded
}

func framed(parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(ints(int32(len(body))), body...)
}

func buffer(text string) []byte { return framed([]byte(text)) }

func handshake(timeout, session, passwordLength int32) []byte {
	return framed(ints(0, timeout, 0, session, passwordLength), make([]byte, 16))
}

func reply(xid, code int32, payload ...[]byte) []byte {
	return framed(ints(xid, 0, 1, code), slices.Concat(payload...))
}

// script is a server that answers each request with the next of some replies,
// whatever they are, and then hangs up.
func script(replies ...[]byte) func(net.Conn) {
	return func(conn net.Conn) {
		defer conn.Close()
		for _, r := range replies {
			if _, err := conn.Read(make([]byte, 1024)); err != nil {
				return
			}
			if _, err := conn.Write(r); err != nil {
				return
			}
		}
	}
}

// piped returns a dialer that reaches a function in this process, and no socket.
func piped(serve func(net.Conn)) func(context.Context, string, string) (net.Conn, error) {
	return func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go serve(server)
		return client, nil
	}
}

// readFrom reads the znodes from a scripted server, through the real library.
// The bubble fails the test if a goroutine is left over.
func readFrom(t *testing.T, replies ...[]byte) (znodes pravega.Znodes, err error) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), probe.DefaultTimeout)
		defer cancel()
		p := NewProber(probe.Options{Dial: piped(script(replies...))})
		err = p.inSession(ctx, netip.MustParseAddrPort("127.0.0.1:2181"), func(s *zk.Conn) (err error) {
			znodes, err = readZnodes(s, "/zookeeper-operator/zk")
			return err
		})
	})
	runtime.ReadMemStats(&after)
	// The library takes 1.5 MiB for each session.
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 16<<20 {
		t.Errorf("allocated %d MiB", allocated>>20)
	}
	return znodes, err
}

func TestBadRepliesAreNeverAnAbsentZnode(t *testing.T) {
	welcome, synced, stat := handshake(10000, 1, 16), reply(1, 0, buffer("/")), make([]byte, statSize)
	for name, tt := range map[string]struct {
		replies [][]byte
		want    error
	}{
		"HTTP":                    {[][]byte{[]byte(httpReply)}, errMalformed},
		"negative frame":          {[][]byte{ints(-1)}, errMalformed},
		"zero timeout":            {[][]byte{handshake(0, 1, 16)}, errMalformed},
		"negative timeout":        {[][]byte{handshake(-5, 1, 16)}, errMalformed},
		"no session":              {[][]byte{handshake(10000, 0, 16)}, errMalformed},
		"huge password":           {[][]byte{handshake(10000, 1, 1<<29)}, errMalformed},
		"half a handshake":        {[][]byte{welcome[:10]}, io.ErrUnexpectedEOF},
		"no handshake":            {[][]byte{nil}, io.EOF},
		"short frame":             {[][]byte{welcome, framed(ints(1))}, errMalformed},
		"huge frame":              {[][]byte{welcome, ints(maxFrame + 1)}, errMalformed},
		"watch event":             {[][]byte{welcome, reply(-1, 0, ints(1, 3, 1<<29))}, errMalformed},
		"unasked ping":            {[][]byte{welcome, reply(-2, 0)}, errMalformed},
		"another request's reply": {[][]byte{welcome, reply(7, codeNoNode)}, errMalformed},
		"null path":               {[][]byte{welcome, reply(1, 0, ints(-1))}, errMalformed},
		"huge path":               {[][]byte{welcome, reply(1, 0, ints(1<<29))}, errMalformed},
		"huge data":               {[][]byte{welcome, synced, reply(2, 0, ints(1<<29), stat)}, errMalformed},
		"no stat":                 {[][]byte{welcome, synced, reply(2, 0, buffer("CLUSTER_SIZE=3"))}, errMalformed},
		"failed sync":             {[][]byte{welcome, reply(1, codeNoNode), reply(2, codeNoNode), reply(3, codeNoNode)}, zk.ErrNoNode},
		"SASL required":           {[][]byte{welcome, reply(1, codeAuthRequired)}, probe.ErrWantsCredentials},
		"ACL on the parent":       {[][]byte{welcome, synced, reply(2, codeNoNode), reply(3, codeNoAuth), reply(4, 0)}, zk.ErrNoAuth},
		"cut off after the child": {[][]byte{welcome, synced, reply(2, codeNoNode), nil}, io.EOF},
		"half a frame":            {[][]byte{welcome, synced, ints(100, 2)}, io.ErrUnexpectedEOF},
	} {
		t.Run(name, func(t *testing.T) {
			znodes, err := readFrom(t, tt.replies...)
			if znodes.State != pravega.ZnodesUnknown || !errors.Is(err, tt.want) {
				t.Errorf("got %+v, %v; want nothing known, %v", znodes, err, tt.want)
			}
		})
	}
}

// Left to itself, the library would wait over a minute for the first, and for
// ever for the second.
func TestAHandshakeThatStopsEndsAtTheDeadline(t *testing.T) {
	for _, sent := range []int{0, 10} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), probe.DefaultTimeout)
			defer cancel()
			p := NewProber(probe.Options{Dial: piped(func(conn net.Conn) {
				_, _ = conn.Read(make([]byte, 1024))
				_, _ = conn.Write(handshake(10000, 1, 16)[:sent])
				frozen(conn)
			})})
			began := time.Now()
			err := p.inSession(ctx, netip.MustParseAddrPort("127.0.0.1:2181"), func(s *zk.Conn) error {
				_, err := readZnodes(s, "/zookeeper-operator/zk")
				return err
			})
			// The library takes up to two seconds to wind down.
			if took := time.Since(began); err == nil || took > probe.DefaultTimeout+2*time.Second {
				t.Errorf("after %d bytes: got %v in %s", sent, err, took)
			}
		})
	}
}

func TestALongZnodeIsCutSoThatItCannotPassForASize(t *testing.T) {
	data := "CLUSTER_SIZE=3" + strings.Repeat(" ", 10000) + "x"
	znodes, err := readFrom(t, handshake(10000, 1, 16), reply(1, 0, buffer("/")), reply(2, 0, buffer(data), make([]byte, statSize)), reply(3, 0))
	if want := data[:maxData] + "..."; err != nil || znodes.Data != want {
		t.Errorf("got %q, %v; want %q", znodes.Data, err, want)
	}
}

func TestTheGuardLetsNoWriteThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var received bytes.Buffer
		p := NewProber(probe.Options{Dial: piped(func(conn net.Conn) {
			_, _ = conn.Read(make([]byte, 1024))
			_, _ = conn.Write(handshake(10000, 1, 16))
			_, _ = received.ReadFrom(conn)
		})})
		err := p.inSession(t.Context(), netip.MustParseAddrPort("127.0.0.1:2181"), func(s *zk.Conn) error { return s.Delete("/data", -1) })
		synctest.Wait()
		if !errors.Is(err, errNotARead) || received.Len() > 0 {
			t.Errorf("got %v, and the server received %q", err, &received)
		}
	})
}

func FuzzGuard(f *testing.F) {
	welcome, synced, stat := handshake(10000, 1, 16), reply(1, 0, buffer("/")), make([]byte, statSize)
	f.Add(welcome, synced, reply(2, 0, buffer("CLUSTER_SIZE=3"), stat), reply(3, 0))
	f.Add(welcome, synced, reply(2, codeNoNode), reply(3, 0, ints(-1), stat))
	f.Add(handshake(minTimeoutMillis, 1, -1), reply(-2, 0), framed(ints(1)), []byte(httpReply))
	f.Fuzz(func(t *testing.T, first, second, third, fourth []byte) {
		znodes, err := readFrom(t, first, second, third, fourth)
		if (znodes.State == pravega.ZnodesUnknown) != (err != nil) || len(znodes.Data) > maxData+len("...") {
			t.Errorf("got %+v with error %v", znodes, err)
		}
	})
}
