package pravega

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

func TestConvert(t *testing.T) {
	for name, tt := range map[string]struct {
		object string
		want   Cluster
	}{
		"before the operator has seen it": {`{"spec":{}}`, Cluster{Replicas: 3}},
		"healthy": {
			`{"spec":{"replicas":2,"image":{"tag":"0.2.15"}},"status":{"metaRootCreated":true,"readyReplicas":2,"currentVersion":"0.2.15",
			"members":{"ready":["zk-1","zk-0"]},"conditions":[{"type":"PodsReady","status":"True","lastUpdateTime":"not a time"}]}}`,
			Cluster{
				Replicas: 2, Tag: "0.2.15", MetaRootCreated: true, ReadyReplicas: 2, CurrentVersion: "0.2.15",
				ReadyMembers: []string{"zk-0", "zk-1"}, PodsReady: "True",
			},
		},
		"failed upgrade": {
			`{"status":{"conditions":[{"type":"Upgrading","status":"True"},{"type":"Error","status":"True","reason":"UpgradeFailed"}]}}`,
			Cluster{Replicas: 3, Upgrading: true, UpgradeFailed: true},
		},
		"cleared failure": {
			`{"status":{"conditions":[{"type":"Upgrading","status":"False"},{"type":"Error","status":"False","reason":"UpgradeFailed"}]}}`,
			Cluster{Replicas: 3},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Convert(cluster.Meta{}, []byte(tt.object))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(cluster.Record(&tt.want), got, cmpopts.EquateComparable(cluster.Meta{})); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestConvertNamesTheBadField(t *testing.T) {
	for object, field := range map[string]string{
		`{"spec":{"replicas":-1}}`:             "spec.replicas",
		`{"spec":{"replicas":"3"}}`:            "spec.replicas",
		`{"spec":{"replicas":3000000000}}`:     "spec.replicas",
		`{"status":{"metaRootCreated":"yes"}}`: "status.metaRootCreated",
		`{"status":{"conditions":{}}}`:         "status.conditions",
	} {
		if _, err := Convert(cluster.Meta{}, []byte(object)); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v, want an error about %s", object, err, field)
		}
	}
}

func TestParseSize(t *testing.T) {
	for data, want := range map[string]int{"CLUSTER_SIZE=3": 3, "CLUSTER_SIZE=12\n": 12, "CLUSTER_SIZE=0": 0} {
		if got, valid := ParseSize(data); !valid || got != want {
			t.Errorf("ParseSize(%q) = %d, %t; want %d", data, got, valid, want)
		}
	}
	for _, data := range []string{"", "3", "CLUSTER_SIZE=", "CLUSTER_SIZE=-3", "CLUSTER_SIZE=3x", "cluster_size=3", "CLUSTER_SIZE=99999999999"} {
		if got, valid := ParseSize(data); valid {
			t.Errorf("ParseSize(%q) = %d; want it invalid", data, got)
		}
	}
}

func TestRunningTag(t *testing.T) {
	for image, want := range map[string]string{
		"pravega/zookeeper:0.2.15":              "0.2.15",
		"example.com:5000/zookeeper:0.2.15":     "0.2.15",
		"example.com:5000/zookeeper":            "",
		"pravega/zookeeper:0.2.15@sha256:0123a": "0.2.15@sha256:0123a",
	} {
		set := &cluster.StatefulSet{Template: &cluster.Template{Images: map[string]string{Container: image}}}
		if got := RunningTag(&cluster.Set{StatefulSet: set}); got != want {
			t.Errorf("%s: got %q, want %q", image, got, want)
		}
	}
}
