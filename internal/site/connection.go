package site

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/prometheus/common/version"
	apiversion "k8s.io/apimachinery/pkg/version"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The auth-providers that kubectl has, such as oidc.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/input/probe"
	"github.com/holdpoint/holdpoint/internal/input/source"
)

// Connection is the way to a cluster. Making one sends no request.
type Connection struct {
	Client kubeclient.Interface
	API    *source.API
	// Inside is true when the credentials are a pod's own.
	Inside bool

	config *rest.Config
	// name is that of the kubeconfig's context or, in a pod, the API server's address.
	name string
	// user is the kubeconfig's name for the credentials, if there is a kubeconfig.
	user string
}

// loadingRules finds the kubeconfig as kubectl does, unless path names it.
func loadingRules(path string) *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = path, nil
	return rules
}

// Contexts returns the sorted names of a kubeconfig's contexts.
func Contexts(kubeconfig string) ([]string, error) {
	loaded, err := loadingRules(kubeconfig).Load()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return slices.Sorted(maps.Keys(loaded.Contexts)), nil
}

// Connect returns the way to a kubeconfig's context. Either may be empty, for
// the one that kubectl would use.
func Connect(kubeconfig, contextName string) (*Connection, error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loadingRules(kubeconfig), &clientcmd.ConfigOverrides{CurrentContext: contextName})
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
	config.WarningHandler = rest.NoWarnings{}

	raw, _ := loader.RawConfig()
	contextName = cmp.Or(contextName, raw.CurrentContext)
	c := &Connection{config: config, Inside: len(raw.Clusters) == 0, name: cmp.Or(contextName, config.Host)}
	if current := raw.Contexts[contextName]; current != nil {
		c.user = current.AuthInfo
	}
	if c.Client, err = kubeclient.New(config); err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	c.API, err = source.NewAPI(config)
	return c, err
}

// serverVersion returns "" if the API server does not tell. No verdict rests on it.
func (c *Connection) serverVersion(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	body, err := c.Client.CoreV1().RESTClient().Get().AbsPath("/version").SetHeader("Accept", "application/json").DoRaw(ctx)
	var info apiversion.Info
	if err != nil || json.Unmarshal(body, &info) != nil {
		return ""
	}
	return info.GitVersion
}

// RouteToPods leads through the API server.
func (c *Connection) RouteToPods() probe.Route { return probe.ThroughAPIServer(c.config, c.Client) }
