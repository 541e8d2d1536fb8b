package cli

import (
	"context"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/site"
)

type cleanupFlags struct{ options site.CleanupOptions }

func cleanupCommand(app *kingpin.Application) command {
	f := &cleanupFlags{}
	clause := app.Command("cleanup", "Remove what a stopped exporter leaves: the guard's webhook, the ClusterOperator, fences, state, waivers and Leases.")
	clause.Flag("gate.cluster-operator", "The ClusterOperator's name; empty to leave it alone.").Default("holdpoint").StringVar(&f.options.ClusterOperator)
	clause.Flag("force", "Go ahead even if an exporter holds the Lease.").BoolVar(&f.options.Force)
	return command{clause: clause, run: f.run}
}

func (f *cleanupFlags) run(ctx context.Context, env *environment) error {
	s, err := env.liveSite()
	if err != nil {
		return err
	}
	f.options.Tell = func(line string) { fmt.Fprintln(env.out, finding.Printable(line)) }
	return s.Cleanup(ctx, f.options)
}
