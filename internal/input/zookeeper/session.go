package zookeeper

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

const (
	// sessionTimeout is how long a server remembers a session that was cut off.
	sessionTimeout = 10 * time.Second
	// maxData is how much of a znode is kept: far more than a size needs.
	maxData = 64

	configZnode = "/zookeeper/config"
)

// inSession opens a session on one connection, calls use, and returns when
// the session is closed and the library's goroutines have ended.
func (p *Prober) inSession(ctx context.Context, address netip.AddrPort, use func(*zk.Conn) error) error {
	conn, hangUp, err := p.dial(ctx, address)
	if err != nil {
		return err
	}
	defer hangUp()
	guarded := &guard{Conn: conn}
	once := &singleUse{address: address.String(), conn: guarded}
	session, events, err := zk.Connect([]string{once.address}, sessionTimeout,
		zk.WithHostProvider(once), zk.WithDialer(once.dial), zk.WithLogger(silent{}), zk.WithMaxBufferSize(maxFrame))
	if err != nil {
		return err
	}
	if err = use(session); err != nil {
		// The library calls every failure of the connection "closed".
		err = cmp.Or(guarded.failure(), err)
	}
	session.Close()
	hangUp()
	for {
		if _, open := <-events; !open {
			return err
		}
	}
}

// readZnodes syncs first, since a follower may not have heard of a write yet.
// It uses Get throughout: Exists answers true along with some errors.
func readZnodes(session *zk.Conn, child string) (pravega.Znodes, error) {
	if _, err := session.Sync(child); err != nil {
		return pravega.Znodes{}, err
	}
	data, _, err := session.Get(child)
	if err == nil {
		return pravega.Znodes{State: pravega.ZnodesPresent, Data: excerpt(data)}, nil
	}
	if !errors.Is(err, zk.ErrNoNode) {
		return pravega.Znodes{}, err
	}
	switch _, _, err = session.Get(pravega.ParentZnode); {
	case err == nil:
		return pravega.Znodes{State: pravega.ZnodesParentOnly}, nil
	case errors.Is(err, zk.ErrNoNode):
		return pravega.Znodes{State: pravega.ZnodesAbsent}, nil
	}
	return pravega.Znodes{}, err
}

// excerpt marks the cut, so that what is left cannot pass for a valid size.
func excerpt(data []byte) string {
	if len(data) > maxData {
		return string(data[:maxData]) + "..."
	}
	return string(data)
}

// readServers is for a server that does not answer conf. It returns nil if
// the membership cannot be had this way either.
func readServers(session *zk.Conn) []pravega.Server {
	data, _, err := session.Get(configZnode)
	if err != nil {
		return nil
	}
	servers, _ := parseServers(bytes.NewReader(data))
	return servers
}

// singleUse is the library's source of hosts and connections. It has one of
// each, so the library neither resolves a name nor reconnects.
type singleUse struct {
	address string
	conn    net.Conn
}

func (*singleUse) Init([]string) error { return nil }
func (*singleUse) Len() int            { return 1 }
func (*singleUse) Connected()          {}

// Next tells the library when there is nothing left to try, which makes it
// fail the waiting requests and pause. It would otherwise spin.
func (s *singleUse) Next() (server string, retryStart bool) { return s.address, s.conn == nil }

func (s *singleUse) dial(string, string, time.Duration) (net.Conn, error) {
	conn := s.conn
	if conn == nil {
		return nil, net.ErrClosed
	}
	s.conn = nil
	return conn, nil
}

// silent drops the library's log, which it would write to standard error.
type silent struct{}

func (silent) Printf(string, ...any) {}
