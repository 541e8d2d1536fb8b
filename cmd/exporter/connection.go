package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/prometheus/common/version"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The auth-providers that kubectl has, such as oidc.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"

	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/input/source"
)

// connection is the way to a cluster. Making one sends no request.
type connection struct {
	config *rest.Config
	client kubeclient.Interface
	api    *source.API
	// inside is true when the credentials are a pod's own.
	inside bool
	// user is the kubeconfig's name for the credentials, if there is a kubeconfig.
	user string
}

func (e *environment) connect() (*connection, error) {
	if e.fromFiles() {
		return nil, errors.New("this needs a cluster, and -f contacts none")
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = e.flags.kubeconfig, nil
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: e.flags.context})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; give --kubeconfig, set KUBECONFIG, or read a dump with -f")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	config.UserAgent = "holdpoint/" + version.Version
	// Lists are read in many small pages, and the server has its own fairness.
	config.QPS = -1
	config.Wrap(narrowWindow())
	config.WarningHandler = rest.NoWarnings{}

	raw, _ := loader.RawConfig()
	c := &connection{config: config, inside: len(raw.Clusters) == 0}
	if current := raw.Contexts[cmp.Or(e.flags.context, raw.CurrentContext)]; current != nil {
		c.user = current.AuthInfo
	}
	if c.client, err = kubeclient.New(config); err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	c.api, err = source.NewAPI(config)
	return c, err
}

// narrowWindow limits how far a list can arrive ahead of its decoding. HTTP/2's
// usual 4 MiB for each kind would be half of the heap at start-up.
func narrowWindow() transport.WrapperFunc {
	// Every client shares one transport, which may change only before it is used.
	var once sync.Once
	return func(rt http.RoundTripper) http.RoundTripper {
		once.Do(func() {
			inner := rt
			for wrapper, ok := inner.(utilnet.RoundTripperWrapper); ok; wrapper, ok = inner.(utilnet.RoundTripperWrapper) {
				inner = wrapper.WrappedRoundTripper()
			}
			if base, ok := inner.(*http.Transport); ok {
				base.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: 512 << 10}
			}
		})
		return rt
	}
}
