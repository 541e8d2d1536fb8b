package racks

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// The names of the template fields that other code refers to.
const (
	fieldImage = "image"
	// FieldResources is a container's requests and limits.
	FieldResources = "resources"
)

// FieldEnv names the template field of an environment variable.
func FieldEnv(name string) string { return "env " + name }

// FieldAnnotation names the template field of an annotation.
func FieldAnnotation(key string) string { return "annotation " + key }

// FieldMount names the template field of a container's mounts of a volume.
func FieldMount(volume string) string { return "mount " + volume }

// FieldVolume names the template field of a volume.
func FieldVolume(name string) string { return "volume " + name }

// Rule says which racks must agree on a field of a template, if any must.
// container is empty for a field of the pod.
type Rule func(container, field string) (scope cluster.TemplateScope, compared bool)

// Fingerprint digests a pod template. Whatever the rule says, it leaves out
// labels, affinity and kubectl's mark of a restart, and the order of the lists
// whose order means nothing. Every other field counts, those of future
// Kubernetes versions included.
func Fingerprint(original *corev1.PodTemplateSpec, rule Rule) *cluster.Template {
	f := fingerprinter{values: map[fieldKey][]byte{}}
	template := &cluster.Template{Images: map[string]string{}}
	for key, value := range original.Annotations {
		if key != "kubectl.kubernetes.io/restartedAt" {
			f.add("", FieldAnnotation(key), value)
		}
	}
	spec := original.Spec.DeepCopy()
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		template.Images[container.Name] = container.Image
		f.addContainer(container)
	}
	f.addPod(spec)

	for key, value := range f.values {
		if scope, compared := rule(key.container, key.name); compared {
			template.Fields = append(template.Fields, cluster.TemplateField{
				Container: key.container, Name: key.name, Scope: scope, Digest: Digest(value),
			})
		}
	}
	slices.SortFunc(template.Fields, compareFields)
	for _, field := range template.Fields {
		sum := &template.Digests[field.Scope]
		*sum = Digest(fmt.Appendf(nil, "%d %q %q %d", *sum, field.Container, field.Name, field.Digest))
	}
	return template
}

// Digest returns a digest of some bytes, which is never zero.
func Digest(data []byte) cluster.Digest {
	sum := sha256.Sum256(data)
	return cluster.Digest(binary.BigEndian.Uint64(sum[:]) | 1)
}

func compareFields(a, b cluster.TemplateField) int {
	return cmp.Or(cmp.Compare(a.Container, b.Container), cmp.Compare(a.Name, b.Name))
}

type fieldKey struct{ container, name string }

type fingerprinter struct {
	values map[fieldKey][]byte
}

func (f fingerprinter) addContainer(c corev1.Container) {
	for _, variable := range c.Env {
		f.add(c.Name, FieldEnv(variable.Name), variable)
	}
	sortByValue(c.VolumeMounts)
	for _, mount := range c.VolumeMounts {
		f.add(c.Name, FieldMount(mount.Name), mount)
	}
	sortByValue(c.Ports)
	c.Env, c.VolumeMounts = nil, nil
	f.addMembers(c.Name, c)
}

func (f fingerprinter) addPod(spec *corev1.PodSpec) {
	for i := range spec.InitContainers {
		f.add("", "order of init containers", spec.InitContainers[i].Name)
	}
	for _, volume := range spec.Volumes {
		f.add("", FieldVolume(volume.Name), volume)
	}
	sortByValue(spec.ImagePullSecrets)
	sortByValue(spec.Tolerations)
	if spec.DeprecatedServiceAccount == spec.ServiceAccountName {
		spec.DeprecatedServiceAccount = ""
	}
	spec.InitContainers, spec.Containers, spec.Volumes, spec.Affinity = nil, nil, nil, nil
	f.addMembers("", spec)
}

// add appends to a field, since a name can occur twice in a list.
func (f fingerprinter) add(container, name string, value any) {
	key := fieldKey{container, name}
	f.values[key] = append(f.values[key], encode(value)...)
}

// addMembers makes a field of each member of a struct that is set.
func (f fingerprinter) addMembers(container string, object any) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(encode(object), &members) // A struct encodes as an object.
	for name, value := range members {
		if text := string(value); text != "null" && text != "{}" {
			f.values[fieldKey{container, name}] = value
		}
	}
}

func sortByValue[T any](list []T) {
	slices.SortFunc(list, func(a, b T) int { return slices.Compare(encode(a), encode(b)) })
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // No part of a pod template can fail to encode.
	return data
}
