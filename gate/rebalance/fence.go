package rebalance

import (
	"context"
	"slices"
)

// sweep lifts the fences that belong to no move.
func (r *Rebalancer) sweep(ctx context.Context, w *world, current *move) error {
	orphans := slices.DeleteFunc(w.fenced(), func(node string) bool { return current != nil && slices.Contains(current.Fence, node) })
	return r.perform(ctx, onNodes(unfence, orphans))
}

// liftUnrecorded lifts a move's fence although the journal cannot say so, since
// a fence keeps every workload's pods off its nodes. Once the journal works
// again, a move that has deleted nothing finds the fence gone and backs out.
func (r *Rebalancer) liftUnrecorded(ctx context.Context, w *world, m *move) error {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	standing := slices.DeleteFunc(w.fenced(), func(node string) bool { return !slices.Contains(m.Fence, node) })
	if err := r.perform(ctx, onNodes(unfence, standing)); err != nil {
		return err
	}
	if len(standing) > 0 {
		r.reporter.liftedUnrecorded(w, m)
	}
	return nil
}

// fenceExpired reports whether a move that cannot be recorded has stood at its
// step for as long as it may keep its fence.
func (w *world) fenceExpired(m *move) bool {
	limit := w.limit(m)
	if m.Step == stepDrop {
		// The claims may be gone, and the pod then needs the fence until it has a node.
		limit += stepReplace.limit()
	}
	return w.timeAtStep(m) > limit
}
