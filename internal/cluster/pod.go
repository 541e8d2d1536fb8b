package cluster

import (
	"cmp"
	"iter"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// Pod is what the checks need of a pod.
type Pod struct {
	Meta
	Labels Labels
	// Annotations has only those that a definition or a check reads.
	Annotations Labels
	// Ports has the number of each declared TCP port, by its name or else by that number.
	Ports Labels
	// Image is the first container's.
	Image          string
	Node           string
	ServiceAccount string
	Phase          corev1.PodPhase
	// Claims names the claims that hold lasting data; ephemeral ones are left out.
	Claims []string
	// HostData has the paths of the hostPath volumes that hold the pod's own data.
	HostData   []string
	Scheduling Scheduling
	Requests   Resources

	// ReadyCondition is the condition alone, as the Eviction API reads it.
	// Healthy is the test for a replica.
	ReadyCondition bool
	// NeverReady is true of a pod that is still starting for the first time.
	NeverReady bool
	// Mirror marks the API's copy of a static pod.
	Mirror      bool
	HostNetwork bool
	// RunsOnce marks a pod that is not restarted when it ends, as tasks are not.
	RunsOnce bool
	// LacksReadinessProbe is true if the pod is Ready as soon as its containers run.
	LacksReadinessProbe bool
	Restarts            int32
	IP                  string

	Scheduled    time.Time
	ReadyChanged time.Time
	// StartUp is how long a Ready pod last took to turn Ready. It is negative if
	// that does not show.
	StartUp time.Duration
	// Trouble is the scheduler's refusal, or the reason a container is waiting.
	Trouble string
}

// Resources is an amount of the resources that decide whether a pod fits.
type Resources struct {
	MilliCPU int64
	Memory   int64
	// Extended has every other resource, such as GPUs, with its amount in decimal.
	Extended Labels
}

// EachExtended yields the other resources and their amounts.
func (r Resources) EachExtended() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for name, text := range r.Extended.All() {
			amount, _ := strconv.ParseInt(text, 10, 64) // The conversion has written it.
			if !yield(name, amount) {
				return
			}
		}
	}
}

// Healthy reports whether the pod can be counted on as a replica.
func (p *Pod) Healthy() bool {
	return p.ReadyCondition && p.Phase == corev1.PodRunning && !p.Terminating()
}

// Port returns the declared port that has a name or a number, or 0.
func (p *Pod) Port(nameOrNumber string) int {
	for name, number := range p.Ports.All() {
		if name == nameOrNumber || number == nameOrNumber {
			port, _ := strconv.Atoi(number) // The conversion has written it.
			return port
		}
	}
	return 0
}

// Finished reports whether the pod's containers have ended for good.
func (p *Pod) Finished() bool {
	return p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed
}

// Unscheduled reports whether the pod is waiting for a node.
func (p *Pod) Unscheduled() bool { return p.Node == "" && !p.Terminating() && !p.Finished() }

// DescribeTrouble completes "pod x ..." for a pod that is not healthy, or is nil.
func (p *Pod) DescribeTrouble() string {
	switch {
	case p == nil:
		return "is missing"
	case p.Terminating():
		return "is terminating"
	case p.Unscheduled() && p.Trouble != "":
		return "is Pending without a node, and the scheduler says: " + p.Trouble
	case p.Unscheduled():
		return "is Pending without a node"
	case p.Finished():
		return "has ended: " + cmp.Or(p.Trouble, string(p.Phase))
	}
	line := "is not Ready on node " + p.Node
	if p.Trouble != "" {
		line += ": " + p.Trouble
	}
	if p.Restarts > 0 {
		line += ", after " + finding.Plural(int(p.Restarts), "restart")
	}
	return line
}

// OfDaemonSet goes by the name of the kind alone, as kubectl drain does.
func (p *Pod) OfDaemonSet() bool { return p.Owner().Kind.Name() == "DaemonSet" }

// OfJob is true of the pods of Kubernetes' Jobs, and of other schedulers' Jobs.
func (p *Pod) OfJob() bool { return p.Owner().Kind.Name() == "Job" }

// Repository returns an image without its tag or digest.
func Repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	// A colon before the last slash is a registry's port.
	if colon := strings.LastIndexByte(image, ':'); colon > strings.LastIndexByte(image, '/') {
		return image[:colon]
	}
	return image
}

// Revision is the StatefulSet revision that the pod was made from.
func (p *Pod) Revision() string { return p.Labels.Get("controller-revision-hash") }

// LastChange is the pod's latest creation, scheduling, readiness or deletion.
func (p *Pod) LastChange() time.Time {
	return Latest(p.Created, p.Scheduled, p.ReadyChanged, p.Deleted())
}

// Latest returns the latest of some times, or zero.
func Latest(times ...time.Time) time.Time {
	var latest time.Time
	for _, t := range times {
		if t.After(latest) {
			latest = t
		}
	}
	return latest
}

// Earliest returns the earliest of some times that is not zero, or zero.
func Earliest(times ...time.Time) time.Time {
	var earliest time.Time
	for _, t := range times {
		if !t.IsZero() && (earliest.IsZero() || t.Before(earliest)) {
			earliest = t
		}
	}
	return earliest
}
