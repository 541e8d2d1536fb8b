// Package platform holds what is known of the platforms that upgrade nodes: how
// their nodes are recognised, how they drain them, and what they do when a drain
// hangs. The facts are in platforms.yaml, and nothing else names a platform.
package platform

import (
	"errors"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
)

// Platform is whatever upgrades a node.
type Platform struct {
	// Title is the subject of a sentence.
	Title string `yaml:"title"`
	// Nodes are the marks by which its nodes are known. Any one will do.
	Nodes []Mark `yaml:"nodes"`
	// Replaces is true when an upgrade replaces or reimages the machine.
	Replaces bool  `yaml:"replaces"`
	Drain    Drain `yaml:"drain"`
	Hang     Hang  `yaml:"hang"`
}

// Drain is how a platform empties a node.
type Drain struct {
	By Method `yaml:"by"`
	// Taints are the keys with which it closes a node, in place of a cordon.
	Taints []string `yaml:"taints"`
	// BarePods is what becomes of a pod without a controller. It is empty if
	// that is not known.
	BarePods BarePods `yaml:"barePods"`
	// AsksFirst is true when it does not begin while a PodDisruptionBudget of a
	// pod on the node is closed.
	AsksFirst bool `yaml:"asksFirst"`
	// DoNotDisrupt are the annotations with which a pod or a node holds it off.
	DoNotDisrupt []string `yaml:"doNotDisrupt"`
	// EvictsDaemonSets is true when it evicts the DaemonSet pods that do not
	// tolerate its taint.
	EvictsDaemonSets bool `yaml:"evictsDaemonSets"`
	// WaitsUntilEmpty is true when it also waits for the pods that arrive
	// during the drain.
	WaitsUntilEmpty bool `yaml:"waitsUntilEmpty"`
	// Skips is the label of the pods that it neither evicts nor waits for, and
	// AwaitsEndOf that of those which it leaves to end by themselves.
	Skips       PodLabel `yaml:"skips"`
	AwaitsEndOf PodLabel `yaml:"awaitsEndOf"`
	// StopsAtErrors is true when it gives up at a refusal other than 429.
	StopsAtErrors bool `yaml:"stopsAtErrors"`
	// OnlyIf completes "it drains only if ...", where that is a setting which does not show.
	OnlyIf string `yaml:"onlyIf"`
	// SkipsDeadNodes is true when it does not wait for the pods of a node that
	// is unreachable, and SkipsStuckPods when it waits for no pod that has
	// outstayed its grace period.
	SkipsDeadNodes bool `yaml:"skipsDeadNodes"`
	SkipsStuckPods bool `yaml:"skipsStuckPods"`
}

// Validate refuses a drain whose method and taints disagree.
func (d *Drain) Validate() error {
	if d.By == "" || (d.By == ByTaint) != (len(d.Taints) > 0) {
		return errors.New("a drain needs by, and taints go with by: taint")
	}
	return nil
}

// Drains is false of a platform that reboots a node with its pods on it.
func (p *Platform) Drains() bool { return p.Drain.By != ByNone }

// PodLabel is a label with its value.
type PodLabel struct {
	Label string `yaml:"label"`
	Value string `yaml:"value"`
}

func (l PodLabel) String() string { return l.Label + "=" + l.Value }

func (l PodLabel) isOn(pod *cluster.Pod) bool {
	return l.Label != "" && pod != nil && pod.Labels.Get(l.Label) == l.Value
}

// AwaitsEndOf reports whether a drain waits for a pod to end by itself.
func (p *Platform) AwaitsEndOf(pod *cluster.Pod) bool { return p.Drain.AwaitsEndOf.isOn(pod) }

// Skips reports whether a pod has asked not to be evicted.
func (p *Platform) Skips(pod *cluster.Pod) bool { return p.Drain.Skips.isOn(pod) || p.AwaitsEndOf(pod) }

// Evicts reports whether an upgrade asks the Eviction API for a pod, which may be nil.
func (p *Platform) Evicts(pod *cluster.Pod) bool { return p.Drains() && !p.Skips(pod) }

// HoldsOff returns the annotation, among those of a pod or a node, that
// keeps the platform from draining the node, or "". Its value is true, or an age.
func (p *Platform) HoldsOff(annotations cluster.Labels, created time.Time, clock cluster.Clock) string {
	for _, key := range p.Drain.DoNotDisrupt {
		value := annotations.Get(key)
		if value == "" {
			continue
		}
		if until, err := time.ParseDuration(value); value == "true" || (err == nil && !clock.Reached(created.Add(until))) {
			return key
		}
	}
	return ""
}

// Method is how a platform closes a node to new pods.
type Method string

// The methods.
const (
	ByCordon Method = "cordon"
	ByTaint  Method = "taint"
	ByNone   Method = "none"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Method) UnmarshalText(text []byte) error {
	return strictyaml.OneOf(m, text, []Method{ByCordon, ByTaint, ByNone})
}

// BarePods is what a drain does about a pod without a controller.
type BarePods string

// A drain either stops at such a pod, or deletes it for good.
const (
	BarePodsRefused BarePods = "refused"
	BarePodsDeleted BarePods = "deleted"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *BarePods) UnmarshalText(text []byte) error {
	return strictyaml.OneOf(b, text, []BarePods{BarePodsRefused, BarePodsDeleted})
}

// Hang is what a platform does, with its default settings, about a drain that
// does not finish. It is zero if that is not known.
type Hang struct {
	Then  Outcome        `yaml:"then"`
	After model.Duration `yaml:"after"`
	// Unless completes "it does so, unless ...".
	Unless string `yaml:"unless"`
}

// Validate refuses an outcome without its time.
func (h *Hang) Validate() error {
	if h.Then == "" || (h.Then == Wait) != (h.After == 0) {
		return errors.New("a hang needs then, and after goes with then: fail or force")
	}
	return nil
}

// Outcome is how a drain that hangs ends.
type Outcome string

// The outcomes.
const (
	Wait  Outcome = "wait"
	Fail  Outcome = "fail"
	Force Outcome = "force"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Outcome) UnmarshalText(text []byte) error {
	return strictyaml.OneOf(o, text, []Outcome{Wait, Fail, Force})
}

// DescribeHang says, in a sentence without its full stop, what becomes of a pod
// that does not leave its node. It returns "" if that is not known.
func (p *Platform) DescribeHang() string {
	switch {
	case !p.Drains():
		return p.Title + " upgrades without a drain"
	case p.Drain.OnlyIf != "":
		return p.Title + " drains only if " + p.Drain.OnlyIf
	case p.Hang.Then == "":
		return ""
	}
	return p.Title + " " + p.Hang.describe()
}

// DescribeStuckPod is DescribeHang for a pod that stays Terminating.
func (p *Platform) DescribeStuckPod() string {
	if p.Drain.SkipsStuckPods {
		return p.Title + " stops waiting for such a pod, but kubectl drain does not"
	}
	return p.DescribeHang()
}

// DescribeDeadNode is DescribeHang for the pods of a node that is not Ready.
func (p *Platform) DescribeDeadNode() string {
	if p.Drain.SkipsDeadNodes {
		return p.Title + " stops waiting once the node is unreachable, but kubectl drain does not"
	}
	return p.DescribeStuckPod()
}

func (h Hang) describe() string {
	text := "waits for ever"
	switch h.Then {
	case Fail:
		text = "fails the update after " + inWords(time.Duration(h.After))
	case Force:
		text = "evicts it by force after " + inWords(time.Duration(h.After))
	case Wait:
	}
	return strings.TrimSuffix(text+", unless "+h.Unless, ", unless ")
}

func inWords(d time.Duration) string {
	switch {
	case d == time.Hour:
		return "an hour"
	case d%time.Hour == 0:
		return finding.Plural(int(d.Hours()), "hour")
	}
	return finding.Plural(int(d.Minutes()), "minute")
}
