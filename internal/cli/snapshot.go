package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/output/snapshot"
	"github.com/holdpoint/holdpoint/internal/site"
)

func snapshotCommand(app *kingpin.Application) command {
	clause := app.Command("snapshot", "Print the objects that the checks read, redacted, as a file for -f or a bug report. Exits 3 if some could not be read.")
	return command{clause: clause, run: runSnapshot}
}

func runSnapshot(ctx context.Context, env *environment) error {
	s, err := env.site()
	if err != nil {
		return err
	}
	recorder := snapshot.NewRecorder(s.Scope())
	origin, err := recordObjects(ctx, s, recorder)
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
	for _, gap := range coverageGaps(origin.Coverage) {
		fmt.Fprintln(env.err, "The snapshot is incomplete:", finding.Printable(gap))
	}
	if lacksRequiredKind(origin.Coverage) {
		return exitError(exitUnknown)
	}
	return nil
}

func recordObjects(ctx context.Context, s *site.Site, recorder *snapshot.Recorder) (cluster.Origin, error) {
	if s.Connection == nil {
		read, err := s.ReadFiles(ctx, source.FileOptions{Scope: s.Scope(), Observe: recorder.Observe})
		if err != nil {
			return cluster.Origin{}, err
		}
		return read.Origin, nil
	}
	origin := recorder.List(ctx, s.Connection.API, time.Now)
	return origin, ctx.Err()
}

// lacksRequiredKind passes over the kinds without which a check is only partial.
func lacksRequiredKind(coverage cluster.Coverage) bool {
	return slices.ContainsFunc(collectors.All(), func(c collectors.Collector) bool {
		return slices.ContainsFunc(slices.Concat(c.Needs, c.Subjects), func(kind cluster.Kind) bool { return coverage.Of(kind).Availability.Broken() })
	})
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
