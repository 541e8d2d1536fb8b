package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/promslog"
	promslogflag "github.com/prometheus/common/promslog/flag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/query"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// sharedFlags are those that every command takes.
type sharedFlags struct {
	files           []string
	now             string
	kubeconfig      string
	contexts        []string
	clusterName     string
	namespaces      []string
	configFile      string
	configCheck     bool
	verbose         bool
	grace           time.Duration
	graceSet        bool
	collectors      map[string]*bool
	gateNamespaces  string
	upgradeStrategy string
	upgradeTo       string
	probe, znode    dialFlags
	prometheus      query.Options
	stateConfigMap  string
	staleAfter      time.Duration
	log             promslog.Config
	// given names every flag on the command line, the command's own included.
	given []string
}

func addSharedFlags(app *kingpin.Application) *sharedFlags {
	f := &sharedFlags{collectors: map[string]*bool{}}
	app.Flag("filename", "Read this file, folder or archive (- for standard input) and contact no cluster. Repeatable.").
		Short('f').PlaceHolder("PATH").StringsVar(&f.files)
	app.Flag("now", "Evaluate as of this RFC 3339 time.").PlaceHolder("TIME").StringVar(&f.now)
	app.Flag("kubeconfig", "The kubeconfig file. By default, as for kubectl; in a pod, its service account.").PlaceHolder("PATH").StringVar(&f.kubeconfig)
	app.Flag("context", "The kubeconfig context. check takes several, and asks them at once.").PlaceHolder("NAME").StringsVar(&f.contexts)
	app.Flag("cluster.name", "What reports call the cluster. By default, the name of its context.").PlaceHolder("NAME").StringVar(&f.clusterName)
	app.Flag("namespace", "Read only this namespace. Repeatable; by default, all.").Short('n').PlaceHolder("NAME").StringsVar(&f.namespaces)
	app.Flag("all-namespaces", "Accepted for kubectl's sake; it is the default.").Short('A').Hidden().Bool()
	app.Flag("config.file", "The configuration file.").PlaceHolder("PATH").StringVar(&f.configFile)
	app.Flag("config.check", "Check the flags and the configuration file, and exit.").BoolVar(&f.configCheck)
	app.Flag("verbose", "Add to the text how each check ran, and what each workload's answer rests on.").Short('v').BoolVar(&f.verbose)
	app.Flag("grace", "How long any finding is pending before it fires. Overrides every default and the configuration.").
		PlaceHolder("DURATION").IsSetByUser(&f.graceSet).DurationVar(&f.grace)
	for _, c := range collectors.All() {
		f.collectors[c.Name] = app.Flag("collector."+c.Name, "Check for "+c.Help+".").Default("true").Bool()
	}
	app.Flag("gate.namespaces", "The namespaces whose findings count towards the verdict. By default, all.").
		PlaceHolder("GLOB,!GLOB").StringVar(&f.gateNamespaces)
	app.Flag("upgrade.strategy", "What an upgrade does to a node: in-place, replace, or auto to tell by its labels.").
		Default(string(disruption.Auto)).
		EnumVar(&f.upgradeStrategy, string(disruption.Auto), string(disruption.InPlace), string(disruption.Replace))
	app.Flag("upgrade.to", "The version of Kubernetes to upgrade to. By default, the next minor release.").PlaceHolder("VERSION").StringVar(&f.upgradeTo)
	f.probe.add(app, "probe", "How to ask the members of a system whether they are in step: always to dial their pods, never, "+
		"or auto to dial inside the cluster and go through the API server from outside.")
	f.addZnode(app)
	addPrometheusFlags(app, &f.prometheus)
	app.Flag("state.configmap", "Where clocks, the gate's latch and the journal are kept. Waivers and the Lease are beside it.").
		PlaceHolder("NAMESPACE/NAME").StringVar(&f.stateConfigMap)
	app.Flag("watch.stale-after", "How long the API server may be silent before the checks fail.").
		Default(source.DefaultStaleAfter.String()).DurationVar(&f.staleAfter)
	promslogflag.AddFlags(app, &f.log)
	app.Action(f.noteGiven)
	return f
}

func (f *sharedFlags) noteGiven(parsed *kingpin.ParseContext) error {
	for _, element := range parsed.Elements {
		if flag, ok := element.Clause.(*kingpin.FlagClause); ok {
			f.given = append(f.given, flag.Model().Name)
		}
	}
	return nil
}

// policy returns what the flags alone ask of an evaluation.
func (f *sharedFlags) policy() (engine.Policy, error) {
	policy := engine.Policy{Strategy: disruption.Strategy(f.upgradeStrategy)}
	for name, enabled := range f.collectors {
		if !*enabled {
			policy.Disabled = append(policy.Disabled, name)
		}
	}
	policy.UpgradeTo = cluster.ParseRelease(f.upgradeTo)
	switch {
	case f.upgradeTo != "" && policy.UpgradeTo == nil:
		return policy, fmt.Errorf("--upgrade.to: %q is not a version of Kubernetes, such as 1.35 or v1.35.2", f.upgradeTo)
	case len(policy.Disabled) == len(f.collectors):
		return policy, errors.New("every check is disabled; leave at least one --collector on")
	case f.grace < 0:
		return policy, errors.New("--grace cannot be negative")
	case f.graceSet:
		policy.Grace = &f.grace
	}
	var err error
	if policy.Gating, err = engine.ParseNamespaceFilter(f.gateNamespaces); err != nil {
		return policy, fmt.Errorf("--gate.namespaces: %w", err)
	}
	return policy, nil
}

// parseNamespaces returns the sorted, distinct namespaces in a flag's values.
func parseNamespaces(flag string, values []string) ([]string, error) {
	namespaces := commaSeparated(values)
	for _, namespace := range namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return nil, fmt.Errorf("%s: %q is not the name of a namespace", flag, namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces), nil
}

// commaSeparated lets a flag be repeated, or take a list, or both.
func commaSeparated(values []string) []string {
	var items []string
	for _, value := range values {
		for item := range strings.SplitSeq(value, ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}
