package main

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/input/source/dump"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/judge/group"
)

// evaluateOnce reads the files or the cluster, and evaluates what it finds.
func (e *environment) evaluateOnce(ctx context.Context, scope source.Scope) (engine.Evaluation, error) {
	inputs, memory, err := e.readOnce(ctx, scope)
	if err != nil {
		return engine.Evaluation{}, err
	}
	policy := e.policy()
	policy.OneShot = true
	evaluation, _ := engine.Evaluate(inputs, memory, policy, e.moment(inputs.Snapshot.Origin))
	return evaluation, nil
}

func (e *environment) readOnce(ctx context.Context, scope source.Scope) (inputs engine.Inputs, memory engine.Memory, err error) {
	inside := false
	if e.fromFiles() {
		inputs.Snapshot, err = e.readFiles(ctx, source.FileOptions{Scope: scope})
	} else {
		var c *connection
		if c, err = e.connect(); err != nil {
			return inputs, memory, err
		}
		inside, inputs.Snapshot = c.inside, c.api.Snapshot(ctx, scope)
		memory, err = e.readState(ctx, c, &inputs)
		// An API server that is down leaves the verdict unknown. A missing permission is a mistake.
		if err != nil && !apierrors.IsForbidden(err) {
			inputs.BlindSpots = append(inputs.BlindSpots, finding.BlindSpot{Message: err.Error()})
			err = nil
		}
	}
	if prober := e.prober(inside); prober != nil && err == nil {
		inputs.Probes = prober.Once(ctx, group.Gather(inputs.Snapshot, e.policy().Grouping).All)
	}
	return inputs, memory, err
}

func (e *environment) readFiles(ctx context.Context, options source.FileOptions) (*cluster.Snapshot, error) {
	options.Stdin = e.in
	if isTerminal(e.err) {
		const clearLine = "\r\x1b[K"
		defer fmt.Fprint(e.err, clearLine)
		options.Progress = func(p dump.Progress) {
			fmt.Fprintf(e.err, "%sReading: %d objects, %d MiB", clearLine, p.Objects, p.Bytes>>20)
			if p.Total > 0 {
				fmt.Fprintf(e.err, " of %d", p.Total>>20)
			}
		}
	}
	return source.ReadFiles(ctx, e.flags.files, options)
}

// readState adds the deployed waivers and moves to inputs, and returns the
// exporter's clocks.
func (e *environment) readState(ctx context.Context, c *connection, inputs *engine.Inputs) (engine.Memory, error) {
	if !e.hasState() {
		return engine.Memory{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stored, err := state.NewStore(c.client.CoreV1(), e.state).Load(ctx)
	if err != nil {
		return engine.Memory{}, err
	}
	waivers, err := state.NewStore(c.client.CoreV1(), state.WaiversBeside(e.state)).Load(ctx)
	if err != nil {
		return engine.Memory{}, err
	}
	e.addStored(inputs, stored, waivers)
	var clocks engine.Clocks
	if err := state.Decode(stored, state.ClocksKey, &clocks); err != nil {
		inputs.Notices = append(inputs.Notices, fmt.Sprintf("the state in ConfigMap %s is not used: %v", e.state, err))
	}
	return engine.Memory{}.Recall(clocks), nil
}

// addStored adds what the two ConfigMaps say to inputs.
func (e *environment) addStored(inputs *engine.Inputs, stored, waivers state.Contents) {
	e.addMoves(inputs, stored)
	if err := state.CheckGate(stored); err != nil {
		message := fmt.Sprintf("the gate's last position in ConfigMap %s cannot be read: %v", e.state, state.WithRemedy(e.state, err))
		inputs.BlindSpots = append(inputs.BlindSpots, finding.BlindSpot{Message: message})
	}
	var err error
	if inputs.Waivers, err = state.Waivers(waivers); err != nil {
		inputs.Notices = append(inputs.Notices, fmt.Sprintf("the waivers in ConfigMap %s are not used: %v", state.WaiversBeside(e.state), err))
	}
}
