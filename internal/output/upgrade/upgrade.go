package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// Upgrade takes nodes through a drain and a command, in the order of the plan.
type Upgrade struct {
	Options
	Name           string
	Exec           *Command
	Plan           v1.PlanOptions
	LeaseNamespace string
	// Consent is shown the plan before anything changes. Its error ends the run.
	Consent func(*v1.Plan) error
}

// Prepared is an Upgrade that nothing is known to stand against yet.
type Prepared struct {
	// OwnDrain is what the loop that is given to Run must evaluate with.
	OwnDrain *disruption.OwnDrain

	upgrade Upgrade
	vacant  *claim
	// selected are the nodes that matched at the start.
	selected []string
	run      *run
}

// Prepare checks the rights and the selector, and that no other upgrade runs. It changes nothing.
func (u Upgrade) Prepare(ctx context.Context) (*Prepared, error) {
	if err := checkRights(ctx, u.Client, upgradeRights(u.LeaseNamespace)); err != nil {
		return nil, err
	}
	listing, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	nodes, err := u.Client.CoreV1().Nodes().List(listing, metav1.ListOptions{LabelSelector: u.Plan.Selector})
	if err != nil {
		return nil, fmt.Errorf("cannot list the nodes: %w", err)
	}
	if len(nodes.Items) == 0 {
		return nil, fmt.Errorf("no node matches the selector %.200q; `kubectl get nodes --show-labels` lists their labels", u.Plan.Selector)
	}
	p := &Prepared{OwnDrain: u.OwnDrain(), upgrade: u}
	if p.vacant, err = vacantClaim(ctx, u.Client.CoordinationV1().Leases(u.LeaseNamespace), u.Progress); err != nil {
		return nil, err
	}
	var newest time.Time
	for _, node := range nodes.Items {
		newest, p.selected = cluster.Latest(newest, node.CreationTimestamp.Time), append(p.selected, node.Name)
	}
	p.OwnDrain.Upgrade, p.OwnDrain.NewestNode = u.Name, p.vacant.newestNode(u.Name, u.Plan.Selector, newest)
	return p, nil
}

// Run returns no record if it has changed nothing. When ctx ends it begins no more
// commands, and finishes the nodes whose command has begun.
func (p *Prepared) Run(ctx context.Context, loop *gate.Loop) (*v1.UpgradeRecord, error) {
	p.run = &run{Options: p.upgrade.Options, loop: loop, witness: newWitness(p.upgrade.Name)}
	plan, err := p.firstPlan(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.upgrade.Consent(plan); err != nil {
		return nil, err
	}
	release, err := p.vacant.take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	p.run.claim = p.vacant
	p.run.witness.foretell(plan)
	stop := p.run.watch(ctx)
	err = p.runWaves(ctx)
	stop()
	return p.record(err), err
}

// firstPlan refuses at once what a later wave would wait for, unless the run resumes:
// the node that it left cordoned may be the cause.
func (p *Prepared) firstPlan(ctx context.Context) (plan *v1.Plan, err error) {
	reading, cancel := context.WithTimeoutCause(ctx, 2*time.Minute, errors.New("nothing was changed after two minutes"))
	defer cancel()
	err = p.run.await(reading, "", func(ctx context.Context, e *engine.Evaluation) (_ string, err error) {
		if plan, err = e.Report.Plan(ctx, p.upgrade.Plan); err != nil || p.inHand(e) != nil {
			return "", err
		}
		if refusal := obstacle(e, plan); refusal != nil {
			return "", refusal
		}
		return "", nil
	})
	if err != nil {
		return nil, err
	}
	for _, node := range nodesOf(plan) {
		if err := p.upgrade.checkPods(ctx, node); err != nil {
			return nil, err
		}
	}
	return plan, nil
}

func nodesOf(plan *v1.Plan) []string {
	var nodes []string
	for _, wave := range plan.Waves {
		nodes = append(nodes, wave.Nodes...)
	}
	return append(nodes, plan.Unplanned...)
}

// obstacle returns what stands against the rest of a plan, or nil. What is wrong in other
// pools does not, nor what only the next version minds, unless the user has named one.
func obstacle(e *engine.Evaluation, plan *v1.Plan) *RefusalError {
	nodes := nodesOf(plan)
	for i := range e.Report.Findings {
		f := &e.Report.Findings[i]
		bears := slices.ContainsFunc(f.Nodes, func(node string) bool { return slices.Contains(nodes, node) })
		if f.Check == finding.CheckPlatform {
			bears = nodes != nil && e.Policy.UpgradeTo != nil
		}
		if verdict := f.Verdict(); bears && (verdict == v1.Blocked || verdict == v1.Unknown) {
			return &RefusalError{verdict, describe(f)}
		}
	}
	for _, cost := range plan.Costs {
		if cost.CertainlyGrave() && cost.Excused == "" {
			return &RefusalError{v1.Blocked, fmt.Sprintf("%s (%s): %s", cost.Workload, cost.Kind, cost.Message)}
		}
	}
	return nil
}

// inHand returns the selected nodes that this upgrade has begun and not finished.
func (p *Prepared) inHand(e *engine.Evaluation) []string {
	var nodes []string
	for _, name := range p.selected {
		if node := e.Snapshot.Node(name); node != nil && node.Annotations.Get(cluster.UpgradingAnnotation) == p.upgrade.Name {
			nodes = append(nodes, name)
		}
	}
	return nodes
}

func (p *Prepared) runWaves(ctx context.Context) error {
	for {
		wave, err := p.nextWave(ctx)
		if len(wave) == 0 || err != nil {
			return err
		}
		// One node's failure stops the others as an interrupt does.
		nodes, ctx := errgroup.WithContext(ctx)
		for _, node := range wave {
			nodes.Go(func() error {
				if err := p.upgradeNode(ctx, node); err != nil {
					return fmt.Errorf("node %s: %w", node, err)
				}
				return nil
			})
		}
		if err := nodes.Wait(); err != nil {
			return err
		}
	}
}

// nextWave plans again. It returns no nodes when the upgrade is over.
func (p *Prepared) nextWave(ctx context.Context) (wave []string, err error) {
	waiting, cancel := p.run.withinTimeout(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	err = p.run.await(waiting, "", func(ctx context.Context, e *engine.Evaluation) (string, error) {
		if wave = p.inHand(e); wave == nil && p.remaining(e) == nil {
			return "", nil
		}
		options := p.upgrade.Plan
		options.NodeTime = p.run.witness.nodeTime(options.NodeTime)
		plan, err := e.Report.Plan(ctx, options)
		if err != nil {
			return "", err
		}
		p.upgrade.Progress.planned(len(p.selected), len(nodesOf(plan)), time.Duration(plan.Seconds)*time.Second)
		if wave != nil || len(plan.Waves) == 0 {
			return "", nil
		}
		if refusal := obstacle(e, plan); refusal != nil {
			return "the verdict, which is " + refusal.Error(), nil
		}
		wave = plan.Waves[0].Nodes
		return "", nil
	})
	if ctx.Err() != nil && (err != nil || wave != nil) {
		return nil, context.Cause(ctx)
	}
	return wave, err
}

// remaining returns the selected nodes that the command has yet to run for.
func (p *Prepared) remaining(e *engine.Evaluation) []string {
	var nodes []string
	for _, name := range p.selected {
		if node := e.Snapshot.Node(name); node != nil && !p.OwnDrain.PassesOver(node) {
			nodes = append(nodes, name)
		}
	}
	return nodes
}

func (p *Prepared) record(stopped error) *v1.UpgradeRecord {
	record := p.run.witness.record(stopped)
	e, err := p.run.loop.Latest()
	if err != nil {
		return record
	}
	if stopped != nil {
		record.Remaining = slices.Compact(slices.Sorted(slices.Values(append(p.remaining(e), p.inHand(e)...))))
	}
	for _, node := range e.Snapshot.Nodes {
		if node.Cordoned && slices.Contains(p.selected, node.Name) {
			record.Cordoned = append(record.Cordoned, node.Name)
		}
		if p.OwnDrain.Joined(node) {
			record.Joined = append(record.Joined, node.Name)
		}
	}
	return record
}
