package e2e

import (
	"encoding/json"
	"net"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

// fleetKubeconfig has a context for each way in which a cluster can answer.
func fleetKubeconfig(t *testing.T, c *lab.Cluster) string {
	t.Helper()
	kubeconfig, err := clientcmd.LoadFromFile(c.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	// The kernel accepts connections for a listener, and nothing ever reads them.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { silent.Close() })
	kubeconfig.Clusters["silent"] = &clientcmdapi.Cluster{Server: "https://" + silent.Addr().String()}
	kubeconfig.Clusters["down"] = &clientcmdapi.Cluster{Server: "https://" + lab.Address(t)}
	kubeconfig.AuthInfos["expired"] = &clientcmdapi.AuthInfo{Token: "expired"}
	// This plugin ends only when the holdpoint that started it has.
	kubeconfig.AuthInfos["stuck"] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command: "sh", Args: []string{"-c", "exec 2>&-; while echo; do sleep 0.2; done"},
	}}
	working := kubeconfig.Contexts[kubeconfig.CurrentContext]
	kubeconfig.CurrentContext = ""
	kubeconfig.Contexts = map[string]*clientcmdapi.Context{
		"a-silent": {Cluster: "silent"},
		"a-stuck":  {Cluster: working.Cluster, AuthInfo: "stuck"},
		"down":     {Cluster: "down"},
		"expired":  {Cluster: working.Cluster, AuthInfo: "expired"},
		"real":     working,
		"real-too": working,
	}
	path := lab.WriteFile(t, "kubeconfig", "")
	if err := clientcmd.WriteToFile(*kubeconfig, path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAFleet(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{})
	c.Load(t, lab.Path(t, "examples", "single-point-of-failure.yaml"))
	kubeconfig := fleetKubeconfig(t, c)
	check := func(args ...string) lab.Result {
		return lab.Holdpoint(t, append([]string{"check", "--kubeconfig", kubeconfig}, args...)...)
	}
	version, err := c.Client.Discovery().ServerVersion()
	if err != nil {
		t.Fatal(err)
	}
	working := v1.Cluster{Name: "real", Version: version.GitVersion}

	t.Run("no cluster holds up another", func(t *testing.T) {
		// The stuck context comes before those that work, and takes all the time that there is.
		result := check("--all-contexts", "--grace=0s", "--timeout=45s", "-o", "json")
		var list v1.ReportList
		if err := json.Unmarshal([]byte(result.Stdout), &list); err != nil || result.Code != 1 || result.Stderr != "" {
			t.Fatalf("want exit code 1 and a list: %s", result)
		}
		want := []struct {
			cluster v1.Cluster
			verdict v1.Verdict
			cause   string
		}{
			{v1.Cluster{Name: "a-silent"}, v1.Unknown, "cannot reach the API server"},
			{v1.Cluster{Name: "a-stuck"}, v1.Unknown, "credential plugin"},
			{v1.Cluster{Name: "down"}, v1.Unknown, "connection refused"},
			{v1.Cluster{Name: "expired"}, v1.Unknown, "does not accept these credentials"},
			{working, v1.Blocked, "WorkloadSinglePointOfFailure"},
			{v1.Cluster{Name: "real-too", Version: working.Version}, v1.Blocked, "WorkloadSinglePointOfFailure"},
		}
		if list.APIVersion != "holdpoint.io/v1" || list.Kind != "ReportList" || list.Verdict != v1.Blocked || len(list.Items) != len(want) {
			t.Fatalf("the list is %s", result.Stdout)
		}
		for i, got := range list.Items {
			if got.Cluster != want[i].cluster || got.Verdict != want[i].verdict || !strings.Contains(got.Summary, want[i].cause) {
				t.Errorf("%v is %s (%s), want %v", got.Cluster, got.Verdict, got.Summary, want[i])
			}
		}
	})

	t.Run("the worst verdict decides the exit code", func(t *testing.T) {
		const young = "--grace=876000h"
		for _, tt := range []struct {
			code int
			args []string
		}{
			{1, []string{"--context=down", "--grace=0s"}},
			{3, []string{"--context=down", young}},
			{3, []string{"--context=down", young, "--allow-settling"}},
			{4, []string{"--context=real-too", young}},
			{0, []string{"--context=real-too", young, "--allow-settling"}},
			{0, []string{"--context=real-too", "--no-collector.spread"}},
		} {
			if result := check(append(tt.args, "--context=real")...); result.Code != tt.code {
				t.Errorf("want exit code %d: %s", tt.code, result)
			}
		}
	})

	t.Run("a remedy says which cluster it is for", func(t *testing.T) {
		for _, format := range []string{"text", "markdown"} {
			output := check("--context=down", "--context=real", "--grace=0s", "-o", format).Stdout
			if !strings.Contains(output, "holdpoint rebalance --kubeconfig="+kubeconfig+" --context=real -n "+crowdedNamespace) {
				t.Errorf("no command names the context in the %s:\n%s", format, output)
			}
		}
	})

	t.Run("every report names its cluster", func(t *testing.T) {
		flags := []string{"--kubeconfig", kubeconfig, "--context=real", "--grace=0s"}
		if got := runCheck(t, 1, append(flags, "--node=worker-a")...).Cluster; got != working {
			t.Errorf("check is about %v, want %v", got, working)
		}
		server := lab.Serve(t, append(flags, "--cluster.name=east")...)
		server.WaitFor(t, "the version", func() error { return expectText(server.Get(t, "/api/v1/report").Body, working.Version) })
		if got := runCheck(t, 1, "--server", server.URL).Cluster; got != (v1.Cluster{Name: "east", Version: working.Version}) {
			t.Errorf("serve is about %v", got)
		}
	})
}
