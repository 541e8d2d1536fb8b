package main

import (
	"encoding/json"
	"fmt"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source"
	"github.com/holdpoint/holdpoint/test/captures"
	"github.com/holdpoint/holdpoint/test/lab"
)

const (
	podsPerOperatorResource = 500
	// resourcesPerPool share one copy of the captures' six nodes.
	resourcesPerPool = 15
)

// operatorRecords repeats the captures of healthy resources, with all that
// their operators made for them. Each copy has its own namespace and UIDs.
func operatorRecords(t lab.T, resources int) []cluster.Record {
	originals := [][]json.RawMessage{capturedObjects(t, "cassop-healthy"), capturedObjects(t, "casskop-healthy"), capturedObjects(t, "zk-healthy")}
	kinds := map[string]source.Kind{}
	for _, kind := range source.Kinds(source.Scope{}) {
		kinds[kind.Name.Name()] = kind
	}
	namespace := regexp.MustCompile(`"namespace":"[^"]+"`)
	// The name of a volume holds the UID of its claim, and so changes with it.
	uid := regexp.MustCompile(`[0-9a-f]{8}((-[0-9a-f]{4}){3}-[0-9a-f]{12})`)
	node := regexp.MustCompile(`"(node-\d-\d)"`)

	var records []cluster.Record
	seen := map[cluster.Ref]bool{}
	for i := range resources {
		for _, object := range originals[i%len(originals)] {
			object = namespace.ReplaceAll(object, fmt.Appendf(nil, `"namespace":"operated-%d"`, i))
			object = uid.ReplaceAll(object, fmt.Appendf(nil, "%08x${1}", i))
			object = node.ReplaceAll(object, fmt.Appendf(nil, `"pool-%d-${1}"`, i/resourcesPerPool))
			var head metav1.PartialObjectMetadata
			must(t, json.Unmarshal(object, &head))
			kind, read := kinds[head.Kind]
			ref := cluster.Ref{Namespace: head.Namespace, Kind: kind.Name, Name: head.Name}
			// The fleet has a StorageClass of its own.
			if !read || seen[ref] || kind.Name == cluster.KindStorageClass {
				continue
			}
			seen[ref] = true
			if record := kind.FromJSON(object); record != nil {
				records = append(records, record)
			}
		}
	}
	return records
}

func capturedObjects(t lab.T, name string) []json.RawMessage {
	data, err := captures.Get(name).Objects()
	must(t, err)
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	must(t, yaml.Unmarshal(data, &list))
	return list.Items
}
