package systems_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// operatorModel is testdata/operators/DEFINITION.yaml: a healthy instance that
// is modelled on the operator's source, and a change to it for each state.
type operatorModel struct {
	chartSample
	// Resource is the custom resource, which is called r.
	Resource map[string]any
	States   []stateModel
}

type stateModel struct {
	State systems.StateName
	// Says is a part of the state's message.
	Says string
	// Fires must give the state. NearMiss must give none that is unwell, or else Otherwise.
	Fires, NearMiss modelChange
	Otherwise       systems.StateName
}

type modelChange struct {
	// Resource is a JSON merge patch.
	Resource map[string]any
	// Annotations go on the first pod.
	Annotations map[string]string
	Unready     []string
	NoPods      bool
}

func TestModelsOfOperators(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"k8ssandra", "percona-mongodb", "percona-xtradb", "rook", "scylla", "strimzi"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(filepath.Join("testdata", "operators", name+".yaml"))
			if err != nil {
				t.Fatal(err)
			}
			var model operatorModel
			if err := yaml.UnmarshalStrict(text, &model); err != nil {
				t.Fatal(err)
			}
			model.check(t, systems.Builtin().Named(name))
		})
	}
}

func (m *operatorModel) check(t *testing.T, d *systems.Definition) {
	t.Helper()
	if diff := cmp.Diff(m.Want, answerFor(m.changed(t, d, modelChange{})), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("the healthy model (-want +got):\n%s", diff)
	}
	if unwell := m.unwellStates(t, d, modelChange{}); unwell != nil {
		t.Errorf("the healthy model is %s: %s", unwell[0].Is, unwell[0].Message)
	}
	var fired []systems.State
	for _, model := range m.States {
		isModelled := func(s systems.State) bool { return s.Is == model.State && strings.Contains(s.Message, model.Says) }
		unwell := m.unwellStates(t, d, model.Fires)
		if !slices.ContainsFunc(unwell, isModelled) {
			t.Errorf("%s (%s) does not fire; got %v", model.State, model.Says, namesOf(unwell))
		}
		fired = append(fired, unwell...)
		unwell = m.unwellStates(t, d, model.NearMiss)
		if slices.ContainsFunc(unwell, isModelled) || namesOf(unwell) != string(model.Otherwise) {
			t.Errorf("the near miss of %s (%s) is %q, want %q", model.State, model.Says, namesOf(unwell), model.Otherwise)
		}
	}
	for _, state := range d.States {
		isState := func(s systems.State) bool { return s.Is == state.Is && s.Message == state.Message }
		if isUnwell(state.Is) && !slices.ContainsFunc(fired, isState) {
			t.Errorf("no model gives the state %s: %s", state.Is, state.Message)
		}
	}
}

func isUnwell(name systems.StateName) bool {
	return name != "" && name != systems.Healthy && name != systems.OK
}

func namesOf(states []systems.State) string {
	var names []string
	for _, state := range states {
		names = append(names, string(state.Is))
	}
	return strings.Join(names, " ")
}

// unwellStates returns the states of the operator and of the data that are not the good ones.
func (m *operatorModel) unwellStates(t *testing.T, d *systems.Definition, change modelChange) []systems.State {
	t.Helper()
	view := fixture.View(m.changed(t, d, change).Snapshot(), time.Hour)
	for _, w := range view.Workloads {
		if w.Resource == nil {
			continue
		}
		if w.Stopped {
			return []systems.State{{Is: systems.Stopped}}
		}
		var unwell []systems.State
		for _, match := range []systems.Match{view.Health.Of(w).Work, view.Health.Of(w).Data} {
			if isUnwell(match.Is) {
				unwell = append(unwell, match.State)
			}
		}
		return unwell
	}
	t.Fatal("no workload has the resource")
	return nil
}

func (m *operatorModel) changed(t *testing.T, d *systems.Definition, change modelChange) *fixture.Cluster {
	t.Helper()
	sample := m.chartSample
	sample.Unready = change.Unready
	if change.NoPods {
		sample.Sets = nil
	}
	c := sample.build(t)
	if change.Annotations != nil {
		c.Pod(sample.Sets[0].Name + "-0").Annotations = change.Annotations
	}
	data, err := json.Marshal(merged(m.Resource, change.Resource))
	if err != nil {
		t.Fatal(err)
	}
	record, err := d.Resource.Convert(cluster.Meta{Kind: d.Resource.GroupKind(), Namespace: fixture.Namespace, Name: "r", UID: "uid-r"}, data)
	if err != nil {
		t.Fatal(err)
	}
	c.Records = append(c.Records, record)
	return c
}

func merged(object, patch map[string]any) map[string]any {
	result := map[string]any{}
	maps.Copy(result, object)
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(result, key)
		case map[string]any:
			inner, _ := result[key].(map[string]any)
			result[key] = merged(inner, value)
		default:
			result[key] = value
		}
	}
	return result
}
