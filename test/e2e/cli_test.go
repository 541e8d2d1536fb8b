package e2e

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/holdpoint/holdpoint/test/lab"
)

func TestCommandsOnACluster(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{})
	c.Load(t, lab.Path(t, "examples", "single-point-of-failure.yaml"))
	c.Create(t, lab.Namespace("ops"))
	for name, test := range map[string]func(*testing.T, *lab.Cluster){
		"waive says who asked and what check needs": waiveSaysWhoAskedAndWhatCheckNeeds,
		"waive warns of a missing target":           waiveWarnsOfAMissingTarget,
		"check --wait outlasts an outage":           waitOutlastsAnOutage,
		"an oidc auth-provider works":               anOIDCAuthProviderWorks,
	} {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}

func waiveSaysWhoAskedAndWhatCheckNeeds(t *testing.T, c *lab.Cluster) {
	const stateFlag = "--state.configmap=ops/asked"
	user := c.NewUser(t)
	c.Grant(t, user, "ops", lab.Rule("", "configmaps,events", "get,create,patch"))
	result := lab.Holdpoint(t, "waive", crowdedNamespace+"/prometheus", "--for=1h", "--why=moving", stateFlag, "--kubeconfig", user.Kubeconfig)
	if result.Code != 0 || !strings.Contains(result.Stdout, stateFlag) {
		t.Fatalf("waive should name the flag that check needs: %s", result)
	}
	if !strings.Contains(result.Stderr, "cannot tell whether the target exists") {
		t.Errorf("this user may not list pods: %s", result)
	}

	runCheck(t, 1, "--kubeconfig", c.Kubeconfig, "--grace=0s")
	if waivers := runCheck(t, 0, "--kubeconfig", c.Kubeconfig, "--grace=0s", stateFlag).Waivers; len(waivers) != 1 || waivers[0].By != user.Name {
		t.Errorf("the waivers are %+v, want one by %s", waivers, user.Name)
	}
	for _, text := range []string{
		lab.Holdpoint(t, "waive", "--list", stateFlag, "--kubeconfig", c.Kubeconfig).Stdout,
		lab.Holdpoint(t, "check", stateFlag, "--kubeconfig", c.Kubeconfig).Stdout,
		c.Kubectl(t, "-n", "ops", "get", "events", "--field-selector=involvedObject.name=asked-waivers"),
	} {
		if err := expectText(text, user.Name); err != nil {
			t.Error(err)
		}
	}
}

func waiveWarnsOfAMissingTarget(t *testing.T, c *lab.Cluster) {
	for target, warning := range map[string]string{
		"--all":                            "",
		crowdedNamespace:                   "",
		crowdedNamespace + "/prometheus":   "",
		crowdedNamespace + "/prometheus-0": "the namespace has prometheus",
		"mistyped":                         "namespace mistyped does not exist",
		"mistyped/prometheus":              "namespace mistyped does not exist",
	} {
		result := lab.Holdpoint(t, "waive", target, "--for=1h", "--why=moving", "--state.configmap=ops/targets", "--kubeconfig", c.Kubeconfig)
		warned := result.Stderr != ""
		if result.Code != 0 || warned != (warning != "") || !strings.Contains(result.Stderr, warning) {
			t.Errorf("%s should be waived with the warning %q: %s", target, warning, result)
		}
	}
}

// A service account's token stands in for an ID token. It is a JWT that has not
// expired, so the provider sends it without asking the issuer.
func anOIDCAuthProviderWorks(t *testing.T, c *lab.Cluster) {
	user := c.NewUser(t, lab.Rule("*", "*", "list"))
	kubeconfig, err := clientcmd.LoadFromFile(user.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	for name := range kubeconfig.AuthInfos {
		kubeconfig.AuthInfos[name] = &clientcmdapi.AuthInfo{AuthProvider: &clientcmdapi.AuthProviderConfig{
			Name: "oidc", Config: map[string]string{"idp-issuer-url": c.Config.Host, "client-id": "kubectl", "id-token": user.Token},
		}}
	}
	if err := clientcmd.WriteToFile(*kubeconfig, user.Kubeconfig); err != nil {
		t.Fatal(err)
	}
	runCheck(t, 1, "--kubeconfig", user.Kubeconfig, "--grace=0s")
}

func waitOutlastsAnOutage(t *testing.T, c *lab.Cluster) {
	const stateFlag = "--state.configmap=ops/outage"
	lab.Output(t, c.Command(lab.Binary(t), "waive", "--all", "--for=1h", "--why=urgent", stateFlag))
	c.APIServer.Kill()
	waiting := lab.Spawn(t, c.Command(lab.Binary(t), "check", "--wait", "--grace=0s", stateFlag))
	waiting.WaitForLog(t, "unknown: cannot get ConfigMap ops/outage")
	c.RestartAPIServer(t)
	if code := waiting.Wait(t); code != 0 {
		t.Errorf("exit code %d after the API server came back", code)
	}
}

func TestGoOnlyAnUnreachableStateIsUnknown(t *testing.T) {
	t.Parallel()
	kubeconfig := lab.WriteFile(t, "kubeconfig", fmt.Sprintf(
		"{clusters: [{name: c, cluster: {server: 'https://%s'}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}", lab.Address(t)))
	args := []string{"--kubeconfig", kubeconfig, "--state.configmap=ops/holdpoint"}
	if err := expectText(runCheck(t, 3, args...).Summary, "connection refused"); err != nil {
		t.Error(err)
	}
	result := lab.Holdpoint(t, append([]string{"check", "--wait", "--timeout=3s"}, args...)...)
	if result.Code != 3 || !strings.Contains(result.Stderr, "Waiting") {
		t.Errorf("--wait should go on until its timeout: %s", result)
	}
}
