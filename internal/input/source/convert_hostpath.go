package source

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// hostData returns the paths of a pod's hostPath volumes that hold data of its
// own. Agents mount much of their node, and lose nothing with it.
func hostData(spec *corev1.PodSpec) []string {
	var paths []string
	for i := range spec.Volumes {
		volume := &spec.Volumes[i]
		if volume.HostPath != nil && mayHoldData(volume.HostPath) && isWrittenTo(spec, volume.Name) {
			paths = append(paths, shared(path.Clean(volume.HostPath.Path)))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func mayHoldData(source *corev1.HostPathVolumeSource) bool {
	name := path.Clean(source.Path)
	switch ptr.Deref(source.Type, corev1.HostPathUnset) {
	case corev1.HostPathSocket, corev1.HostPathCharDev:
		return false
	case corev1.HostPathBlockDev:
		return true
	default:
		return path.IsAbs(name) && path.Ext(name) != ".sock" && !isLogFolder(name) && !belongsToNode(name)
	}
}

func isLogFolder(name string) bool {
	return strings.Contains(name+"/", "/log/") || strings.Contains(name+"/", "/logs/")
}

// belongsToNode recognises the folders of the operating system, the kubelet, the
// container runtime and the network, and the folders that contain those.
func belongsToNode(name string) bool {
	if name == "/" || name == "/tmp" {
		return true
	}
	return slices.ContainsFunc([]string{
		"/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sbin", "/sys",
		"/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/local/bin", "/usr/local/share", "/usr/sbin", "/usr/share/ca-certificates",
		"/usr/share/zoneinfo", "/usr/src", "/var/cache", "/var/crash", "/var/lock", "/var/run", "/var/tmp",
		"/home/kubernetes", "/opt/cni", "/var/lib/cni", "/var/lib/containerd", "/var/lib/containers", "/var/lib/docker", "/var/lib/kubelet",
	}, func(folder string) bool {
		return strings.HasPrefix(name+"/", folder+"/") || strings.HasPrefix(folder, name+"/")
	})
}

// isWrittenTo passes over a mount that follows the node's own mounts, as only
// storage drivers and monitors ask for that.
func isWrittenTo(spec *corev1.PodSpec, volume string) bool {
	for i := range spec.Containers {
		for _, mount := range spec.Containers[i].VolumeMounts {
			propagates := ptr.Deref(mount.MountPropagation, corev1.MountPropagationNone) != corev1.MountPropagationNone
			if mount.Name == volume && !mount.ReadOnly && !propagates {
				return true
			}
		}
	}
	return false
}
