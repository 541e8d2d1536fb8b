package site

import (
	"context"
	"errors"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/manifest"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/output/lint"
)

// Lint judges manifests as if they were applied to the Site's files or, if it has none, to a managed cluster.
func (s *Site) Lint(ctx context.Context, paths []string, options manifest.Options) (*finding.Report, error) {
	policy := s.policy()
	// Nothing that is imagined gets better with time.
	policy.OneShot, policy.Grace = true, new(time.Duration)
	options.Scope = s.scopeOf(policy)
	set, err := manifest.Read(ctx, paths, options)
	if err != nil {
		return nil, err
	}
	evaluate := func(snapshot *cluster.Snapshot, moment engine.Moment) engine.Evaluation {
		evaluation, _ := engine.Evaluate(engine.Inputs{Snapshot: snapshot}, engine.Memory{}, policy, moment)
		return evaluation
	}
	var onto *manifest.Target
	var before *finding.Report
	moment := s.moment(cluster.Origin{})
	if s.ReadFiles != nil {
		if onto, err = s.readTarget(ctx, options.Scope); err != nil {
			return nil, err
		}
		moment = s.moment(onto.Snapshot.Origin)
		before = evaluate(onto.Snapshot, moment).Report
	} else if policy.Strategy == disruption.Auto {
		policy.Strategy = disruption.Replace
	}
	snapshot, err := set.Imagine(onto, moment.Now)
	if err != nil {
		return nil, err
	}
	return lint.Report(set, before, evaluate(snapshot, moment)), nil
}

func (s *Site) readTarget(ctx context.Context, scope source.Scope) (_ *manifest.Target, err error) {
	onto := &manifest.Target{Records: map[cluster.Ref]cluster.Record{}}
	onto.Snapshot, err = s.ReadFiles(ctx, source.FileOptions{Scope: scope, Observe: func(at cluster.Ref, record cluster.Record, _ []byte) error {
		if onto.Records[at] = record; record == nil {
			delete(onto.Records, at)
		}
		return nil
	}})
	if err == nil && len(onto.Snapshot.Nodes) == 0 {
		err = errors.New("--onto has no nodes to put the pods on; make it with holdpoint snapshot")
	}
	return onto, err
}
