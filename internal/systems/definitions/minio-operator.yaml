name: minio-operator
title: MinIO (operator)
testedOn: models
cannotSee: [the parity of its erasure sets]

resource: {group: minio.min.io, version: v2, kind: Tenant, plural: tenants}
members:
  - owner: Tenant.minio.min.io
    selector: v1.min.io/pool
groups:
  - name: pool
    splitBy: v1.min.io/pool
    tolerates: 1

operator:
  pods: [name=minio-operator]
  neededFor: status
states:
  - state: lost
    when: [{path: .status.healthStatus, in: [red]}]
    message: MinIO has too few drives online to take writes.
    detail: [.status.healthMessage]
  - state: fragile
    when: [{path: .status.drivesHealing, notIn: ["0"]}]
    streams: true
    message: A drive is still healing.
    remedy: &drives
      - say: "Wait until no drive is offline or healing:"
        run: ["kubectl -n {namespace} get tenant {name} --watch"]
  - state: fragile
    when: [{path: .status.healthStatus, in: [yellow]}]
    message: MinIO has a drive offline.
    detail: [.status.healthMessage]
    remedy: *drives
  - state: ok
    when: [{path: .status.healthStatus, in: [green]}]

readyBeforeCaughtUp: true
probesOf: minio
