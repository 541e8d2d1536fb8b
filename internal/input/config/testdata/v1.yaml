apiVersion: holdpoint.io/v1
kind: Config
reasons:
  RolloutStuck: {grace: 20m}
  SingleZone:
    severity: blocker
    grace: 1d
streamingGrace: 1.5h
waivers:
  - namespace: sandbox
    why: Nothing there is worth an upgrade.
  - namespace: data
    workload: cache
    check: spread
    reason: WorkloadSinglePointOfFailure
    why: Rebuilt from the database in a minute.
    expires: 2027-01-31
workloads:
  - namespace: metrics
    name: ingesters
    selector: app=ingester,tier!=canary
    quorum: true
quorumSystems: [patroni]
imageConfigs:
  - cass-operator/my-release-manager-config
