package site

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/judge/group"
)

// EvaluateOnce reads the files or the cluster, and evaluates what it finds.
func (s *Site) EvaluateOnce(ctx context.Context) (engine.Evaluation, error) {
	policy := s.policy()
	policy.OneShot = true
	inputs, memory, err := s.readOnce(ctx, s.scopeOf(policy))
	if err != nil {
		return engine.Evaluation{}, err
	}
	inputs.Cluster.Name = s.name()
	workloads := sync.OnceValue(func() []*cluster.Workload { return group.Gather(inputs.Snapshot, policy.Grouping).All })
	if s.Prober != nil {
		inputs.Probes = s.Prober.Once(ctx, workloads())
	}
	if s.Members != nil {
		inputs.Snapshot = inputs.Snapshot.WithReplies(s.Members.Once(ctx, workloads(), policy.Grouping.Catalog()))
	}
	if s.Asker != nil {
		inputs.Answers = s.Asker.Once(ctx, workloads())
	}
	evaluation, _ := engine.Evaluate(inputs, memory, policy, s.moment(inputs.Snapshot.Origin))
	return evaluation, nil
}

func (s *Site) readOnce(ctx context.Context, scope source.Scope) (engine.Inputs, engine.Memory, error) {
	if s.Connection == nil {
		snapshot, err := s.ReadFiles(ctx, source.FileOptions{Scope: scope})
		return engine.Inputs{Snapshot: snapshot}, engine.Memory{}, err
	}
	version := make(chan string, 1)
	go func() { version <- s.Connection.serverVersion(ctx) }()
	deprecated := make(chan []cluster.APIUse, 1)
	go func() { deprecated <- s.deprecatedAPIs(ctx) }()
	inputs := engine.Inputs{Snapshot: s.Connection.API.Snapshot(ctx, scope), DeprecatedAPIs: <-deprecated}
	memory, err := s.readState(ctx, &inputs)
	inputs.Cluster.Version = <-version
	// An API server that is down leaves the verdict unknown. A missing permission is a mistake.
	if err != nil && !apierrors.IsForbidden(err) {
		inputs.BlindSpots = append(inputs.BlindSpots, v1.BlindSpot{Message: err.Error()})
		err = nil
	}
	return inputs, memory, err
}
