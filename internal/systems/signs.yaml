# What a StatefulSet's pod template shows of its system, whatever its labels. Any
# one test of a sign is enough. Texts are matched with regular expressions.
# Of the signs with a tolerance, the first that shows counts.

# These leave no doubt, so that even two members are taken to need each other.
- name: votes
  tolerates: minority
  portNames: (^|-)(raft|election|quorum|galera|sentinel)
  ports: [2380, 2888, 3888, 26379]
  variables: INITIAL_CLUSTER|GALERA_CLUSTER|^ZOO_SERVERS$
  arguments: initial-cluster|--replSet\b

# Nearly every system that needs several members can spare exactly one.
- name: replicates
  tolerates: 1
  portNames: ^peer|(^|-)(p2p|controller)($|-)
  ports: [3181, 4567, 6335, 7100, 9234, 9333, 16379, 25672]
  variables: (^|_)(K?RAFT|QUORUM|DISTRIBUTED_MODE)(_|$)
  arguments: '-peers\b|(?i:replication[-_.]?factor)[= ]+"?[2-9]|master_addr|\{\d+\.\.\.\d+\}'
  # The clients of ZooKeeper call its address a quorum.
  unless: (ZOOKEEPER|ZK)_QUORUM

# The parts of Grafana's databases that hold recent writes. The others gossip too.
- name: ingests
  tolerates: 1
  arguments: -target=(ingester|write|all)\b
  withPort: 7946

# Caches are left out on purpose.
- name: database
  ports: [2181, 2379, 3306, 5432, 5984, 6333, 7687, 8086, 8123, 8529, 8983, 9042, 9092, 9200, 19530, 26257, 27017, 28015]
  portNames: (^|-)(postgres(ql)?|mysql|mongodb|couchdb|cql|minio-api)($|-)

- name: data-in-emptydir
  emptyDirs: data|storage|^export$|^db$
  unless: key|conf|tls|cert|secret|tmp|log|cache|plugin|script|meta

# A seal that is given in the environment or in a Secret, or a sidecar that unseals.
- name: unseals
  variables: SEAL|_DEV_ROOT_TOKEN
  arguments: unseal|server -dev|/userconfig/
  containers: unseal|bank-vaults
