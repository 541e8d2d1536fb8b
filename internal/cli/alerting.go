package cli

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/holdpoint/holdpoint/internal/output/alert"
)

// alertingFlags are serve's flags for direct alerting.
type alertingFlags struct{ options alert.Options }

func addAlertingFlags(clause *kingpin.CmdClause) *alertingFlags {
	f := &alertingFlags{options: alert.Options{Labels: map[string]string{}}}
	clause.Flag("alertmanager.url", "Post alerts straight to this Alertmanager. Repeat it for every instance.").
		PlaceHolder("URL").StringsVar(&f.options.URLs)
	clause.Flag("alertmanager.http-config-file", "TLS settings and credentials for Alertmanager, in Prometheus's HTTP client format.").
		PlaceHolder("PATH").StringVar(&f.options.HTTPConfigFile)
	clause.Flag("alertmanager.label", "Add this label to every alert, such as cluster=east. Repeatable.").
		PlaceHolder("NAME=VALUE").StringMapVar(&f.options.Labels)
	clause.Flag("alertmanager.resend-interval", "How often to post the alerts when nothing changes.").
		Default("30s").DurationVar(&f.options.Resend)
	return f
}

func (f *alertingFlags) validate(log *slog.Logger) error {
	if len(f.options.URLs) == 0 && (f.options.HTTPConfigFile != "" || len(f.options.Labels) > 0) {
		return errors.New("the other --alertmanager flags need --alertmanager.url")
	}
	_, err := f.notifier("", prometheus.NewRegistry(), log)
	return err
}

// notifier returns nil unless an Alertmanager is named.
func (f *alertingFlags) notifier(externalURL string, registerer prometheus.Registerer, log *slog.Logger) (*alert.Notifier, error) {
	if len(f.options.URLs) == 0 {
		return nil, nil
	}
	options := f.options
	options.ExternalURL = externalURL
	notifier, err := alert.NewNotifier(options, registerer, log)
	if err != nil {
		return nil, fmt.Errorf("direct alerting: %w", err)
	}
	return notifier, nil
}
