package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/holdpoint/holdpoint/gate/rebalance"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// rebalancerFlags are serve's flags for carrying plans out.
type rebalancerFlags struct {
	namespaces []string
	policy     rebalance.Policy
	dropDelay  time.Duration
}

func (f *rebalancerFlags) register(clause *kingpin.CmdClause) {
	clause.Flag("rebalance.namespaces", "Move pods in these namespaces when their claims consent. Needs --state.configmap, and implies --leader-elect.").
		PlaceHolder("NAME,...").StringsVar(&f.namespaces)
	clause.Flag("rebalance.openshift-annotation", "Also accept "+cluster.OpenShiftDropAnnotation+"=yes as consent to delete a claim.").
		BoolVar(&f.policy.OpenShiftAnnotation)
	clause.Flag("rebalance.drop-delay", "How long a moved pod stays Pending before its claims are deleted, so that an autoscaler can add a node that they reach.").
		Default("5m").DurationVar(&f.dropDelay)
}

func (f *rebalancerFlags) enabled() bool { return len(f.policy.Namespaces) > 0 }

func (f *rebalancerFlags) validate(env *environment) (err error) {
	given := slices.DeleteFunc(f.namespaces, func(value string) bool { return value == "" })
	if f.policy.Namespaces, err = parseNamespaces("--rebalance.namespaces", given); err != nil {
		return err
	}
	env.flagPolicy.DropDelay, env.flagPolicy.Rebalanced = f.dropDelay, f.policy.Namespaces
	switch {
	case f.dropDelay < 0:
		return errors.New("--rebalance.drop-delay cannot be negative")
	case !f.enabled() && f.policy.OpenShiftAnnotation:
		return errors.New("--rebalance.openshift-annotation needs --rebalance.namespaces")
	case !f.enabled():
		return nil
	case !env.hasState():
		return errors.New("--rebalance.namespaces needs --state.configmap, which holds the journal of a move")
	case slices.Contains(env.flagPolicy.Disabled, finding.CheckSpread):
		return errors.New("--rebalance.namespaces acts on the spread check's findings, so it cannot go with --no-collector.spread")
	}
	for _, namespace := range f.policy.Namespaces {
		if len(env.namespaces) > 0 && !slices.Contains(env.namespaces, namespace) {
			return fmt.Errorf("--rebalance.namespaces lists %s, which --namespace leaves out", namespace)
		}
	}
	return nil
}
