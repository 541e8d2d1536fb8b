package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	promconfig "github.com/prometheus/common/config"
	"golang.org/x/crypto/bcrypt"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/holdpoint/holdpoint/test/lab"
)

const authWebConfig = "tls_server_config: {cert_file: %q, key_file: %q}\n"

func TestGoOnlyAuthBasicOverRotatingTLS(t *testing.T) {
	t.Parallel()
	cert, key := lab.Certificate(t)
	hash, err := bcrypt.GenerateFromPassword([]byte("sesame"), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	webConfig := fmt.Sprintf(authWebConfig+"basic_auth_users: {admin: %q}\n", cert, key, hash)
	login := func(ca, password string) string {
		return fmt.Sprintf("tls_config: {ca_file: %q}\nbasic_auth: {username: admin, password: %q}\n", ca, password)
	}
	server := serveOverTLS(t, login(cert, "sesame"),
		"-f", lab.Path(t, "examples"), "--web.config.file", lab.WriteFile(t, "web.yaml", webConfig))

	expectAuthStatus(t, http.StatusUnauthorized, login(cert, "guess"), server.URL+"/metrics")
	expectRemoteCheck(t, server, login(cert, "sesame"), 1, "ZnodeStatusMismatch")
	expectRemoteCheck(t, server, login(cert, "guess"), 2, "401")

	newCert, newKey := lab.Certificate(t)
	expectRemoteCheck(t, server, login(newCert, "sesame"), 3, "certificate")
	for from, to := range map[string]string{newCert: cert, newKey: key} {
		if err := os.Rename(from, to); err != nil {
			t.Fatal(err)
		}
	}
	expectAuthStatus(t, http.StatusOK, login(cert, "sesame"), server.URL+"/metrics")
}

func TestAuthByKubernetesToken(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{})
	c.Create(t, lab.Node("a", ""), lab.Pod("default", "web", "a"))
	nobody := c.NewUser(t)
	scraper := c.NewUser(t, rbacv1.PolicyRule{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}})
	viewer := c.NewUser(t, lab.Rule("holdpoint.io", "reports", "get"))
	exporter := c.NewUser(t, lab.Rule("*", "*", "list,watch"),
		lab.Rule("authentication.k8s.io,authorization.k8s.io", "tokenreviews,subjectaccessreviews", "create"))

	cert, key := lab.Certificate(t)
	anonymous := fmt.Sprintf("tls_config: {ca_file: %q}\n", cert)
	bearer := func(token string) string { return anonymous + fmt.Sprintf("authorization: {credentials: %q}\n", token) }
	server := serveOverTLS(t, anonymous, "--kubeconfig", exporter.Kubeconfig, "--web.kubernetes-auth",
		"--web.config.file", lab.WriteFile(t, "web.yaml", fmt.Sprintf(authWebConfig, cert, key)))

	expectAuthStatus(t, http.StatusOK, anonymous, server.URL+"/-/healthy")
	expectAuthStatus(t, http.StatusOK, bearer(scraper.Token), server.URL+"/metrics")
	for _, path := range []string{"/metrics", "/", "/gate", "/api/v1/report", "/runbooks/HoldpointQuorumLost"} {
		expectAuthStatus(t, http.StatusUnauthorized, anonymous, server.URL+path)
		expectAuthStatus(t, http.StatusUnauthorized, bearer("not-a-token"), server.URL+path)
		expectAuthStatus(t, http.StatusForbidden, bearer(nobody.Token), server.URL+path)
		if path != "/metrics" {
			expectAuthStatus(t, http.StatusForbidden, bearer(scraper.Token), server.URL+path)
			expectAuthStatus(t, http.StatusOK, bearer(viewer.Token), server.URL+path)
		}
	}
	expectRemoteCheck(t, server, bearer(viewer.Token), 0, "")
	expectRemoteCheck(t, server, bearer(nobody.Token), 2, "403")

	c.APIServer.Kill()
	expectAuthStatus(t, http.StatusOK, bearer(scraper.Token), server.URL+"/metrics")
	expectAuthStatus(t, http.StatusServiceUnavailable, bearer("never-seen"), server.URL+"/metrics")
}

func serveOverTLS(t *testing.T, clientConfig string, args ...string) *lab.Server {
	t.Helper()
	server := lab.SpawnServer(t, args...)
	server.URL = strings.Replace(server.URL, "http:", "https:", 1)
	server.Client = clientFromConfig(t, clientConfig)
	server.WaitReady(t)
	return server
}

// clientFromConfig builds a client as Prometheus would from the same YAML.
func clientFromConfig(t *testing.T, text string) *http.Client {
	t.Helper()
	config, err := promconfig.LoadHTTPConfig(text)
	if err != nil {
		t.Fatal(err)
	}
	client, err := promconfig.NewClientFromConfig(*config, "test", promconfig.WithKeepAlivesDisabled())
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func expectAuthStatus(t *testing.T, want int, clientConfig, url string) {
	t.Helper()
	response, err := lab.Get(t.Context(), clientFromConfig(t, clientConfig), url)
	if err != nil || response.Code != want {
		t.Errorf("GET %s: %d %.200s (error: %v), want %d", url, response.Code, response.Body, err, want)
	}
}

func expectRemoteCheck(t *testing.T, server *lab.Server, clientConfig string, code int, text string) {
	t.Helper()
	result := lab.Holdpoint(t, "check", "--server", server.URL, "--server.http-config-file", lab.WriteFile(t, "client.yaml", clientConfig))
	if result.Code != code || !strings.Contains(result.Stdout+result.Stderr, text) {
		t.Errorf("want exit code %d and %q, have %s", code, text, result)
	}
}
