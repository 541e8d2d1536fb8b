package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/probe"
	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

// round asks every member for its mode and membership, and then one of them
// for the znodes. A sync makes one as good as another, and each session costs
// the ensemble two transactions.
func (p *Prober) round(ctx context.Context, t target) *pravega.Ensemble {
	e := &pravega.Ensemble{Asked: time.Now(), Members: make([]pravega.Member, len(t.pods))}
	addresses := make([]netip.AddrPort, len(t.pods))
	var members sync.WaitGroup
	for i, pod := range t.pods {
		var err error
		if addresses[i], err = p.options.AddressOf(pod, pravega.ClientPort(pod)); err == nil && i >= maxMembers {
			err = fmt.Errorf("only %d pods of an ensemble are", maxMembers)
		}
		if err != nil {
			e.Members[i] = pravega.Member{Pod: pod.Name, PodUID: pod.UID, Forbidden: true, Problem: "is not dialled: " + err.Error()}
			continue
		}
		members.Go(func() { e.Members[i] = p.askMember(ctx, pod, addresses[i]) })
	}
	members.Wait()

	// Two leaders have two sets of znodes, and neither is the ensemble's.
	if i := memberToAsk(e.Members); i >= 0 && !e.Split() {
		p.askEnsemble(ctx, t, t.pods[i], addresses[i], e)
	}
	return e
}

// memberToAsk returns the index of the leader, else of any serving member, else -1.
func memberToAsk(members []pravega.Member) int {
	if i := slices.IndexFunc(members, func(m pravega.Member) bool { return m.Mode == pravega.ModeLeader }); i >= 0 {
		return i
	}
	return slices.IndexFunc(members, func(m pravega.Member) bool { return m.Mode.Serving() })
}

func (p *Prober) askMember(ctx context.Context, pod *cluster.Pod, address netip.AddrPort) (member pravega.Member) {
	ctx, cancel := context.WithTimeout(ctx, p.options.Timeout)
	defer cancel()
	defer p.survive(ctx, pod, func(problem string) { member = pravega.Member{Pod: pod.Name, PodUID: pod.UID, Problem: problem} })
	member = pravega.Member{Pod: pod.Name, PodUID: pod.UID}
	var err error
	if member.Mode, err = ask(ctx, p, address, "srvr", parseMode); err != nil {
		member.Problem = p.explain(ctx, pod, "srvr", err)
	}
	if member.Mode.Serving() {
		if member.Servers, err = ask(ctx, p, address, "conf", parseServers); err != nil {
			p.log(pod, "conf", err)
		}
	}
	return member
}

// askEnsemble asks one serving member what concerns the whole ensemble.
func (p *Prober) askEnsemble(ctx context.Context, t target, pod *cluster.Pod, address netip.AddrPort, e *pravega.Ensemble) {
	ctx, cancel := context.WithTimeout(ctx, p.options.Timeout)
	defer cancel()
	defer p.survive(ctx, pod, func(problem string) { e.Znodes = pravega.Znodes{Problem: "pod " + pod.Name + " " + problem} })
	member := e.Member(pod)
	err := p.inSession(ctx, address, func(s *zk.Conn) (err error) {
		if e.Znodes, err = readZnodes(s, t.resource.Znode()); err == nil && member.Servers == nil {
			member.Servers = readServers(s)
		}
		return err
	})
	if err != nil {
		e.Znodes = pravega.Znodes{Problem: "pod " + pod.Name + " " + p.explain(ctx, pod, "znodes", err)}
	}
	if member.Mode == pravega.ModeLeader && len(e.InMode(pravega.ModeUnknown)) > 0 {
		if followers, err := ask(ctx, p, address, "mntr", parseFollowers); err == nil {
			member.Followers = &followers
		} else {
			p.log(pod, "mntr", err)
		}
	}
}

// survive, when deferred, makes a problem of a panic. What a tenant's pod replies
// must not take Holdpoint down.
func (p *Prober) survive(ctx context.Context, pod *cluster.Pod, report func(problem string)) {
	if cause := recover(); cause != nil {
		report(p.explain(ctx, pod, "any", fmt.Errorf("%w: %v", errMalformed, cause)))
	}
}

// dial connects for as long as ctx lasts.
func (p *Prober) dial(ctx context.Context, address netip.AddrPort) (conn net.Conn, hangUp func(), err error) {
	if conn, err = p.options.Dial(ctx, "tcp", address.String()); err != nil {
		return nil, nil, err
	}
	return conn, probe.CloseWith(ctx, conn), nil
}

func (p *Prober) log(pod *cluster.Pod, question string, err error) {
	p.options.Logger.Debug("ZooKeeper did not answer", "namespace", pod.Namespace, "pod", pod.Name, "question", question, "err", err)
}

// explain logs an error, and completes "pod x ..." in words that stay the
// same from round to round and quote nothing from the server.
func (p *Prober) explain(ctx context.Context, pod *cluster.Pod, question string, err error) string {
	p.log(pod, question, err)
	switch {
	case errors.Is(err, errMalformed):
		return "sent a reply that is not ZooKeeper's"
	case errors.Is(err, errNotWhitelisted):
		return "does not have " + question + " in 4lw.commands.whitelist"
	case errors.Is(err, zk.ErrNoAuth):
		err = probe.ErrWantsCredentials
	}
	return p.options.Explain(ctx, err)
}
