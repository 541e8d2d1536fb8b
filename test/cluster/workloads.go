package main

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/holdpoint/holdpoint/test/lab"
)

const (
	healthyPath = "/-/healthy"
	// ledgerSize is the number of one-pod StatefulSets in the group that votes.
	ledgerSize = 3
)

func (s *suite) createNamespace(t lab.T, name string) {
	_, err := s.client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}, metav1.CreateOptions{})
	must(t, err, "create namespace "+name)
}

func (s *suite) createConfigMap(t lab.T, namespace, name string, data map[string]string) {
	_, err := s.client.CoreV1().ConfigMaps(namespace).Create(t.Context(),
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}, metav1.CreateOptions{})
	must(t, err, "create ConfigMap "+name)
}

// createLedger makes a group that spans several StatefulSets and has no budget.
func (s *suite) createLedger(t lab.T) {
	s.createConfigMap(t, s.shop, "input", map[string]string{"node.yaml": "{apiVersion: v1, kind: Node, metadata: {name: example}}"})
	for i := range ledgerSize {
		set := s.statefulSet(fmt.Sprint("ledger-", i), "ledger", healthyPath)
		set.Annotations = map[string]string{"holdpoint.io/group": "ledger", "holdpoint.io/tolerates": "minority"}
		s.createStatefulSet(t, set)
	}
	s.awaitLedger(t)
}

func (s *suite) awaitLedger(t lab.T) {
	lab.Eventually(t, "the ledger's pods, which need three nodes that take pods", func() error {
		pods, err := s.pods(t, s.shop)
		if err == nil && (len(pods) != ledgerSize || slices.ContainsFunc(pods, isDown)) {
			return fmt.Errorf("there are %d pods, and not all are up", len(pods))
		}
		return err
	})
}

func (s *suite) createStatefulSet(t lab.T, set *appsv1.StatefulSet) {
	_, err := s.client.AppsV1().StatefulSets(s.shop).Create(t.Context(), set, metav1.CreateOptions{})
	must(t, err, "create StatefulSet "+set.Name)
}

// statefulSet runs Holdpoint's own image as a plain web server, so that the
// suite needs no other. Its pods are Ready if the path answers.
func (s *suite) statefulSet(name, app, readinessPath string) *appsv1.StatefulSet {
	labels := map[string]string{"app": app, "set": name, "app.kubernetes.io/instance": s.release}
	container := corev1.Container{
		Name: "server", Image: s.image, ImagePullPolicy: corev1.PullIfNotPresent,
		Args:         []string{"serve", "--filename=/input/node.yaml"},
		VolumeMounts: []corev1.VolumeMount{{Name: "input", MountPath: "/input"}},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:        corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: readinessPath, Port: intstr.FromInt32(9762)}},
			InitialDelaySeconds: 3, PeriodSeconds: 2, TimeoutSeconds: 10,
		},
		SecurityContext: &corev1.SecurityContext{
			RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
			Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	input := corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "input"}}
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.StatefulSetSpec{
			Replicas: new(int32(1)), Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					Containers: []corev1.Container{container},
					Volumes:    []corev1.Volume{{Name: "input", VolumeSource: corev1.VolumeSource{ConfigMap: &input}}},
					// One pod a node, until cordons leave fewer nodes than pods.
					TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{
						TopologyKey: corev1.LabelHostname, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule,
						NodeTaintsPolicy: new(corev1.NodeInclusionPolicyHonor),
						LabelSelector:    &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}},
					}},
				},
			},
		},
	}
}

func (s *suite) pods(t lab.T, namespace string) ([]corev1.Pod, error) {
	list, err := s.client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func isDown(pod corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
