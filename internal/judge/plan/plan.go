// Package plan rehearses a whole upgrade: it orders the nodes into waves, and
// says what each wave costs and how long it takes. What a drain does is for
// package disruption to say.
package plan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// maxWork is the number of steps after which a plan is cut short. A step finds
// one pod a node, or tries one node in a wave.
const maxWork = 250_000

// planner is one plan in the making.
type planner struct {
	view    *disruption.View
	options v1.PlanOptions
	world   *disruption.World

	// remaining are the nodes that are in no wave yet, in the order of their turns.
	remaining []queued
	// upgraded are the nodes that are done, and the surge nodes, oldest first.
	upgraded []*cluster.Node
	// hangs are the View's, by node. Their pods stay where they are until its turn.
	hangs map[string][]*disruption.Harm
	costs costs
	// otherServices are those that lose their last Ready pod, and are only counted.
	otherServices map[*cluster.Service]bool
}

// Make plans the upgrade of a cluster. It leaves the verdict for Report.Plan to fill in.
func Make(ctx context.Context, view *disruption.View, words Words, options v1.PlanOptions) (*v1.Plan, error) {
	return makeWithin(ctx, maxWork, view, words, options)
}

func makeWithin(ctx context.Context, work int, view *disruption.View, words Words, options v1.PlanOptions) (*v1.Plan, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	nodes, err := selectNodes(view.Snapshot, options.Selector)
	if err != nil {
		return nil, err
	}
	nodes = slices.DeleteFunc(nodes, view.OwnDrain.PassesOver)
	selected := len(nodes)
	nodes = slices.DeleteFunc(nodes, func(node *cluster.Node) bool {
		runs := cluster.ParseRelease(node.Kubelet)
		return view.UpgradeTo != nil && runs != nil && runs.AtLeast(view.UpgradeTo)
	})
	p := &planner{view: view, options: options, hangs: map[string][]*disruption.Harm{}, otherServices: map[*cluster.Service]bool{}}
	p.costs = costs{words: words, nodeTime: options.NodeTime, found: map[costKey]*v1.Cost{}, said: map[*disruption.Harm]string{}}
	for i, hang := range view.Hangs() {
		for _, node := range hang.Nodes {
			p.hangs[node] = append(p.hangs[node], &view.Hangs()[i])
		}
	}
	p.world = view.Upgrade(nodes, p.chooseNode)
	p.remaining = p.order(nodes)

	plan := &v1.Plan{
		APIVersion: v1.APIVersion, Kind: v1.PlanKind, Waves: []v1.Wave{},
		Selector: options.Selector, MaxParallel: options.MaxParallel, NodeSeconds: seconds(options.NodeTime), Upgraded: selected - len(nodes),
	}
	var waves [][]string
	for len(p.remaining) > 0 && p.world.Work() < work {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		wave := p.rehearse(len(plan.Waves)+1, p.nextWave())
		plan.Waves, waves = append(plan.Waves, wave), append(waves, wave.Nodes)
		plan.Seconds += wave.Seconds
	}
	for _, risk := range view.Risks(waves) {
		p.costs.add(risk.Wave+1, &risk.Harm)
	}
	for _, next := range p.remaining {
		plan.Unplanned = append(plan.Unplanned, next.node.Name)
	}
	plan.OtherServices = len(p.otherServices)
	plan.Costs, plan.Notes = p.costs.list(), p.notes(plan, work)
	return plan, nil
}

func selectNodes(snapshot *cluster.Snapshot, text string) ([]*cluster.Node, error) {
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the selector %.200q is not one of labels, such as pool=db", text)
	}
	nodes := slices.DeleteFunc(slices.Clone(snapshot.Nodes), func(node *cluster.Node) bool { return !selector.Matches(labels.Set(node.Labels)) })
	if len(nodes) == 0 && len(snapshot.Nodes) > 0 {
		return nil, fmt.Errorf("no node matches the selector %.200q; `kubectl get nodes --show-labels` lists their labels", text)
	}
	return nodes, nil
}

// rehearse takes some nodes through their upgrade.
func (p *planner) rehearse(number int, nodes []*cluster.Node) v1.Wave {
	wave := v1.Wave{Nodes: disruption.Names(nodes)}
	p.upgraded = append(p.upgraded, p.world.AddSurgeNodes(nodes...)...)
	outcome := p.world.Drain(wave.Nodes...)
	p.world.Restore(nodes...)
	for _, service := range outcome.OtherServices {
		p.otherServices[service] = true
	}

	var hangs []*disruption.Harm
	for _, node := range nodes {
		if p.view.Replaces(node) {
			wave.Replaced = append(wave.Replaced, node.Name)
		} else {
			p.upgraded = append(p.upgraded, node)
		}
		for _, hang := range p.hangs[node.Name] {
			if !slices.Contains(hangs, hang) {
				hangs = append(hangs, hang)
				p.costs.add(number, hang)
			}
		}
	}
	for i := range outcome.Harms {
		h := &outcome.Harms[i]
		if p.costs.add(number, h); h.Kind == v1.CostHang {
			hangs = append(hangs, h)
		}
	}
	wave.Seconds, wave.Effects = seconds(p.options.NodeTime+outcome.Took), append([]v1.PodEffect{}, outcome.Effects...)
	wave.Hangs = p.costs.hangsOn(wave.Nodes, hangs)
	return wave
}

// spared names the workloads that the verdict counts as at risk, and that come through this plan.
func (p *planner) spared() []string {
	var spared []string
	for _, w := range p.view.Workloads {
		hasCost := func(kind v1.CostKind) bool { return p.costs.found[costKey{kind, w.Address}] != nil }
		if !hasCost(v1.CostLost) && !hasCost(v1.CostOutage) && !hasCost(v1.CostHang) && p.view.Tally(w).PossibleHarm {
			spared = append(spared, w.Address.String())
		}
	}
	return spared
}

func seconds(d time.Duration) int64 { return int64(d.Round(time.Second) / time.Second) }

// notes says what a plan assumes, and what it could not see.
func (p *planner) notes(plan *v1.Plan, work int) []string {
	snapshot := p.view.Snapshot
	if len(snapshot.Nodes) == 0 {
		return []string{"There are no waves, as no Node was read. Allow Holdpoint to list them, or add `kubectl get nodes -o yaml` to the files."}
	}
	var notes []string
	if spared := p.spared(); spared != nil {
		notes = append(notes, finding.Printable("These waves spare "+finding.List(spared)+". Other nodes, another order or the lack of a surge node may not."))
	}
	if plan.Upgraded > 0 {
		notes = append(notes, "The plan leaves out "+finding.Plural(plan.Upgraded, "node")+" on the version of --upgrade.to.")
	}
	if plan.OtherServices > 0 {
		notes = append(notes, finding.Plural(plan.OtherServices, "other Service")+" will have no Ready pod for as long as one takes to start.")
	}
	if plan.Unplanned != nil {
		notes = append(notes, fmt.Sprintf("The plan was cut short after %d steps, with %s left out. Plan one pool at a time, with a selector.",
			work, finding.Plural(len(plan.Unplanned), "node")))
	}
	if !snapshot.KnowsNodes() {
		notes = append(notes, "The input lacks some of the nodes that its pods are on. They are in no wave, and no pod moves to them.")
	}
	if len(snapshot.Namespaces) > 0 {
		notes = append(notes, finding.Printable("Pods outside "+finding.List(snapshot.Namespaces)+" were not read. They can hang a drain, or go down, unseen."))
	}
	if !snapshot.Coverage.Has(cluster.KindBudget) {
		notes = append(notes, "No PodDisruptionBudget was read, so hangs may be missing.")
	}
	if slices.ContainsFunc(plan.Waves, func(w v1.Wave) bool { return len(w.Hangs) > 0 }) {
		notes = append(notes, "No time is counted for a hang. The later waves assume that somebody got the pods off the node.")
	}
	return append(notes, "This is an estimate. The scheduler may choose other nodes than the rehearsal did, and a system another primary. "+
		"Each pod is taken to start as fast as it last did.")
}
