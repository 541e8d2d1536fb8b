package pravega

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Probes is what ZooKeeper ensembles said when they were last asked. The zero
// value means that dialling is off. Nothing in it may be changed.
type Probes struct {
	Dialling bool
	// Ensembles is by ZookeeperCluster. It leaves out results that are too old
	// to be believed.
	Ensembles map[cluster.Ref]*Ensemble
}

// Ensemble is one round of questions to the members of one ensemble.
type Ensemble struct {
	// Asked is when the round began.
	Asked time.Time
	// Members has an entry for each pod that was running, in name order.
	Members []Member
	Znodes  Znodes
	// Unconfirmed is true of bad news that no other round has borne out yet.
	Unconfirmed bool
}

// Member is what one pod said.
type Member struct {
	Pod    string
	PodUID types.UID
	Mode   Mode
	// Problem completes "pod x ..." when the Mode is ModeUnknown. It holds no
	// text from the server.
	Problem string
	// Forbidden is true when the Problem is that the pod may not be dialled.
	Forbidden bool
	// Servers is the membership as this member knows it, by ID; nil if not known.
	Servers []Server
	// Followers is how many members are in step with this leader. It is asked
	// only when another member is silent, and is nil otherwise.
	Followers *int
}

// Mode is a member's part in its ensemble.
type Mode string

// The modes.
const (
	ModeUnknown    Mode = ""
	ModeNotServing Mode = "not serving"
	// ModeLeader includes a standalone server, which takes writes as a leader does.
	ModeLeader   Mode = "leader"
	ModeFollower Mode = "follower"
	ModeObserver Mode = "observer"
)

// Serving reports whether a member in this mode is part of a working quorum.
func (m Mode) Serving() bool { return m != ModeUnknown && m != ModeNotServing }

// Server is one line of an ensemble's dynamic configuration.
type Server struct {
	ID       int
	Observer bool
}

// Znodes is the state of the operator's two znodes.
type Znodes struct {
	State ZnodeState
	// Data is the beginning of the child's content.
	Data string
	// Problem says why a serving member could not be read.
	Problem string
}

// ZnodeState says which of the operator's znodes exist.
type ZnodeState int

// A znode is absent only if a member said so after a sync with its leader.
const (
	ZnodesUnknown ZnodeState = iota
	ZnodesAbsent
	ZnodesParentOnly
	ZnodesPresent
)

// Member returns what a pod said, or nil if it was not asked. An earlier pod
// of the same name does not speak for it.
func (e *Ensemble) Member(pod *cluster.Pod) *Member {
	if i := slices.IndexFunc(e.Members, func(m Member) bool { return m.Pod == pod.Name && m.PodUID == pod.UID }); i >= 0 {
		return &e.Members[i]
	}
	return nil
}

// InMode returns the members that are in a mode.
func (e *Ensemble) InMode(mode Mode) []*Member {
	var members []*Member
	for i := range e.Members {
		if e.Members[i].Mode == mode {
			members = append(members, &e.Members[i])
		}
	}
	return members
}

// NoQuorum reports whether some members answered, and none of them serves.
func (e *Ensemble) NoQuorum() bool {
	return len(e.InMode(ModeNotServing)) > 0 && !slices.ContainsFunc(e.Members, func(m Member) bool { return m.Mode.Serving() })
}

// Split reports whether more than one member leads.
func (e *Ensemble) Split() bool { return len(e.InMode(ModeLeader)) > 1 }

// AllServe reports whether every pod of a workload has said that it serves.
func (p Probes) AllServe(w *cluster.Workload) bool {
	e := p.Ensembles[w.Ref]
	return e != nil && len(w.Pods) > 0 && !e.Split() && !slices.ContainsFunc(w.Pods, func(pod *cluster.Pod) bool {
		return e.Member(pod) == nil || !e.Member(pod).Mode.Serving()
	})
}
