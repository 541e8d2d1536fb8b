package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// maxAtOnce bounds the connections that one workload can cause.
const maxAtOnce = 16

// target is a workload whose definition has probes.
type target struct {
	*cluster.Workload
	definition *systems.Definition
	among      cluster.Digest
}

// Same implements Target.
func (t target) Same(other target) bool {
	return t.among == other.among && t.definition == other.definition
}

// targetsOf leaves out a single replica, which has nobody to be in step with.
func targetsOf(workloads []*cluster.Workload, catalog *systems.Catalog) map[cluster.Ref]target {
	targets := map[cluster.Ref]target{}
	for _, w := range workloads {
		if definition := catalog.Named(w.Definition); definition != nil && definition.Probes != nil && w.Desired > 1 {
			targets[w.Ref] = target{w, definition, w.PodsDigest()}
		}
	}
	return targets
}

// round is the questions to one workload's members.
type round struct {
	*Prober
	target
	earlier cluster.Replies
	// scraped has what Prometheus knows of all the pods, which is asked for at most once.
	scraped func() map[string]Scrape
}

// ask returns the replies of the members that are wanted.
func (p *Prober) ask(ctx context.Context, t target, earlier cluster.Replies, isWanted func(cluster.Replica) bool) cluster.Replies {
	r := round{Prober: p, target: t, earlier: earlier, scraped: sync.OnceValue(func() map[string]Scrape { return p.scrapes(ctx, t) })}
	replies := cluster.Replies{}
	var mu sync.Mutex
	var members errgroup.Group
	members.SetLimit(maxAtOnce)
	for _, member := range t.Replicas {
		if !member.Healthy() || !t.definition.Asks(member.Pod) || !isWanted(member) {
			continue
		}
		members.Go(func() error {
			reply := r.askMember(ctx, member)
			mu.Lock()
			defer mu.Unlock()
			replies[member.Pod.UID] = reply
			return nil
		})
	}
	_ = members.Wait() // A failure is a reply.
	return replies
}

// askMember adds up the probes that a member answers. Bad news from one outweighs the others.
func (r round) askMember(ctx context.Context, member cluster.Replica) cluster.Reply {
	ctx, cancel := context.WithTimeout(ctx, r.options.Timeout)
	defer cancel()
	replies := make([]cluster.Reply, len(r.definition.Probes))
	var probes sync.WaitGroup
	for i := range replies {
		if probe := &r.definition.Probes[i]; probe.PortOf(member.Pod) != 0 {
			probes.Go(func() { replies[i] = r.askProbe(ctx, member, probe, r.earlier[member.Pod.UID].Answers&(1<<i) != 0) })
		}
	}
	probes.Wait()
	worstFirst := []v1.Outcome{v1.OutcomeBehind, v1.OutcomeSilent, v1.OutcomeInStep, v1.OutcomeUnanswered, ""}
	sum := slices.MinFunc(replies, func(a, b cluster.Reply) int {
		return slices.Index(worstFirst, a.Outcome) - slices.Index(worstFirst, b.Outcome)
	})
	for i, reply := range replies {
		sum.CannotSpare, sum.HasRole, sum.Leads = cmp.Or(sum.CannotSpare, reply.CannotSpare), sum.HasRole || reply.HasRole, sum.Leads || reply.Leads
		if reply.Answered() || reply.Outcome == v1.OutcomeSilent {
			sum.Answers |= 1 << i
		}
	}
	return sum
}

func (r round) askProbe(ctx context.Context, member cluster.Replica, probe *systems.Probe, hasAnswered bool) cluster.Reply {
	reply, err := r.askDirectly(ctx, member, probe)
	if err == nil {
		reply.Among = r.among
		return reply
	}
	r.options.Logger.Debug("A member did not answer", "namespace", r.Namespace, "pod", member.Name, "port", probe.PortOf(member.Pod), "err", err)
	if probe.Metrics != "" {
		// A scrape of a pod's predecessor has the same labels.
		scrape := r.scraped()[member.Name]
		if reply, answers := probe.Read(scrape.Samples, r.Workload, member); answers && scrape.At.After(member.Pod.Created) {
			if scrape.At.After(r.LastChange()) {
				reply.Among = r.among
			}
			return reply
		}
	}
	reply = cluster.Reply{Outcome: v1.OutcomeUnanswered, Why: r.explain(ctx, err)}
	if hasAnswered && !errors.Is(err, ErrWantsCredentials) {
		reply.Outcome = v1.OutcomeSilent
	}
	return reply
}

// notDialledError is why no connection was tried.
type notDialledError struct{ error }

func (r round) askDirectly(ctx context.Context, member cluster.Replica, probe *systems.Probe) (reply cluster.Reply, err error) {
	// What a tenant's pod replies must not take Holdpoint down.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errMalformed, cause)
		}
	}()
	address, err := r.options.AddressOf(member.Pod, probe.PortOf(member.Pod))
	if err != nil {
		return reply, notDialledError{err}
	}
	conn, err := r.route(ctx, member.Pod, address)
	if err != nil {
		return reply, err
	}
	defer CloseWith(ctx, conn)()
	samples, err := read(conn, address.String(), probe)
	if err != nil {
		return reply, err
	}
	reply, answers := probe.Read(samples, r.Workload, member)
	if !answers {
		return reply, errMalformed
	}
	return reply, nil
}

func (r round) explain(ctx context.Context, err error) string {
	if refusal, ok := errors.AsType[notDialledError](err); ok {
		return "is not dialled: " + refusal.Error()
	}
	if errors.Is(err, errMalformed) {
		return "sent a reply that does not say how it is"
	}
	return r.options.Explain(ctx, err)
}

// Scrape is the series that Prometheus last took from a pod.
type Scrape struct {
	At      time.Time
	Samples model.Vector
}

func (p *Prober) scrapes(ctx context.Context, t target) map[string]Scrape {
	if p.prometheus == nil {
		return nil
	}
	var names []string
	for i := range t.definition.Probes {
		if probe := &t.definition.Probes[i]; probe.Metrics != "" {
			names = append(names, probe.Series()...)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, p.options.Timeout)
	defer cancel()
	scrapes, err := p.prometheus(ctx, t.Workload, names)
	if err != nil {
		p.options.Logger.Debug("Prometheus did not answer for a workload", "namespace", t.Namespace, "workload", t.Name, "err", err)
	}
	return scrapes
}
