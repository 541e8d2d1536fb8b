package cli

import (
	"errors"

	"github.com/alecthomas/kingpin/v2"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/query"
)

func addPrometheusFlags(app *kingpin.Application, options *query.Options) {
	app.Flag("prometheus.url", "The Prometheus that answers the configuration's queries.").PlaceHolder("URL").StringVar(&options.URL)
	app.Flag("prometheus.http-config-file", "TLS settings and credentials for --prometheus.url, in Prometheus's format.").
		PlaceHolder("PATH").StringVar(&options.HTTPConfigFile)
	app.Flag("prometheus.interval", "How often the queries are asked.").
		Default(query.DefaultInterval.String()).DurationVar(&options.Interval)
	app.Flag("prometheus.timeout", "How long Prometheus has to answer all the queries.").
		Default(query.DefaultTimeout.String()).DurationVar(&options.Timeout)
}

// asker returns nil unless Prometheus is to be asked.
func (f *sharedFlags) asker() (*query.Asker, error) {
	switch {
	case f.prometheus.URL == "" && f.prometheus.HTTPConfigFile != "":
		return nil, errors.New("--prometheus.http-config-file needs --prometheus.url")
	case f.prometheus.URL == "" || !*f.collectors[finding.CheckHealth]:
		return nil, nil
	}
	return query.NewAsker(f.prometheus)
}
