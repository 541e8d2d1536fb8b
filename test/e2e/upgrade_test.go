package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

// pool is the nodes with the label pool=NAME, with a namespace of that name, which has the upgrade's Lease.
type pool struct {
	*lab.Cluster
	name string
	// log gets a line for each command that runs.
	log string
}

func newPool(t *testing.T, c *lab.Cluster, name string) pool {
	t.Helper()
	return pool{c, name, lab.WriteFile(t, "log", "")}
}

// withVoters gives a pool three nodes, and three voters without a budget that could all move.
func (p pool) withVoters(t *testing.T) pool {
	t.Helper()
	p.Create(t, lab.Namespace(p.name))
	for _, letter := range "abc" {
		p.Create(t, lab.Node(p.node(letter), "", func(node *corev1.Node) { node.Labels["pool"] = p.name }))
	}
	p.Create(t, lab.StatefulSet(p.name, "db", 3, func(set *appsv1.StatefulSet) {
		set.Annotations = map[string]string{"holdpoint.io/tolerates": "minority"}
		set.Spec.Template.Spec.NodeSelector = map[string]string{"pool": p.name}
	}))
	p.WaitReady(t, p.name, "db")
	return p
}

func (p pool) node(letter rune) string { return fmt.Sprintf("%s-%c", p.name, letter) }

// upgrade logs each node's name, and then runs a line.
func (p pool) upgrade(t *testing.T, line string, args ...string) lab.Command {
	t.Helper()
	command := p.Command(lab.Binary(t), append([]string{
		"upgrade", "v2", "--selector=pool=" + p.name, "--lease-namespace=" + p.name, "--exec", `echo "$HOLDPOINT_NODE" >> "$LOG"; ` + line,
	}, args...)...)
	command.Env = append(command.Env, "LOG="+p.log, "PATH="+filepath.Dir(lab.Program(t, "kubectl"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	return command
}

const atTheGate = "at the gate"

// newGate returns a line for sh that waits until open is called. Once one has passed, the others do not wait.
func newGate(t *testing.T) (line string, open func()) {
	t.Helper()
	pipe := filepath.Join(t.TempDir(), "gate")
	lab.Output(t, lab.Command{Program: "mkfifo", Args: []string{pipe}})
	return fmt.Sprintf("if test -p '%s'; then echo %s; cat '%[1]s'; rm '%[1]s'; fi", pipe, atTheGate), func() {
		t.Helper()
		lab.Eventually(t, "a command to be at the gate", func() error {
			// Without O_NONBLOCK it would wait for ever for a command that has died.
			end, err := os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
			if err != nil {
				return err
			}
			return end.Close()
		})
	}
}

func (p pool) logged(t *testing.T) []string {
	t.Helper()
	log, err := os.ReadFile(p.log)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(log))
}

func (p pool) cordoned(t *testing.T) []string {
	t.Helper()
	return strings.Fields(p.Kubectl(t, "get", "nodes", "-l", "pool="+p.name, "--field-selector=spec.unschedulable=true", "-o", "jsonpath={.items[*].metadata.name}"))
}

func expectExit(t *testing.T, result lab.Result, code int, words ...string) {
	t.Helper()
	if result.Code != code || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(result.Stdout+result.Stderr, w) }) {
		t.Fatalf("want exit code %d and %q, have %s", code, words, result)
	}
}

// The clusters have no budgets. Two of them are killed at each step, and started again.
func TestAnUpgradeNeverTakesAGroupDown(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	c.Create(t, lab.StorageClass())
	tests := map[string]func(*testing.T){}
	for i, seed := range []int{1, 2, 4, 7} {
		parallel := fmt.Sprint("--max-parallel=", []int{1, 3}[i%2])
		tests[fmt.Sprint("seed ", seed, parallel)] = func(t *testing.T) {
			r := newRandomCluster(t, c, seed, []int{4, 4, 6, 8}[i])
			r.Kubectl(t, "-n", r.namespace, "delete", "pdb", "--all")
			p := newPool(t, c, r.namespace)
			inHand := map[string]int{}
			for _, step := range [][]string{{": cordoned", ": evicted pod"}, {": drained", ": upgraded"}, nil, nil}[i] {
				run := lab.Spawn(t, p.upgrade(t, "true", "--yes", parallel))
				run.WaitForLog(t, step)
				run.Kill()
				for _, node := range p.cordoned(t) {
					inHand[node]++
				}
			}
			result := lab.Run(t, p.upgrade(t, "true", "--yes", parallel))
			expectExit(t, result, 0, "Upgrade v2 finished")
			if outages := r.observer.outagesOnceRecovered(t, c, r.namespace); outages != nil || len(p.cordoned(t)) > 0 {
				t.Errorf("groups %q were down, and nodes %q are cordoned: %s", outages, p.cordoned(t), result)
			}
			for _, node := range r.nodes {
				if runs := len(slices.DeleteFunc(p.logged(t), func(n string) bool { return n != node })); runs < 1 || runs > 1+inHand[node] {
					t.Errorf("node %s was upgraded %d times", node, runs)
				}
			}
		}
	}
	sideBySide(t, tests)
}

func TestHowAnUpgradeStopsAndGoesOn(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	tests := map[string]func(*testing.T){}
	for name, test := range map[string]func(*testing.T, pool){
		"refused": anUpgradeIsRefusedWithNothingChanged, "failed": aFailedCommandLeavesItsNodeCordoned, "interrupted": anInterruptedUpgradeFinishesItsNode,
		"replaced": aReplacementIsNotUpgradedAgain, "drained": aDrainTakesKubectlsFlags, "killed": aCommandThatWasKilledRunsAgain,
		"declined": onlyAYesAtATerminalIsConsent, "watched": aTerminalShowsWhatIsAwaited,
	} {
		tests[name] = func(t *testing.T) { test(t, newPool(t, c, name).withVoters(t)) }
	}
	sideBySide(t, tests)
}

func anUpgradeIsRefusedWithNothingChanged(t *testing.T, p pool) {
	t.Helper()
	direct := func(args ...string) lab.Result {
		return lab.Run(t, p.Command(lab.Binary(t), append([]string{"upgrade", "v2", "--yes"}, args...)...))
	}
	reader := p.NewUser(t, lab.Rule("*", "*", "get,list,watch"))
	expectExit(t, direct("--exec=true", "--kubeconfig", reader.Kubeconfig), 2, "patch nodes", "create pods/eviction", "create leases in namespace kube-system")
	expectExit(t, direct("--exec=A=b no-such-program --now"), 2, `no program "no-such-program"`)
	expectExit(t, direct("--exec=echo 'open"), 2, "sh cannot run it")
	expectExit(t, direct("--exec=true", "--selector=pool=none"), 2, "no node matches")
	expectExit(t, lab.Run(t, p.upgrade(t, "true")), 2, "Wave 3", "give --yes")
	p.Create(t, lab.Budget(p.name, "db", 0))
	waitForDisruptions(t, p.Cluster, p.name, "db", 0)
	expectExit(t, lab.Run(t, p.upgrade(t, "true", "--yes")), 1, "nothing was changed", "DrainBlocked")
	p.expectUntouched(t)
}

func (p pool) expectUntouched(t *testing.T) {
	t.Helper()
	if leases := p.Kubectl(t, "-n", p.name, "get", "leases", "-o", "name"); len(p.logged(t))+len(p.cordoned(t))+len(leases) > 0 {
		t.Errorf("commands ran for %q, %q are cordoned, and there is %q", p.logged(t), p.cordoned(t), leases)
	}
}

func aFailedCommandLeavesItsNodeCordoned(t *testing.T, p pool) {
	t.Helper()
	result := lab.Run(t, p.upgrade(t, "exit 7", "--yes", "-o", "json"))
	var record v1.UpgradeRecord
	if expectExit(t, result, 1, "exit status 7"); json.Unmarshal([]byte(result.Stdout), &record) != nil || len(record.Remaining) != 3 {
		t.Fatal(result)
	}
	broken := p.logged(t)
	if !slices.Equal(p.cordoned(t), broken) || !slices.Equal(record.Cordoned, broken) {
		t.Errorf("the command failed for %q, %q are cordoned, and the record says %q", broken, p.cordoned(t), record.Cordoned)
	}
	if under := checkedReport(t, "--kubeconfig", p.Kubeconfig).Upgrade; under == nil || !slices.Contains(under.Nodes, broken[0]) {
		t.Errorf("the report has the upgrade as %+v", under)
	}
	// This cordon is somebody else's.
	other := p.node('c')
	if other == broken[0] {
		other = p.node('b')
	}
	p.Kubectl(t, "cordon", other)
	p.WaitReady(t, p.name, "db")
	hook := `--before-failover=echo "$HOLDPOINT_NAMESPACE/$HOLDPOINT_POD" >> "$LOG"`
	config := lab.WriteFile(t, "config.yaml", `systems:
- name: db
  title: DB
  members: [{selector: app=db}]
  groups: [{name: voters, tolerates: minority, primary: statefulset.kubernetes.io/pod-name=db-0}]
`)
	expectExit(t, lab.Run(t, p.upgrade(t, "true", "--yes", hook, "--config.file", config, "-o", "markdown")), 0, "# Upgrade v2 finished", "| "+other)
	if logged := p.logged(t); !slices.Contains(logged, p.name+"/db-0") || !slices.Equal(p.cordoned(t), []string{other}) {
		t.Errorf("the commands logged %q, and %q are cordoned", logged, p.cordoned(t))
	}
	if err := expectText(p.Kubectl(t, "describe", "node", broken[0]), "v2: upgraded"); err != nil {
		t.Error(err)
	}
}

func anInterruptedUpgradeFinishesItsNode(t *testing.T, p pool) {
	t.Helper()
	gate, open := newGate(t)
	run := lab.Spawn(t, p.upgrade(t, gate, "--yes"))
	run.WaitForLog(t, atTheGate)
	expectExit(t, lab.Run(t, p.upgrade(t, "true", "--yes")), 2, `upgrade "v2" is running already`)
	// A terminal signals the whole group.
	if err := syscall.Kill(-run.PID(), syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	run.WaitForLog(t, "stopping")
	open()
	expectExit(t, lab.Result{Code: run.Wait(t), Stdout: run.Log()}, 1, p.logged(t)[0]+": upgraded", "Not finished", "run the same command again")
	if len(p.logged(t)) != 1 || len(p.cordoned(t)) > 0 {
		t.Errorf("commands ran for %q, and %q are cordoned", p.logged(t), p.cordoned(t))
	}
}

func aCommandThatWasKilledRunsAgain(t *testing.T, p pool) {
	t.Helper()
	gate, open := newGate(t)
	killed := lab.Spawn(t, p.upgrade(t, gate, "--yes"))
	killed.WaitForLog(t, atTheGate)
	killed.Kill()
	halfDone := p.logged(t)[0]

	run := lab.Spawn(t, p.upgrade(t, gate, "--yes"))
	run.WaitForLog(t, atTheGate)
	if !slices.Equal(p.logged(t), []string{halfDone, halfDone}) || !slices.Equal(p.cordoned(t), []string{halfDone}) {
		t.Fatalf("want node %s taken up first; commands ran for %q, and %q are cordoned", halfDone, p.logged(t), p.cordoned(t))
	}
	open()
	expectExit(t, lab.Result{Code: run.Wait(t), Stdout: run.Log()}, 0, "Upgrade v2 finished")
	// The second run found the node cordoned, and must know that cordon for the upgrade's own.
	if nodes := slices.Sorted(slices.Values(p.logged(t)[1:])); !slices.Equal(nodes, []string{p.node('a'), p.node('b'), p.node('c')}) || len(p.cordoned(t)) > 0 {
		t.Errorf("the second run's commands were for %q, and %q are cordoned", nodes, p.cordoned(t))
	}
}

func aReplacementIsNotUpgradedAgain(t *testing.T, p pool) {
	t.Helper()
	spare, err := json.Marshal(lab.Node("NAME", "", func(node *corev1.Node) {
		node.TypeMeta, node.Labels["pool"] = metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, p.name
	}))
	if err != nil {
		t.Fatal(err)
	}
	// The API server keeps times to the second.
	newest := p.Kubectl(t, "get", "node", p.node('c'), "-o", "jsonpath={.metadata.creationTimestamp}")
	lab.Eventually(t, "the next second", func() error {
		if time.Now().UTC().Format(time.RFC3339) == newest {
			return errors.New("it has not come")
		}
		return nil
	})
	replace := fmt.Sprintf(`sed "s/NAME/$HOLDPOINT_NODE-new/g" %s | kubectl create -f - && kubectl delete node "$HOLDPOINT_NODE"`, lab.WriteFile(t, "node.json", string(spare)))
	expectExit(t, lab.Run(t, p.upgrade(t, replace, "--yes")), 0, "Left alone", p.node('a')+"-new")
	expectExit(t, lab.Run(t, p.upgrade(t, replace, "--yes")), 0, "finished")
	if logged := p.logged(t); len(logged) != 3 {
		t.Errorf("commands ran for %q", logged)
	}
}

func aDrainTakesKubectlsFlags(t *testing.T, p pool) {
	t.Helper()
	p.Kubectl(t, "cordon", p.node('b'), p.node('c'))
	// The scheduler may hear of a new pod before it hears of the cordons.
	lab.Eventually(t, "every pod to be on the first node", func() error {
		// kubectl can miss the deletion of a pod that comes back under its name, and wait for ever.
		p.Kubectl(t, "-n", p.name, "delete", "pods", "--field-selector=spec.nodeName!="+p.node('a'), "--wait=false")
		p.WaitReady(t, p.name, "db")
		if others := p.Kubectl(t, "-n", p.name, "get", "pods", "--field-selector=spec.nodeName!="+p.node('a'), "-o", "name"); others != "" {
			return fmt.Errorf("these are not: %s", others)
		}
		return nil
	})
	p.Kubectl(t, "uncordon", p.node('b'), p.node('c'))
	model := lab.StatefulSet(p.name, "agent", 1)
	model.Spec.Template.Spec.NodeName = p.node('a')
	p.Create(t, &appsv1.DaemonSet{ObjectMeta: model.ObjectMeta, Spec: appsv1.DaemonSetSpec{Selector: model.Spec.Selector, Template: model.Spec.Template}})
	p.Create(t, lab.Pod(p.name, "bare", p.node('a'), func(pod *corev1.Pod) {
		pod.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}))
	lab.Eventually(t, "the DaemonSet's pod", func() error { return expectText(p.Kubectl(t, "-n", p.name, "get", "pods"), "agent-") })
	watching := observe(t, p.Cluster, p.name, []watchedGroup{{"db", "minority", [][]string{{"db-0", "db-1", "db-2"}}}})
	p.SetPodStates(t, p.name, func(*corev1.Pod) lab.PodState { return lab.PodState{StartsAfter: startUp} })
	drain := func(args ...string) lab.Result {
		return lab.Run(t, p.Command(lab.Binary(t), append([]string{"drain", p.node('a')}, args...)...))
	}
	all := []string{"--ignore-daemonsets", "--delete-emptydir-data", "--force"}

	expectExit(t, drain(), 2, all...)
	expectExit(t, drain(append(all, "--dry-run")...), 0, "would evict pod "+p.name+"/db-1")
	expectExit(t, drain(append(all, "--dry-run=server")...), 0, "would evict pod "+p.name+"/bare")
	if len(p.cordoned(t)) > 0 {
		t.Fatal("a refusal or a dry run has cordoned the node")
	}
	expectExit(t, drain(all...), 0, "Drain finished", "Cordoned: "+p.node('a'))
	left := p.Kubectl(t, "get", "pods", "-A", "--field-selector=spec.nodeName="+p.node('a'), "-o", "jsonpath={..metadata.labels.app}")
	if outages := watching.outagesOnceRecovered(t, p.Cluster, p.name); left != "agent" || outages != nil {
		t.Errorf("the node still has %q, and %q were down", left, outages)
	}
}

// One of the two upgrades is on a terminal, where the watches' warnings come between its progress.
func TestAnUpgradeWaitsForALostAPIServer(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Controllers: true})
	plain, watched := newPool(t, c, "plain").withVoters(t), newPool(t, c, "watched").withVoters(t)
	plainGate, openPlain := newGate(t)
	watchedGate, openWatched := newGate(t)
	run := lab.Spawn(t, plain.upgrade(t, plainGate, "--yes"))
	terminal := lab.SpawnInTerminal(t, watched.upgrade(t, watchedGate, "--yes"), narrow, rows)
	run.WaitForLog(t, atTheGate)
	terminal.WaitForText(t, atTheGate)
	c.APIServer.Kill()
	openPlain()
	openWatched()
	run.WaitForLog(t, "waiting for the API server")
	terminal.WaitForText(t, "Cannot read from the API server")
	c.RestartAPIServer(t)
	if code := run.Wait(t); code != 0 || len(plain.logged(t)) != 3 {
		t.Errorf("exit code %d after commands for %q", code, plain.logged(t))
	}
	result := terminal.Wait(t)
	expectExit(t, result, 0, "Upgrade v2 finished")
	expectNoStateLeft(t, result)
}
