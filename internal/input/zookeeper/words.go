package zookeeper

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// The client library's own four-letter words have no size limit, take no
// dialer, and cannot parse the replies of ZooKeeper 3.7 or later.

const (
	// maxReply allows for mntr, which has several lines for each top-level znode.
	maxReply = 4 << 20
	maxLine  = 16 << 10
	// maxServers is the range of IDs that ZooKeeper documents.
	maxServers = 255
)

var (
	errMalformed      = errors.New("malformed reply")
	errNotWhitelisted = errors.New("the command is not in the whitelist")
)

// ask sends a four-letter word and parses the reply.
func ask[T any](ctx context.Context, p *Prober, address netip.AddrPort, word string, parse func(io.Reader) (T, error)) (T, error) {
	var none T
	conn, hangUp, err := p.dial(ctx, address)
	if err != nil {
		return none, err
	}
	defer hangUp()
	if _, err := io.WriteString(conn, word); err != nil {
		return none, err
	}
	return parse(conn)
}

// eachLine reads a reply to its end, so that the server has no broken
// connection to log, but keeps only one line of it in memory.
func eachLine(reply io.Reader, visit func(line string)) error {
	limited := &io.LimitedReader{R: reply, N: maxReply}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		line := strings.TrimSpace(lines.Text())
		if strings.HasSuffix(line, "is not executed because it is not in the whitelist.") {
			return errNotWhitelisted
		}
		visit(line)
	}
	switch {
	case limited.N == maxReply:
		return cmp.Or(lines.Err(), io.EOF)
	case limited.N == 0, errors.Is(lines.Err(), bufio.ErrTooLong):
		return fmt.Errorf("%w: too long", errMalformed)
	}
	return lines.Err()
}

// parseMode reads the reply to srvr. Unlike ruok, it depends on the quorum.
func parseMode(reply io.Reader) (pravega.Mode, error) {
	mode := pravega.ModeUnknown
	err := eachLine(reply, func(line string) {
		switch line {
		case "Mode: leader", "Mode: standalone":
			mode = pravega.ModeLeader
		case "Mode: follower":
			mode = pravega.ModeFollower
		case "Mode: observer":
			mode = pravega.ModeObserver
		// A member turns read-only when it has lost its quorum.
		case "This ZooKeeper instance is not currently serving requests", "Mode: read-only":
			mode = pravega.ModeNotServing
		}
	})
	switch {
	case err != nil:
		return pravega.ModeUnknown, err
	case mode == pravega.ModeUnknown:
		return mode, fmt.Errorf("%w: no mode", errMalformed)
	}
	return mode, nil
}

// parseServers reads the membership from the reply to conf, or from the znode
// /zookeeper/config. The version comes last, and shows that none was cut off.
func parseServers(reply io.Reader) ([]pravega.Server, error) {
	var servers []pravega.Server
	complete, valid := false, true
	err := eachLine(reply, func(line string) {
		key, value, _ := strings.Cut(line, "=")
		digits, isServer := strings.CutPrefix(key, "server.")
		if !isServer {
			complete = complete || key == "version"
			return
		}
		id, err := strconv.ParseUint(digits, 10, 31)
		complete, valid = false, valid && err == nil && len(servers) < maxServers
		if peer, _, _ := strings.Cut(value, ";"); valid {
			servers = append(servers, pravega.Server{ID: int(id), Observer: strings.HasSuffix(peer, ":observer")})
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(servers, func(a, b pravega.Server) int { return cmp.Compare(a.ID, b.ID) })
	count := len(servers)
	servers = slices.CompactFunc(servers, func(a, b pravega.Server) bool { return a.ID == b.ID })
	if !complete || !valid || count == 0 || len(servers) < count {
		return nil, fmt.Errorf("%w: no complete membership", errMalformed)
	}
	return servers, nil
}

// parseFollowers reads from a leader's reply to mntr how many follow it.
func parseFollowers(reply io.Reader) (int, error) {
	var value string
	err := eachLine(reply, func(line string) {
		if rest, found := strings.CutPrefix(line, "zk_synced_followers\t"); found {
			value = rest
		}
	})
	if err != nil {
		return 0, err
	}
	// With its Prometheus metrics provider, which pravega's operator always
	// enables, ZooKeeper prints every number as a float.
	followers, err := strconv.ParseUint(strings.TrimSuffix(value, ".0"), 10, 8)
	if err != nil {
		return 0, fmt.Errorf("%w: no count of followers", errMalformed)
	}
	return int(followers), nil
}
