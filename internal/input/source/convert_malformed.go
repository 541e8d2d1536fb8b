package source

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source/allowlist"
	"github.com/holdpoint/holdpoint/internal/systems"
)

// fromFieldsRead converts an object that does not convert as a whole, without
// the fields that no check reads. A wrong type in one of those harms nothing.
func (k Kind) fromFieldsRead(data []byte) cluster.Record {
	identity := k.decodeIdentity(data)
	var whole map[string]any
	if err := kjson.Unmarshal(data, &whole); err != nil {
		return k.malformed(identity, err)
	}
	kept := allowlist.New(k.catalog).Keep(k.Name, whole)
	// Racks are compared by every field of their templates.
	if k.Name == cluster.KindStatefulSet && k.catalog.HookOf(identity.Owner().Kind).Model == systems.RacksModel {
		template, found, _ := unstructured.NestedFieldNoCopy(whole, "spec", "template")
		if spec, ok := kept["spec"].(map[string]any); ok && found {
			spec["template"] = template
		}
	}
	data, err := json.Marshal(kept)
	if err != nil {
		return k.malformed(identity, err)
	}
	record := k.fromWholeJSON(data)
	if m, malformed := record.(*cluster.Malformed); malformed {
		m.Meta = identity
	}
	return record
}

// decodeIdentity reads the metadata that says which workload an object belongs
// to. Decoding all of it would stop at a bad time, short of the owners.
func (k Kind) decodeIdentity(data []byte) cluster.Meta {
	var object struct {
		Metadata struct {
			Namespace string                  `json:"namespace"`
			Name      string                  `json:"name"`
			UID       types.UID               `json:"uid"`
			Owners    []metav1.OwnerReference `json:"ownerReferences"`
		} `json:"metadata"`
	}
	_ = json.Unmarshal(data, &object) // A field of the wrong type is left empty.
	meta := object.Metadata
	return k.convertMeta(&metav1.ObjectMeta{Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID, OwnerReferences: meta.Owners})
}
