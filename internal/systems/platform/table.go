package platform

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/strictyaml"
)

//go:embed platforms.yaml
var tableText []byte

type table struct {
	Platforms          []Platform `yaml:"platforms"`
	Otherwise          Platform   `yaml:"otherwise"`
	OtherDrainTaints   []string   `yaml:"otherDrainTaints"`
	OwnNamespaces      []Pattern  `yaml:"ownNamespaces"`
	AddOnNamespaces    []string   `yaml:"addOnNamespaces"`
	IngressControllers words      `yaml:"ingressControllers"`
	Proxies            words      `yaml:"proxies"`
	UpdateFailed       Mark       `yaml:"updateFailed"`

	// These are gathered from the platforms, as they are asked of every node or pod.
	growing         []Mark
	drainTaints     []string
	podAnnotations  []string
	nodeAnnotations []string
}

// builtin is a constant that is computed once.
var builtin = sync.OnceValue(func() *table {
	t := &table{}
	if err := strictyaml.Unmarshal(tableText, t); err != nil {
		// The file is part of the program, and every test reads it.
		panic(err)
	}
	t.drainTaints = slices.Clone(t.OtherDrainTaints)
	t.nodeAnnotations = []string{t.UpdateFailed.Annotation, cluster.UpgradingAnnotation, cluster.UpgradedAnnotation}
	for i := range t.Platforms {
		t.gather(&t.Platforms[i])
	}
	return t
})

func (t *table) gather(p *Platform) {
	t.drainTaints = append(t.drainTaints, p.Drain.Taints...)
	t.podAnnotations = append(t.podAnnotations, p.Drain.DoNotDisrupt...)
	t.nodeAnnotations = append(t.nodeAnnotations, p.Drain.DoNotDisrupt...)
	for _, mark := range p.Nodes {
		if mark.Grows {
			t.growing = append(t.growing, mark)
		}
		if mark.Annotation != "" {
			t.nodeAnnotations = append(t.nodeAnnotations, mark.Annotation)
		}
	}
}

// Of returns the platform of a node, and the mark by which it is known. The
// node is nil if the Snapshot lacks it. A node that no platform recognises is
// taken to be drained with kubectl, and its Mark is zero.
func Of(snapshot *cluster.Snapshot, node *cluster.Node) (*Platform, Mark) {
	if node == nil {
		node = &cluster.Node{}
	}
	t := builtin()
	for i := range t.Platforms {
		marks := t.Platforms[i].Nodes
		for j := range marks {
			if marks[j].isOn(node) && marks[j].suits(snapshot.Infrastructure) {
				return &t.Platforms[i], marks[j]
			}
		}
	}
	return &t.Otherwise, Mark{}
}

// All returns the platforms in the order in which they are tried, ending with
// the one that stands in for any other.
func All() []Platform { return append(slices.Clone(builtin().Platforms), builtin().Otherwise) }

// Recognised is false of the platform that stands in for an unknown one.
func (p *Platform) Recognised() bool { return len(p.Nodes) > 0 }

// Grows reports whether a node's labels show that its pool grows on demand.
// Most pools do not say whether they do, so false means that it is not known.
func Grows(node *cluster.Node) bool {
	marks := builtin().growing
	for i := range marks {
		if marks[i].isOn(node) {
			return true
		}
	}
	return false
}

// IsDrainTaint reports whether a taint closes a node for a drain, as a cordon does.
func IsDrainTaint(key string) bool { return slices.Contains(builtin().drainTaints, key) }

// LooksAfter reports whether a namespace is a platform's own, in which a pod
// without a controller comes back all the same.
func LooksAfter(namespace string) bool {
	return slices.ContainsFunc(builtin().OwnNamespaces, func(p Pattern) bool { return p.allows(namespace) })
}

// Upgrades reports whether a platform upgrades what runs in a namespace along with itself.
func Upgrades(namespace string) bool {
	return LooksAfter(namespace) && !slices.Contains(builtin().AddOnNamespaces, namespace)
}

// IsSystemNamespace reports whether a namespace is Kubernetes' own, or a platform's.
func IsSystemNamespace(namespace string) bool {
	return strings.HasPrefix(namespace, "kube-") || LooksAfter(namespace)
}

// PodAnnotations returns the keys that are read of a pod. The caller must not change them.
func PodAnnotations() []string { return builtin().podAnnotations }

// NodeAnnotations returns the keys that are read of a node. The caller must not change them.
func NodeAnnotations() []string { return builtin().nodeAnnotations }
