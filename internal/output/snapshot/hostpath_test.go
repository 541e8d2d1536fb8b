package snapshot

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestHostPathDataSurvivesASnapshot(t *testing.T) {
	t.Parallel()
	_, file := take(t, []byte(`
apiVersion: v1
kind: Pod
metadata: {name: db-0, namespace: shop}
spec:
  containers:
    - name: db
      volumeMounts:
        - {name: data, mountPath: /data}
        - {name: seed, mountPath: /seed, readOnly: true}
        - {name: disks, mountPath: /disks, mountPropagation: HostToContainer}
        - {name: agent, mountPath: /agent}
  volumes:
    - {name: data, hostPath: {path: /mnt/db}}
    - {name: seed, hostPath: {path: /mnt/seed}}
    - {name: disks, hostPath: {path: /mnt/disks}}
    - {name: agent, hostPath: {path: /opt/agent/api, type: Socket}}
`))
	redacted, _ := take(t, file)
	if diff := cmp.Diff([]string{"/mnt/db"}, redacted.Pods()[0].HostData); diff != "" {
		t.Errorf("the paths with data (-want +got):\n%s", diff)
	}
}
