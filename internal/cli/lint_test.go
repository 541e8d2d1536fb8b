package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// manifestOf writes a controller whose pods have the label app=NAME. spec and podSpec are more of their fields.
func manifestOf(kind, name string, replicas int, spec, podSpec string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: %s
metadata: {name: %s}
spec: {replicas: %d, selector: {matchLabels: {app: %[2]s}}, %[4]s
  template: {metadata: {labels: {app: %[2]s}}, spec: {%[5]s
    containers: [{name: main, image: main, ports: [{containerPort: 1}], readinessProbe: {tcpSocket: {port: 1}}}]}}}
`, kind, name, replicas, spec, podSpec)
}

const claimTemplate = "volumeClaimTemplates: [{metadata: {name: data}}],"

func voters(name string) string {
	return strings.Replace(manifestOf("StatefulSet", name, 3, claimTemplate, ""), "{name: "+name+"}", "{name: "+name+", annotations: {holdpoint.io/tolerates: minority}}", 1)
}

func budgetOf(name, rule string) string {
	return fmt.Sprintf("---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: %s}\nspec: {selector: {matchLabels: {app: %[1]s}}, %s}\n", name, rule)
}

func lintOf(tb testing.TB, manifests string) (report v1.Report, findings []string) {
	tb.Helper()
	var out bytes.Buffer
	err := run(tb.Context(), []string{"lint", "-f", "-", "-o", "json"}, streams{strings.NewReader(manifests), &out, io.Discard})
	if _, isVerdict := errors.AsType[exitError](err); err != nil && !isVerdict || json.Unmarshal(out.Bytes(), &report) != nil {
		tb.Fatalf("%v, of\n%s", err, manifests)
	}
	for _, f := range report.Findings {
		findings = append(findings, fmt.Sprint(f.Reason, " ", f.Severity))
	}
	return report, findings
}

// followRemedy adds a remedy's YAML to manifests, and takes out the budgets that its comment says to.
func followRemedy(manifests string, remedy v1.Remedy) string {
	documents, added := strings.SplitAfter(manifests, "---\n"), ""
	for _, line := range remedy.Lines() {
		if names, removes := strings.CutPrefix(line.Text, "# Remove PodDisruptionBudget "); removes {
			for name := range strings.SplitSeq(strings.TrimSuffix(names, "."), ", ") {
				documents = slices.DeleteFunc(documents, func(document string) bool {
					return strings.Contains(document, "kind: PodDisruptionBudget\nmetadata: {name: "+name+"}")
				})
			}
		}
		if line.Command {
			added += line.Text + "\n"
		}
	}
	return strings.Join(documents, "") + added
}

func TestTheYAMLOfARemedyEndsItsFinding(t *testing.T) {
	const ownWebhook = `---
{apiVersion: v1, kind: Service, metadata: {name: gate}, spec: {selector: {app: gate}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: gate}
webhooks:
- {name: gate.example.com, clientConfig: {service: {namespace: default, name: gate}}, rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}
`
	ofOnePod := func(name, pod string) string {
		return strings.Replace(budgetOf(name, "maxUnavailable: 1"), "app: "+name, "statefulset.kubernetes.io/pod-name: "+pod, 1)
	}
	_, firstWebhook, _ := strings.Cut(ownWebhook, "webhooks:\n")
	secondWebhook := strings.Replace(firstWebhook, "gate.example", "second.example", 1)
	for name, tc := range map[string]struct{ manifests, want string }{
		"several budgets":                    {voters("db") + ofOnePod("a", "db-0") + ofOnePod("b", "db-1") + ofOnePod("c", "db-2"), "BudgetMissing blocker"},
		"one of them has the new one's name": {voters("db") + ofOnePod("db", "db-0") + ofOnePod("b", "db-1"), "BudgetMissing blocker"},
		"two webhooks of its own":            {manifestOf("Deployment", "gate", 1, "", "") + ownWebhook + secondWebhook, "DrainBlocked blocker"},
		"no budget":                          {voters("db"), "BudgetMissing blocker"},
		"a lax budget":                       {voters("db") + budgetOf("db", "maxUnavailable: 2"), "BudgetMissing blocker"},
		"a closed budget":                    {manifestOf("Deployment", "api", 1, "", "") + budgetOf("api", "minAvailable: 1"), "DrainBlocked blocker"},
		"a guess":                            {manifestOf("StatefulSet", "db", 3, claimTemplate, ""), "BudgetMissing warning"},
		"its own webhook":                    {manifestOf("Deployment", "gate", 1, "", "") + ownWebhook, "DrainBlocked blocker"},
		"no probe": {
			strings.Replace(voters("db"), ", readinessProbe: {tcpSocket: {port: 1}}", "", 1) + budgetOf("db", "maxUnavailable: 1"), "ReadinessProbeMissing warning",
		},
	} {
		report, findings := lintOf(t, tc.manifests)
		if !slices.Equal(findings, []string{tc.want}) {
			t.Errorf("%s: findings %q, want %q", name, findings, tc.want)
			continue
		}
		mended := followRemedy(tc.manifests, report.Findings[0].Remedy)
		if _, findings := lintOf(t, mended); findings != nil {
			t.Errorf("%s: findings %q remain in\n%s", name, findings, mended)
		}
	}
}

func TestWhatLintImagines(t *testing.T) {
	closed := manifestOf("Deployment", "api", 1, "", "") + budgetOf("api", "minAvailable: 1")
	autoscaler := func(least int) string {
		return fmt.Sprintf("---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: api}, "+
			"spec: {minReplicas: %d, maxReplicas: 9, scaleTargetRef: {kind: Deployment, name: api}}}\n", least)
	}
	apart := func(replicas int, key string) string {
		return manifestOf("StatefulSet", "db", replicas, claimTemplate, fmt.Sprintf(
			"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, labelSelector: {matchLabels: {app: db}}}]}},", key)) +
			budgetOf("db", "maxUnavailable: 1")
	}
	const pod = "---\n{apiVersion: v1, kind: Pod, metadata: {name: test, annotations: {%s}}, spec: {containers: [{name: main}]}}\n"
	for name, tc := range map[string]struct {
		manifests string
		want      v1.Verdict
		says      string
	}{
		"an autoscaler's two":     {closed + autoscaler(2), v1.Safe, ""},
		"an autoscaler's one":     {strings.Replace(closed, "replicas: 1", "replicas: 5", 1) + autoscaler(1), v1.Blocked, "DrainBlocked blocker"},
		"a Helm test":             {fmt.Sprintf(pod, "helm.sh/hook: test"), v1.Safe, ""},
		"a pod of no controller":  {fmt.Sprintf(pod, ""), v1.Safe, "DrainBlocked warning"},
		"a node each":             {apart(20, "kubernetes.io/hostname"), v1.Safe, ""},
		"a zone each":             {apart(3, "topology.kubernetes.io/zone"), v1.Safe, ""},
		"more than the zones":     {apart(4, "topology.kubernetes.io/zone"), v1.Blocked, "AntiAffinityUnsatisfiable blocker"},
		"a pool that must exist":  {manifestOf("StatefulSet", "db", 2, claimTemplate, "nodeSelector: {pool: db},"), v1.Safe, ""},
		"a volume that is hidden": {manifestOf("StatefulSet", "db", 2, claimTemplate, "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}],"), v1.Safe, ""},
		"an operator's resource":  {"{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: pg}, spec: {instances: 3}}", v1.Safe, "NotJudged warning"},
	} {
		report, findings := lintOf(t, tc.manifests)
		if report.Verdict != tc.want || tc.says == "" && findings != nil || tc.says != "" && !slices.Contains(findings, tc.says) {
			t.Errorf("%s: %s with %q, want %s with %q", name, report.Verdict, findings, tc.want, tc.says)
		}
	}
}

func BenchmarkLint5000Objects(b *testing.B) {
	var manifests strings.Builder
	for i := range 1250 {
		db, web := fmt.Sprint("db-", i), fmt.Sprint("web-", i)
		manifests.WriteString(voters(db) + budgetOf(db, "maxUnavailable: 1") + manifestOf("Deployment", web, 2, "", "") + budgetOf(web, "minAvailable: 1"))
	}
	for b.Loop() {
		if _, findings := lintOf(b, manifests.String()); findings != nil {
			b.Fatal(findings[0])
		}
	}
}
