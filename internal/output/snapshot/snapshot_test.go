package snapshot

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/randfill"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/cassoperator"
)

// take returns what a dump holds, and a snapshot of it.
func take(t *testing.T, dump []byte) (*cluster.Snapshot, []byte) {
	t.Helper()
	recorder := NewRecorder(source.Scope{})
	read, err := source.ReadFiles(t.Context(), []string{"-"}, source.FileOptions{Stdin: bytes.NewReader(dump), Observe: recorder.Observe})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := recorder.Write(&file, read.Origin); err != nil {
		t.Fatal(err)
	}
	return read, file.Bytes()
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func report(s *cluster.Snapshot) *finding.Report {
	now := cluster.Latest(s.RecordedAt, s.NewestEvent).Add(time.Hour)
	evaluation, _ := engine.Evaluate(engine.Inputs{Snapshot: s}, engine.Memory{}, engine.Policy{OneShot: true}, engine.At(now))
	return evaluation.Report
}

// sameRecords compares all but the digests, which differ by design.
var sameRecords = cmp.Options{
	cmpopts.IgnoreFields(finding.Report{}, "Rehearse", "Planner"),
	cmp.AllowUnexported(systems.Record{}),
	cmp.Exporter(func(reflect.Type) bool { return true }),
	cmp.Comparer(func(a, b cluster.Digest) bool { return (a == 0) == (b == 0) }),
}

func TestSnapshotsOfRealObjectsGiveTheSameRecordsAndReport(t *testing.T) {
	t.Parallel()
	captures, _ := filepath.Glob("../../../test/captures/testdata/*.yaml.gz")
	examples, _ := filepath.Glob("../../../examples/*.yaml")
	if len(captures) == 0 || len(examples) == 0 {
		t.Fatalf("found %d captures and %d examples", len(captures), len(examples))
	}
	for _, path := range append(append(captures, examples...), "testdata/passwords.yaml") {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			original, file := take(t, readFile(t, path))
			redacted, _ := take(t, file)
			if diff := cmp.Diff(report(original), report(redacted), sameRecords); diff != "" {
				t.Errorf("report (-dump +snapshot):\n%s", diff)
			}
			if diff := cmp.Diff(cluster.All[cluster.Record](original), cluster.All[cluster.Record](redacted), sameRecords); diff != "" {
				t.Errorf("records (-dump +snapshot):\n%s", diff)
			}
		})
	}
}

// filler sets every field of an object, to values that convert.
func filler(seed int64) *randfill.Filler {
	return randfill.NewWithSeed(seed).NilChance(0.1).NumElements(1, 2).Funcs(
		func(s *string, c randfill.Continue) { *s = string(rune('a' + c.Intn(26))) },
		func(n *int32, c randfill.Continue) { *n = c.Int31n(5) },
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63n(9), resource.DecimalSI)
		},
		func(l *corev1.ResourceList, c randfill.Continue) {
			var q resource.Quantity
			c.Fill(&q)
			*l = corev1.ResourceList{corev1.ResourceCPU: q, corev1.ResourceStorage: q, corev1.ResourcePods: q}
		},
		func(s *metav1.LabelSelector, c randfill.Continue) { c.Fill(&s.MatchLabels) },
		func(v *intstr.IntOrString, c randfill.Continue) { *v = intstr.FromInt32(c.Int31n(5)) },
		func(*metav1.FieldsV1, randfill.Continue) {},
		func(*runtime.RawExtension, randfill.Continue) {},
		func(p *corev1.PodCondition, c randfill.Continue) {
			c.FillNoCustom(p)
			p.Type = []corev1.PodConditionType{corev1.PodReady, corev1.PodScheduled}[c.Intn(2)]
		},
	)
}

// A conversion that starts to read a field fails here until its mask keeps it.
func TestMasksKeepWhatTheConversionsRead(t *testing.T) {
	t.Parallel()
	redactor := newRedactor(systems.Builtin())
	for _, kind := range source.Kinds(source.Scope{}) {
		if !redactor.allowed.Has(kind.Name) {
			t.Errorf("%s has no mask", kind.Name)
		}
		for seed := int64(0); seed < 20 && !kind.Custom; seed++ {
			object, err := scheme.Scheme.New(kind.Resource.GroupVersion().WithKind(kind.Name.Name()))
			if err != nil {
				t.Fatal(err)
			}
			filler(seed).Fill(object)
			data := encode(t, object)
			kept, err := redactor.redact(&cluster.Meta{Kind: kind.Name}, data)
			if err != nil {
				t.Fatal(err)
			}
			want := kind.FromJSON(data)
			if m, malformed := want.(*cluster.Malformed); malformed {
				t.Fatalf("the filler made a malformed %s: %s", kind.Name, m.Problem)
			}
			if diff := cmp.Diff(want, kind.FromJSON(encode(t, kept)), sameRecords); diff != "" {
				t.Fatalf("%s (-whole +masked):\n%s", kind.Name, diff)
			}
		}
	}
}

func TestAHashedTemplateStillDecodes(t *testing.T) {
	t.Parallel()
	for seed := range int64(20) {
		var set appsv1.StatefulSet
		filler(seed).Fill(&set.Spec.Template)
		kept, err := newRedactor(systems.Builtin()).redact(new(cluster.Meta{Kind: cluster.KindStatefulSet}.OwnedBy(cluster.Owner{Kind: cassoperator.DatacenterKind})), encode(t, &set))
		if err == nil {
			err = json.Unmarshal(encode(t, kept), &set)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestNoPasswordSurvives(t *testing.T) {
	t.Parallel()
	_, file := take(t, readFile(t, "testdata/passwords.yaml"))
	for line := range strings.Lines(string(file)) {
		if strings.Contains(line, "hunter2") || strings.Contains(line, "31337313373133") {
			t.Errorf("a password survived: %s", line)
		}
	}
}

func TestHashesDifferBetweenFilesAndBetweenClusters(t *testing.T) {
	t.Parallel()
	dump := readFile(t, "testdata/passwords.yaml")
	neighbour := strings.NewReplacer("vault", "other", "uid-", "uid-other-").Replace(string(dump))
	hashes := func(dump string) map[string]bool {
		_, file := take(t, []byte(dump))
		set := map[string]bool{}
		for _, hash := range regexp.MustCompile(`redacted-\w+`).FindAllString(string(file), -1) {
			set[hash] = true
		}
		return set
	}
	one, two := hashes(string(dump)), hashes(string(dump)+"---\n"+neighbour)
	if len(one) == 0 || len(two) != 2*len(one) {
		t.Errorf("one cluster has %d distinct hashes and two equal ones have %d; want twice as many", len(one), len(two))
	}
	for hash := range one {
		if two[hash] {
			t.Errorf("%s is in both files", hash)
		}
	}
}

func TestRacksOfASnapshotAndOfADumpAreNotCompared(t *testing.T) {
	t.Parallel()
	dump := readFile(t, "testdata/passwords.yaml")
	_, file := take(t, dump)
	newer := filepath.Join(t.TempDir(), "newer.yaml")
	if err := os.WriteFile(newer, bytes.Replace(dump, []byte("name: db-dc1-r2,"), []byte(`name: db-dc1-r3,`), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := source.ReadFiles(t.Context(), []string{"-", newer}, source.FileOptions{Stdin: bytes.NewReader(file)})
	if err == nil || !strings.Contains(err.Error(), "racks of CassandraCluster vault/db") {
		t.Errorf("got %v; want a refusal to compare the racks", err)
	}
}

func TestVersion1StaysReadable(t *testing.T) {
	t.Parallel()
	read, _ := take(t, readFile(t, "testdata/v1.yaml"))
	if want := time.Date(2026, 5, 16, 5, 4, 10, 0, time.UTC); read.RecordedAt != want {
		t.Errorf("recorded at %v; want %v", read.RecordedAt, want)
	}
	if !read.Coverage.Has(cluster.KindPod) || read.Coverage.Of(cluster.KindBudget).Availability != cluster.NotProvided {
		t.Errorf("coverage is %v", read.Coverage)
	}
	for _, f := range report(read).Findings {
		if f.Reason == finding.RackRevisionSkew && strings.Contains(strings.Join(f.Evidence, "\n"), "env TOKEN") {
			return
		}
	}
	t.Errorf("the skew in env TOKEN is not among %+v", report(read).Findings)
}
