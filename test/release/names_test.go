package release

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"

	"github.com/holdpoint/holdpoint/collectors"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/gate/rebalance"
	"github.com/holdpoint/holdpoint/runbooks"
)

// This file is what another module can write, and only has to compile. Such a
// module cannot name an internal type, so where one is involved only the
// exported name is pinned.

var (
	_ func() []string               = collectors.Names
	_ func() []collectors.Collector = collectors.All
	_                               = [...]collectors.UpgradeStrategy{collectors.StrategyAuto, collectors.StrategyInPlace, collectors.StrategyReplace}

	_ func(gate.Options) *gate.Loop                                    = gate.NewLoop
	_ func(*gate.Loop, context.Context) error                          = (*gate.Loop).CatchUp
	_ func(*gate.Loop, context.Context)                                = (*gate.Loop).Flush
	_ func(*gate.Loop, context.Context, func(context.Context))         = (*gate.Loop).Lead
	_ func(*gate.Loop)                                                 = (*gate.Loop).Poke
	_ func(*gate.Loop) <-chan struct{}                                 = (*gate.Loop).Updated
	_ func(*rest.Config, gate.OperatorOptions) (*gate.Operator, error) = gate.NewOperator
	_ func(*gate.Operator, context.Context) (bool, error)              = (*gate.Operator).Delete

	_ func(rebalance.Options) *rebalance.Rebalancer = rebalance.New
	_ func(*rebalance.Rebalancer, context.Context)  = (*rebalance.Rebalancer).Run

	_ func(string) (string, bool) = runbooks.Lookup
	_ func() []string             = runbooks.Names
)

func _(name string, now time.Time) {
	collector := collectors.Collector{Name: name, Help: name, Needs: nil, Wants: nil, Subjects: nil}
	_ = collector.Collect(&collectors.Input{
		Snapshot: nil, Workloads: nil, Placement: nil, Probes: collectors.Input{}.Probes, Now: now,
		Settings: collectors.Settings{UpgradeStrategy: collectors.UpgradeStrategy(name), ImageConfigs: nil},
	})
}

func _(ctx context.Context, name string, events record.EventRecorder, log *slog.Logger) (string, time.Time, bool, error) {
	_ = gate.OperatorOptions{Name: name, OwnerClusterRole: name, Version: name, State: types.NamespacedName{}, Events: events, Log: log}
	loop := gate.NewLoop(gate.Options{
		Policy: nil, Now: nil, ClearAfter: time.Minute, FailClosed: true, State: nil, Operator: &gate.Operator{},
		Evaluated: func(time.Duration, bool) {}, Log: log,
	})
	loop.Run(ctx, nil)
	evaluation, err := loop.Latest()
	return string(evaluation.Report.Verdict), loop.Report().EvaluatedAt, loop.Report().Upgradeable(), err
}

func _(ctx context.Context, client kubernetes.Interface, events record.EventRecorder, log *slog.Logger) ([]string, error) {
	_ = rebalance.Options{
		Policy:   rebalance.Policy{Namespaces: []string{"shop"}, OpenShiftAnnotation: true},
		Grouping: nil, Client: client, Store: nil, Latest: nil, Recorder: events, Registerer: prometheus.NewRegistry(), Logger: log,
	}
	moves, err := rebalance.Moves(map[string]string{})
	if err != nil {
		return []string{moves[0].Pod}, err
	}
	return rebalance.LiftFences(ctx, client)
}
