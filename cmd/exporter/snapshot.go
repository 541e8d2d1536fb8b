package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/output/snapshot"
)

func snapshotCommand(app *kingpin.Application) command {
	clause := app.Command("snapshot", "Print the objects that the checks read, redacted, as a file for -f or a bug report. Exits 3 if some could not be read.")
	return command{clause: clause, run: runSnapshot}
}

func runSnapshot(ctx context.Context, env *environment) error {
	recorder := snapshot.NewRecorder(env.scope())
	origin, err := recordObjects(ctx, env, recorder)
	if err != nil {
		return err
	}
	if !env.now.IsZero() {
		origin.RecordedAt = env.now
	}
	if err := recorder.Write(env.out, origin); err != nil {
		return fmt.Errorf("cannot write the snapshot: %w", err)
	}
	fmt.Fprintf(env.err, "Wrote %s.\n", finding.Plural(recorder.Len(), "object"))
	gaps := coverageGaps(origin.Coverage)
	for _, gap := range gaps {
		fmt.Fprintln(env.err, "The snapshot is incomplete:", finding.Printable(gap))
	}
	if len(gaps) > 0 {
		return exitError(exitUnknown)
	}
	return nil
}

func recordObjects(ctx context.Context, env *environment, recorder *snapshot.Recorder) (cluster.Origin, error) {
	if env.fromFiles() {
		read, err := env.readFiles(ctx, source.FileOptions{Scope: env.scope(), Observe: recorder.Observe})
		if err != nil {
			return cluster.Origin{}, err
		}
		return read.Origin, nil
	}
	c, err := env.connect()
	if err != nil {
		return cluster.Origin{}, err
	}
	origin := recorder.List(ctx, c.api, time.Now)
	return origin, ctx.Err()
}

// coverageGaps returns the distinct reasons for which kinds could not be read.
func coverageGaps(coverage cluster.Coverage) []string {
	causes := map[string]bool{}
	for _, kind := range coverage {
		if kind.Availability.Broken() {
			causes[kind.Cause] = true
		}
	}
	return slices.Sorted(maps.Keys(causes))
}
