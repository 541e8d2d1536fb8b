name: etcd
title: etcd
installedBy: chart
testedOn: chart
cannotSee: [which member is the leader, learners]

members:
  - selector: app.kubernetes.io/name=etcd,app.kubernetes.io/component notin (snapshotter,defrag,proxy,gateway)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  # A subchart's alias replaces the name, but not the component.
  - selector: app.kubernetes.io/component=etcd
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app=etcd

groups:
  - name: members
    tolerates: minority

claims:
  replace:
    - say: "Cordon the node of pod {pod}, and note its member's ID and peer URL:"
      run:
        - kubectl -n {namespace} exec {pod} -- etcdctl member list
    - say: In another member's pod, run etcdctl member remove ID, and then etcdctl member add {pod} --peer-urls URL.
    - say: Give pod {pod} an empty volume, and start it with ETCD_INITIAL_CLUSTER_STATE=existing. With the value new it cannot join.

probes:
  - ports: [metrics, "2381", client, "2379"]
    metrics: /metrics
    answers: etcd_server_has_leader >= 0
    leads: etcd_server_is_leader == 1
    behind:
      - {when: etcd_server_has_leader == 0, why: has no leader}
      - {when: etcd_server_is_learner == 1, why: is a learner without a vote}
      - {when: etcd_server_snapshot_apply_in_progress_total > 0, why: is still applying a snapshot}
