package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strconv"
	"sync"

	gorilla "github.com/gorilla/websocket"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport/websocket"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
)

// forwarder reaches pods as kubectl port-forward does.
type forwarder struct {
	config *rest.Config
	client kubeclient.Interface
	// allowed has, by namespace, whether the credentials have that right.
	allowed sync.Map
}

// ThroughAPIServer is the Route from outside the cluster. Unlike the API server's proxy, a
// forwarded port carries any protocol, and the pod sees nothing of the request that opened it.
func ThroughAPIServer(config *rest.Config, client kubeclient.Interface) Route {
	return (&forwarder{config: config, client: client}).connect
}

func (f *forwarder) connect(ctx context.Context, pod *cluster.Pod, address netip.AddrPort) (io.ReadWriteCloser, error) {
	if err := f.checkRight(ctx, pod.Namespace); err != nil {
		return nil, err
	}
	location := f.client.CoreV1().RESTClient().Get().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("portforward").Param("ports", strconv.Itoa(int(address.Port()))).URL()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	transport, holder, err := websocket.RoundTripperFor(f.config)
	if err != nil {
		return nil, err
	}
	conn, err := websocket.Negotiate(transport, holder, request, "v4.channel.k8s.io")
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxKept)
	return &forwardedPort{conn: conn}, nil
}

// checkRight asks first, so that a user without the right leaves no refusals in the audit log.
func (f *forwarder) checkRight(ctx context.Context, namespace string) error {
	allowed, isKnown := f.allowed.Load(namespace)
	if !isKnown {
		var err error
		allowed, err = kubeclient.CanI(ctx, f.client, authorizationv1.ResourceAttributes{
			Verb: "get", Namespace: namespace, Resource: "pods", Subresource: "portforward",
		})
		if err != nil {
			return err
		}
		f.allowed.Store(namespace, allowed)
	}
	if isAllowed, _ := allowed.(bool); !isAllowed {
		return notDialledError{errors.New("from outside the cluster that takes the right to get pods/portforward")}
	}
	return nil
}

// The first byte of a message says which of a port's two channels it is on.
const (
	dataChannel = iota
	errorChannel
)

type forwardedPort struct {
	conn   *gorilla.Conn
	unread []byte
	// greeted says of each channel whether its first message, the port's number, has come.
	greeted [2]bool
}

func (p *forwardedPort) Write(data []byte) (int, error) {
	return len(data), p.conn.WriteMessage(gorilla.BinaryMessage, append([]byte{dataChannel}, data...))
}

func (p *forwardedPort) Read(into []byte) (int, error) {
	for len(p.unread) == 0 {
		_, message, err := p.conn.ReadMessage()
		switch {
		case err != nil:
			return 0, io.EOF
		case len(message) == 0 || message[0] > errorChannel:
		case !p.greeted[message[0]]:
			p.greeted[message[0]] = true
		case message[0] == errorChannel:
			return 0, fmt.Errorf("the port was not forwarded: %.200s", message[1:])
		default:
			p.unread = message[1:]
		}
	}
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *forwardedPort) Close() error { return p.conn.Close() }
