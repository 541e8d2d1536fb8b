package captures_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdpoint/holdpoint/internal/finding"
)

func TestRackRevisionSkew(t *testing.T) {
	const containers, configData = "spec template spec containers ", "spec template spec initContainers config-builder env CONFIG_FILE_DATA value"
	run(t, []scenario{
		{
			name: "a probe that one rack lacks", capture: "casskop-healthy", want: list(skewFires),
			edit: func(d *dump) { d.set("StatefulSet/rack3", containers+"backrest-sidecar readinessProbe", "null") },
			says: list("dc1-rack1, dc1-rack2: backrest-sidecar readinessProbe present; dc1-rack3: absent"),
		},
		{
			name: "a container that one rack lacks is one difference", capture: "cassop-healthy", want: list(skewFires),
			edit: func(d *dump) { d.set("StatefulSet/r1", containers+"server-system-logger", "null") },
			says: list("r1: container server-system-logger absent; r2, r3: present"), never: list("server-system-logger image"),
		},
		{
			name: "no value of a variable, an argument or an annotation is shown", capture: "cassop-healthy", want: list(skewFires),
			edit: func(d *dump) {
				d.set("StatefulSet", containers+"cassandra env PASSWORD value", "hunter1")
				d.set("StatefulSet/r2", containers+"cassandra env PASSWORD value", "hunter2")
				d.set("StatefulSet/r2", containers+"cassandra args", "[hunter3]")
				d.set("StatefulSet/r2", "spec template metadata annotations token", "hunter4")
			},
			says: list("r1, r3: cassandra env PASSWORD has one value; r2: a different value", "cassandra args", "annotation token"), never: list("hunter"),
		},
		{
			name: "three templates", capture: "cassop-partial-update", want: list(skewFires),
			edit: func(d *dump) { d.image("r3", "cassandra", "other") }, says: list("skew=2"),
		},
		{
			name: "datacenters of one rack are compared with each other", capture: "casskop-healthy-two-dcs", want: list(skewFires),
			edit: func(d *dump) {
				d.remove("StatefulSet/rack2", "Pod/rack2")
				d.set("CR", "spec topology dc dc1 rack rack2", "null")
				d.set("CR", "spec topology dc dc2 rack rack2", "null")
				d.image("dc2", "backrest-sidecar", "other")
			},
			says: list("skew=1"),
		},
		{
			name: "resources must agree within a datacenter", capture: "casskop-healthy-two-dcs", want: list(skewFires),
			edit: func(d *dump) { d.set("StatefulSet/dc2-rack1", containers+"cassandra resources limits cpu", "3") },
			says: list("dc2-rack1: cassandra resources has one value; dc2-rack2: a different value", "skew=1"),
		},
		{
			name: "configuration must agree where the spec's does", capture: "casskop-healthy-two-dcs", want: list(skewFires),
			edit: func(d *dump) { d.set("CR", "spec topology dc dc2 rack rack2 config", "null") },
			says: list("dc2-rack1: config-builder env CONFIG_FILE_DATA has one value; dc2-rack2: a different value"), never: list("concurrent_reads"),
		},
		{
			name: "configuration that is not JSON is compared as text", capture: "casskop-healthy", want: list(skewFires),
			edit: func(d *dump) { d.set("StatefulSet", configData, "old"); d.set("StatefulSet/rack1", configData, "new") },
		},
		{
			name: "a datacenter scaled to nothing is left out", capture: "casskop-healthy-two-dcs", says: list("skew=0"),
			edit: func(d *dump) {
				d.set("CR", "spec topology dc dc2 nodesPerRacks", "0")
				d.set("StatefulSet/dc2", "spec replicas", "0")
				d.remove("Pod/dc2", "StatefulSet/dc2-rack2")
				d.image("dc2", "cassandra", "old")
			},
		},
		{
			name: "a stopped datacenter is quiet whatever its racks hold", capture: "cassop-stopped",
			edit: func(d *dump) {
				d.image("r1", "cassandra", "other")
				d.set("CR", "spec serverVersion", "5.0.1")
				d.condition("Updating", "True", time.Hour)
			},
		},
		{
			name: "a datacenter that is being deleted", capture: "cassop-partial-update",
			edit: func(d *dump) {
				d.set("CR", "metadata deletionTimestamp", d.ago(time.Hour))
				d.set("CR", "status cassandraOperatorProgress", "Updating")
				d.remove("StatefulSet/r3", "Pod/r3")
			},
		},
		{
			name: "a pod of an old rack that was just replaced is no progress", capture: "cassop-partial-update", want: list(skewFires),
			edit: func(d *dump) { d.starting("r3", time.Minute); d.ready("r3", "True", d.now) },
		},
		{
			name: "a long task does not excuse it", capture: "cassop-partial-update", want: list(stuckPending, skewFires),
			edit: func(d *dump) { d.task("tidy", "{command: cleanup}", "{active: 1, startTime: "+d.ago(time.Minute)+"}") },
		},
		{
			name: "templates are judged without pods", capture: "cassop-partial-update", want: list(notJudged, skewFires),
			edit: func(d *dump) { d.remove("Pod") },
		},
	})
}

// partition stops CassKop's rollout with one of a rack's two pods updated.
func partition(d *dump) {
	d.image("dc1", "backrest-sidecar", "new")
	d.image("dc2-rack1", "backrest-sidecar", "new")
	d.set("CR", "spec topology dc dc2 rack rack1 rollingPartition", "1")
	d.set("StatefulSet/dc2-rack1", "spec updateStrategy rollingUpdate partition", "1")
	d.set("Pod/dc2-rack1-0", "metadata labels controller-revision-hash", "old")
	d.rackAction("dc2-rack1", "{name: UpdateStatefulSet, status: Ongoing}")
}

func TestCanariesAndPartitions(t *testing.T) {
	run(t, []scenario{
		{name: "a partition", capture: "casskop-healthy-two-dcs", edit: partition, want: list(stuckHeld, skewHeld), says: list("verdict safe", "rollingPartition")},
		{
			name: "a partition on a rack that the loop never reaches", capture: "casskop-stuck", want: list(stuckFires, skewFires),
			edit: func(d *dump) {
				d.set("CR", "spec topology dc dc1 rack rack2 rollingPartition", "1")
				d.set("StatefulSet/rack2", "spec updateStrategy rollingUpdate partition", "1")
			},
		},
		{
			name: "a canary that crashes", capture: "cassop-canary", want: list(skewFires), says: list("verdict blocked"),
			edit: func(d *dump) { d.crashing("r1-sts-1", 50*time.Minute) },
		},
		{
			name: "a canary beside a pod that restarts", capture: "cassop-canary", want: list(skewHeld),
			edit: func(d *dump) { d.starting("r3-sts-0", time.Minute) },
		},
		{
			name: "a canary does not explain the other racks", capture: "cassop-canary", want: list(skewFires),
			edit: func(d *dump) { d.image("r3", "server-system-logger", "other") },
		},
		{
			name: "a canary that was ended and went no further", capture: "cassop-canary", want: list(skewFires),
			edit: func(d *dump) { d.set("CR", "spec canaryUpgrade", "false") },
		},
		{
			name: "a canary under an operator that stays Updating", capture: "cassop-canary", want: list(stuckHeld, skewHeld),
			edit: func(d *dump) { d.condition("Updating", "True", time.Hour) },
		},
		{
			name: "a canary of a whole rack", capture: "cassop-partial-update", want: list(skewHeld),
			edit: func(d *dump) { d.set("CR", "spec canaryUpgrade", "true") },
		},
	})
}

func TestSpecNotApplied(t *testing.T) {
	unobserved := func(d *dump) { d.set("CR", "metadata generation", "9") }
	undeclared := func(d *dump) {
		d.duplicate("StatefulSet/r3", "extra-sts")
		d.set("StatefulSet/extra-sts", "spec replicas", "1")
	}
	run(t, []scenario{
		{
			name: "a rack's second StatefulSet", capture: "cassop-healthy", want: list(specFires), edit: undeclared,
			says: list("rack r3 has two StatefulSets, cluster1-dc1-r3-sts and extra-sts", "Decommission each"),
		},
		{
			name: "a rack that left the spec and still runs", capture: "cassop-healthy", want: list(specFires),
			edit: func(d *dump) { d.set("CR", "spec racks r3", "null") },
			says: list("StatefulSet cluster1-dc1-r3-sts runs rack r3, which is not in the spec"),
		},
		{
			name: "a leftover StatefulSet without pods", capture: "cassop-healthy",
			edit: func(d *dump) { undeclared(d); d.set("StatefulSet/extra-sts", "spec replicas", "0") },
		},
		{
			name: "CassKop's image", capture: "casskop-healthy", want: list(specFires), says: list("no rack has spec.cassandraImage cassandra:4.0.1"),
			edit: func(d *dump) { d.set("CR", "spec cassandraImage", "cassandra:4.0.1") },
		},
		{
			name: "an edit that was just made", capture: "casskop-healthy", want: list(specPending),
			edit: func(d *dump) {
				d.set("CR", "spec cassandraImage", "cassandra:4.0.1")
				d.set("CR", "metadata managedFields", "[{time: "+d.ago(time.Second)+", fieldsV1: {'f:spec': {'f:cassandraImage': {}}}}]")
			},
		},
		{
			name: "the operator's own writes are no edit", capture: "casskop-stuck-fresh-install", want: list(stuckFires, specFires),
			edit: func(d *dump) {
				d.set("CR", "metadata managedFields", "[{time: "+d.ago(time.Second)+", fieldsV1: {'f:spec': {'f:topology': {}}, 'f:status': {}}}]")
			},
		},
		{
			name: "cass-operator's version, which is not drift as well", capture: "cassop-healthy", want: list(specFires),
			edit: func(d *dump) { d.set("CR", "spec serverVersion", "4.1.7"); unobserved(d) },
			says: list("no rack has spec.serverVersion 4.1.7", "generation 2 of the spec, not 9"),
		},
		{
			name: "a version that the pod template overrides", capture: "cassop-healthy",
			edit: func(d *dump) {
				d.set("CR", "spec podTemplateSpec spec initContainers", "[{name: server-config-init, env: [{name: PRODUCT_VERSION, value: 4.1.0}]}]")
				d.set("StatefulSet", "spec template spec initContainers server-config-init env PRODUCT_VERSION value", "4.1.0")
			},
		},
		{
			name: "a pinned image", capture: "cassop-healthy", want: list(specFires), says: list("spec.systemLoggerImage logger:2"),
			edit: func(d *dump) { d.set("CR", "spec systemLoggerImage", "logger:2"); unobserved(d) },
		},
		{name: "a generation that lags by itself", capture: "cassop-healthy", edit: unobserved},
		{
			name: "a size that nothing is scaling to", capture: "cassop-healthy", want: list(specFires), says: list("asks for 6 pods"),
			edit: func(d *dump) { d.set("CR", "spec size", "6"); unobserved(d) },
		},
		{
			name: "a change behind a scale-up", capture: "cassop-healthy", want: list(stuckPending, specPending),
			edit: func(d *dump) { d.set("CR", "spec serverVersion", "4.1.7"); d.condition("ScalingUp", "True", time.Hour) },
		},
		{
			name: "a rack that was never made", capture: "cassop-healthy", want: list(specFires), says: list("no StatefulSet for r4"),
			edit: func(d *dump) { d.set("CR", "spec racks r4", "{name: r4}") },
		},
		{
			name: "a StatefulSet of an earlier resource of that name", capture: "cassop-healthy", want: list(specFires),
			edit: func(d *dump) { d.set("StatefulSet/r2", "metadata ownerReferences 0 uid", "earlier") },
		},
		{
			name: "a StatefulSet that is being recreated", capture: "cassop-healthy", want: list(stuckPending, specPending),
			edit: func(d *dump) {
				d.remove("StatefulSet/r1")
				d.set("Pod/r1", "metadata ownerReferences", "null")
				d.condition("ResizingVolumes", "True", time.Second)
			},
		},
		{
			name: "an install in progress", capture: "casskop-stuck-fresh-install", want: list(stuckPending, specPending),
			edit: func(d *dump) {
				d.rackAction("dc1-rack1", "{name: Initializing, status: Ongoing}")
				d.starting("rack1", 20*time.Minute)
			},
			says: list("action=Initializing rack=dc1-rack1;"), never: list("rack=dc1-rack2"),
		},
		{
			name: "a rack name that is not a valid label", capture: "cassop-healthy",
			edit: func(d *dump) { d.set("CR", "spec racks r2 name", "R 2") },
		},
		{
			name: "cass-operator's default rack", capture: "cassop-healthy",
			edit: func(d *dump) {
				d.remove("StatefulSet/r2", "StatefulSet/r3", "Pod/r2", "Pod/r3")
				d.set("CR", "spec racks", "null")
				d.set("StatefulSet", "metadata labels cassandra.datastax.com/rack", "default")
			},
		},
		{
			name: "CassKop's default rack", capture: "casskop-healthy",
			edit: func(d *dump) {
				d.remove("StatefulSet/rack2", "StatefulSet/rack3", "Pod/rack2", "Pod/rack3")
				d.set("CR", "spec topology", "{}")
			},
		},
	})
}

func TestRacksArePictured(t *testing.T) {
	t.Parallel()
	d := load(t, "cassop-rolling")
	report := evaluate(d.snapshot(), d.policy, d.now)
	want := []finding.Rack{
		{Name: "r1", Template: "A", Replicas: 1, Ready: 1, Updated: 1},
		{Name: "r2", Template: "A", Replicas: 1, Ready: 0, Updated: 1},
		{Name: "r3", Template: "B", Replicas: 1, Ready: 1, Updated: 1},
	}
	if diff := cmp.Diff(want, report.Layouts[report.Findings[0].Workload].Racks); diff != "" {
		t.Errorf("racks (-want +got):\n%s", diff)
	}
}
