package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/holdpoint/holdpoint/internal/finding"
)

func (o Options) podsOn(ctx context.Context, node string) ([]*corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := o.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()})
	if err != nil {
		return nil, err
	}
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range pods {
		pods[i] = &list.Items[i]
	}
	return pods, nil
}

// checkPods returns an error if the flags do not cover some pod of a node.
func (o Options) checkPods(ctx context.Context, node string) error {
	pods, err := o.podsOn(ctx, node)
	if err == nil {
		_, err = o.toEvict(pods)
	}
	if err != nil {
		return fmt.Errorf("node %s: %w", node, err)
	}
	return nil
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// toEvict returns the pods that kubectl drain would remove, or an error where it would refuse to.
func (o Options) toEvict(pods []*corev1.Pod) ([]*corev1.Pod, error) {
	var evict []*corev1.Pod
	var daemons, withEmptyDir, unmanaged []string
	for _, pod := range pods {
		name, controller := pod.Namespace+"/"+pod.Name, metav1.GetControllerOf(pod)
		if _, isMirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; isMirror {
			continue
		}
		if !hasEnded(pod) && controller != nil && controller.Kind == "DaemonSet" {
			daemons = append(daemons, name)
			continue
		}
		if evict = append(evict, pod); hasEnded(pod) {
			continue
		}
		if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }) {
			withEmptyDir = append(withEmptyDir, name)
		}
		if controller == nil {
			unmanaged = append(unmanaged, name)
		}
	}
	var refusals []string
	refuse := func(allowed bool, names []string, words string) {
		if !allowed && names != nil {
			refusals = append(refusals, words+finding.List(names))
		}
	}
	refuse(o.IgnoreDaemonSets, daemons, "--ignore-daemonsets is needed to leave the pods of DaemonSets: ")
	refuse(o.DeleteEmptyDirData, withEmptyDir, "--delete-emptydir-data is needed for pods that lose an emptyDir: ")
	refuse(o.Force, unmanaged, "--force is needed for pods that no controller creates again: ")
	if refusals != nil {
		return nil, errors.New(strings.Join(refusals, "; "))
	}
	return evict, nil
}
