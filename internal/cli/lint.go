package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/alecthomas/kingpin/v2"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/manifest"
	"github.com/holdpoint/holdpoint/internal/input/source"
)

type lintFlags struct {
	output string
	onto   []string
	paths  []string
}

func lintCommand(app *kingpin.Application) command {
	f := &lintFlags{}
	clause := app.Command("lint", "Judge manifests that are not installed yet. -f names them, and -n the namespace of those without one. Exits as check does.")
	clause.Flag("output", "The format: text, markdown, json, sarif or github.").Short('o').Default("text").EnumVar(&f.output, "text", "markdown", "json", "sarif", "github")
	clause.Flag("onto", "Imagine them applied to the cluster in this snapshot or dump, and report only what they change. Repeatable.").PlaceHolder("PATH").StringsVar(&f.onto)
	clause.Arg("path", "More manifests, as with -f.").StringsVar(&f.paths)
	return command{clause: clause, validate: f.validate, run: f.run}
}

func (f *lintFlags) validate(env *environment) error {
	f.paths = slices.Concat(env.flags.files, f.paths)
	switch {
	case len(f.paths) == 0:
		return errors.New("name the manifests with -f, as in: helm template CHART | holdpoint lint -f -")
	case len(env.namespaces) > 1:
		return errors.New("give --namespace once; it is for the objects that have none")
	case slices.Contains(f.paths, "-") && slices.Contains(f.onto, "-"):
		return errors.New("only one of -f and --onto can be standard input")
	}
	return nil
}

func (f *lintFlags) run(ctx context.Context, env *environment) error {
	s := env.newSite(nil)
	s.Namespaces = nil
	if f.onto != nil {
		s.ReadFiles = func(ctx context.Context, options source.FileOptions) (*cluster.Snapshot, error) {
			options.Stdin = env.in
			return source.ReadFiles(ctx, f.onto, options)
		}
	}
	report, err := s.Lint(ctx, f.paths, manifest.Options{Namespace: cmp.Or(env.namespaces...), Stdin: env.in})
	if err != nil {
		return err
	}
	if err := env.writeReport(report, f.output); err != nil {
		return err
	}
	return exitFor(report.Verdict, false)
}
