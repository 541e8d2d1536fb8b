package lab

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"time"
)

// Ports come from below the ephemeral range, where the kernel never hands one
// to an outgoing connection while its server is starting or restarting.
const firstPort, lastPort = 15000, 32000

// Port reserves a TCP port on 127.0.0.1 until t ends. The reservation is a UDP
// socket of the same number, which labs in other processes respect too.
func Port(t T) int {
	t.Helper()
	var err error
	for range 1000 {
		port := firstPort + rand.IntN(lastPort-firstPort)
		var reservation io.Closer
		if reservation, err = reserve(t.Context(), loopback(port)); err == nil {
			t.Cleanup(func() { _ = reservation.Close() })
			return port
		}
	}
	t.Fatalf("no free port on 127.0.0.1: %v", err)
	return 0
}

// Address is [Port] as host:port.
func Address(t T) string {
	t.Helper()
	return loopback(Port(t))
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

func reserve(ctx context.Context, address string) (io.Closer, error) {
	var config net.ListenConfig
	reservation, err := config.ListenPacket(ctx, "udp", address)
	if err != nil {
		return nil, err
	}
	probe, err := config.Listen(ctx, "tcp", address)
	if err != nil {
		_ = reservation.Close()
		return nil, err
	}
	return reservation, probe.Close()
}

// LoopbackIP returns one of some sixteen million loopback addresses other than
// 127.0.x.x, so that servers standing in for pods can share a well-known port.
func LoopbackIP() string {
	octet := func() byte { return byte(1 + rand.IntN(254)) }
	return netip.AddrFrom4([4]byte{127, octet(), octet(), octet()}).String()
}

// Response is a complete answer to an HTTP request.
type Response struct {
	Code   int
	Header http.Header
	Body   string
}

// Get fetches url. A nil client is the default one.
func Get(ctx context.Context, client *http.Client, url string) (Response, error) {
	if client == nil {
		client = http.DefaultClient
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return Response{}, err
	}
	response, err := client.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Response{Code: response.StatusCode, Header: response.Header, Body: string(body)}, err
}

// Answers returns a check, for [Eventually] or [Process.WaitFor], that url
// answers 200. A nil client is the default one.
func Answers(ctx context.Context, client *http.Client, url string) func() error {
	return func() error {
		response, err := Get(ctx, client, url)
		if err == nil && response.Code != http.StatusOK {
			return fmt.Errorf("GET %s: %d %s", url, response.Code, response.Body)
		}
		return err
	}
}
