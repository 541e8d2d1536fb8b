package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/test/captures"
	"github.com/holdpoint/holdpoint/test/lab"
)

const (
	// podsPerOperatorResource gives the largest fleet 300 resources.
	podsPerOperatorResource = 500
	// resourcesPerPool share one copy of the captures' nodes.
	resourcesPerPool = 15
)

// operatorObject is something that an operator wrote, or needed.
type operatorObject struct {
	cluster.Ref
	json json.RawMessage
}

// operatorObjects repeats the captures of healthy resources, with all that
// their operators made for them. Each copy has its own namespace and UIDs.
// ZooKeeper is not among them, because the exporter would dial its pods.
func operatorObjects(t lab.T, resources int) []operatorObject {
	var originals [][]json.RawMessage
	for _, operator := range []string{"cassop", "casskop", "cnpg", "eck", "pgo", "promop", "rabbitmq", "zalando"} {
		originals = append(originals, capturedObjects(t, operator+"-healthy"))
	}
	namespace := regexp.MustCompile(`"namespace":"[^"]+"`)
	uid := regexp.MustCompile(`[0-9a-f]{8}((-[0-9a-f]{4}){3}-[0-9a-f]{12})`)
	volume := regexp.MustCompile(`"(pvc-[^"]+)"`)
	node := regexp.MustCompile(`"(node-\d-\d|worker-[a-z])"`)

	var objects []operatorObject
	seen := map[cluster.Ref]bool{}
	for i := range resources {
		for _, object := range originals[i%len(originals)] {
			object = namespace.ReplaceAll(object, fmt.Appendf(nil, `"namespace":"operated-%d"`, i))
			object = uid.ReplaceAll(object, fmt.Appendf(nil, "%08x${1}", i))
			object = volume.ReplaceAll(object, fmt.Appendf(nil, `"${1}-%d"`, i))
			object = node.ReplaceAll(object, fmt.Appendf(nil, `"%s-pool-%d-${1}"`, fleetMark, i/resourcesPerPool))
			if ref := refOf(t, object); !seen[ref] {
				seen[ref] = true
				objects = append(objects, operatorObject{ref, object})
			}
		}
	}
	return objects
}

func refOf(t lab.T, object json.RawMessage) cluster.Ref {
	var head metav1.PartialObjectMetadata
	must(t, json.Unmarshal(object, &head))
	return cluster.Ref{Namespace: head.Namespace, Kind: cluster.KindOf(head.GroupVersionKind().Group, head.Kind), Name: head.Name}
}

// capturedObjects leaves out the operator itself, whose Lease nothing would
// renew, and the StorageClass, of which the fleet has its own.
func capturedObjects(t lab.T, name string) []json.RawMessage {
	data, err := captures.Capture{Name: name}.Objects()
	must(t, err)
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	must(t, yaml.Unmarshal(data, &list))
	return slices.DeleteFunc(list.Items, func(object json.RawMessage) bool {
		ref := refOf(t, object)
		ofOperator := strings.HasSuffix(ref.Namespace, "-system") || ref.Namespace == "postgres-operator" || ref.Kind.Name() == "Lease"
		return ofOperator || slices.Contains([]cluster.Kind{cluster.KindStorageClass, cluster.KindNamespace, cluster.KindValidatingWebhooks}, ref.Kind)
	})
}

// operatorRecords converts the objects as a watch would.
func operatorRecords(objects []operatorObject) []cluster.Record {
	kinds := map[cluster.Kind]source.Kind{}
	for _, kind := range source.Kinds(source.Scope{}) {
		kinds[kind.Name] = kind
	}
	var records []cluster.Record
	for _, object := range objects {
		if kind, read := kinds[object.Kind]; read {
			if record := kind.FromJSON(object.json); record != nil {
				records = append(records, record)
			}
		}
	}
	return records
}

// loadOperators puts the objects in the cluster, and counts them by kind.
func (b *bench) loadOperators() {
	b.operated = map[cluster.Kind]int{}
	var documents strings.Builder
	for _, object := range operatorObjects(b.t, b.operators) {
		b.operated[object.Kind]++
		fmt.Fprintf(&documents, "---\n%s\n", object.json)
	}
	b.cluster.Load(b.t, lab.WriteFile(b.t, "operators.yaml", documents.String()))
}
