package cli

import (
	"context"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/holdpoint/holdpoint/internal/judge/relocate"
	"github.com/holdpoint/holdpoint/internal/output/render"
)

type rebalanceFlags struct {
	output  string
	timeout time.Duration
}

func rebalanceCommand(app *kingpin.Application) command {
	f := &rebalanceFlags{}
	clause := app.Command("rebalance", "Print the plan for each badly spread workload, with the annotation that would allow it. Changes nothing.")
	clause.Flag("output", "The format: text or json.").Short('o').Default("text").EnumVar(&f.output, "text", "json")
	clause.Flag("timeout", "How long to wait for the cluster at most; 0 for no limit.").Default("15m").DurationVar(&f.timeout)
	return command{clause: clause, run: f.run}
}

func (f *rebalanceFlags) run(ctx context.Context, env *environment) error {
	if f.timeout > 0 && !env.fromFiles() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	evaluation, err := env.evaluateOnce(ctx)
	if err != nil {
		return err
	}
	survey := relocate.NewSurvey(evaluation.Disruption, evaluation.Workloads, evaluation.Report, evaluation.Policy.Target)
	if f.output == "json" {
		err = render.JSON(env.out, survey)
	} else {
		err = render.SurveyText(env.out, survey, env.colour())
	}
	if err == nil && survey.Unknown != nil {
		return exitError(exitUnknown)
	}
	return err
}
