minio-plan-gathers-two:
  input: minio-plan-gathers-two.json
  args: ["--max-parallel", "3"]
  command: plan
  says: "\"outage\""
galera-two-on-one-node:
  input: galera-two-on-one-node.json
  verdict: blocked
  refuses: [n0]
redis-cluster-two-on-one-node:
  input: redis-cluster-two-on-one-node.json
  verdict: blocked
  refuses: [n0]
pulsar-zookeeper-two-on-one-node:
  input: pulsar-zookeeper-two-on-one-node.json
  verdict: blocked
  refuses: [n0]
minio-two-on-one-node:
  input: minio-two-on-one-node.json
  verdict: blocked
  refuses: [n0]
qdrant-two-on-one-node:
  input: qdrant-two-on-one-node.json
  verdict: blocked
  refuses: [n0]
galera-no-budget-eks:
  input: galera-no-budget-eks.json
  reasons: ["BudgetMissing"]
minio-no-budget-eks:
  input: minio-no-budget-eks.json
  reasons: ["BudgetMissing"]
loki-monolith-no-budget-eks:
  input: loki-monolith-no-budget-eks.json
  reasons: ["BudgetMissing"]
bookkeeper-no-budget-eks:
  input: bookkeeper-no-budget-eks.json
  reasons: ["BudgetMissing"]
mongodb-shard-two-on-one-node:
  input: mongodb-shard-two-on-one-node.json
  verdict: blocked
  refuses: [n0]
  neverSays: "of its 11 members"
mongodb-router-down:
  input: mongodb-router-down.json
  allows: [n0]
clickhouse-other-shard-down:
  input: clickhouse-other-shard-down.json
  allows: [n0]
couchdb-on-emptydir:
  input: couchdb-on-emptydir.json
  says: "emptyDir"
mimir-two-ingesters:
  input: mimir-two-ingesters.json
  reasons: ["MajorityOnOneNode"]
pulsar-default:
  input: pulsar-default.json
  verdict: safe
  mostFindings: 0
clickhouse-default:
  input: clickhouse-default.json
  verdict: safe
  mostFindings: 0
loki-distributed:
  input: loki-distributed.json
  verdict: safe
  mostFindings: 0
argo-cd-ha:
  input: argo-cd-ha.json
  verdict: safe
  mostFindings: 0
keycloakx-ha:
  input: keycloakx-ha.json
  verdict: safe
  mostFindings: 0
emqx-ha:
  input: emqx-ha.json
  verdict: safe
  mostFindings: 1
tidb-store-down-pods-ready:
  input: tidb-store-down-pods-ready.json
  verdict: blocked
  refuses: [n1, n2]
minio-still-healing:
  input: minio-still-healing.json
  verdict: blocked|settling
  refuses: [n1]
minio-healthy:
  input: minio-healthy.json
  verdict: safe
  allows: [n1]
opensearch-left-yellow:
  input: opensearch-left-yellow.json
  verdict: blocked
  refuses: [n1]
starrocks-reconciling-for-ever:
  input: starrocks-reconciling-for-ever.json
  verdict: safe
  allows: [n0, n1, n2]
vault-needs-hand-unseal:
  input: vault-needs-hand-unseal.json
  says: "\"message\":\\s*\"[^\"]*(?i:unseal|sealed)"
vmcluster-update-fails-pods-ready:
  input: vmcluster-update-fails-pods-ready.json
  says: "(?i)cannot update|failed"
the-answer-rests-on-a-guess:
  input: the-answer-rests-on-a-guess.json
  verdict: unknown
  refuses: [n0]
  says: "holdpoint.io/tolerates"
the-owner-has-said:
  input: the-owner-has-said.json
  verdict: safe
  allows: [n0]
the-guess-does-not-matter:
  input: the-guess-does-not-matter.json
  verdict: safe
  allows: [n0]
  says: "\"basis\":\\s*\"assumed\""

# Near misses, and other products under the same rules.
vault-with-a-seal:
  input: vault-needs-hand-unseal.json
  replace: [service_registration, 'seal \"awskms\" {}\nservice_registration']
  mostFindings: 0
a-cache-in-an-emptydir:
  input: couchdb-on-emptydir.json
  replace: ["5984", "11211", couchdb, cache]
  mostFindings: 0
an-unknown-owner-is-not-ready:
  input: starrocks-reconciling-for-ever.json
  replace: ['"status":\{"phase":"reconciling"', '"status":{"conditions":[{"type":"Ready","status":"False","lastTransitionTime":"2026-03-01T08:00:00Z"}]']
  verdict: blocked
  reasons: [SystemDegraded]
  refuses: [n0]
an-unknown-owner-has-a-status-of-another-shape:
  input: starrocks-reconciling-for-ever.json
  replace: ['"status":\{"phase":"reconciling"', '"status":{"phase":[1],"conditions":{"Ready":false}']
  verdict: safe
a-sign-under-other-labels:
  input: minio-two-on-one-node.json
  replace: ['"app":"minio"', '"app":"blobs"']
  verdict: blocked
  says: '"basis": "readiness"'
every-tikv-store-is-up:
  input: tidb-store-down-pods-ready.json
  replace: ['"state":"Down"', '"state":"Up"', '"status":"False"', '"status":"True"']
  verdict: safe
  says: '"basis": "verified"'
opensearch-is-green:
  input: opensearch-left-yellow.json
  replace: [yellow, green]
  noReasons: [SystemDegraded]
