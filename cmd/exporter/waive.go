package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kingpin/v2"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/state"
)

// defaultState is where the chart and the manifests put it.
const defaultState = "holdpoint"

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
	c, err := env.connect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	location, err := env.deployedState(ctx, c)
	if err != nil {
		return err
	}
	store, now := state.NewStore(c.client.CoreV1(), state.WaiversBeside(location)), time.Now()
	if f.listing() {
		return listWaivers(ctx, env, store, now)
	}

	namespace, workload, _ := strings.Cut(f.target, "/")
	waiver := finding.Waiver{
		Namespace: namespace, Workload: workload, Check: f.check, Reason: finding.Reason(f.reason), GateOnly: f.gateOnly,
		Why: strings.TrimSpace(f.why), By: c.whoAmI(ctx, env.log), Expires: now.Add(f.length).UTC().Round(time.Second),
	}
	if err := state.EditWaivers(ctx, store, now, func(waivers []finding.Waiver) ([]finding.Waiver, error) {
		return f.edit(waivers, waiver)
	}); err != nil {
		return err
	}
	reason, message := f.describeChange(&waiver)
	fmt.Fprintln(env.out, finding.Printable(message))
	if err := recordWaiver(ctx, c, store, reason, message); err != nil {
		env.log.Warn("The waivers are changed, but no Event records it", "err", err)
	}
	if f.remove {
		return nil
	}
	fmt.Fprintf(env.out, "An exporter with --state.configmap=%s follows this waiver. `holdpoint check` ignores it without that flag or --server.\n", location)
	// This comes last, so that a slow or forbidden list cannot hold up the waiver.
	if warning := env.targetWarning(ctx, c, &waiver); warning != "" {
		fmt.Fprintln(env.err, "Warning:", finding.Printable(warning))
	}
	return nil
}

// describeChange returns the reason and the message of the change's Event.
func (f *waiveFlags) describeChange(w *finding.Waiver) (reason, message string) {
	by := ""
	if w.By != "" {
		by = ", as asked by " + w.By
	}
	if f.remove {
		return "WaiverRemoved", "Removed the waivers of " + describeWaived(w) + by
	}
	return "WaiverAdded", fmt.Sprintf("Waived %s until %s%s: %s", describeWaived(w), w.Expires.Format(time.RFC3339), by, w.Why)
}

// whoAmI returns the user's name as the API server has it. Before Kubernetes
// 1.28 there is no way to ask, and the kubeconfig's name for the user must do.
func (c *connection) whoAmI(ctx context.Context, log *slog.Logger) string {
	review, err := c.client.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err == nil {
		return review.Status.UserInfo.Username
	}
	log.Debug("The API server does not say who the user is", "err", err)
	if c.user == "" {
		return ""
	}
	return "kubeconfig user " + c.user
}

// edit replaces the waiver with the same target, or removes all within it.
func (f *waiveFlags) edit(waivers []finding.Waiver, waiver finding.Waiver) ([]finding.Waiver, error) {
	if !f.remove {
		return append(slices.DeleteFunc(waivers, func(w finding.Waiver) bool { return waiverTarget(w) == waiverTarget(waiver) }), waiver), nil
	}
	before := len(waivers)
	if waivers = slices.DeleteFunc(waivers, func(w finding.Waiver) bool { return waiver.Covers(waiverTarget(w)) }); len(waivers) == before {
		return nil, fmt.Errorf("there is no waiver of %s; `holdpoint waive --list` shows those in force", describeWaived(&waiver))
	}
	return waivers, nil
}

// waiverTarget returns what a waiver matches, with empty fields for "any".
func waiverTarget(w finding.Waiver) finding.Key {
	return finding.Key{Check: w.Check, Reason: w.Reason, Workload: finding.Workload{Namespace: w.Namespace, Name: w.Workload}}
}

// deployedState returns --state.configmap or, if an exporter keeps its state
// there, the default. A waiver that no exporter reads would be a trap.
func (e *environment) deployedState(ctx context.Context, c *connection) (types.NamespacedName, error) {
	if e.hasState() {
		return e.state, nil
	}
	location := types.NamespacedName{Namespace: defaultState, Name: defaultState}
	contents, err := state.NewStore(c.client.CoreV1(), location).Load(ctx)
	if err == nil && len(contents) == 0 {
		err = fmt.Errorf("no exporter keeps its state in ConfigMap %s", location)
	}
	if err != nil {
		return location, fmt.Errorf("%w; give --state.configmap as the exporter has it", err)
	}
	return location, nil
}

func describeWaived(w *finding.Waiver) string {
	what := "everything"
	if w.Namespace != "" {
		what = strings.TrimSuffix(w.Namespace+"/"+w.Workload, "/")
	}
	if only := strings.TrimSpace(w.Check + " " + string(w.Reason)); only != "" {
		what += " (" + only + ")"
	}
	if w.GateOnly {
		what += " for the gate only"
	}
	return what
}

func listWaivers(ctx context.Context, env *environment, store *state.Store, now time.Time) error {
	contents, err := store.Load(ctx)
	if err != nil {
		return err
	}
	waivers, err := state.Waivers(contents)
	if err != nil {
		return fmt.Errorf("ConfigMap %s: %w", store.Location, err)
	}
	if waivers = slices.DeleteFunc(waivers, func(w finding.Waiver) bool { return !w.Active(now) }); len(waivers) == 0 {
		fmt.Fprintf(env.out, "No waiver is in force in ConfigMap %s.\n", store.Location)
		return nil
	}
	table := tabwriter.NewWriter(env.out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "TARGET\tEXPIRES\tBY\tWHY")
	for _, w := range waivers {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", finding.Printable(describeWaived(&w)), w.Expires.Format(time.RFC3339),
			finding.Printable(cmp.Or(w.By, "<unknown>")), finding.Printable(w.Why))
	}
	return table.Flush()
}

// recordWaiver creates its Event itself: a recorder sends in the background,
// and this process is about to end.
func recordWaiver(ctx context.Context, c *connection, store *state.Store, reason, message string) error {
	at, now := store.Location, metav1.Now()
	_, err := c.client.CoreV1().Events(at.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: at.Name + "."},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: at.Namespace, Name: at.Name},
		Type:           corev1.EventTypeNormal, Reason: reason, Message: finding.Truncate(finding.Printable(message), 1024),
		Source:         corev1.EventSource{Component: "holdpoint"},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	return err
}
