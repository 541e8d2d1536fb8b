package snapshot

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

func TestASnapshotIsAsMalformedAsItsSourceAndLeaksNothing(t *testing.T) {
	t.Parallel()
	const (
		pod = `{apiVersion: v1, kind: Pod, spec: %s, metadata: {%s name: db-0, namespace: a,
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: u, controller: true}]}}`
		rack = `{apiVersion: apps/v1, kind: StatefulSet, spec: {template: {spec: {containers: [{name: c, %s}]}}}, metadata: {name: r, namespace: a,
  ownerReferences: [{apiVersion: db.orange.com/v2, kind: CassandraCluster, name: db, uid: u, controller: true}]}}`
		node = "{apiVersion: v1, kind: Node, metadata: {name: n}, status: %s}"
	)
	for about, tc := range map[string]struct {
		object    string
		malformed bool
	}{
		"a pod's numeric env value":   {fmt.Sprintf(pod, "{containers: [{name: c, env: [{name: PIN, value: 31337}]}]}", ""), false},
		"a pod's probe as text":       {fmt.Sprintf(pod, "{containers: [{name: c, livenessProbe: hunter2}]}", ""), false},
		"a numeric annotation":        {fmt.Sprintf(pod, "{}", "annotations: {pin: 31337},"), false},
		"a node's unread field":       {fmt.Sprintf(node, "{daemonEndpoints: hunter2}"), false},
		"a rack's misspelt key":       {fmt.Sprintf(rack, "env: [{name: PIN, valeu: 31337}]"), false},
		"a pod's node as a list":      {fmt.Sprintf(pod, "{nodeName: [n]}", ""), true},
		"a pod's spec as a number":    {fmt.Sprintf(pod, "31337", ""), true},
		"annotations as text":         {fmt.Sprintf(pod, "{}", "annotations: hunter2,"), true},
		"a time that is none":         {fmt.Sprintf(pod, "{}", "creationTimestamp: yesterday,"), true},
		"a read and an unread field":  {fmt.Sprintf(pod, "{nodeName: [n], dnsPolicy: 31337}", ""), true},
		"a node's conditions as text": {fmt.Sprintf(node, "{conditions: hunter2}"), true},
		"a rack's numeric env value":  {fmt.Sprintf(rack, "env: [{name: PIN, value: 31337}]"), true},
		"a rack's numeric argument":   {fmt.Sprintf(rack, "args: [--pin, 31337.5]"), true},
		"a rack's count out of range": {fmt.Sprintf(rack, "livenessProbe: {periodSeconds: 31337313373133}"), true},
	} {
		t.Run(about, func(t *testing.T) {
			t.Parallel()
			original, file := take(t, []byte(tc.object))
			redacted, _ := take(t, file)
			malformed := cluster.All[*cluster.Malformed](original)
			if tc.malformed != (len(malformed) == 1) {
				t.Errorf("the source has the malformed objects %+v", malformed)
			}
			for _, m := range malformed {
				if m.Kind == cluster.KindPod && m.Owner().Name != "db" {
					t.Errorf("the malformed pod has the owner %+v; want db", m.Owner())
				}
			}
			if diff := cmp.Diff(report(original), report(redacted), sameRecords); diff != "" {
				t.Errorf("report (-dump +snapshot):\n%s", diff)
			}
			if diff := cmp.Diff(malformed, cluster.All[*cluster.Malformed](redacted), sameRecords); diff != "" {
				t.Errorf("malformed objects (-dump +snapshot):\n%s", diff)
			}
			if strings.Contains(string(file), "hunter2") || strings.Contains(string(file), "31337") {
				t.Errorf("a password survived:\n%s", file)
			}
		})
	}
}

func TestOnlyTheKeysThatChooseImagesSurviveOfAnImageConfig(t *testing.T) {
	t.Parallel()
	const header = "kind: ImageConfig, apiVersion: config.k8ssandra.io/"
	for text, kept := range map[string]string{
		"{" + header + "v1beta1, imageRegistry: mirror, password: hunter2, images: {token: hunter2}}": "mirror",
		"{" + header + "v1beta2, types: {cassandra: {name: server, pullSecret: hunter2}}}":            "server",
		"{" + header + "v1beta1, images: hunter2}":                                                    unparsableImageConfig,
		"password: [hunter2": unparsableImageConfig,
	} {
		data := map[string]any{"image_config.yaml": text}
		hideImageConfig(data)
		if got := fmt.Sprint(data); strings.Contains(got, "hunter2") || !strings.Contains(got, kept) {
			t.Errorf("%s became %s; want %q and no password", text, got, kept)
		}
	}
}
