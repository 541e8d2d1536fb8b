name: minio
title: MinIO
installedBy: chart
testedOn: chart
cannotSee: [the parity of its erasure sets]

members:
  - selector: app.kubernetes.io/name=minio,app.kubernetes.io/component notin (console,provisioning)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app=minio,release
    instance: [release, app]
# Four servers take writes with one down. Larger pools can spare more, by their parity.
groups:
  - name: pool
    perStatefulSet: true
    tolerates: 1

claims:
  replace:
    - say: Cordon the node of pod {pod}. While mc admin info shows every other drive online, give it an empty volume, which MinIO heals.

readyBeforeCaughtUp: true
probes:
  - ports: [minio-api, api, "9000"]
    status: /minio/health/cluster?maintenance=true
    answers: status == 200
    behind:
      - {when: status >= 500, why: is not serving yet}
    cannotSpare:
      - {when: status == 412, why: says that a drive is offline or healing}
