package captures_test

import (
	"slices"
	"testing"
)

// TestBadInput spoils one workload beside a blocked one, which must still be
// judged.
func TestBadInput(t *testing.T) {
	const rack1 = "status cassandraRackStatus dc1-rack1 "
	set := func(selector, path, value string) func(*dump) { return func(d *dump) { d.set(selector, path, value) } }
	task := func(job, status string) func(*dump) { return func(d *dump) { d.task("odd", job, status) } }
	scenarios := []scenario{
		{name: "CassKop without status", capture: "casskop-healthy", edit: set("CR", "status", "null"), says: list("status.cassandraRackStatus is missing")},
		{name: "a rack without status", capture: "casskop-healthy", edit: set("CR", "status cassandraRackStatus dc1-rack2", "null"), says: list("cassandraRackStatus.dc1-rack2 is missing")},
		{name: "an unknown action", capture: "casskop-healthy", edit: set("CR", rack1+"cassandraLastAction name", "Defrag"), says: list(`dc1-rack1.cassandraLastAction.name is "Defrag"`)},
		{name: "an unknown stage", capture: "casskop-healthy", edit: set("CR", rack1+"cassandraLastAction status", "Maybe"), says: list(`cassandraLastAction.status is "Maybe"`)},
		{name: "an unknown operation", capture: "casskop-healthy", edit: set("CR", rack1+"podLastOperation", "{name: x, status: Ongoing}"), says: list("podLastOperation.name")},
		{name: "a time that is none", capture: "casskop-healthy", edit: set("CR", rack1+"cassandraLastAction startTime", "yesterday"), says: list("cassandraLastAction.startTime")},
		{name: "a time of an operation", capture: "casskop-healthy", edit: set("CR", rack1+"podLastOperation endTime", "7"), says: list("podLastOperation.endTime has an invalid value where a time is expected")},
		{name: "racks as a list", capture: "casskop-healthy", edit: set("CR", "status cassandraRackStatus", "[a]"), says: list("status.cassandraRackStatus has a list where an object is expected")},
		{name: "a size as text", capture: "casskop-healthy", edit: set("CR", "spec nodesPerRacks", "three"), says: list("spec.nodesPerRacks has a string where a ", "-bit integer is expected")},
		{name: "a rack without a name", capture: "casskop-healthy", edit: set("CR", "spec topology dc dc1 rack 1 name", "null"), says: list("rack[1] has no name")},
		{name: "no spec", capture: "cassop-healthy", edit: set("CR", "spec", "null"), says: list("spec is missing")},
		{name: "cass-operator without status", capture: "cassop-healthy", edit: set("CR", "status", "null"), says: list("status.conditions are missing")},
		{name: "conditions as text", capture: "cassop-healthy", edit: set("CR", "status conditions", "fine"), says: list("status.conditions has a string where a list is expected")},
		{name: "a condition that is neither", capture: "cassop-healthy", edit: set("CR", "status conditions 4 status", "Perhaps"), says: list("status.conditions[4].status")},
		{name: "an unknown progress", capture: "cassop-healthy", edit: set("CR", "status cassandraOperatorProgress", "Musing"), says: list(`"Musing"`)},
		{name: "an unknown command", capture: "cassop-healthy", edit: task("{command: defrag}", "{active: 1}"), says: list("CassandraTask odd: spec.jobs[0].command")},
		{name: "a task of the wrong type", capture: "cassop-healthy", edit: task("{command: flush}", "{failed: many}"), says: list("CassandraTask odd: status.failed")},
		{
			name: "a task with no legible target", capture: "cassop-healthy", says: list("spec.datacenter has a string where an object is expected"),
			edit: func(d *dump) {
				d.task("odd", "{command: flush}", "{}")
				d.set("CassandraTask", "spec datacenter", "dc1")
			},
		},
		{name: "an unparsable ImageConfig", capture: "cassop-healthy", edit: set("ConfigMap", "data image_config.yaml", "'images: [unclosed'"), says: list("image_config.yaml in ConfigMap healthy/")},
		{name: "the resource is not in the input", capture: "cassop-healthy", edit: func(d *dump) { d.remove("CR") }, says: list("CassandraDatacenter dc1 is not in the input")},
		{
			name: "a StatefulSet of no rack", capture: "cassop-healthy", says: list("cluster1-dc1-r2-sts name no rack"),
			edit: func(d *dump) {
				d.set("StatefulSet/r2", "metadata labels", "null")
				d.set("StatefulSet/r2", "spec template metadata", "null")
			},
		},
	}
	for i, s := range scenarios {
		scenarios[i].want = list(notJudged, skewFires)
		scenarios[i].never = list("NotJudged in partial/", "is failed")
		scenarios[i].edit = func(d *dump) {
			s.edit(d)
			d.objects = slices.Concat(d.objects, load(d.t, "cassop-partial-update").objects)
		}
	}
	run(t, scenarios)
}

func TestDoubtDoesNotHideWhatIsKnown(t *testing.T) {
	run(t, []scenario{{
		name: "an unknown action beside the loop", capture: "casskop-stuck", want: list(stuckFires, notJudged, skewFires),
		edit: func(d *dump) { d.rackAction("dc1-rack3", "{name: Defrag, status: Ongoing}") },
	}})
}
