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
		if volume.HostPath != nil && mayHoldData(volume) && isWrittenTo(spec, volume.Name) {
			paths = append(paths, shared(path.Clean(volume.HostPath.Path)))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func mayHoldData(volume *corev1.Volume) bool {
	name := path.Clean(volume.HostPath.Path)
	switch ptr.Deref(volume.HostPath.Type, corev1.HostPathUnset) {
	case corev1.HostPathSocket, corev1.HostPathCharDev:
		return false
	case corev1.HostPathBlockDev:
		return true
	default:
		return path.IsAbs(name) && !holdsSockets(volume) && !holdsDiagnostics(name) && !belongsToNode(name)
	}
}

// holdsSockets goes by names, since a folder of sockets has no type of its own.
func holdsSockets(volume *corev1.Volume) bool {
	isSocket := func(word string) bool { return word == "sock" || word == "socket" || word == "sockets" }
	return path.Ext(volume.HostPath.Path) == ".sock" || slices.ContainsFunc(strings.Split(volume.Name, "-"), isSocket)
}

func holdsDiagnostics(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(folder string) bool { return folder == "log" || folder == "logs" || folder == "crash" })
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
		"/usr/share/zoneinfo", "/usr/src", "/var/cache", "/var/lock", "/var/run", "/var/tmp",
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
