# A node belongs to the first platform that recognises it. Order matters where
# one platform is built on another, and its nodes carry the marks of both.
platforms:
  - title: EKS Auto Mode
    nodes:
      - {label: eks.amazonaws.com/compute-type, value: auto, grows: true}
    replaces: true
    drain:
      by: taint
      taints: [karpenter.sh/disrupted]
      barePods: deleted
      doNotDisrupt: [karpenter.sh/do-not-disrupt]
      evictsDaemonSets: true
      skipsStuckPods: true
    hang: {then: force, after: 24h}

  - title: Karpenter
    nodes:
      - {label: karpenter.sh/nodepool, grows: true}
      - {label: karpenter.sh/provisioner-name, grows: true}
    replaces: true
    drain:
      by: taint
      taints: [karpenter.sh/disrupted, karpenter.sh/disruption]
      barePods: deleted
      asksFirst: true
      doNotDisrupt: [karpenter.sh/do-not-disrupt, karpenter.sh/do-not-evict]
      evictsDaemonSets: true
      skipsStuckPods: true
    hang: {then: wait, unless: the NodePool has a terminationGracePeriod}

  - title: GKE
    nodes:
      - {label: cloud.google.com/gke-nodepool, value: nap-*, grows: true}
      - {label: cloud.google.com/compute-class, grows: true}
      - {label: cloud.google.com/gke-nodepool}
    replaces: true
    drain: {by: cordon, barePods: deleted}
    hang: {then: force, after: 1h}

  - title: EKS
    nodes:
      - {label: eks.amazonaws.com/nodegroup}
    replaces: true
    drain: {by: cordon, waitsUntilEmpty: true}
    hang: {then: fail, after: 15m}

  - title: eksctl
    nodes:
      - {label: alpha.eksctl.io/nodegroup-name}
    replaces: true
    drain: {by: cordon}

  - title: AKS
    nodes:
      - {label: kubernetes.azure.com/agentpool}
    replaces: true
    drain: {by: cordon}
    hang: {then: fail, after: 30m}

  - title: Hosted OpenShift on bare metal
    nodes:
      - {label: hypershift.openshift.io/nodePool, infrastructure: Agent}
      - {label: hypershift.openshift.io/nodePool, infrastructure: None}
    drain: {by: cordon, barePods: deleted}
    hang: {then: wait}

  - title: Hosted OpenShift
    nodes:
      - {label: hypershift.openshift.io/nodePool}
    replaces: true
    drain: {by: cordon, barePods: deleted}
    hang: {then: wait, unless: the NodePool has a nodeDrainTimeout}

  # The machine-config operator goes by the control plane, however many workers there are.
  - title: Single-node OpenShift
    nodes:
      - {controlPlaneTopology: SingleReplica}
    drain: {by: none}

  - title: OpenShift
    nodes:
      - {label: node.openshift.io/os_id}
      - {controlPlaneTopology: "*"}
    drain: {by: cordon, barePods: deleted}
    hang: {then: wait}

  - title: kOps
    nodes:
      - {label: kops.k8s.io/instancegroup}
    replaces: true
    drain: {by: cordon}
    hang: {then: fail, after: 15m}

  - title: Gardener
    nodes:
      - {label: worker.gardener.cloud/pool}
    replaces: true
    drain: {by: cordon}
    hang: {then: force, after: 2h}

  # A managed node gets a new instance, or a new boot volume.
  - title: OKE
    nodes:
      - {label: oci.oraclecloud.com/node.info.managed, value: "true"}
    replaces: true
    drain: {by: cordon}

  - title: DigitalOcean
    nodes:
      - {label: doks.digitalocean.com/node-pool}
    replaces: true
    drain: {by: cordon}

  - title: Linode
    nodes:
      - {label: lke.linode.com/pool-id}
    replaces: true
    drain: {by: cordon}

  # Rancher's machines are Cluster API's, but an agent upgrades them where they stand.
  - title: Rancher
    nodes:
      - {label: rke.cattle.io/machine}
    drain:
      by: cordon
      onlyIf: drainOptions.enabled is set, or drainBeforeDelete for a machine that leaves its pool

  - title: Cluster API
    nodes:
      - {annotation: cluster.x-k8s.io/machine}
    replaces: true
    drain:
      by: cordon
      barePods: deleted
      skipsDeadNodes: true
      skips: {label: cluster.x-k8s.io/drain, value: skip}
      awaitsEndOf: {label: cluster.x-k8s.io/drain, value: wait-completed}
    hang: {then: wait, unless: the Machine has a node drain timeout}

  - title: Talos
    nodes:
      - {annotation: extensions.talos.dev/schematic}
      - {annotation: talos.dev/owned-labels}
      - {annotation: talos.dev/owned-annotations}
    drain: {by: cordon}
    hang: {then: fail, after: 5m, unless: "it is older than 1.13, which then goes on whatever the budgets and the guard say"}

# Any other node is taken to be drained by hand.
otherwise:
  title: kubectl drain
  drain: {by: cordon, barePods: refused, stopsAtErrors: true}
  hang: {then: wait, unless: it is given a --timeout}

# Cluster Autoscaler drains the nodes of any platform, and leaves no label on them.
otherDrainTaints: [ToBeDeletedByClusterAutoscaler]

# OpenShift's operators run guard, installer and catalog pods without a
# controller, and create them again themselves.
ownNamespaces: [openshift-*]
# Those of them in which admins install operators that the platform does not upgrade.
addOnNamespaces: [openshift-operators]

updateFailed: {annotation: machineconfiguration.openshift.io/state, value: Degraded}

# Words in a Service's selector that show it to stand before other workloads. A proxy
# counts only in a namespace that has a stateful workload.
ingressControllers: [ingress-nginx, nginx-ingress, traefik, haproxy-ingress, kubernetes-ingress, ingressgateway, ingresscontroller, gateway-name, contour]
proxies: [pgbouncer, pgpool, pooler, pgcat, proxysql, haproxy, maxscale, mongos, mysql-router, mysqlrouter, vtgate]
