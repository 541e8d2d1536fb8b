package site

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/state"
)

// Waivers are the expiring waivers that are stored beside an exporter's state.
type Waivers struct {
	// State is the ConfigMap of the exporter that follows them.
	State types.NamespacedName

	site  *Site
	store *state.Store
}

// Waivers returns those beside the Site's state or, if it names none, beside the
// default. It refuses a default where no exporter keeps its state, since a
// waiver that nothing reads would be a trap.
func (s *Site) Waivers(ctx context.Context) (*Waivers, error) {
	location := cmp.Or(s.State, defaultState())
	if !s.hasState() {
		contents, err := s.store(location).Load(ctx)
		if err == nil && len(contents) == 0 {
			err = fmt.Errorf("no exporter keeps its state in ConfigMap %s", location)
		}
		if err != nil {
			return nil, fmt.Errorf("%w; give --state.configmap as the exporter has it", err)
		}
	}
	return &Waivers{State: location, site: s, store: s.store(state.WaiversBeside(location))}, nil
}

// InForce returns those that have not expired.
func (ws *Waivers) InForce(ctx context.Context) ([]v1.Waiver, error) {
	contents, err := ws.store.Load(ctx)
	if err != nil {
		return nil, err
	}
	waivers, err := state.Waivers(contents)
	if err != nil {
		return nil, fmt.Errorf("ConfigMap %s: %w", ws.store.Location, err)
	}
	now := time.Now()
	return slices.DeleteFunc(waivers, func(w v1.Waiver) bool { return !w.Active(now) }), nil
}

// Add stores a waiver in the user's name, in place of any with the same target.
// It returns a line that says so.
func (ws *Waivers) Add(ctx context.Context, waiver v1.Waiver) (string, error) {
	waiver.By = ws.site.whoAmI(ctx)
	err := state.EditWaivers(ctx, ws.store, time.Now(), func(waivers []v1.Waiver) ([]v1.Waiver, error) {
		others := slices.DeleteFunc(waivers, func(w v1.Waiver) bool { return waiverTarget(w) == waiverTarget(waiver) })
		return append(others, waiver), nil
	})
	if err != nil {
		return "", err
	}
	message := fmt.Sprintf("Waived %s until %s%s: %s", DescribeWaived(&waiver), waiver.Expires.Format(time.RFC3339), asAskedBy(waiver.By), waiver.Why)
	ws.recordEvent(ctx, "WaiverAdded", message)
	return message, nil
}

// Remove deletes every waiver within a target, and returns a line that says so.
func (ws *Waivers) Remove(ctx context.Context, target v1.Waiver) (string, error) {
	user := ws.site.whoAmI(ctx)
	err := state.EditWaivers(ctx, ws.store, time.Now(), func(waivers []v1.Waiver) ([]v1.Waiver, error) {
		isWithin := func(w v1.Waiver) bool { return target.Covers(waiverTarget(w)) }
		if !slices.ContainsFunc(waivers, isWithin) {
			return nil, fmt.Errorf("there is no waiver of %s; `holdpoint waive --list` shows those in force", DescribeWaived(&target))
		}
		return slices.DeleteFunc(waivers, isWithin), nil
	})
	if err != nil {
		return "", err
	}
	message := "Removed the waivers of " + DescribeWaived(&target) + asAskedBy(user)
	ws.recordEvent(ctx, "WaiverRemoved", message)
	return message, nil
}

func asAskedBy(user string) string {
	if user == "" {
		return ""
	}
	return ", as asked by " + user
}

// waiverTarget returns what a waiver matches, with empty fields for "any".
func waiverTarget(w v1.Waiver) v1.Key {
	return v1.Key{Check: w.Check, Reason: w.Reason, Workload: v1.Workload{Namespace: w.Namespace, Name: w.Workload}}
}

// DescribeWaived says what a waiver matches.
func DescribeWaived(w *v1.Waiver) string {
	what := "everything"
	if w.Namespace != "" {
		what = strings.TrimSuffix(w.Namespace+"/"+w.Workload, "/")
	}
	if only := strings.TrimSpace(w.Check + " " + string(w.Reason)); only != "" {
		what += " (" + only + ")"
	}
	if w.GateOnly {
		what += " for the gate only"
	}
	return what
}

// whoAmI returns the user's name as the API server has it. Before Kubernetes
// 1.28 there is no way to ask, and the kubeconfig's name for the user must do.
func (s *Site) whoAmI(ctx context.Context) string {
	c := s.Connection
	review, err := c.Client.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err == nil {
		return review.Status.UserInfo.Username
	}
	s.Log.Debug("The API server does not say who the user is", "err", err)
	if c.user == "" {
		return ""
	}
	return "kubeconfig user " + c.user
}

// recordEvent creates the Event itself: a recorder sends in the background,
// and this process is about to end.
func (ws *Waivers) recordEvent(ctx context.Context, reason, message string) {
	at, now := ws.store.Location, metav1.Now()
	_, err := ws.site.Connection.Client.CoreV1().Events(at.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: at.Name + "."},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: at.Namespace, Name: at.Name},
		Type:           corev1.EventTypeNormal, Reason: reason, Message: finding.Truncate(finding.Printable(message), 1024),
		Source:         corev1.EventSource{Component: "holdpoint"},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	if err != nil {
		ws.site.Log.Warn("The waivers are changed, but no Event records it", "err", err)
	}
}
