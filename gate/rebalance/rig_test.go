package rebalance

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// rig runs Rebalancers against a sim, and fails the test when one breaks a
// guarantee. It judges by what happened in the sim, not by the planner.
type rig struct {
	*sim
	t         *testing.T
	origin    cluster.Origin
	contents  state.Contents
	waivers   []v1.Waiver
	dropDelay time.Duration
	// foreign are findings of checks that the sim gives nothing to find.
	foreign []v1.Finding
	// lag is Prometheus's answer to a query about every workload, if one is asked.
	lag        *cluster.Answer
	evaluation *engine.Evaluation
	leader     *process
	// before is called ahead of each request, and after once a write has been
	// made. An error is the request's answer.
	before, after func(p *process, request string) error
	// rivalry is true when a deposed leader may still be writing.
	rivalry bool

	// granted is the claims whose consent to a drop the present move has used up.
	granted map[types.UID]bool
	// deleted is the claims that the present move has deleted, and emptied those
	// that stand in the place of ones that a failed move has.
	deleted []string
	emptied map[types.UID]bool
	// writes and events are all there have been.
	writes, events []string
}

func newRig(t *testing.T, s *sim) *rig {
	none := func(*process, string) error { return nil }
	r := &rig{
		sim: s, t: t, origin: fixture.New().Origin, contents: state.Contents{}, before: none, after: none,
		granted: map[types.UID]bool{}, emptied: map[types.UID]bool{},
	}
	r.leader = r.start()
	return r
}

// process is one run of Holdpoint, and its connection to the sim.
type process struct {
	*rig
	rebalancer *Rebalancer
	dead       bool
	// consented is what was granted at the latest load. unsafe says, as of the
	// read after it, why each pod and claim must be left alone; nil without one.
	consented map[types.UID]bool
	unsafe    map[string]string
}

func (r *rig) start() *process {
	p := &process{rig: r}
	p.rebalancer = &Rebalancer{
		policy: Policy{Namespaces: []string{namespace}}, api: p,
		latest: func() *engine.Evaluation { return r.evaluation }, now: func() time.Time { return r.now },
		reporter: newReporter(eventLog{rig: r}, nil, slog.New(slog.DiscardHandler)),
	}
	p.rebalancer.takeOver()
	return p
}

type eventLog struct {
	record.EventRecorder
	rig *rig
}

func (l eventLog) Event(_ runtime.Object, _, reason, message string) {
	l.rig.events = append(l.rig.events, reason+": "+message)
}

func (r *rig) evaluate() {
	moves, _ := Moves(r.contents)
	inputs := engine.Inputs{Snapshot: cluster.NewSnapshot(r.origin, r.records()), Moves: moves, Waivers: r.waivers}
	policy := engine.Policy{DropDelay: r.dropDelay}
	if r.lag != nil {
		policy.Grouping.Queries, inputs.Answers = []systems.Query{{PromQL: "lag", Why: "A replica lags."}}, cluster.Answers{"lag": *r.lag}
	}
	evaluation, _ := engine.Evaluate(inputs, engine.Memory{}, policy, engine.At(r.now))
	evaluation.Report.Findings = append(evaluation.Report.Findings, r.foreign...)
	r.evaluation = &evaluation
}

func (r *rig) pass() {
	// An error only makes Run wait longer before the next pass.
	_, _ = r.leader.rebalancer.pass(r.t.Context())
	if r.leader.dead {
		r.leader = r.start()
	}
}

// round gives everyone a turn.
func (r *rig) round(elapsed time.Duration) {
	r.now = r.now.Add(elapsed)
	for _, act := range r.actors() {
		act()
	}
	r.evaluate()
	r.pass()
}

func (r *rig) runTo(s step) {
	r.t.Helper()
	for range 100 {
		if r.round(time.Second); r.journal().Current != nil && r.journal().Current.Step == s {
			return
		}
	}
	r.t.Fatalf("step %s was not reached\n%s", s, r)
}

// settle runs for longer than all the deadlines together.
func (r *rig) settle() {
	for i := range 60 {
		r.round(time.Duration(i*i) * 100 * time.Millisecond)
	}
}

func (r *rig) journal() journal {
	j, _ := decodeJournal(r.contents)
	return j
}

func (r *rig) String() string {
	return "writes:\n  " + strings.Join(r.writes, "\n  ") + "\nevents:\n  " + strings.Join(r.events, "\n  ")
}

func (r *rig) violated(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("%s\n%s", fmt.Sprintf(format, args...), r)
}

var errKilled = errors.New("killed")

func (p *process) request(name string, do func() error) error {
	if p.dead {
		return errKilled
	}
	if err := p.before(p, name); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	return p.after(p, name)
}

func (p *process) load(context.Context) (contents state.Contents, err error) {
	err = p.request("load", func() error {
		contents, p.consented, p.unsafe = maps.Clone(p.contents), maps.Clone(p.granted), nil
		return nil
	})
	return contents, err
}

func (p *process) save(_ context.Context, previous, next string) error {
	return p.request("save", func() error {
		if p.contents[state.JournalKey] != previous {
			return state.ErrChanged
		}
		was := p.journal()
		p.contents[state.JournalKey] = next
		if was.Current != nil && p.journal().Current == nil {
			p.ended(&p.journal().Ended[0])
		}
		return nil
	})
}

func (r *rig) ended(m *move) {
	if r.fenced() != nil && !r.rivalry {
		r.violated("the fence on %v has outlived its move", r.fenced())
	}
	if m.Outcome == backedOut && r.deleted != nil && !r.rivalry {
		r.violated("a move that deleted %v is said to have backed out", r.deleted)
	}
	for _, name := range r.deleted {
		if claim := r.claims[name]; claim != nil && m.Failure != "" && !r.rivalry {
			r.emptied[claim.UID] = true
		}
	}
	r.granted, r.deleted = map[types.UID]bool{}, nil
}

func (p *process) read(_ context.Context, _ *systems.Catalog, _ string, nodes, volumes []string) (records []cluster.Record, err error) {
	err = p.request("read", func() error {
		records = slices.DeleteFunc(p.records(), func(r cluster.Record) bool {
			meta := r.Metadata()
			return !slices.Contains(liveKinds(), meta.Kind) && !slices.Contains(slices.Concat(nodes, volumes), meta.Name)
		})
		p.unsafe = p.survey()
		return nil
	})
	return records, err
}

// survey says why each pod must not be evicted, and each claim not deleted.
func (p *process) survey() map[string]string {
	unsafe := map[string]string{}
	for name, claim := range p.claims {
		pod := podOf(name)
		if unsafe[name] = p.lastCopy(pod); p.pods[pod] == nil || p.pods[pod].Node == "" {
			continue
		}
		if claim.Terminating() && !p.consented[claim.UID] {
			unsafe[pod] = "that would finish off claim " + name
		} else if unsafe[pod] == "" {
			unsafe[pod] = unsafe[name]
		}
	}
	return unsafe
}

func (r *rig) lastCopy(pod string) string {
	if r.set.Replicas < 2 {
		return "there is no other replica"
	}
	for ordinal := range r.set.Replicas {
		name := r.set.PodName(ordinal)
		peer := r.pods[name]
		if name != pod && (peer == nil || !peer.ReadyCondition || peer.Terminating() || slices.ContainsFunc(peer.Claims, func(c string) bool {
			claim := r.claims[c]
			if claim == nil || claim.Terminating() || r.emptied[claim.UID] {
				return true
			}
			return claim.Volume != "" && r.volumes[claim.Volume].Terminating()
		})) {
			return name + " is not Ready on intact claims"
		}
	}
	return ""
}

func (p *process) dryRun(_ context.Context, e effect) error {
	return p.request("rehearse "+e.String(), func() error { return nil })
}

func (p *process) apply(_ context.Context, e effect) error {
	return p.request(e.String(), func() error {
		claim, pod := p.claims[e.name], p.pods[e.name]
		if e.uid != "" && (claim == nil || claim.UID != e.uid) && (pod == nil || pod.UID != e.uid) {
			return errors.New("the UID precondition failed")
		}
		if e.verb == consume && !maps.Equal(e.annotations, p.rebalancer.policy.consents().Annotations(claim)) {
			return errors.New("the annotations have changed")
		}
		p.writes = append(p.writes, e.String())
		p.judge(e)
		switch e.verb {
		case consume:
			p.granted[claim.UID] = p.granted[claim.UID] || claim.Consent.Drop == string(claim.UID)
			claim.Consent = cluster.Consent{OpenShiftDrop: claim.Consent.OpenShiftDrop}
		case fence, unfence:
			p.nodes[e.name].Fenced = e.verb == fence
		case evict:
			p.deletePod(e.name)
		case drop:
			claim.Deletion, p.deleted = &cluster.Deletion{Asked: p.now}, append(p.deleted, e.name)
		}
		return nil
	})
}

// judge holds a destructive write against the state at the live read before it.
// No client can answer for what changes between the two.
func (p *process) judge(e effect) {
	switch {
	case e.verb != evict && e.verb != drop:
	case p.unsafe == nil:
		p.violated("%s: without a live read", e)
	case p.unsafe[e.name] != "":
		p.violated("%s: %s", e, p.unsafe[e.name])
	case e.verb == drop && !p.consented[e.uid]:
		p.violated("%s: without consent", e)
	case p.rivalry:
	case e.verb == drop && len(p.deleted) > 0 && podOf(p.deleted[0]) != podOf(e.name):
		p.violated("%s: the same move has deleted %v", e, p.deleted)
	case p.evaluation.Report.Verdict != v1.Blocked:
		p.violated("%s: while the verdict is %s", e, p.evaluation.Report.Verdict)
	}
}
