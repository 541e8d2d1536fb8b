package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/test/lab"
)

// Each remedy is pasted as one block into a shell whose current context is
// another cluster, which must see no request that changes anything.
func TestAPastedRemedyMendsTheClusterThatItIsAbout(t *testing.T) {
	t.Parallel()
	c, other := lab.Start(t, lab.Options{Controllers: true}), lab.Start(t, lab.Options{})
	bystander := other.NewUser(t, lab.Rule("*", "*", "*"))
	kubeconfig := twoContexts(t, c.Kubeconfig, bystander.Kubeconfig)
	c.Create(t, lab.StorageClass())
	site := &guardSite{Cluster: c}
	voters := func(t *testing.T, scene guardScene) {
		t.Helper()
		for _, name := range []string{"a", "b", "c"} {
			scene.addNodes(t, name)
			c.Create(t, lab.LocalVolume(scene.node(name), scene.node(name)), lab.StatefulSet(scene.ns, name, 1, lab.Claims("data"), func(set *appsv1.StatefulSet) {
				set.Annotations = map[string]string{"holdpoint.io/group": "db", "holdpoint.io/tolerates": "minority"}
				set.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: scene.node(name)}
			}))
			c.WaitReady(t, scene.ns, name)
		}
	}
	crowded := func(t *testing.T, scene guardScene) {
		t.Helper()
		scene.addNodes(t, "a")
		scene.addSet(t, "db", "db", 2, "")
		scene.addNodes(t, "b")
	}
	overAll := func(budget *policyv1.PodDisruptionBudget) { budget.Spec.Selector.MatchLabels = nil }
	tests := map[string]func(*testing.T){}
	for name, tc := range map[string]struct {
		reason  v1.Reason
		command string
		build   func(*testing.T, guardScene)
	}{
		"move":   {finding.WorkloadSinglePointOfFailure, "uncordon", crowded},
		"create": {finding.BudgetMissing, "create poddisruptionbudget", voters},
		"replace": {finding.BudgetMissing, "delete pdb", func(t *testing.T, s guardScene) {
			voters(t, s)
			c.Create(t, lab.Budget(s.ns, "a", 1), lab.Budget(s.ns, "b", 1), lab.Budget(s.ns, "c", 1))
		}},
		"tighten": {finding.BudgetMissing, "patch pdb", func(t *testing.T, s guardScene) {
			voters(t, s)
			c.Create(t, lab.Budget(s.ns, "db", 2, overAll))
		}},
		"loosen": {finding.DrainBlocked, "patch pdb", func(t *testing.T, s guardScene) {
			voters(t, s)
			c.Create(t, lab.Budget(s.ns, "db", 0, overAll))
		}},
	} {
		tests[name] = func(t *testing.T) {
			scene := site.scene(t, name)
			tc.build(t, scene)
			commands := func() (block string, found bool) {
				report := checkedReport(t, "--kubeconfig", kubeconfig, "--context=meant", "-n", name, "--grace=0s")
				i := slices.IndexFunc(report.Findings, func(f v1.Finding) bool { return f.Reason == tc.reason })
				if i < 0 {
					return "", false
				}
				for _, line := range report.Findings[i].Remedy.Lines() {
					if line.Command && strings.Contains(line.Text, "kubectl") {
						block += line.Text + "\n"
					}
				}
				return block, true
			}
			var block string
			lab.Eventually(t, "the remedy", func() error {
				block, _ = commands()
				return expectText(block, tc.command)
			})
			lab.Output(t, lab.Command{Program: "sh", Args: []string{"-ec", block}, Env: []string{
				"KUBECONFIG=" + kubeconfig, "PATH=" + filepath.Dir(lab.Program(t, "kubectl")) + string(os.PathListSeparator) + os.Getenv("PATH"),
			}})
			lab.Eventually(t, "the finding to go", func() error {
				if left, found := commands(); found {
					return fmt.Errorf("after\n%sit says\n%s", block, left)
				}
				return nil
			})
		}
	}
	sideBySide(t, tests)
	if requests := other.Requests(t, bystander); len(requests) > 0 {
		t.Errorf("the other cluster was asked %v", requests)
	}
}

// twoContexts joins two kubeconfigs, as the contexts "meant" and "current".
func twoContexts(t *testing.T, meant, current string) string {
	t.Helper()
	joined := clientcmdapi.NewConfig()
	joined.CurrentContext = "current"
	for name, path := range map[string]string{"meant": meant, "current": current} {
		file := moveMust(clientcmd.LoadFromFile(path))(t)
		context := file.Contexts[file.CurrentContext]
		joined.Clusters[name], joined.AuthInfos[name] = file.Clusters[context.Cluster], file.AuthInfos[context.AuthInfo]
		joined.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	path := lab.WriteFile(t, "kubeconfig", "")
	if err := clientcmd.WriteToFile(*joined, path); err != nil {
		t.Fatal(err)
	}
	return path
}
