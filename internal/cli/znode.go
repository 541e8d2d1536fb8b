package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/zookeeper"
)

// The values of --zookeeper.dial.
const (
	dialAuto   = "auto"
	dialAlways = "always"
	dialNever  = "never"
)

// znodeFlags say how the znode check dials ZooKeeper.
type znodeFlags struct {
	dial              string
	allowedCIDRs      []string
	interval, timeout time.Duration
}

func (f *znodeFlags) add(app *kingpin.Application) {
	app.Flag("zookeeper.dial", "Whether to connect to ZooKeeper pods: always, never, or auto for serve on a live cluster and check inside one.").
		Default(dialAuto).EnumVar(&f.dial, dialAuto, dialAlways, dialNever)
	app.Flag("zookeeper.allowed-cidrs", "Dial only these ranges. Loopback and link-local addresses are dialled only if listed.").
		PlaceHolder("CIDR,...").StringsVar(&f.allowedCIDRs)
	app.Flag("zookeeper.interval", "How often each ensemble is asked.").
		Default(zookeeper.DefaultInterval.String()).DurationVar(&f.interval)
	app.Flag("zookeeper.timeout", "How long a ZooKeeper member has to answer.").
		Default(zookeeper.DefaultTimeout.String()).DurationVar(&f.timeout)
}

func (f *znodeFlags) options(log *slog.Logger) (zookeeper.Options, error) {
	options := zookeeper.Options{Interval: f.interval, Timeout: f.timeout, Logger: log}
	for _, text := range commaSeparated(f.allowedCIDRs) {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return options, fmt.Errorf("--zookeeper.allowed-cidrs: %q is not a range such as 10.128.0.0/14", text)
		}
		options.AllowedCIDRs = append(options.AllowedCIDRs, prefix)
	}
	if f.interval < time.Second || f.timeout < time.Second {
		return options, errors.New("--zookeeper.interval and --zookeeper.timeout must be at least 1s")
	}
	return options, nil
}

// prober returns nil unless ZooKeeper is to be dialled. auto is the answer
// for --zookeeper.dial=auto.
func (e *environment) prober(auto bool) *zookeeper.Prober {
	dial := e.flags.znode.dial
	mayDial := dial == dialAlways || (dial == dialAuto && auto)
	if !mayDial || !*e.flags.collectors[finding.CheckZnode] {
		return nil
	}
	return zookeeper.NewProber(e.dialling)
}
