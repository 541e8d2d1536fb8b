package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdpoint/holdpoint/test/lab"
)

// installedPod is Holdpoint running as an installed Deployment's pod would: with
// its arguments, its volumes and its account's token.
type installedPod struct {
	*lab.Server
	cluster *lab.Cluster
	user    lab.User
}

// runInstalledPod does for the Holdpoint container what a kubelet would. Only
// the address to listen on, the paths of volumes and extra differ.
func runInstalledPod(t *testing.T, c *lab.Cluster, namespace, deployment string, extra ...string) installedPod {
	t.Helper()
	// Pod Security judges pods, not the Deployment, so they have to come up.
	c.Kubectl(t, "-n", namespace, "rollout", "status", "deployment/"+deployment)
	installed, err := c.Client.AppsV1().Deployments(namespace).Get(t.Context(), deployment, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	spec := installed.Spec.Template.Spec
	container := spec.Containers[len(spec.Containers)-1]
	if container.SecurityContext.RunAsUser != nil || (spec.SecurityContext.RunAsUser != nil || spec.SecurityContext.FSGroup != nil) {
		t.Errorf("OpenShift's restricted-v2 refuses a fixed user or group")
	}

	root, address := mountPodVolumes(t, c, namespace, spec.Volumes, container.VolumeMounts), lab.Address(t)
	rewrites := []string{"=/etc/", "=" + root + "/etc/", fmt.Sprintf("=:%d", container.Ports[0].ContainerPort), "=" + address}
	for _, variable := range container.Env {
		if variable.ValueFrom != nil && variable.ValueFrom.FieldRef.FieldPath == "metadata.namespace" {
			rewrites = append(rewrites, "$("+variable.Name+")", namespace)
		}
	}
	pod := installedPod{cluster: c, user: c.ServiceAccount(t, namespace, spec.ServiceAccountName)}
	var args []string
	for _, arg := range container.Args {
		args = append(args, strings.NewReplacer(rewrites...).Replace(arg))
	}
	args = slices.Concat(args, extra, []string{"--kubeconfig", pod.user.Kubeconfig})

	probe := container.LivenessProbe.HTTPGet
	pod.Server = &lab.Server{
		Process: lab.Spawn(t, lab.Command{Program: lab.Binary(t), Args: args}),
		URL:     strings.ToLower(string(probe.Scheme)) + "://" + address,
		Client:  clientFromConfig(t, "tls_config: {insecure_skip_verify: true}"), // As the kubelet's.
	}
	pod.WaitFor(t, "the liveness probe", lab.Answers(t.Context(), pod.Client, pod.URL+probe.Path))
	if probe := container.ReadinessProbe; probe != nil {
		pod.WaitFor(t, "the readiness probe", lab.Answers(t.Context(), pod.Client, pod.URL+probe.HTTPGet.Path))
	}
	pod.WaitReady(t)
	return pod
}

// mountPodVolumes writes ConfigMaps and Secrets under a new root directory.
func mountPodVolumes(t *testing.T, c *lab.Cluster, namespace string, volumes []corev1.Volume, mounts []corev1.VolumeMount) string {
	t.Helper()
	root := t.TempDir()
	for _, mount := range mounts {
		volume := volumes[slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		dir := filepath.Join(root, mount.MountPath)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		for name, content := range podVolumeFiles(t, c, namespace, volume) {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return root
}

func podVolumeFiles(t *testing.T, c *lab.Cluster, namespace string, volume corev1.Volume) map[string]string {
	t.Helper()
	if volume.ConfigMap != nil {
		configMap, err := c.Client.CoreV1().ConfigMaps(namespace).Get(t.Context(), volume.ConfigMap.Name, metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		return configMap.Data
	}
	secret, err := c.Client.CoreV1().Secrets(namespace).Get(t.Context(), volume.Secret.SecretName, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for name, content := range secret.Data {
		files[name] = string(content)
	}
	return files
}

// expectMetric waits for a sample.
func (p installedPod) expectMetric(t *testing.T, want float64, name string, labels ...string) {
	t.Helper()
	p.WaitFor(t, name, func() error { return p.Scrape(t).Expect(want, name, labels...) })
}

// expectLeastPrivilege fails if a request was denied or a check could not run, and
// if the account has a wildcard, a right to Secrets or a write that went unused.
func (p installedPod) expectLeastPrivilege(t *testing.T) {
	t.Helper()
	for _, status := range p.Scrape(t).Select("holdpoint_check_status", "status=failed") {
		if status.Value != 0 {
			t.Errorf("a check failed: %s", status)
		}
	}
	grants := p.grants(t)
	for _, grant := range grants {
		if grant.resource == "secrets" || strings.Contains(grant.group+grant.resource+grant.verb, "*") {
			t.Errorf("too broad: %+v", grant)
		}
	}
	// Events and clocks are written in the background.
	lab.Eventually(t, "every granted write to be used", func() error {
		requests := p.cluster.Requests(t, p.user)
		for _, request := range requests {
			if request.Code == http.StatusForbidden || request.Code == http.StatusUnauthorized {
				t.Fatalf("denied: %s", request)
			}
		}
		unused := slices.DeleteFunc(slices.Clone(grants), func(g installedGrant) bool {
			return !g.isWrite() || slices.ContainsFunc(requests, g.usedBy)
		})
		if len(unused) > 0 {
			return fmt.Errorf("unused: %+v", unused)
		}
		return nil
	})
}

// installedGrant is one verb on one resource. An empty namespace or name means all.
type installedGrant struct{ namespace, group, resource, name, verb string }

func (g installedGrant) isWrite() bool { return lab.Request{Verb: g.verb}.IsWrite() }

func (g installedGrant) usedBy(r lab.Request) bool {
	// Server-side apply is logged as a patch, but needs create to make its object.
	created := g.verb == "create" && r.Verb == "patch" && r.Code == http.StatusCreated
	return (g.verb == r.Verb || created) && g.group == r.Group && g.resource == r.Resource &&
		(g.namespace == "" || g.namespace == r.Namespace) && (g.name == "" || g.name == r.Name)
}

// grants returns all that is bound to the pod's account by name.
func (p installedPod) grants(t *testing.T) []installedGrant {
	t.Helper()
	rbac := p.cluster.Client.RbacV1()
	clusterBindings, err := rbac.ClusterRoleBindings().List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	bindings, err := rbac.RoleBindings("").List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, binding := range clusterBindings.Items {
		bindings.Items = append(bindings.Items, rbacv1.RoleBinding{RoleRef: binding.RoleRef, Subjects: binding.Subjects})
	}
	var grants []installedGrant
	for _, binding := range bindings.Items {
		isOurs := func(s rbacv1.Subject) bool { return p.user.Name == "system:serviceaccount:"+s.Namespace+":"+s.Name }
		if !slices.ContainsFunc(binding.Subjects, isOurs) {
			continue
		}
		for _, rule := range p.rulesOf(t, binding) {
			grants = append(grants, expandRule(binding.Namespace, rule)...)
		}
	}
	if len(grants) == 0 {
		t.Fatalf("nothing is bound to %s", p.user.Name)
	}
	return grants
}

func (p installedPod) rulesOf(t *testing.T, binding rbacv1.RoleBinding) []rbacv1.PolicyRule {
	t.Helper()
	rbac := p.cluster.Client.RbacV1()
	if binding.RoleRef.Kind == "Role" {
		role, err := rbac.Roles(binding.Namespace).Get(t.Context(), binding.RoleRef.Name, metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		return role.Rules
	}
	role, err := rbac.ClusterRoles().Get(t.Context(), binding.RoleRef.Name, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return role.Rules
}

func expandRule(namespace string, rule rbacv1.PolicyRule) []installedGrant {
	names := rule.ResourceNames
	if len(names) == 0 {
		names = []string{""}
	}
	var grants []installedGrant
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			for _, name := range names {
				for _, verb := range rule.Verbs {
					grants = append(grants, installedGrant{namespace, group, resource, name, verb})
				}
			}
		}
	}
	return grants
}
