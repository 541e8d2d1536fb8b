package config

import (
	"errors"
	"maps"
	"slices"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// document is the file as it is written.
type document struct {
	APIVersion     apiVersion                               `yaml:"apiVersion"`
	Kind           kind                                     `yaml:"kind"`
	Reasons        map[reason]reasonPolicy                  `yaml:"reasons"`
	StreamingGrace *systems.Duration                        `yaml:"streamingGrace"`
	Waivers        []waiver                                 `yaml:"waivers"`
	Workloads      []strictyaml.Located[workload]           `yaml:"workloads"`
	QuorumSystems  []labelValue                             `yaml:"quorumSystems"`
	Systems        []strictyaml.Located[systems.Definition] `yaml:"systems"`
	Queries        []query                                  `yaml:"queries"`
	ImageConfigs   []configMap                              `yaml:"imageConfigs"`
	OnDeleteBlocks bool                                     `yaml:"onDeleteBlocks"`
}

type reasonPolicy struct {
	Grace    *systems.Duration           `yaml:"grace"`
	Severity *strictyaml.Located[string] `yaml:"severity"`
}

type waiver struct {
	Namespace namespace  `yaml:"namespace"`
	Workload  objectName `yaml:"workload"`
	Check     check      `yaml:"check"`
	Reason    reason     `yaml:"reason"`
	Why       string     `yaml:"why"`
	Expires   timestamp  `yaml:"expires"`
}

// Validate refuses a waiver that is unexplained or unlimited.
func (w *waiver) Validate() error {
	switch {
	case w.Why == "":
		return errors.New("a waiver needs a why")
	case w.Namespace == "" && w.Workload == "" && w.Check == "" && w.Reason == "":
		return errors.New("this waiver would match everything; give it a namespace, workload, check or reason")
	}
	return nil
}

type workload struct {
	Namespace namespaceGlob      `yaml:"namespace"`
	Name      objectName         `yaml:"name"`
	Selector  systems.Selector   `yaml:"selector"`
	Quorum    bool               `yaml:"quorum"`
	Tolerates *cluster.Tolerance `yaml:"tolerates"`
	Settle    *systems.Duration  `yaml:"settle"`
}

// Validate refuses a workload that is incomplete or contradicts itself.
func (w *workload) Validate() error {
	switch {
	case w.Namespace == "" || w.Name == "" || !w.Selector.IsSet():
		return errors.New("a workload needs a namespace, a name and a selector")
	case w.Quorum && w.Tolerates != nil && !w.Tolerates.Votes():
		return errors.New("quorum: true means tolerates: minority; give only one of the two")
	}
	return nil
}

type query struct {
	Namespace namespaceGlob  `yaml:"namespace"`
	Workload  objectName     `yaml:"workload"`
	PromQL    systems.PromQL `yaml:"promql"`
	Why       string         `yaml:"why"`
}

// Validate refuses a query that is incomplete.
func (q *query) Validate() error {
	if q.Namespace == "" || q.PromQL == "" || q.Why == "" {
		return errors.New("a query needs a namespace, a promql and a why")
	}
	return nil
}

// config checks what the parts of the document cannot check alone, and returns what it means.
func (d *document) config() (*Config, error) {
	config := &Config{StreamingGrace: (*time.Duration)(d.StreamingGrace), Waivers: d.waivers(), OnDeleteBlocks: d.OnDeleteBlocks}
	for _, name := range d.QuorumSystems {
		config.Grouping.QuorumSystems = append(config.Grouping.QuorumSystems, string(name))
	}
	for _, location := range d.ImageConfigs {
		config.ImageConfigs = append(config.ImageConfigs, cluster.Ref(location))
	}
	for _, q := range d.Queries {
		config.Grouping.Queries = append(config.Grouping.Queries, systems.Query{
			Namespace: systems.Glob(q.Namespace), Workload: string(q.Workload), PromQL: q.PromQL, Why: q.Why,
		})
	}
	var err error
	if config.Reasons, err = d.reasons(); err != nil {
		return nil, err
	}
	if config.Grouping.Workloads, err = d.workloads(); err != nil {
		return nil, err
	}
	if config.Grouping.Systems, err = d.catalog(); err != nil {
		return nil, err
	}
	return config, nil
}

func (d *document) waivers() []v1.Waiver {
	var waivers []v1.Waiver
	for _, w := range d.Waivers {
		waivers = append(waivers, v1.Waiver{
			Namespace: string(w.Namespace), Workload: string(w.Workload), Check: string(w.Check), Reason: v1.Reason(w.Reason),
			Why: w.Why, Expires: time.Time(w.Expires),
		})
	}
	return waivers
}

func (d *document) reasons() (map[v1.Reason]engine.ReasonPolicy, error) {
	policies := map[v1.Reason]engine.ReasonPolicy{}
	for _, name := range slices.Sorted(maps.Keys(d.Reasons)) {
		written := d.Reasons[name]
		policy := engine.ReasonPolicy{Grace: (*time.Duration)(written.Grace)}
		if written.Severity != nil {
			err := strictyaml.OneOf(&policy.Severity, []byte(written.Severity.Value), name.severities())
			if err != nil {
				return nil, written.Severity.Errorf("%w", err)
			}
		}
		policies[v1.Reason(name)] = policy
	}
	return policies, nil
}

func (d *document) workloads() ([]group.Configured, error) {
	var workloads []group.Configured
	for _, entry := range d.Workloads {
		w := entry.Value
		configured := group.Configured{
			Namespace: systems.Glob(w.Namespace), Name: string(w.Name), Selector: w.Selector,
			Tolerates: w.Tolerates, Settle: (*time.Duration)(w.Settle),
		}
		if w.Quorum {
			configured.Tolerates = new(cluster.Minority())
		}
		isSame := func(other group.Configured) bool {
			return other.Namespace == configured.Namespace && other.Name == configured.Name
		}
		if slices.ContainsFunc(workloads, isSame) {
			return nil, entry.Errorf("workload %s/%s is named twice", w.Namespace, w.Name)
		}
		workloads = append(workloads, configured)
	}
	return workloads, nil
}

// catalog returns nil, which stands for the built-in definitions, if the document adds none.
func (d *document) catalog() (*systems.Catalog, error) {
	if len(d.Systems) == 0 {
		return nil, nil
	}
	definitions := make([]*systems.Definition, len(d.Systems))
	for i := range d.Systems {
		definitions[i] = &d.Systems[i].Value
	}
	catalog, err := systems.Builtin().With(definitions)
	if conflict, ok := errors.AsType[*systems.ConflictError](err); ok {
		if i := slices.Index(definitions, conflict.Definition); i >= 0 {
			return nil, d.Systems[i].Errorf("%w", err)
		}
	}
	return catalog, err
}
