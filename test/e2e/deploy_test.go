package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/test/lab"
)

// TestDeploy installs each variant in one cluster, where the StatefulSet db of
// each tenant has both its replicas on node a.
func TestDeploy(t *testing.T) {
	t.Parallel()
	// OpenShift has this plugin on, and it guards owner references.
	c := lab.Start(t, lab.Options{Controllers: true, OpenShift: true, APIServerArgs: []string{
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
	}})
	for _, kind := range []string{"ServiceMonitor", "PrometheusRule"} {
		c.InstallCRD(t, lab.CRD{Group: "monitoring.coreos.com", Version: "v1", Kind: kind})
	}
	// Holdpoint asks for an operator's resources only if they are served.
	for _, kind := range source.Kinds(source.Scope{}) {
		if kind.Custom && kind.Namespaced {
			c.InstallCRD(t, lab.CRD{Group: kind.Resource.Group, Version: kind.Resource.Version, Kind: kind.Name.Name()})
		}
	}
	c.Create(t, lab.Node("a", ""), lab.StorageClass())
	tenants := []string{"shop", "moving"}
	for _, tenant := range tenants {
		c.Create(t, lab.Namespace(tenant), lab.LocalVolume(tenant+"-0", "a"), lab.LocalVolume(tenant+"-1", "a"),
			lab.StatefulSet(tenant, "db", 2, lab.Claims("data")))
	}
	for _, tenant := range tenants {
		c.WaitReady(t, tenant, "db")
	}
	c.Create(t, lab.Node("b", ""), lab.LocalVolume("spare", "b"))

	// The rebalancer runs alone, since its fence would steer the other installs' pods to one node.
	t.Run("rebalancer", func(t *testing.T) { deployChartWithRebalancer(t, c) })
	for name, test := range map[string]func(*testing.T, *lab.Cluster){
		"manifests":  deployManifests,
		"sidecar":    deploySidecar,
		"namespaces": deployChartForNamespaces,
		"gate":       deployChartWithGate,
		"failover":   deployTwoReplicas,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

func deployManifests(t *testing.T, c *lab.Cluster) {
	c.Kubectl(t, "apply", "-k", lab.Path(t, "deploy", "manifests", "kubernetes"))
	pod := runInstalledPod(t, c, "holdpoint", "holdpoint", "--grace=0s")
	pod.expectSickWorkload(t, "shop")
	pod.expectLeastPrivilege(t)
	for _, grant := range pod.grants(t) {
		if grant.isWrite() {
			t.Errorf("the default install may write: %+v", grant)
		}
	}
	pod.Kill()

	c.Kubectl(t, "apply", "-k", lab.Path(t, "deploy", "manifests", "openshift"))
	playServiceCA(t, c)
	pod = runInstalledPod(t, c, "holdpoint", "holdpoint", "--grace=0s")
	if code := pod.Get(t, "/metrics").Code; code != http.StatusUnauthorized {
		t.Errorf("a scrape without a token got %d", code)
	}
	pod.Client = serviceMonitorClient(t, c)
	pod.expectSickWorkload(t, "shop")
	pod.expectLeastPrivilege(t)
	rules := c.Kubectl(t, "-n=holdpoint", "get", "prometheusrule/holdpoint", "-o=jsonpath={.spec}")
	lab.Output(t, lab.Command{Program: "promtool", Args: []string{"check", "rules", lab.WriteFile(t, "rules.json", rules)}})
}

// playServiceCA answers the annotations as OpenShift's service-ca operator would.
func playServiceCA(t *testing.T, c *lab.Cluster) {
	t.Helper()
	const prefix = `.metadata.annotations.service\.beta\.openshift\.io/`
	cert, key := lab.Certificate(t, "holdpoint.holdpoint.svc")
	secret := c.Kubectl(t, "-n=holdpoint", "get", "service/holdpoint", "-o=jsonpath={"+prefix+"serving-cert-secret-name}")
	c.Kubectl(t, "-n=holdpoint", "create", "secret", "tls", secret, "--cert", cert, "--key", key)
	bundle := c.Kubectl(t, "-n=holdpoint", "get", "configmaps", `-o=jsonpath={.items[?(@`+prefix+`inject-cabundle=="true")].metadata.name}`)
	c.Apply(t, c.Kubectl(t, "-n=holdpoint", "create", "configmap", bundle, "--from-file=service-ca.crt="+cert, "--dry-run=client", "-o=yaml"))
}

// serviceMonitorClient scrapes as the ServiceMonitor says. Strict decoding refuses
// the fields that name files, as user-workload monitoring does.
func serviceMonitorClient(t *testing.T, c *lab.Cluster) *http.Client {
	t.Helper()
	type reference struct{ Name, Key string }
	var endpoint struct {
		Port, Interval, Scheme string
		Authorization          struct{ Credentials reference }
		TLSConfig              struct {
			ServerName string
			CA         struct{ ConfigMap reference }
		}
	}
	get := func(object, template string) string {
		return c.Kubectl(t, "-n=holdpoint", "get", object, "-o="+template)
	}
	if err := yaml.UnmarshalStrict([]byte(get("servicemonitor/holdpoint", "jsonpath={.spec.endpoints[0]}")), &endpoint); err != nil {
		t.Fatal(err)
	}
	if port := get("service/holdpoint", "jsonpath={.spec.ports[0].name}"); endpoint.Port != port || endpoint.Scheme != "https" {
		t.Errorf("want https on port %s, have %+v", port, endpoint)
	}
	bundle := endpoint.TLSConfig.CA.ConfigMap
	ca := get("configmap/"+bundle.Name, fmt.Sprintf("go-template={{index .data %q}}", bundle.Key))
	account := get("secret/"+endpoint.Authorization.Credentials.Name, `jsonpath={.metadata.annotations.kubernetes\.io/service-account\.name}`)
	return clientFromConfig(t, fmt.Sprintf("tls_config: {ca: %q, server_name: %q}\nauthorization: {credentials: %q}",
		ca, endpoint.TLSConfig.ServerName, c.ServiceAccount(t, "holdpoint", account).Token))
}

const operatorDeployment = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: operator, namespace: operated}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: operated}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      serviceAccountName: operator
      containers:
      - name: manager
        image: example.com/operator:1
        securityContext:
          {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
`

func deploySidecar(t *testing.T, c *lab.Cluster) {
	c.Create(t, restrictedNamespace("operated"))
	c.Apply(t, operatorDeployment)
	c.Kubectl(t, "-n=operated", "apply", "-f", lab.Path(t, "deploy", "sidecar", "role.yaml"))
	c.Kubectl(t, "-n=operated", "create", "rolebinding", "holdpoint", "--role=holdpoint", "--serviceaccount=operated:operator")
	c.Kubectl(t, "-n=operated", "patch", "deployment", "operator", "--type=json", "--patch-file", lab.Path(t, "deploy", "sidecar", "patch.yaml"))
	// Pod Security refuses this one's pods, so its replicas are missing.
	c.Create(t, lab.StatefulSet("operated", "db", 2, func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.HostPID = true }))

	pod := runInstalledPod(t, c, "operated", "operator", "--grace=0s")
	pod.expectMetric(t, 1, "holdpoint_finding", "workload_namespace=operated", "reason=ReplicaUnavailable")
	pod.expectMetric(t, 1, "holdpoint_check_status", "check=spread", "status=partial")
	pod.expectLeastPrivilege(t)
	for _, grant := range pod.grants(t) {
		if grant.isWrite() || grant.namespace != "operated" {
			t.Errorf("the sidecar has more than reads of its namespace: %+v", grant)
		}
	}
}

func deployChartForNamespaces(t *testing.T, c *lab.Cluster) {
	c.Create(t, restrictedNamespace("narrow"))
	installChart(t, c, "narrow", `
namespaces: [shop, narrow]
readImageConfig: false
config:
  workloads:
  - {namespace: narrow, name: itself, selector: app.kubernetes.io/name=holdpoint}
`)
	pod := runInstalledPod(t, c, "narrow", "narrow-holdpoint", "--grace=0s")
	pod.expectSickWorkload(t, "shop")
	// It sees the nodes, but not all the pods that a drain would evict.
	pod.expectMetric(t, 1, "holdpoint_check_status", "check=spread", "status=ok")
	pod.expectMetric(t, 1, "holdpoint_check_status", "check=drain", "status=partial")
	pod.expectLeastPrivilege(t)

	pod.expectMetric(t, 2, "holdpoint_ha_spread_domains", "workload=itself", "topology=node")
	if findings := pod.Scrape(t).Select("holdpoint_finding", "workload_namespace=narrow"); len(findings) > 0 {
		t.Errorf("Holdpoint fails its own checks: %v", findings)
	}
}

func (p installedPod) expectSickWorkload(t *testing.T, namespace string) {
	t.Helper()
	p.expectMetric(t, 1, "holdpoint_finding", "workload_namespace="+namespace, "reason=WorkloadSinglePointOfFailure", "state=firing")
}

func restrictedNamespace(name string) *corev1.Namespace {
	return lab.Namespace(name, func(namespace *corev1.Namespace) {
		namespace.Labels = map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	})
}

// installChart installs or upgrades the release that has its namespace's name.
func installChart(t *testing.T, c *lab.Cluster, namespace, values string) {
	t.Helper()
	lab.Output(t, c.Command("helm", "upgrade", "--install", namespace, lab.Path(t, "deploy", "chart"), "--namespace", namespace,
		"--set=image.repository=example.com/holdpoint", "--values", lab.WriteFile(t, "values.yaml", values)))
}

func TestChartRefusesBadValues(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"image.repository=":                        "make image",
		"gate.clusteroperator.enabled=true":        "clusteroperator",
		"gate.clusterOperator.enabled=true":        "set gate.namespaces",
		"rebalancer.enabled=true":                  "set rebalancer.namespaces",
		"rebalancer.namespaces={team-*}":           "rebalancer",
		"config.reasons.SingleZone.grace=20min":    "/config/reasons/SingleZone/grace",
		"prometheus.httpConfig.enable_http2=false": "set prometheus.url",
		"web.kubernetesAuth=true":                  "in the clear",
		"web.tls.secretName=a,web.configSecret=b":  "only one of",
	} {
		result := lab.Run(t, lab.Command{Program: "helm", Args: []string{
			"template", lab.Path(t, "deploy", "chart"), "--set=image.repository=example.com/holdpoint", "--set=" + values,
		}})
		if result.Code == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: want an error with %q, have exit code %d: %s", values, want, result.Code, result.Stderr)
		}
	}
}
