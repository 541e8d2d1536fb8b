package source

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source/allowlist"
	"github.com/holdpoint/holdpoint/internal/input/source/dump"
)

// candidate is the newest copy of a custom resource, cut down to what is read of an
// owner. What it owns may come later in the input.
type candidate struct {
	objectCopy
	object []byte
}

func (f *files) mayOwn(gvk schema.GroupVersionKind) bool {
	return f.Scope.Catalog().ReadsByConvention(cluster.KindOf(gvk.Group, gvk.Kind))
}

func (f *files) addCandidate(o dump.Object) {
	at := cluster.Ref{Namespace: o.Namespace, Kind: cluster.KindOf(o.GVK.Group, o.GVK.Kind), Name: o.Name}
	offered := objectCopy{version: versionOf(o.Identity)}
	if kept, isKnown := f.candidates[at]; isKnown && f.older(offered, kept.objectCopy) {
		return
	}
	var whole struct {
		Metadata map[string]any `json:"metadata"`
		Status   any            `json:"status"`
	}
	_ = json.Unmarshal(o.JSON, &whole) // Whatever has another shape says nothing.
	object := allowlist.KeepOfOwner(map[string]any{"metadata": whole.Metadata, "status": whole.Status})
	object["apiVersion"] = o.GVK.GroupVersion().String()
	data, _ := json.Marshal(object) // It was decoded from JSON.
	f.candidates[at] = candidate{offered, data}
}

// ownersOf returns the records of the candidates that own a workload, and notes their coverage.
func (f *files) ownersOf(records []cluster.Record, coverage cluster.Coverage) ([]cluster.Record, error) {
	owners := ownersAmong(f.Scope, records)
	for _, kind := range owners.Kinds() {
		coverage[kind.Name] = recordedCoverage(f.headers, kind.Name)
	}
	var found []cluster.Record
	for at, candidate := range f.candidates {
		if _, ownsSomething := coverage[at.Kind]; !ownsSomething {
			continue
		}
		coverage[at.Kind] = cluster.KindCoverage{Availability: cluster.Synced}
		record := ownerKind(at.Kind, f.Scope.Catalog()).FromJSON(candidate.object)
		if !owners.Has(record.Metadata()) {
			continue
		}
		found = append(found, record)
		if f.Observe != nil {
			if err := f.Observe(at, record, candidate.object); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}
