package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/exporter-toolkit/web"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

const guardOff = "off"

// guardFlags are serve's flags for the webhook on evictions.
type guardFlags struct {
	given, address    string
	certFile, keyFile string
	exemptUsers       []string
	// tls is set by validate, unless the guard is off.
	tls *tls.Config
}

func (f *guardFlags) register(clause *kingpin.CmdClause) {
	clause.Flag("guard.mode", "Answer a webhook on evictions: off, audit to only warn, or enforce to make drains wait. Needs --state.configmap.").
		Default(guardOff).EnumVar(&f.given, guardOff, string(v1.GuardAudit), string(v1.GuardEnforce))
	clause.Flag("guard.listen-address", "Where the guard listens, with TLS.").Default(":10250").StringVar(&f.address)
	clause.Flag("guard.tls-cert-file", "The guard's certificate. It is read again for each connection.").PlaceHolder("PATH").StringVar(&f.certFile)
	clause.Flag("guard.tls-key-file", "The key of that certificate.").PlaceHolder("PATH").StringVar(&f.keyFile)
	clause.Flag("guard.exempt-user", "Let this user evict any pod, such as system:serviceaccount:NAMESPACE:NAME. Repeatable.").
		PlaceHolder("NAME").StringsVar(&f.exemptUsers)
}

// mode is empty while the guard is off.
func (f *guardFlags) mode() v1.GuardMode {
	if f.given == guardOff {
		return ""
	}
	return v1.GuardMode(f.given)
}

func (f *guardFlags) validate(env *environment) error {
	if f.mode() == "" {
		return nil
	}
	_, _, badAddress := net.SplitHostPort(f.address)
	switch {
	case env.fromFiles():
		return errors.New("-f contacts no cluster, so it cannot go with --guard.mode")
	case !env.hasState():
		return errors.New("--guard.mode needs --state.configmap, beside which the guard keeps its reservations")
	case slices.Contains(env.flagPolicy.Disabled, finding.CheckDrain):
		return errors.New("--guard.mode judges by what the drain check reads, so it cannot go with --no-collector.drain")
	case f.certFile == "" || f.keyFile == "":
		return errors.New("--guard.mode needs --guard.tls-cert-file and --guard.tls-key-file, since the API server calls a webhook only over TLS")
	case badAddress != nil:
		return fmt.Errorf("--guard.listen-address: %q is not an address such as :10250", f.address)
	}
	// This configuration reads the files at each handshake, which follows a rotation.
	config, err := web.ConfigToTLSConfig(&web.TLSConfig{TLSCertPath: f.certFile, TLSKeyPath: f.keyFile, MinVersion: tls.VersionTLS12})
	if err != nil {
		return fmt.Errorf("cannot use --guard.tls-cert-file and --guard.tls-key-file: %w", err)
	}
	f.tls = config
	return nil
}

func (e *exporter) listenForEvictions(ctx context.Context) error {
	flags := &e.flags.guard
	httpServer := &http.Server{
		Addr: flags.address, Handler: e.keeper.Guard.Handler(), TLSConfig: flags.tls,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 5 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(e.env.log.Handler(), slog.LevelWarn),
	}
	e.env.log.Info("Guarding evictions", "mode", flags.mode(), "address", flags.address)
	return serveUntil(ctx, httpServer, "--guard.listen-address", func() error { return httpServer.ListenAndServeTLS("", "") })
}
