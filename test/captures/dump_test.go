package captures_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/test/captures"
)

type object = map[string]any

// dump is a copy of a capture for a test to edit.
type dump struct {
	t       *testing.T
	objects []object
	now     time.Time
	policy  engine.Policy
}

// parsed spares each test the cost of parsing YAML.
var parsed = func() map[string]func() ([]object, error) {
	loaders := map[string]func() ([]object, error){}
	for _, capture := range captures.All() {
		loaders[capture.Name] = sync.OnceValues(func() ([]object, error) {
			text, err := capture.Objects()
			if err != nil {
				return nil, err
			}
			var list struct{ Items []object }
			err = yaml.Unmarshal(text, &list)
			return list.Items, err
		})
	}
	return loaders
}()

func load(t *testing.T, name string) *dump {
	t.Helper()
	objects, err := parsed[name]()
	if err != nil {
		t.Fatal(err)
	}
	d := &dump{t: t, now: captures.Get(name).Now(), policy: engine.Policy{OneShot: true}}
	for _, o := range objects {
		if o["kind"] != "Service" {
			d.objects = append(d.objects, slim(runtime.DeepCopyJSON(o)))
		}
	}
	return d
}

// slim drops what is bulky and unread.
func slim(o object) object {
	if o["kind"] == "ControllerRevision" {
		delete(o, "data")
	}
	delete(metadata(o), "annotations")
	return o
}

func metadata(o object) object { return o["metadata"].(object) }

func nameOf(o object) string { return metadata(o)["name"].(string) }

// matches reads selectors like "Pod" and "StatefulSet/r2", where the second
// part is whole words of the name. "CR" is the operator's resource.
func matches(o object, selector string) bool {
	kind, part, _ := strings.Cut(selector, "/")
	isResource := o["kind"] == "CassandraCluster" || o["kind"] == "CassandraDatacenter"
	return (o["kind"] == kind || kind == "CR" && isResource) && (part == "" || strings.Contains("-"+nameOf(o)+"-", "-"+part+"-"))
}

func (d *dump) all(selector string) []object {
	d.t.Helper()
	found := slices.DeleteFunc(slices.Clone(d.objects), func(o object) bool { return !matches(o, selector) })
	if len(found) == 0 {
		d.t.Fatalf("no object matches %s", selector)
	}
	return found
}

func (d *dump) one(selector string) object { return d.all(selector)[0] }

// set gives a field of every matching object a value, written as YAML. "null"
// removes the field.
func (d *dump) set(selector, path, value string) {
	d.t.Helper()
	for _, o := range d.all(selector) {
		put(o, strings.Split(path, " "), d.decode(value))
	}
}

func (d *dump) decode(text string) any {
	d.t.Helper()
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		d.t.Fatal(err)
	}
	return value
}

// put follows a path of keys. In a list, a key is an index or the name or type
// of an element, which is added if it is not there.
func put(parent any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	key := path[0]
	if list, ok := parent.([]any); ok {
		i, err := strconv.Atoi(key)
		if err != nil {
			i = slices.IndexFunc(list, func(e any) bool { return e.(object)["name"] == key || e.(object)["type"] == key })
		}
		if i < 0 {
			i, list = len(list), append(list, object{"name": key, "type": key})
		}
		if list[i] = put(list[i], path[1:], value); list[i] == nil {
			return slices.Delete(list, i, i+1)
		}
		return list
	}
	fields, ok := parent.(object)
	if !ok {
		fields = object{}
	}
	if fields[key] = put(fields[key], path[1:], value); fields[key] == nil {
		delete(fields, key)
	}
	return fields
}

func (d *dump) remove(selectors ...string) {
	d.t.Helper()
	for _, selector := range selectors {
		d.all(selector)
		d.objects = slices.DeleteFunc(d.objects, func(o object) bool { return matches(o, selector) })
	}
}

func (d *dump) add(text string) { d.objects = append(d.objects, d.decode(text).(object)) }

// duplicate adds a copy of an object under another name.
func (d *dump) duplicate(selector, name string) object {
	twin := runtime.DeepCopyJSON(d.one(selector))
	metadata(twin)["name"], metadata(twin)["uid"] = name, "uid-"+name
	d.objects = append(d.objects, twin)
	return twin
}

// ago writes a time before the dump's now.
func (d *dump) ago(age time.Duration) string { return stamp(d.now.Add(-age)) }

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (d *dump) snapshot() *cluster.Snapshot {
	d.t.Helper()
	text, err := json.Marshal(object{"apiVersion": "v1", "kind": "List", "items": d.objects})
	if err != nil {
		d.t.Fatal(err)
	}
	return read(d.t, text, d.policy)
}

func read(t *testing.T, text []byte, policy engine.Policy) *cluster.Snapshot {
	t.Helper()
	scope := source.Scope{ConfigMaps: source.ImageConfigs(policy.ImageConfigs)}
	snapshot, err := source.ReadFiles(t.Context(), []string{"-"}, source.FileOptions{Scope: scope, Stdin: bytes.NewReader(text)})
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func evaluate(snapshot *cluster.Snapshot, policy engine.Policy, now time.Time) *finding.Report {
	evaluation, _ := engine.Evaluate(engine.Inputs{Snapshot: snapshot}, engine.Memory{}, policy, engine.At(now))
	return evaluation.Report
}

// scenario is a capture, an edit, and what the Cassandra checks must then say.
type scenario struct {
	name, capture string
	edit          func(*dump)
	// want is every finding of those checks, as captures.Summarize writes them.
	want []string
	// says and never are looked for in those findings, the checks' notes and
	// the measurements.
	says, never []string
}

const (
	skewFires    = "RackRevisionSkew blocker firing"
	skewPending  = "RackRevisionSkew blocker pending"
	skewHeld     = "RackRevisionSkew blocker held"
	specFires    = "SpecNotApplied blocker firing"
	specPending  = "SpecNotApplied blocker pending"
	stuckFires   = "ActionStuck blocker firing"
	stuckPending = "ActionStuck blocker pending"
	stuckHeld    = "ActionStuck blocker held"
	failedFires  = "ActionFailed blocker firing"
	failedWarns  = "ActionFailed warning firing"
	driftWarns   = "ImageConfigDrift warning firing"
	notJudged    = "NotJudged unknown firing"
)

func list(items ...string) []string { return items }

func run(t *testing.T, scenarios []scenario) {
	t.Parallel()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			d := load(t, s.capture)
			if s.edit != nil {
				s.edit(d)
			}
			report := evaluate(d.snapshot(), d.policy, d.now)
			findings := slices.DeleteFunc(slices.Clone(report.Findings), func(f v1.Finding) bool {
				return f.Reason != finding.NotJudged &&
					!slices.Contains(list(finding.CheckRackSkew, finding.CheckStuckAction, finding.CheckImageConfig), f.Check)
			})
			text := transcript(report, findings)
			if diff := cmp.Diff(s.want, captures.Summarize(findings)); diff != "" {
				t.Errorf("findings (-want +got):\n%s", diff)
			}
			for _, phrase := range s.says {
				if !strings.Contains(text, phrase) {
					t.Errorf("the report does not say %q", phrase)
				}
			}
			for _, phrase := range s.never {
				if strings.Contains(text, phrase) {
					t.Errorf("the report says %q", phrase)
				}
			}
			t.Log(text)
		})
	}
}

func transcript(report *finding.Report, findings []v1.Finding) string {
	lines := list("verdict " + string(report.Verdict))
	for _, f := range findings {
		lines = slices.Concat(lines, list(string(f.Reason)+" in "+f.Workload.String()+" since "+stamp(f.Since), f.Message), f.Evidence, list(string(f.Remedy)))
	}
	for _, check := range report.Checks {
		lines = append(lines, check.Name+" is "+string(check.Status)+": "+check.Note)
	}
	for _, skew := range report.Measurements.RackSkew {
		lines = append(lines, "skew="+strconv.Itoa(skew.Value))
	}
	for _, action := range report.Measurements.Actions {
		lines = append(lines, "action="+action.Name+" rack="+action.Rack+";")
	}
	return strings.Join(lines, "\n")
}

// Edits that several scenarios share.

func (d *dump) image(set, container, image string) {
	d.set("StatefulSet/"+set, "spec template spec containers "+container+" image", image)
}

func (d *dump) condition(name, status string, age time.Duration) {
	d.set("CR", "status conditions "+name, "{type: "+name+", status: '"+status+"', lastTransitionTime: "+d.ago(age)+"}")
}

func (d *dump) rackAction(rack, action string) {
	d.set("CR", "status cassandraRackStatus "+rack+" cassandraLastAction", action)
}

func (d *dump) podOperation(rack, operation string) {
	d.set("CR", "status cassandraRackStatus "+rack+" podLastOperation", operation)
}

func (d *dump) ready(pod, status string, at time.Time) {
	d.set("Pod/"+pod, "status conditions Ready", "{type: Ready, status: '"+status+"', lastTransitionTime: "+stamp(at)+"}")
}

// starting makes a pod one that was created a while ago and has never been Ready.
func (d *dump) starting(pod string, age time.Duration) {
	d.set("Pod/"+pod, "metadata creationTimestamp", d.ago(age))
	d.set("Pod/"+pod, "status startTime", d.ago(age))
	d.set("Pod/"+pod, "status conditions PodScheduled lastTransitionTime", d.ago(age))
	d.ready(pod, "False", d.now.Add(-age))
}

func (d *dump) crashing(pod string, age time.Duration) {
	d.starting(pod, age)
	d.set("Pod/"+pod, "status containerStatuses cassandra", "{name: cassandra, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}}")
}

// task adds a CassandraTask for the datacenter, created 50 minutes ago.
func (d *dump) task(name, job, status string) {
	const manifest = `
apiVersion: control.k8ssandra.io/v1alpha1
kind: CassandraTask
metadata: {name: %[1]s, uid: uid-%[1]s, namespace: %[2]s, creationTimestamp: %[3]s}
spec: {datacenter: {name: dc1, namespace: %[2]s}, jobs: [%[4]s]}
status: %[5]s`
	d.add(fmt.Sprintf(manifest, name, metadata(d.one("CR"))["namespace"], d.ago(50*time.Minute), job, status))
}

// later moves the dump's now on.
func (d *dump) later(by time.Duration) { d.now = d.now.Add(by) }
