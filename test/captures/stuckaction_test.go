package captures_test

import (
	"fmt"
	"testing"
	"time"
)

func TestCassKopActions(t *testing.T) {
	decommissioning := func(d *dump) {
		d.rackAction("dc1-rack2", "{name: ScaleDown, status: ToDo}")
		d.podOperation("dc1-rack2", "{name: decommission, status: Ongoing, pods: [cassandra-cluster-dc1-rack2-0], startTime: "+d.ago(50*time.Minute)+"}")
	}
	newRack := func(d *dump) {
		d.rackAction("dc1-rack3", "{name: Initializing, status: Ongoing}")
		d.set("StatefulSet/rack3", "metadata creationTimestamp", d.ago(50*time.Minute))
		d.starting("rack3", 50*time.Minute)
	}
	run(t, []scenario{
		{
			name: "a fresh startTime is no progress, under any name", capture: "casskop-stuck", want: list(stuckFires, skewFires),
			edit: func(d *dump) {
				d.rackAction("dc1-rack1", "{name: UpdateDockerImage, status: Ongoing, startTime: "+d.ago(time.Second)+"}")
			},
		},
		{
			name: "a probe that just flapped is no progress", capture: "casskop-stuck", want: list(stuckFires, skewFires),
			edit: func(d *dump) { d.ready("rack1", "True", d.now) },
		},
		{
			name: "the racks behind are not blamed", capture: "casskop-stuck", want: list(stuckFires, skewFires),
			edit: func(d *dump) {
				d.rackAction("dc1-rack2", "{name: UpdateDockerImage, status: ToDo}")
				d.rackAction("dc1-rack3", "{name: ScaleUp, status: Ongoing}")
				d.set("CR", "status lastClusterAction", "ScaleUp")
			},
			says: list("rack=dc1-rack1;", "2 more actions queued"), never: list("rack=dc1-rack2", "rack=dc1-rack3"),
		},
		{
			name: "racks go in the spec's order and not by name", capture: "casskop-stuck", want: list(stuckFires, skewFires),
			edit: func(d *dump) {
				d.set("CR", "spec topology dc dc1 rack", "[{name: rack3}, {name: rack2}, {name: rack1}]")
				d.rackAction("dc1-rack3", "{name: UpdateStatefulSet, status: Ongoing}")
			},
			says: list("rack=dc1-rack3;"), never: list("rack=dc1-rack1"),
		},
		{
			name: "an earlier rack that is down halts the walk", capture: "casskop-healthy", want: list(stuckFires), says: list("rack=dc1-rack1;"),
			edit: func(d *dump) {
				d.rackAction("dc1-rack2", "{name: UpdateStatefulSet, status: Ongoing}")
				d.crashing("rack1", 50*time.Minute)
			},
		},
		{
			name: "a loop without skew", capture: "casskop-healthy", want: list(stuckFires), says: list("edit of the resource's labels"),
			edit: func(d *dump) { d.rackAction("dc1-rack1", "{name: UpdateStatefulSet, status: Ongoing}") },
		},
		{
			name: "noCheckStsAreEqual", capture: "casskop-stuck", want: list(stuckFires, skewFires), says: list(`"noCheckStsAreEqual":false`),
			edit: func(d *dump) { d.set("CR", "spec noCheckStsAreEqual", "true") },
		},
		{
			name: "a queue that a closed budget holds up", capture: "casskop-stuck", want: list(stuckFires, skewFires),
			edit: func(d *dump) {
				d.rackAction("dc1-rack1", "{name: UpdateDockerImage, status: Done}")
				d.rackAction("dc1-rack2", "{name: UpdateDockerImage, status: ToDo}")
				d.set("PodDisruptionBudget", "status disruptionsAllowed", "0")
			},
			says: list("rack=dc1-rack2;", "allows no disruption though"),
		},
		{
			name: "ToDo left by a change that was taken back", capture: "casskop-healthy",
			edit: func(d *dump) {
				d.rackAction("dc1-rack2", "{name: UpdateDockerImage, status: ToDo}")
				d.rackAction("dc1-rack3", "{name: ScaleUp, status: ToDo}")
			},
		},
		{
			name: "a refused edit, and the status of a rack that is gone", capture: "casskop-healthy",
			edit: func(d *dump) {
				d.set("CR", "status lastClusterAction", "CorrectCRDConfig")
				d.rackAction("dc9-rack1", "{name: ScaleDown, status: Ongoing}")
			},
		},
		{name: "a decommission says ToDo", capture: "casskop-healthy", edit: decommissioning, want: list(stuckPending), says: list("action=ScaleDown rack=dc1-rack2;")},
		{
			name: "a decommission of half a day", capture: "casskop-healthy", want: list(stuckFires), says: list("exec cassandra-cluster-dc1-rack2-0 -c cassandra -- nodetool netstats"),
			edit: func(d *dump) { decommissioning(d); d.later(12 * time.Hour) },
		},
		{
			name: "a cleanup beside the loop does not excuse it", capture: "casskop-stuck", want: list(stuckFires, skewFires), says: list("action=cleanup rack=dc1-rack3;"),
			edit: func(d *dump) {
				d.podOperation("dc1-rack3", "{name: cleanup, status: Ongoing, pods: [x], startTime: "+d.ago(time.Minute)+"}")
			},
		},
		{
			name: "a cleanup that waits for a person", capture: "casskop-healthy", want: list(stuckHeld), says: list("verdict safe", "operation-status=ToDo"),
			edit: func(d *dump) {
				d.set("Pod/rack2", "metadata labels operation-name", "cleanup")
				d.set("Pod/rack2", "metadata labels operation-status", "Paused")
				d.podOperation("dc1-rack2", "{name: cleanup, status: Ongoing}")
				d.later(48 * time.Hour)
			},
		},
		{
			name: "an install that starts one pod in each rack first", capture: "casskop-healthy", want: list(stuckFires), says: list("rack=dc1-rack3;"),
			edit: func(d *dump) { newRack(d); d.rackAction("dc1-rack1", "{name: Initializing, status: Ongoing}") },
		},
		{name: "the first start of a new cluster's rack", capture: "casskop-healthy", edit: newRack, want: list(stuckFires)},
		{
			name: "a rack added to an old cluster streams", capture: "casskop-healthy", want: list(stuckPending),
			edit: func(d *dump) { d.later(240 * time.Hour); newRack(d) },
		},
	})
}

func TestCassOperatorActions(t *testing.T) {
	run(t, []scenario{
		{
			name: "an update that waits for a crashing pod", capture: "cassop-rolling", want: list(stuckFires, skewFires),
			edit: func(d *dump) { d.later(time.Hour); d.crashing("r2", time.Hour) },
			says: list("action=Updating rack=r2;", "CrashLoopBackOff", "forceUpgradeRacks"), never: list("autoupdate-spec"),
		},
		{
			name: "an update that waits for a cordoned node", capture: "cassop-rolling", want: list(stuckHeld, skewHeld), says: list("verdict settling"),
			edit: func(d *dump) {
				d.later(time.Hour)
				d.set("Node/"+d.one("Pod/r2")["spec"].(object)["nodeName"].(string), "spec unschedulable", "true")
			},
		},
		{
			name: "an update that never gets to the next rack", capture: "cassop-partial-update", want: list(stuckFires, skewFires), says: list("rack=r2;"),
			edit: func(d *dump) { d.condition("Updating", "True", time.Hour) },
		},
		{
			name: "a restart that has just begun", capture: "cassop-healthy", want: list(stuckPending),
			edit: func(d *dump) { d.condition("RollingRestart", "True", time.Minute) },
		},
		{
			name: "a scale-up whose pod is joining", capture: "cassop-healthy", want: list(stuckPending), says: list("verdict settling", "action=ScalingUp rack=r3;"),
			edit: func(d *dump) {
				d.set("CR", "metadata generation", "3")
				d.set("CR", "spec size", "6")
				d.set("CR", "status cassandraOperatorProgress", "Updating")
				d.condition("ScalingUp", "True", time.Hour)
				d.starting("r3", 50*time.Minute)
			},
			never: list("action=Updating"),
		},
		{
			name: "a scale-up whose pod is crashing", capture: "cassop-healthy", want: list(stuckFires),
			edit: func(d *dump) { d.condition("ScalingUp", "True", time.Hour); d.crashing("r3", 50*time.Minute) },
		},
		{
			name: "a replacement that only nodeReplacements shows", capture: "cassop-healthy", want: list(stuckPending), says: list("action=ReplacingNodes rack=r2;"),
			edit: func(d *dump) { d.set("CR", "status nodeReplacements", "[cluster1-dc1-r2-sts-0]") },
		},
		{
			name: "a replacement that is streaming", capture: "cassop-healthy", want: list(stuckPending),
			edit: func(d *dump) { replacing(d, "Starting") },
		},
		{
			name: "a replacement whose server was never started", capture: "cassop-healthy", want: list(stuckFires),
			edit: func(d *dump) { replacing(d, "Ready-to-Start") },
		},
		{
			name: "a decommission on deletion", capture: "cassop-healthy", want: list(stuckPending),
			edit: func(d *dump) {
				d.set("CR", "metadata deletionTimestamp", d.ago(time.Hour))
				d.condition("Decommission", "True", time.Hour)
			},
		},
		{
			name: "an install that never ends", capture: "cassop-healthy", want: list(stuckFires), says: list("action=Initializing"),
			edit: func(d *dump) { d.set("CR", "status", "{cassandraOperatorProgress: Updating, observedGeneration: 2}") },
		},
		{
			name: "conditions may be absent, and new ones inform", capture: "cassop-healthy",
			edit: func(d *dump) {
				d.set("CR", "status conditions", "[{type: Novel, status: 'True'}, {type: RequiresUpdate, status: 'True'}]")
			},
		},
	})
}

func running(d *dump) string { return "{active: 1, startTime: " + d.ago(45*time.Minute) + "}" }

func ended(d *dump, age time.Duration, failed int) string {
	conditions := "{type: Complete, status: 'True'}"
	if failed > 0 {
		conditions += ", {type: Failed, status: 'True', message: out of disk}"
	}
	return fmt.Sprintf("{startTime: %s, completionTime: %s, failed: %d, conditions: [%s]}", d.ago(age+time.Minute), d.ago(age), failed, conditions)
}

func TestTasks(t *testing.T) {
	run(t, []scenario{
		{
			name: "a restart that does not move", capture: "cassop-healthy", want: list(stuckFires), says: list("Task bounce (restart) on rack r2"),
			edit: func(d *dump) { d.task("bounce", "{command: restart, args: {rack: r2}}", running(d)) },
		},
		{
			name: "a long cleanup and a task behind it", capture: "cassop-healthy", want: list(stuckPending), says: list("action=cleanup"), never: list("action=flush"),
			edit: func(d *dump) {
				d.task("tidy", "{command: cleanup}", running(d))
				d.task("next", "{command: flush}", "{}")
			},
		},
		{
			name: "a cleanup of two days that has just done a pod", capture: "cassop-healthy", want: list(stuckPending), says: list("rack=r2;"),
			edit: func(d *dump) {
				d.task("tidy", "{command: cleanup}", running(d))
				d.later(48 * time.Hour)
				d.set("CassandraTask", "status podStatuses",
					"{cluster1-dc1-r1-sts-0: {status: COMPLETED, completionTime: "+d.ago(time.Hour)+"}, cluster1-dc1-r2-sts-0: {status: RUNNING}}")
			},
		},
		{
			name: "a cleanup of two days that has not", capture: "cassop-healthy", want: list(stuckFires), says: list("compactionstats"),
			edit: func(d *dump) {
				d.task("tidy", "{command: cleanup, args: {rack: no-such}}", running(d))
				d.later(48 * time.Hour)
			},
			never: list("rack=no-such"),
		},
		{
			name: "a task for the future", capture: "cassop-healthy",
			edit: func(d *dump) {
				d.task("nightly", "{command: restart}", "{}")
				d.set("CassandraTask", "spec scheduledTime", d.ago(-time.Hour))
			},
		},
		{
			name: "a task that never starts", capture: "cassop-healthy", want: list("ActionStuck warning firing"), says: list("verdict safe"),
			edit: func(d *dump) { d.task("bounce", "{command: restart}", "{}") },
		},
		{
			name: "a task for another datacenter", capture: "cassop-healthy",
			edit: func(d *dump) {
				d.task("bounce", "{command: restart}", running(d))
				d.set("CassandraTask", "spec datacenter name", "dc2")
			},
		},
		{
			name: "a task that succeeded", capture: "cassop-healthy",
			edit: func(d *dump) { d.task("tidy", "{command: cleanup}", ended(d, 30*time.Minute, 0)) },
		},
	})
}

func TestActionFailed(t *testing.T) {
	failing := func(job string, then func(*dump)) func(*dump) {
		return func(d *dump) { d.task("first", job, ended(d, 30*time.Minute, 1)); then(d) }
	}
	retried := func(job string) func(*dump) {
		return func(d *dump) { d.task("second", job, ended(d, 10*time.Minute, 0)) }
	}
	nothing, aWeekOn := func(*dump) {}, func(d *dump) { d.later(7 * 24 * time.Hour) }
	podsKO := func(operation, pod string) func(*dump) {
		return func(d *dump) {
			d.podOperation("dc1-rack2", "{name: "+operation+", status: Done, podsKO: ["+pod+"], endTime: "+d.ago(30*time.Minute)+"}")
		}
	}
	run(t, []scenario{
		{name: "a failed task is Complete too", capture: "cassop-healthy", edit: failing("{command: cleanup}", nothing), want: list(failedFires), says: list("out of disk")},
		{name: "an old cleanup only warns", capture: "cassop-healthy", edit: failing("{command: cleanup}", aWeekOn), want: list(failedWarns)},
		{name: "an old rebuild still blocks", capture: "cassop-healthy", edit: failing("{command: rebuild}", aWeekOn), want: list(failedFires)},
		{name: "upkeep only warns", capture: "cassop-healthy", edit: failing("{command: compact}", nothing), want: list(failedWarns)},
		{name: "a later success mends it", capture: "cassop-healthy", edit: failing("{command: rebuild, args: {rack: r1}}", retried("{command: rebuild}"))},
		{
			name: "a success elsewhere does not", capture: "cassop-healthy", want: list(failedFires),
			edit: failing("{command: replacenode, args: {pod_name: a}}", retried("{command: replacenode, args: {pod_name: b}}")),
		},
		{
			name: "a task of an earlier datacenter", capture: "cassop-healthy",
			edit: func(d *dump) {
				d.task("first", "{command: rebuild}", ended(d, 48*time.Hour, 1))
				d.set("CassandraTask", "metadata creationTimestamp", d.ago(49*time.Hour))
			},
		},
		{
			name: "a spec that the operator refuses", capture: "cassop-healthy", want: list(failedFires), says: list("notEnoughSpaceToScaleDown"),
			edit: func(d *dump) {
				d.condition("Valid", "False", time.Hour)
				d.set("CR", "status conditions Valid reason", "notEnoughSpaceToScaleDown")
			},
		},
		{
			name: "a failed pod operation ends Done", capture: "casskop-healthy", edit: podsKO("cleanup", "cassandra-cluster-dc1-rack2-0"), want: list(failedFires),
			says: list("label --overwrite pod cassandra-cluster-dc1-rack2-0 operation-name=cleanup operation-status=ToDo"),
		},
		{
			name: "a flag is no pod's name", capture: "casskop-healthy", edit: podsKO("rebuild", "--all"), want: list(failedFires),
			never: list("pod --all", "logs --all"),
		},
		{name: "a cleanup of a pod that was scaled away", capture: "casskop-healthy", edit: podsKO("cleanup", "cassandra-cluster-dc1-rack2-7")},
	})
}

// replacing has cass-operator two hours into the replacement of a pod.
func replacing(d *dump, nodeState string) {
	d.later(3 * time.Hour)
	d.condition("ReplacingNodes", "True", 2*time.Hour)
	d.set("CR", "status nodeReplacements", "[cluster1-dc1-r2-sts-0]")
	d.starting("r2", 2*time.Hour)
	d.set("Pod/r2", "metadata labels cassandra.datastax.com/node-state", nodeState)
}
