package cluster

import (
	"cmp"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// Scheduling is what a pod spec demands of its place. Each part is
// interned, so that pods with equal rules share it and the rules can key a
// memo.
type Scheduling struct {
	Nodes NodeRules
	Peers PeerRules
	Ports HostPorts
}

// NodeRules are the node selector, required node affinity and tolerations.
type NodeRules struct{ packedSpec }

// PeerRules are the required pod affinity, anti-affinity and topology spread.
type PeerRules struct {
	packedSpec
	// SpanNamespaces is true if they may be about pods in another namespace.
	SpanNamespaces bool
}

// NewScheduling keeps the hard scheduling rules of a pod spec.
func NewScheduling(spec *corev1.PodSpec) Scheduling {
	nodes := corev1.PodSpec{NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations}
	var peers corev1.PodSpec
	if affinity := spec.Affinity; affinity != nil {
		if affinity.NodeAffinity != nil {
			nodes.Affinity = requireNodes(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
		}
		peers.Affinity = requiredPeers(affinity)
	}
	for _, constraint := range spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			peers.TopologySpreadConstraints = append(peers.TopologySpreadConstraints, constraint)
		}
	}
	scheduling := Scheduling{Nodes: NodeRules{pack(&nodes)}, Ports: NewHostPorts(spec)}
	if peers.Affinity != nil || peers.TopologySpreadConstraints != nil {
		scheduling.Peers = PeerRules{pack(&peers), namesNamespaces(peers.Affinity)}
	}
	return scheduling
}

func namesNamespaces(required *corev1.Affinity) bool {
	var terms []corev1.PodAffinityTerm
	if required != nil && required.PodAffinity != nil {
		terms = append(terms, required.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution...)
	}
	if required != nil && required.PodAntiAffinity != nil {
		terms = append(terms, required.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution...)
	}
	return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
		return term.NamespaceSelector != nil || len(term.Namespaces) > 0
	})
}

// HostPorts are the ports that a pod takes on its node.
type HostPorts struct{ packedSpec }

// NewHostPorts keeps the host ports of the containers that run for as long as the pod.
func NewHostPorts(spec *corev1.PodSpec) HostPorts {
	var declared []corev1.ContainerPort
	for i := range spec.InitContainers {
		if policy := spec.InitContainers[i].RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			declared = append(declared, spec.InitContainers[i].Ports...)
		}
	}
	for i := range spec.Containers {
		declared = append(declared, spec.Containers[i].Ports...)
	}
	var taken []corev1.ContainerPort
	for _, port := range declared {
		// The API server fills this default in for a pod, but not for a template.
		if spec.HostNetwork {
			port.HostPort = cmp.Or(port.HostPort, port.ContainerPort)
		}
		if port.HostPort > 0 {
			taken = append(taken, corev1.ContainerPort{HostIP: port.HostIP, HostPort: port.HostPort, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP)})
		}
	}
	if taken == nil {
		return HostPorts{}
	}
	return HostPorts{pack(&corev1.PodSpec{Containers: []corev1.Container{{Ports: taken}}})}
}

// List returns the ports, each with its protocol and host address.
func (h HostPorts) List() []corev1.ContainerPort {
	if h.IsZero() {
		return nil
	}
	return h.Spec().Containers[0].Ports
}

// Reach is the nodes that a volume can be used from. The zero value is all.
type Reach struct{ packedSpec }

// NewReach keeps a node selector; nil selects every node.
func NewReach(selector *corev1.NodeSelector) Reach {
	if selector == nil {
		return Reach{}
	}
	return Reach{pack(&corev1.PodSpec{Affinity: requireNodes(selector)})}
}

func requireNodes(selector *corev1.NodeSelector) *corev1.Affinity {
	if selector == nil {
		return nil
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selector}}
}

func requiredPeers(affinity *corev1.Affinity) *corev1.Affinity {
	var required corev1.Affinity
	if a := affinity.PodAffinity; a != nil && len(a.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		required.PodAffinity = &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: a.RequiredDuringSchedulingIgnoredDuringExecution,
		}
	}
	if a := affinity.PodAntiAffinity; a != nil && len(a.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		required.PodAntiAffinity = &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: a.RequiredDuringSchedulingIgnoredDuringExecution,
		}
	}
	if required == (corev1.Affinity{}) {
		return nil
	}
	return &required
}

// packedSpec is an interned, protobuf-encoded fragment of a pod spec.
type packedSpec struct{ handle unique.Handle[string] }

func pack(spec *corev1.PodSpec) packedSpec {
	// The generated encoder has no failing path for a PodSpec.
	encoded, _ := spec.Marshal()
	return packedSpec{unique.Make(string(encoded))}
}

// IsZero reports whether there are no rules.
func (p packedSpec) IsZero() bool { return p == packedSpec{} }

// Spec returns a new pod spec that holds the rules and nothing else.
func (p packedSpec) Spec() *corev1.PodSpec {
	spec := &corev1.PodSpec{}
	if !p.IsZero() {
		// These bytes came from pack.
		_ = spec.Unmarshal([]byte(p.handle.Value()))
	}
	return spec
}
