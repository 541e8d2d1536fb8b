// Package probe asks the members of stateful systems how they are. Tenants control these
// servers, so it trusts neither their addresses nor the bytes that come back. It only
// reads, sends no credentials, and keeps no connection between rounds.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// The defaults of [Options].
const (
	DefaultInterval = 10 * time.Second
	DefaultTimeout  = 5 * time.Second
)

// ErrWantsCredentials is the answer of a server that has a password.
var ErrWantsCredentials = errors.New("the server requires authentication")

// Options say where and how often to ask. The zero value is usable.
type Options struct {
	// AllowedCIDRs, if any, are the only ranges dialled. A loopback or link-local
	// address is dialled only within a range of its own kind. Flag is what sets them.
	AllowedCIDRs []netip.Prefix
	Flag         string
	// Interval is the time from one round of a workload to its next.
	Interval time.Duration
	// Timeout is the deadline for asking a member.
	Timeout time.Duration
	Logger  *slog.Logger
	// Dial replaces net.Dialer's DialContext. It is given only allowed addresses.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// WithDefaults returns the options with nothing left unset.
func (o Options) WithDefaults() Options {
	o.Interval, o.Timeout = cmp.Or(o.Interval, DefaultInterval), cmp.Or(o.Timeout, DefaultTimeout)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.Dial == nil {
		o.Dial = new(net.Dialer).DialContext
	}
	return o
}

// IsCurrent reports whether what was asked at some time can still be believed. It allows
// for a few rounds that were slow or had to wait their turn.
func (o Options) IsCurrent(asked time.Time) bool {
	return time.Since(asked) <= 3*(o.Interval+2*o.Timeout)
}

// AddressOf returns where to dial a pod, or why it must not be dialled.
func (o Options) AddressOf(pod *cluster.Pod, port int) (netip.AddrPort, error) {
	ip, err := netip.ParseAddr(pod.IP)
	switch {
	case pod.HostNetwork:
		return netip.AddrPort{}, errors.New("it uses the host's network")
	case err != nil || ip.Zone() != "":
		return netip.AddrPort{}, errors.New("it has no IP address")
	case port < 0 || port > math.MaxUint16:
		return netip.AddrPort{}, errors.New("its port is out of range")
	}
	ip = ip.Unmap()
	return netip.AddrPortFrom(ip, uint16(port)), o.permit(ip)
}

func (o Options) permit(ip netip.Addr) error {
	if local, isLocal := localRange(ip); isLocal {
		// A range as wide as 0.0.0.0/0 does not say that these are meant.
		if !slices.ContainsFunc(o.AllowedCIDRs, func(p netip.Prefix) bool { return p.Contains(ip) && p.Bits() >= local.Bits() }) {
			return fmt.Errorf("%s is a loopback or link-local address that %s does not list", ip, o.Flag)
		}
		return nil
	}
	if !ip.IsGlobalUnicast() {
		return fmt.Errorf("%s is not the address of one host", ip)
	}
	if len(o.AllowedCIDRs) > 0 && !slices.ContainsFunc(o.AllowedCIDRs, func(p netip.Prefix) bool { return p.Contains(ip) }) {
		return fmt.Errorf("%s is outside %s", ip, o.Flag)
	}
	return nil
}

// localRange returns the loopback or link-local range that holds an address.
// Those reach Holdpoint's own pod, its node and the cloud's metadata service.
func localRange(ip netip.Addr) (netip.Prefix, bool) {
	for _, text := range []string{"127.0.0.0/8", "169.254.0.0/16", "::1/128", "fe80::/10"} {
		if prefix := netip.MustParsePrefix(text); prefix.Contains(ip) {
			return prefix, true
		}
	}
	return netip.Prefix{}, false
}

// CloseWith has a connection end with ctx, which is the only deadline that no library
// can extend. The function that it returns closes it sooner.
func CloseWith(ctx context.Context, conn io.Closer) (hangUp func()) {
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	return func() {
		stop()
		_ = conn.Close()
	}
}

// Explain completes "pod x ..." for a question that failed, in words that stay the same
// from round to round and quote nothing from the server.
func (o Options) Explain(ctx context.Context, err error) string {
	netErr, isNetErr := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, ErrWantsCredentials):
		return "wants credentials, which Holdpoint never sends"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "refused the connection"
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return "has no route from here"
	case ctx.Err() != nil, errors.Is(err, context.DeadlineExceeded), isNetErr && netErr.Timeout():
		return "did not answer within " + o.Timeout.String()
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return "hung up without an answer"
	}
	return "could not be asked; --log.level=debug shows why"
}
