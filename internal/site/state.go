package site

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/gate/rebalance"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// defaultState is where the chart and the manifests keep the state.
func defaultState() types.NamespacedName {
	return types.NamespacedName{Namespace: "holdpoint", Name: "holdpoint"}
}

func (s *Site) store(location types.NamespacedName) *state.Store {
	return state.NewStore(s.Connection.Client.CoreV1(), location)
}

func (s *Site) mirror(location types.NamespacedName, failed func(resource, verb string)) *state.Mirror {
	return state.NewMirror(s.store(location), s.Connection.API, s.followOptions(failed))
}

func (s *Site) followOptions(failed func(resource, verb string)) source.FollowOptions {
	return source.FollowOptions{StaleAfter: s.StaleAfter, Failed: failed, Log: s.Log}
}

// readState adds the deployed waivers and moves to inputs, and returns the
// exporter's clocks.
func (s *Site) readState(ctx context.Context, inputs *engine.Inputs) (engine.Memory, error) {
	if !s.hasState() {
		return engine.Memory{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	stored, err := s.store(s.State).Load(ctx)
	if err != nil {
		return engine.Memory{}, err
	}
	waivers, err := s.store(state.WaiversBeside(s.State)).Load(ctx)
	if err != nil {
		return engine.Memory{}, err
	}
	s.addStored(inputs, stored, waivers)
	var clocks engine.Clocks
	if err := state.Decode(stored, state.ClocksKey, &clocks); err != nil {
		inputs.Notices = append(inputs.Notices, fmt.Sprintf("the state in ConfigMap %s is not used: %v", s.State, err))
	}
	return engine.Memory{}.Recall(clocks), nil
}

// addStored adds what the two ConfigMaps say to inputs.
func (s *Site) addStored(inputs *engine.Inputs, stored, waivers state.Contents) {
	var err error
	// The journal tells of every move, whichever replica makes it.
	if inputs.Moves, err = rebalance.Moves(stored); err != nil {
		message := fmt.Sprintf("the journal in ConfigMap %s cannot be used, so a move may be under way, "+
			"and no pod will be moved and no fence lifted: %v", s.State, state.WithRemedy(s.State, err))
		inputs.Notices = append(inputs.Notices, message)
		inputs.BlindSpots = append(inputs.BlindSpots, v1.BlindSpot{Message: message})
	}
	if err := state.CheckGate(stored); err != nil {
		message := fmt.Sprintf("the gate's last position in ConfigMap %s cannot be read: %v", s.State, state.WithRemedy(s.State, err))
		inputs.BlindSpots = append(inputs.BlindSpots, v1.BlindSpot{Message: message})
	}
	if inputs.Waivers, err = state.Waivers(waivers); err != nil {
		inputs.Notices = append(inputs.Notices, fmt.Sprintf("the waivers in ConfigMap %s are not used: %v", state.WaiversBeside(s.State), err))
	}
}
