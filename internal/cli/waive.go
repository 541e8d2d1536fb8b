package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/site"
)

type waiveFlags struct {
	target        string
	all, gateOnly bool
	check, reason string
	length        time.Duration
	why           string
	list, remove  bool
}

func waiveCommand(app *kingpin.Application) command {
	f := &waiveFlags{}
	var reasons []string
	for _, reason := range finding.Reasons() {
		reasons = append(reasons, string(reason))
	}
	clause := app.Command("waive", "Take findings out of the verdict for a while. Without a target, list the waivers.")
	clause.Arg("target", "NAMESPACE or NAMESPACE/WORKLOAD.").StringVar(&f.target)
	clause.Flag("all", "Waive everything, failed checks too.").BoolVar(&f.all)
	clause.Flag("check", "Waive only this check's findings.").PlaceHolder("NAME").EnumVar(&f.check, collectors.Names()...)
	clause.Flag("reason", "Waive only findings with this reason.").PlaceHolder("NAME").EnumVar(&f.reason, reasons...)
	clause.Flag("gate-only", "Let the upgrade start, but leave the answer for each node as it is.").BoolVar(&f.gateOnly)
	clause.Flag("for", "How long the waiver lasts, such as 4h.").PlaceHolder("DURATION").DurationVar(&f.length)
	clause.Flag("why", "Why it is acceptable. Shown with each finding.").PlaceHolder("TEXT").StringVar(&f.why)
	clause.Flag("list", "List the waivers in force.").BoolVar(&f.list)
	clause.Flag("remove", "Remove the target's waivers.").BoolVar(&f.remove)
	return command{clause: clause, validate: f.validate, run: f.run}
}

func (f *waiveFlags) listing() bool {
	return f.list || *f == waiveFlags{}
}

func (f *waiveFlags) validate(env *environment) error {
	namespace, workload, named := strings.Cut(f.target, "/")
	switch {
	case len(env.namespaces) > 0:
		return errors.New("waive takes no --namespace; write the target as NAMESPACE/WORKLOAD")
	case f.listing() && *f != waiveFlags{list: f.list}:
		return errors.New("--list takes no target and no other flag of waive")
	case f.listing():
		return nil
	case f.all == (f.target != ""):
		return errors.New("give either NAMESPACE[/WORKLOAD] or --all")
	case !f.all && (len(validation.IsDNS1123Label(namespace)) > 0 || named && len(validation.IsDNS1123Subdomain(workload)) > 0):
		return fmt.Errorf("%q is not NAMESPACE or NAMESPACE/WORKLOAD", f.target)
	case !f.remove && f.length <= 0:
		return errors.New("a waiver needs --for, such as --for 4h; lasting ones go in the configuration file")
	case !f.remove && strings.TrimSpace(f.why) == "":
		return errors.New("a waiver needs --why, for whoever finds it next")
	}
	return nil
}

func (f *waiveFlags) run(ctx context.Context, env *environment) error {
	s, err := env.liveSite()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, site.RequestTimeout)
	defer cancel()
	waivers, err := s.Waivers(ctx)
	if err != nil {
		return err
	}
	if f.listing() {
		return listWaivers(ctx, env.out, waivers)
	}

	namespace, workload, _ := strings.Cut(f.target, "/")
	waiver := v1.Waiver{
		Namespace: namespace, Workload: workload, Check: f.check, Reason: v1.Reason(f.reason), GateOnly: f.gateOnly,
		Why: strings.TrimSpace(f.why), Expires: time.Now().Add(f.length).UTC().Round(time.Second),
	}
	change := waivers.Add
	if f.remove {
		change = waivers.Remove
	}
	message, err := change(ctx, waiver)
	if err != nil {
		return err
	}
	fmt.Fprintln(env.out, finding.Printable(message))
	if f.remove {
		return nil
	}
	fmt.Fprintf(env.out, "An exporter with --state.configmap=%s follows this waiver. `holdpoint check` ignores it without that flag or --server.\n", waivers.State)
	// This comes last, so that a slow or forbidden list cannot hold up the waiver.
	if warning := s.WaiverTargetWarning(ctx, &waiver); warning != "" {
		fmt.Fprintln(env.err, "Warning:", finding.Printable(warning))
	}
	return nil
}

func listWaivers(ctx context.Context, out io.Writer, stored *site.Waivers) error {
	waivers, err := stored.InForce(ctx)
	if err != nil {
		return err
	}
	if len(waivers) == 0 {
		fmt.Fprintf(out, "No waiver is in force in ConfigMap %s.\n", state.WaiversBeside(stored.State))
		return nil
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "TARGET\tEXPIRES\tBY\tWHY")
	for _, w := range waivers {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", finding.Printable(site.DescribeWaived(&w)), w.Expires.Format(time.RFC3339),
			finding.Printable(cmp.Or(w.By, "<unknown>")), finding.Printable(w.Why))
	}
	return table.Flush()
}
