package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/render"
	"github.com/holdpoint/holdpoint/internal/site"
)

// abandonAfter is how long a cluster may still take to answer once the time is
// up. Its requests end at once, but a credential plugin cannot be interrupted.
const abandonAfter = 2 * time.Second

// asksFleet reports whether the answer is a ReportList. It goes by the flags
// alone, so that a script gets the same kind however many contexts there are.
func (f *checkFlags) asksFleet(env *environment) bool {
	return f.allContexts || len(env.flags.contexts) > 1
}

func (f *checkFlags) validateFleet(env *environment) error {
	if f.allContexts && len(env.flags.contexts) > 0 {
		return errors.New("give either --all-contexts or --context")
	}
	for _, name := range []string{"filename", "node", "wait", "cluster.name", "prometheus.url"} {
		if slices.Contains(env.flags.given, name) {
			return fmt.Errorf("--%s is about one cluster, so it cannot go with several contexts", name)
		}
	}
	if f.output == "prometheus" {
		return errors.New("-o prometheus is about one cluster, so it cannot go with several contexts; use -o json")
	}
	return nil
}

// fleetContexts returns each context to ask, once. It refuses a mistyped name
// before any cluster is asked.
func (f *checkFlags) fleetContexts(env *environment) ([]string, error) {
	known, err := site.Contexts(env.flags.kubeconfig)
	switch {
	case err != nil:
		return nil, err
	case len(known) == 0:
		return nil, errors.New("the kubeconfig has no context; give --kubeconfig, or set KUBECONFIG")
	case f.allContexts:
		return known, nil
	}
	var contexts []string
	for _, name := range env.flags.contexts {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("the kubeconfig has no context %q; it has %s", name, finding.List(known))
		}
		if !slices.Contains(contexts, name) {
			contexts = append(contexts, name)
		}
	}
	return contexts, nil
}

func (f *checkFlags) runFleet(ctx context.Context, env *environment) error {
	contexts, err := f.fleetContexts(env)
	if err != nil {
		return err
	}
	list := &v1.ReportList{APIVersion: v1.APIVersion, Kind: v1.ReportListKind, Items: f.askFleet(ctx, env, contexts)}
	list.Verdict = slices.MinFunc(list.Items, func(a, b v1.Report) int { return finding.CompareVerdicts(a.Verdict, b.Verdict) }).Verdict
	switch f.output {
	case "json":
		err = render.JSON(env.out, list)
	case "markdown":
		err = render.FleetMarkdown(env.out, list)
	default:
		err = render.FleetText(env.out, list, env.textOptions())
	}
	if err != nil {
		return err
	}
	return exitFor(list.Verdict, f.allowSettling)
}

// askFleet returns a Report for each context, in their order. It asks all at
// once, since with a limit a few silent clusters would use up the others' time.
func (f *checkFlags) askFleet(ctx context.Context, env *environment, contexts []string) []v1.Report {
	answers := make(chan v1.Report, len(contexts))
	for _, name := range contexts {
		go func() { answers <- f.askContext(ctx, env, name) }()
	}
	abandon := make(chan struct{})
	defer context.AfterFunc(ctx, func() { time.AfterFunc(abandonAfter, func() { close(abandon) }) })()

	progress := fleetProgress{total: len(contexts)}
	if isTerminal(env.err) {
		progress.terminal = env.err
	}
	defer progress.clear()
	reports := make([]v1.Report, len(contexts))
	for waiting := slices.Clone(contexts); len(waiting) > 0; {
		progress.show(waiting)
		var report v1.Report
		select {
		case report = <-answers:
		case <-abandon:
			cause := errors.New("no answer in time; check the context's credential plugin, or raise --timeout")
			report = f.noAnswer(v1.Cluster{Name: waiting[0]}, cause).Report
		}
		if i := slices.Index(waiting, report.Cluster.Name); i >= 0 {
			waiting = slices.Delete(waiting, i, i+1)
			reports[slices.Index(contexts, report.Cluster.Name)] = report
			progress.answered(&report)
		}
	}
	return reports
}

// askContext makes any failure the cause of that cluster's unknown verdict. It
// keeps only what is sent, so that the cluster's records can be freed.
func (f *checkFlags) askContext(ctx context.Context, env *environment, name string) v1.Report {
	s, err := env.siteOfContext(name)
	if err != nil {
		return f.noAnswer(v1.Cluster{Name: name}, err).Report
	}
	evaluation, err := s.EvaluateOnce(ctx)
	if err != nil {
		return f.noAnswer(v1.Cluster{Name: name}, err).Report
	}
	return evaluation.Report.Report
}
