package snapshot

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

const platformObjects = `
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata: {name: cluster}
status: {controlPlaneTopology: External, apiServerURL: "https://SECRET", platformStatus: {type: Agent, aws: {region: SECRET}}}
---
apiVersion: v1
kind: Node
metadata:
  name: a
  labels: {hypershift.openshift.io/nodePool: workers}
  annotations: {cluster.x-k8s.io/machine: machine-a, example.com/arguments: SECRET}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop, annotations: {karpenter.sh/do-not-disrupt: "true", example.com/token: SECRET}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: gate}
webhooks:
  - name: by-url.example.com
    clientConfig: {url: "https://example.com/SECRET", caBundle: SECRETAA}
    matchConditions: [{name: some, expression: "request.userInfo.username != 'SECRET'"}]
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}]
  - name: by-service.example.com
    failurePolicy: Ignore
    clientConfig: {service: {namespace: ops, name: gate, path: /SECRET}}
    namespaceSelector: {matchLabels: {guarded: "true"}}
    rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*/*"]}]
`

func TestPlatformsAndWebhooksSurviveWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	original, file := take(t, []byte(platformObjects))
	if strings.Contains(string(file), "SECRET") {
		t.Errorf("the snapshot leaks:\n%s", file)
	}
	restored, _ := take(t, file)

	node := restored.Node("a")
	if p, _ := platform.Of(restored, node); p.Title != "Hosted OpenShift on bare metal" {
		t.Errorf("the platform is %s", p.Title)
	}
	if !node.Annotations.Has("cluster.x-k8s.io/machine") || !restored.Pods()[0].Annotations.Has("karpenter.sh/do-not-disrupt") {
		t.Errorf("an annotation is lost:\n%s", file)
	}
	webhooks := cluster.All[*cluster.WebhookConfiguration](restored)
	if len(webhooks) != 1 || len(webhooks[0].Webhooks) != 2 {
		t.Fatalf("a webhook is lost:\n%s", file)
	}
	if diff := cmp.Diff(cluster.All[*cluster.WebhookConfiguration](original), webhooks, sameRecords); diff != "" {
		t.Errorf("webhooks (-original +restored):\n%s", diff)
	}
}
