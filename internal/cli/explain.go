package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/holdpoint/holdpoint/runbooks"
)

func explainCommand(app *kingpin.Application) command {
	clause := app.Command("explain", "Print the runbook of a reason or an alert. Without a name, list them.")
	name := clause.Arg("name", "Such as RolloutStuck or HoldpointGateClosed.").HintAction(runbooks.Names).String()
	return command{clause: clause, run: func(_ context.Context, env *environment) error {
		text, err := explain(*name)
		if err != nil {
			return err
		}
		_, err = fmt.Fprint(env.out, text)
		return err
	}}
}

func explain(name string) (string, error) {
	if name == "" {
		return strings.Join(runbooks.Names(), "\n") + "\n", nil
	}
	if page, ok := runbooks.Lookup(name); ok {
		return page, nil
	}
	return "", fmt.Errorf("there is no runbook for %q; `holdpoint explain` lists them", name)
}
