package server

import (
	"net/http"
	"net/netip"
	"os"

	"go.yaml.in/yaml/v3"
)

// isStranger reports whether a caller may learn no more than the metrics tell.
// Only 127.0.0.1 and ::1 are local, as kubectl port-forward is: a mesh's sidecar
// passes other pods' requests on from the rest of the loopback network.
func (o Options) isStranger(r *http.Request) bool {
	caller, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := caller.Addr().Unmap()
	isLocal := address == netip.AddrFrom4([4]byte{127, 0, 0, 1}) || address == netip.IPv6Loopback()
	hasCertificate := r.TLS != nil && len(r.TLS.VerifiedChains) > 0
	hasToken := o.Guard != nil
	return !o.Public && !isLocal && !hasCertificate && !hasToken && !o.passedBasicAuth(r)
}

// passedBasicAuth reads the web configuration for each request, as the toolkit
// does. Where that names no user, the toolkit lets any password through.
func (o Options) passedBasicAuth(r *http.Request) bool {
	if _, _, given := r.BasicAuth(); !given || o.WebConfigFile == "" {
		return false
	}
	var config struct {
		Users map[string]string `yaml:"basic_auth_users"`
	}
	text, err := os.ReadFile(o.WebConfigFile)
	return err == nil && yaml.Unmarshal(text, &config) == nil && len(config.Users) > 0
}

// whyNotReady keeps the API server's errors from a stranger.
func (o Options) whyNotReady(r *http.Request, cause error) string {
	if o.isStranger(r) {
		return "not ready: no evaluation yet"
	}
	return "not ready: " + cause.Error()
}
