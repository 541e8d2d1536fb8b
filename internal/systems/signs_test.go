package systems_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

func TestSigns(t *testing.T) {
	t.Parallel()
	port := func(name string, number int32) corev1.Container {
		return corev1.Container{Ports: []corev1.ContainerPort{{Name: name, ContainerPort: number}}}
	}
	variable := func(name string) corev1.Container { return corev1.Container{Env: []corev1.EnvVar{{Name: name}}} }
	arguments := func(c corev1.Container, args ...string) corev1.Container {
		c.Args = args
		return c
	}
	for name, test := range map[string]struct {
		container corev1.Container
		want      string
	}{
		"a port for elections":      {port("leader-election", 1), "votes"},
		"a game":                    {port("minecraft", 25565), ""},
		"a port for peers":          {port("peer-tls", 1), "replicates"},
		"Alertmanager's gossip":     {port("clusterpeer-tcp", 9094), ""},
		"a known number":            {port("bus", 16379), "replicates"},
		"a variable":                {variable("STORE_RAFT_JOIN"), "replicates"},
		"a draft":                   {variable("DRAFT_MODE"), ""},
		"a client of ZooKeeper":     {variable("HBASE_ZOOKEEPER_QUORUM"), ""},
		"a script":                  {arguments(corev1.Container{}, "-c", "exec store http://s-{0...3}/data"), "replicates"},
		"three copies":              {arguments(corev1.Container{}, "--receive.replication-factor", "3"), "replicates"},
		"one copy":                  {arguments(corev1.Container{}, "--receive.replication-factor=1"), ""},
		"an ingester":               {arguments(port("gossip", 7946), "-target=ingester"), "ingests"},
		"a gateway that gossips":    {arguments(port("gossip", 7946), "-target=store-gateway"), ""},
		"a target without gossip":   {arguments(corev1.Container{}, "-target=all"), ""},
		"a database":                {port("sql", 5432), "database"},
		"a cache":                   {port("redis", 6379), ""},
		"a seal in the environment": {variable("VAULT_SEAL_TYPE"), "unseals"},
	} {
		if got := strings.Join(systems.SignsOf(&corev1.PodSpec{Containers: []corev1.Container{test.container}}), " "); got != test.want {
			t.Errorf("%s shows %q, want %q", name, got, test.want)
		}
	}
}

func TestAnOwnersStatusIsReadByConvention(t *testing.T) {
	t.Parallel()
	for status, want := range map[string]string{
		`{"conditions": [{"type": "Ready", "status": "False", "reason": "StoreDown"}]}`:                    "condition Ready is False: StoreDown",
		`{"conditions": [{"type": "Ready", "status": "False", "reason": "Reconciling"}]}`:                  "",
		`{"conditions": [{"type": "Ready", "status": "False"}, {"type": "Ready", "status": "True"}]}`:      "",
		`{"conditions": [{"type": "Stalled", "status": "True"}, {"type": "Degraded", "status": "False"}]}`: "condition Stalled is True",
		`{"conditions": [7, {"type": "Healthy", "status": "False", "lastTransitionTime": 3}]}`:             "condition Healthy is False",
		`{"health": "Red"}`:           "status.health is Red",
		`{"healthStatus": "yellow"}`:  "status.healthStatus is yellow",
		`{"phase": "Failed"}`:         "status.phase is Failed",
		`{"phase": "reconciling"}`:    "",
		`{"phase": {"is": "Failed"}}`: "",
		`{"conditions": "Failed"}`:    "",
		`"Failed"`:                    "",
		`null`:                        "",
	} {
		owner := systems.ReadOwner(cluster.Meta{}, []byte(`{"status": `+status+`}`))
		if got := strings.Join(slices.Concat(owner.Degraded, owner.Failed), "; ") + owner.Yellow; got != want {
			t.Errorf("%s reads as %q, want %q", status, got, want)
		}
	}
}
