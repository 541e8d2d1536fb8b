package rebalance

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/state"
)

// step is what a move is about to do. It is written down before it is done.
type step string

const (
	stepConsume step = "consume"
	stepFence   step = "fence"
	stepEvict   step = "evict"
	stepWatch   step = "watch"
	stepDrop    step = "drop"
	stepReplace step = "replace"
	stepUnfence step = "unfence"
	stepVerify  step = "verify"
	stepFinish  step = "finish"
)

// steps is the order of a move, which may skip ahead but never goes back.
func steps() []step {
	return []step{stepConsume, stepFence, stepEvict, stepWatch, stepDrop, stepReplace, stepUnfence, stepVerify, stepFinish}
}

func (s step) before(other step) bool { return slices.Index(steps(), s) < slices.Index(steps(), other) }

func (s step) limit() time.Duration {
	switch s {
	case stepWatch, stepReplace:
		// Prometheus, for one, may take ten minutes to shut down.
		return 15 * time.Minute
	case stepVerify:
		return 30 * time.Minute
	default:
		return 2 * time.Minute
	}
}

type outcome string

const (
	succeeded outcome = "succeeded"
	// backedOut moves gave up with every claim in place.
	backedOut outcome = "backed_out"
	failed    outcome = "failed"
)

// journal is what is stored under state.JournalKey. Its values are never
// changed in place.
type journal struct {
	Current *move `json:"current,omitempty"`
	// Ended is the last few moves, newest first.
	Ended []move `json:"ended,omitempty"`
	// Emptied is the claims that failed moves have put in the place of ones
	// with data. One that did not exist yet has no UID.
	Emptied []claimID `json:"emptied,omitempty"`
}

const endedKept = 10

// move is the intent to move one pod, and how far it has come.
type move struct {
	Workload v1.Workload `json:"workload"`
	Replicas int         `json:"replicas"`
	Pod      string      `json:"pod"`
	PodUID   types.UID   `json:"podUID"`
	From     string      `json:"from,omitempty"`
	Fence    []string    `json:"fence,omitempty"`
	// Asked is the claims whose consent began the move. They get its Events.
	Asked []claimID `json:"asked,omitempty"`
	// Drop is all that the move may delete, and Keep the workload's other claims.
	Drop []claimID `json:"drop,omitempty"`
	Keep []claimID `json:"keep,omitempty"`

	Started     time.Time `json:"started"`
	Step        step      `json:"step"`
	StepStarted time.Time `json:"stepStarted"`
	// Dropping is set on reaching stepDrop: from then on a claim may be gone.
	Dropping bool `json:"dropping,omitempty"`
	// Failure is why the move gave up, and FailedAt where.
	Failure  string    `json:"failure,omitempty"`
	FailedAt step      `json:"failedAt,omitempty"`
	Ended    time.Time `json:"ended,omitzero"`
	Outcome  outcome   `json:"outcome,omitempty"`
	// Result is the last word on a move that has ended.
	Result string `json:"result,omitempty"`
}

type claimID struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid,omitempty"`
}

func idOf(claim *cluster.Claim) claimID { return claimID{claim.Namespace, claim.Name, claim.UID} }

func (c claimID) sameName(other claimID) bool {
	return c.Namespace == other.Namespace && c.Name == other.Name
}

func decodeJournal(contents state.Contents) (journal, error) {
	var j journal
	if err := state.Decode(contents, state.JournalKey, &j); err != nil {
		return journal{}, err
	}
	if err := j.validate(); err != nil {
		return journal{}, state.Corrupt(state.JournalKey, err)
	}
	return j, nil
}

func (j *journal) validate() error {
	if slices.ContainsFunc(j.Ended, func(m move) bool { return m.Ended.IsZero() }) {
		return errors.New("a move that has ended does not say when")
	}
	m := j.Current
	switch {
	case m == nil:
		return nil
	case !slices.Contains(steps(), m.Step):
		return fmt.Errorf("there is no step %q", m.Step)
	case m.Workload.Namespace == "" || m.Pod == "" || m.PodUID == "" || m.StepStarted.IsZero() || !m.Ended.IsZero():
		return errors.New("the move under way is incomplete")
	case slices.ContainsFunc(m.Drop, func(c claimID) bool { return c.UID == "" || c.Namespace != m.Workload.Namespace }):
		return errors.New("a claim to drop has no UID, or is in another namespace")
	}
	return nil
}

// Moves returns the move under way, if there is one, and the last few that have
// ended. After an error the rebalancer makes no move.
func Moves(contents state.Contents) ([]v1.Move, error) {
	j, err := decodeJournal(contents)
	if err != nil {
		return nil, err
	}
	var moves []v1.Move
	if j.Current != nil {
		moves = append(moves, j.Current.report())
	}
	for i := range j.Ended {
		moves = append(moves, j.Ended[i].report())
	}
	return moves, nil
}

func (m *move) report() v1.Move {
	return v1.Move{
		Workload: m.Workload, Pod: m.Pod, From: m.From, Step: string(m.Step), Started: m.Started, Ended: m.Ended,
		Failed: m.Failure != "", Detail: finding.Printable(m.describe()),
	}
}

// describe says what a move is doing, or how it ended.
func (m *move) describe() string {
	switch {
	case m.Outcome != "":
		return m.Result
	case m.Failure != "" && m.Step == stepUnfence:
		return fmt.Sprintf("Giving up, and lifting the fence: %s.", m.Failure)
	case m.Failure != "":
		return fmt.Sprintf("Giving up, and removing any consent: %s.", m.Failure)
	}
	fence, drop := "no node", finding.List(names(m.Drop))
	if m.Fence != nil {
		fence = finding.List(m.Fence)
	}
	return map[step]string{
		stepConsume: "Moving pod " + m.Pod + ", and using up the consent on the claims of " + m.Workload.Name + ".",
		stepFence:   "Fencing " + fence + ".",
		stepEvict:   "Evicting pod " + m.Pod + ".",
		stepWatch:   "Waiting for the scheduler to place the new pod " + m.Pod + ".",
		stepDrop:    "Deleting " + drop + ", since the scheduler finds no node for pod " + m.Pod + " otherwise.",
		stepReplace: "Waiting for pod " + m.Pod + " to get a node and new volumes.",
		stepUnfence: "Lifting the fence from " + fence + ".",
		stepVerify:  "Waiting for pod " + m.Pod + " to be Ready.",
		stepFinish:  "Removing any consent that was given during the move.",
	}[m.Step]
}

func names(claims []claimID) []string {
	names := make([]string, len(claims))
	for i, claim := range claims {
		names[i] = claim.Name
	}
	return names
}
