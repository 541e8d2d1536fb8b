package captures_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// racks is a healthy capture's resource and StatefulSets, with the rest left out.
type racks struct {
	*dump
	resource object
	sets     []object
}

func racksOf(t *testing.T, capture string) racks {
	d := load(t, capture)
	return racks{dump: d, resource: d.one("CR"), sets: d.all("StatefulSet")}
}

func (r racks) convert(o object) cluster.Record {
	data, err := json.Marshal(o)
	if err != nil {
		r.t.Fatal(err)
	}
	kind := schema.FromAPIVersionAndKind(o["apiVersion"].(string), o["kind"].(string))
	return source.Kinds(source.Scope{Kinds: []cluster.Kind{cluster.KindOf(kind.Group, kind.Kind)}})[0].FromJSON(data)
}

// skew returns the value of the metric, or -1 if there is none.
func (r racks) skew(records []cluster.Record) int {
	coverage := cluster.Coverage{cluster.KindStatefulSet: {Availability: cluster.Synced}}
	report := evaluate(cluster.NewSnapshot(cluster.Origin{Coverage: coverage}, records), engine.Policy{}, r.now)
	if len(report.Measurements.RackSkew) != 1 {
		return -1
	}
	return report.Measurements.RackSkew[0].Value
}

// masked returns the paths, within a template, of what may differ between racks.
func masked(capture string) []string {
	common := []string{
		"metadata labels", "spec affinity",
		"metadata annotations kubectl.kubernetes.io/restartedAt", "metadata annotations control.k8ssandra.io/restartedAt",
	}
	if strings.HasPrefix(capture, "casskop") {
		return append(common, "spec initContainers bootstrap env CASSANDRA_SEEDS", "spec containers backrest-sidecar env CASSANDRA_SEEDS")
	}
	return append(common, "spec initContainers server-config-init env RACK_NAME",
		"spec volumes encryption-cred-storage", "spec containers cassandra volumeMounts encryption-cred-storage")
}

func maskedValue(t *rapid.T, path string) any {
	word := rapid.StringMatching(`[a-z]{1,6}`).Draw(t, path)
	name := path[strings.LastIndexByte(path, ' ')+1:]
	switch {
	case rapid.IntRange(0, 4).Draw(t, "unset") == 0:
		return nil
	case name == "labels":
		return object{word: word}
	case name == "affinity":
		return object{"podAffinity": object{"requiredDuringSchedulingIgnoredDuringExecution": []any{object{"topologyKey": word}}}}
	case strings.Contains(path, " env "):
		return object{"name": name, "value": word}
	case strings.Contains(path, " volumes "):
		return object{"name": name, "secret": object{"secretName": word}}
	case strings.Contains(path, " volumeMounts "):
		return object{"name": name, "mountPath": "/" + word}
	}
	return word
}

// shuffle reorders every list whose order means nothing.
func shuffle(t *rapid.T, value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			shuffle(t, element)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			unordered := list("containers", "env", "volumes", "volumeMounts", "imagePullSecrets", "ports", "racks", "rack", "dc")
			if elements, ok := value[key].([]any); ok && slices.Contains(unordered, key) {
				value[key] = rapid.Permutation(elements).Draw(t, key)
			}
			shuffle(t, value[key])
		}
	}
}

func templateOf(set object) object { return set["spec"].(object)["template"].(object) }

func TestOrderAndMaskedFieldsAreNotSkew(t *testing.T) {
	t.Parallel()
	all := []racks{racksOf(t, "casskop-healthy-two-dcs"), racksOf(t, "cassop-healthy")}
	for _, r := range all {
		r.set("StatefulSet", "spec template spec imagePullSecrets", "[{name: a}, {name: b}, {name: c}]")
	}
	rapid.Check(t, func(t *rapid.T) {
		which := rapid.IntRange(0, 1).Draw(t, "operator")
		r := all[which]
		objects := []object{runtime.DeepCopyJSON(r.resource)}
		for _, set := range r.sets {
			set = runtime.DeepCopyJSON(set)
			for _, path := range masked(list("casskop", "cassop")[which]) {
				put(templateOf(set), strings.Split(path, " "), maskedValue(t, path))
			}
			if which == 0 {
				varySeeds(t, set)
			}
			put(set, list("spec", "replicas"), rapid.IntRange(1, 5).Draw(t, "replicas"))
			put(set, list("spec", "updateStrategy", "rollingUpdate", "partition"), rapid.IntRange(0, 5).Draw(t, "partition"))
			objects = append(objects, set)
		}
		var records []cluster.Record
		for _, o := range rapid.Permutation(objects).Draw(t, "objects") {
			shuffle(t, o)
			records = append(records, r.convert(o))
		}
		if skew := r.skew(records); skew != 0 {
			t.Fatalf("skew is %d", skew)
		}
	})
}

// varySeeds changes the seeds inside CassKop's configuration, and its layout.
func varySeeds(t *rapid.T, set object) {
	builder := templateOf(set)["spec"].(object)["initContainers"].([]any)[1].(object)
	variable := builder["env"].([]any)[0].(object)
	var config object
	if err := json.Unmarshal([]byte(variable["value"].(string)), &config); err != nil {
		t.Fatal(err)
	}
	put(config, list("cluster-info", "seeds"), rapid.StringMatching(`[a-z,]{0,9}`).Draw(t, "seeds"))
	text, err := json.MarshalIndent(config, "", rapid.SampledFrom(list("", " ")).Draw(t, "indent"))
	if err != nil {
		t.Fatal(err)
	}
	variable["value"] = string(text)
}

// edits maps a path within a template to another value for it.
type edits map[string]any

// ofLeaves changes every value that a template has.
func (e edits) ofLeaves(path string, value any) {
	switch value := value.(type) {
	case object:
		for key, member := range value {
			e.ofLeaves(strings.TrimSpace(path+" "+key), member)
		}
	case []any:
		for i, element := range value {
			// Names make paths that masked can recognise, where they are unique.
			key := strconv.Itoa(i)
			if named, ok := element.(object); ok && named["name"] != nil && !strings.HasSuffix(path, "volumeMounts") {
				key = nameOrIndex(value, named["name"].(string), i)
			}
			e.ofLeaves(path+" "+key, element)
		}
	case string:
		e[path] = "1" + value
	case float64:
		e[path] = value + 1
	case bool:
		e[path] = !value
	}
}

func nameOrIndex(elements []any, name string, index int) string {
	if slices.IndexFunc(elements, func(e any) bool { return e.(object)["name"] == name }) == index {
		return name
	}
	return strconv.Itoa(index)
}

// ofUnset sets every field of an API type that a template leaves unset.
func (e edits) ofUnset(path string, present object, apiType reflect.Type) {
	for field := range apiType.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); present[name] == nil {
			e[path+" "+name] = sample(field.Type)
		}
	}
}

// sample makes a value of an API type that is not its zero.
func sample(apiType reflect.Type) any {
	switch apiType.Kind() {
	case reflect.Pointer:
		return sample(apiType.Elem())
	case reflect.Slice:
		return []any{sample(apiType.Elem())}
	case reflect.Map:
		return object{"cpu": "1"}
	case reflect.Struct:
		first := apiType.Field(0)
		if name, _, _ := strings.Cut(first.Tag.Get("json"), ","); name != "" {
			return object{name: sample(first.Type)}
		}
		return sample(first.Type)
	case reflect.String:
		return "1"
	case reflect.Bool:
		return true
	default:
		return 1
	}
}

func TestEveryOtherFieldIsSkew(t *testing.T) {
	t.Parallel()
	for _, capture := range list("casskop-healthy", "cassop-head-healthy") {
		t.Run(capture, func(t *testing.T) {
			t.Parallel()
			r := racksOf(t, capture)
			records := []cluster.Record{r.convert(r.resource)}
			for _, set := range r.sets {
				records = append(records, r.convert(set))
			}
			spec := templateOf(r.sets[0])["spec"].(object)
			inits := slices.Clone(spec["initContainers"].([]any))
			slices.Reverse(inits)
			changes := edits{"metadata annotations other": "1", "spec initContainers": inits}
			changes.ofLeaves("", templateOf(r.sets[0]))
			changes.ofUnset("spec", spec, reflect.TypeFor[corev1.PodSpec]())
			changes.ofUnset("spec containers 0", spec["containers"].([]any)[0].(object), reflect.TypeFor[corev1.Container]())
			maps.DeleteFunc(changes, func(path string, _ any) bool {
				return strings.Contains(path, "CASSANDRA_SEEDS") ||
					slices.ContainsFunc(masked(capture), func(mask string) bool { return strings.HasPrefix(path, mask) })
			})
			if len(changes) < 150 {
				t.Fatalf("only %d fields were found", len(changes))
			}
			for i, path := range slices.Sorted(maps.Keys(changes)) {
				rack := i % len(r.sets)
				set, edited := runtime.DeepCopyJSON(r.sets[rack]), slices.Clone(records)
				put(templateOf(set), strings.Split(path, " "), changes[path])
				edited[1+rack] = r.convert(set)
				if skew := r.skew(edited); skew != 1 {
					t.Errorf("with %s = %s in %s, skew is %d", path, fmt.Sprint(changes[path]), nameOf(set), skew)
				}
			}
		})
	}
}
