package e2e

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/holdpoint/holdpoint/test/lab"
)

// faultProxy stands between Holdpoint and the lab's API server, speaking
// HTTP/2 as that does, and misbehaves on request.
type faultProxy struct {
	kubeconfig string
	upstream   http.Handler

	mu sync.Mutex
	// intercept, if set, answers the requests for which it returns true.
	intercept func(http.ResponseWriter, *http.Request) bool
	// current ends when intercept changes, and the requests in flight with it.
	current context.Context
	cut     context.CancelFunc
	silent  bool
	conns   []*muteConn
}

func startFaultProxy(t *testing.T, c *lab.Cluster, user lab.User) *faultProxy {
	t.Helper()
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		t.Fatal(err)
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	if err != nil {
		t.Fatal(err)
	}
	quiet := log.New(io.Discard, "", 0)
	p := &faultProxy{upstream: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, FlushInterval: -1, ErrorLog: quiet,
	}}
	p.current, p.cut = context.WithCancel(t.Context())

	server := httptest.NewUnstartedServer(p)
	server.EnableHTTP2, server.Config.ErrorLog, server.Listener = true, quiet, muteListener{server.Listener, p}
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})

	config, err := clientcmd.LoadFromFile(user.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	for _, cluster := range config.Clusters {
		cluster.Server, cluster.CertificateAuthority = server.URL, ""
		cluster.CertificateAuthorityData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	}
	content, err := clientcmd.Write(*config)
	if err != nil {
		t.Fatal(err)
	}
	p.kubeconfig = lab.WriteFile(t, "kubeconfig", string(content))
	return p
}

func (p *faultProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	intercept, current := p.intercept, p.current
	p.mu.Unlock()
	if intercept != nil && intercept(w, r) {
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(current, cancel)()
	p.upstream.ServeHTTP(w, r.WithContext(ctx))
}

// misbehave breaks off the open watches, and lets intercept have what follows.
func (p *faultProxy) misbehave(t *testing.T, intercept func(http.ResponseWriter, *http.Request) bool) (heal func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
	p.intercept = intercept
	p.current, p.cut = context.WithCancel(t.Context())
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.intercept = nil
	}
}

func failureStatus(code int, reason metav1.StatusReason) metav1.Status {
	return metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: http.StatusText(code),
	}
}

// refuse answers every request as an API server in trouble would.
func (p *faultProxy) refuse(t *testing.T, code int, reason metav1.StatusReason) (heal func()) {
	return p.misbehave(t, func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Type", "application/json")
		if code == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1")
		}
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(failureStatus(code, reason))
		return true
	})
}

// expireWatches keeps every request waiting until heal. The watches that wanted
// to resume then learn that their history is gone, and are counted.
func (p *faultProxy) expireWatches(t *testing.T, expired *atomic.Int32) (heal func()) {
	released := make(chan struct{})
	p.misbehave(t, func(w http.ResponseWriter, r *http.Request) bool {
		select {
		case <-released:
		case <-r.Context().Done():
			return true
		}
		query := r.URL.Query()
		if !query.Has("watch") || query.Has("sendInitialEvents") || query.Get("resourceVersion") == "" {
			return false
		}
		expired.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"type": "ERROR", "object": failureStatus(http.StatusGone, metav1.StatusReasonExpired)})
		return true
	})
	return func() { close(released) }
}

// silence drops every byte and closes nothing, as a firewall that has lost its
// state does. After heal new connections work, and the old ones stay dead.
func (p *faultProxy) silence() (heal func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.silent = true
	for _, conn := range p.conns {
		conn.muted.Store(true)
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.silent = false
	}
}

type muteListener struct {
	net.Listener
	proxy *faultProxy
}

func (l muteListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.proxy.mu.Lock()
	defer l.proxy.mu.Unlock()
	wrapped := &muteConn{Conn: conn}
	wrapped.muted.Store(l.proxy.silent)
	l.proxy.conns = append(l.proxy.conns, wrapped)
	return wrapped, nil
}

type muteConn struct {
	net.Conn
	muted atomic.Bool
}

func (c *muteConn) Read(p []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(p); err != nil || !c.muted.Load() {
			return n, err
		}
	}
}

func (c *muteConn) Write(p []byte) (int, error) {
	if c.muted.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}
