package cli

import (
	"fmt"
	"log/slog"
	"net/netip"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/holdpoint/holdpoint/internal/input/probe"
	"github.com/holdpoint/holdpoint/internal/site"
)

// The values of the flags that end in .dial.
const (
	dialAuto   = "auto"
	dialAlways = "always"
	dialNever  = "never"
)

// dialFlags say how pods are dialled. prefix is the first word of their names.
type dialFlags struct {
	prefix            string
	dial              string
	allowedCIDRs      []string
	interval, timeout time.Duration
}

func (f *dialFlags) add(app *kingpin.Application, prefix, help string) {
	f.prefix = prefix
	app.Flag(prefix+".dial", help).Default(dialAuto).EnumVar(&f.dial, dialAuto, dialAlways, dialNever)
	app.Flag(prefix+".allowed-cidrs", "Dial only these ranges. Loopback and link-local addresses are dialled only if listed.").
		PlaceHolder("CIDR,...").StringsVar(&f.allowedCIDRs)
	app.Flag(prefix+".interval", "How often the members are asked.").Default(probe.DefaultInterval.String()).DurationVar(&f.interval)
	app.Flag(prefix+".timeout", "How long a member has to answer.").Default(probe.DefaultTimeout.String()).DurationVar(&f.timeout)
}

func (f *dialFlags) options(log *slog.Logger) (probe.Options, error) {
	options := probe.Options{Interval: f.interval, Timeout: f.timeout, Logger: log, Flag: "--" + f.prefix + ".allowed-cidrs"}
	for _, text := range commaSeparated(f.allowedCIDRs) {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return options, fmt.Errorf("%s: %q is not a range such as 10.128.0.0/14", options.Flag, text)
		}
		options.AllowedCIDRs = append(options.AllowedCIDRs, prefix)
	}
	if f.interval < time.Second || f.timeout < time.Second {
		return options, fmt.Errorf("--%s.interval and --%[1]s.timeout must be at least 1s", f.prefix)
	}
	return options, nil
}

// memberProber returns nil unless the members of a live cluster are to be asked.
func (e *environment) memberProber(connection *site.Connection) *probe.Prober {
	var prometheus probe.Prometheus
	if e.asker != nil {
		prometheus = e.asker.Scrapes
	}
	switch dial := e.flags.probe.dial; {
	case connection == nil, dial == dialNever && prometheus == nil:
		return nil
	case dial == dialNever:
		return probe.NewProber(e.probing, probe.Nowhere, prometheus)
	case dial == dialAlways, connection.Inside:
		return probe.NewProber(e.probing, e.probing.Directly(), prometheus)
	}
	return probe.NewProber(e.probing, connection.RouteToPods(), prometheus)
}
