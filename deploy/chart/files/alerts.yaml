# Code generated from the mixin by "make generate". DO NOT EDIT.
groups:
- name: "holdpoint-findings"
  rules:
  - alert: "HoldpointWorkloadSinglePointOfFailure"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} runs every replica on one node, so draining that node stops it. For the details and the remedy, run `holdpoint rebalance -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=WorkloadSinglePointOfFailure&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointWorkloadSinglePointOfFailure.md"
      summary: "All replicas of a workload run on one node."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"WorkloadSinglePointOfFailure\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointWorkloadSinglePointOfFailure"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} runs every replica on one node, so draining that node stops it. For the details and the remedy, run `holdpoint rebalance -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=WorkloadSinglePointOfFailure&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointWorkloadSinglePointOfFailure.md"
      summary: "All replicas of a workload run on one node."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="WorkloadSinglePointOfFailure", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="WorkloadSinglePointOfFailure", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointMajorityOnOneNode"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} would be left without a majority of its replicas by the loss of one node. For the details and the remedy, run `holdpoint rebalance -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=MajorityOnOneNode&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointMajorityOnOneNode.md"
      summary: "One node holds too many replicas of a workload."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"MajorityOnOneNode\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointMajorityOnOneNode"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} would be left without a majority of its replicas by the loss of one node. For the details and the remedy, run `holdpoint rebalance -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=MajorityOnOneNode&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointMajorityOnOneNode.md"
      summary: "One node holds too many replicas of a workload."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="MajorityOnOneNode", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="MajorityOnOneNode", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointSingleZone"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} runs in one zone although it could use several. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=SingleZone&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointSingleZone.md"
      summary: "All replicas of a workload run in one zone."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"SingleZone\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointSingleZone"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} runs in one zone although it could use several. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=SingleZone&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointSingleZone.md"
      summary: "All replicas of a workload run in one zone."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="SingleZone", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="SingleZone", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointAntiAffinityUnsatisfiable"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} requires a separation that its volumes or the nodes cannot give, so a restarted replica would stay Pending. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=AntiAffinityUnsatisfiable&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointAntiAffinityUnsatisfiable.md"
      summary: "The replicas of a workload cannot be kept apart as its template requires."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"AntiAffinityUnsatisfiable\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointAntiAffinityUnsatisfiable"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} requires a separation that its volumes or the nodes cannot give, so a restarted replica would stay Pending. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=AntiAffinityUnsatisfiable&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointAntiAffinityUnsatisfiable.md"
      summary: "The replicas of a workload cannot be kept apart as its template requires."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="AntiAffinityUnsatisfiable", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="AntiAffinityUnsatisfiable", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointReplicaUnschedulable"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a replica that stays Pending. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ReplicaUnschedulable&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointReplicaUnschedulable.md"
      summary: "A replica cannot be scheduled."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"ReplicaUnschedulable\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointReplicaUnschedulable"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a replica that stays Pending. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ReplicaUnschedulable&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointReplicaUnschedulable.md"
      summary: "A replica cannot be scheduled."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ReplicaUnschedulable", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ReplicaUnschedulable", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointRolloutStuck"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has pods that are not on the update revision, and nothing moves. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=RolloutStuck&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointRolloutStuck.md"
      summary: "A StatefulSet rollout has stopped."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"RolloutStuck\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointRolloutStuck"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has pods that are not on the update revision, and nothing moves. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=RolloutStuck&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointRolloutStuck.md"
      summary: "A StatefulSet rollout has stopped."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="RolloutStuck", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="RolloutStuck", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointReplicaUnavailable"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is a replica short, so a drain would hang or take down another. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ReplicaUnavailable&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointReplicaUnavailable.md"
      summary: "A replica is unready or missing."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"ReplicaUnavailable\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointReplicaUnavailable"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is a replica short, so a drain would hang or take down another. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ReplicaUnavailable&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointReplicaUnavailable.md"
      summary: "A replica is unready or missing."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ReplicaUnavailable", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ReplicaUnavailable", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointTerminationStuck"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a replica that has been terminating for too long. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=TerminationStuck&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointTerminationStuck.md"
      summary: "A replica does not finish terminating."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"TerminationStuck\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointTerminationStuck"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a replica that has been terminating for too long. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=TerminationStuck&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointTerminationStuck.md"
      summary: "A replica does not finish terminating."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="TerminationStuck", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="TerminationStuck", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointRackRevisionSkew"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has racks on different pod templates, and no rollout is closing the gap. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=RackRevisionSkew&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointRackRevisionSkew.md"
      summary: "The racks, zones or node sets of a system run different templates."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"RackRevisionSkew\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointRackRevisionSkew"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has racks on different pod templates, and no rollout is closing the gap. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=RackRevisionSkew&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointRackRevisionSkew.md"
      summary: "The racks, zones or node sets of a system run different templates."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="RackRevisionSkew", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="RackRevisionSkew", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointSpecNotApplied"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a spec that its operator has not carried out. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=SpecNotApplied&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointSpecNotApplied.md"
      summary: "A system does not match its spec."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"SpecNotApplied\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointSpecNotApplied"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a spec that its operator has not carried out. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=SpecNotApplied&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointSpecNotApplied.md"
      summary: "A system does not match its spec."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="SpecNotApplied", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="SpecNotApplied", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointActionStuck"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has an operator action under way that makes no progress. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ActionStuck&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointActionStuck.md"
      summary: "An operator's action makes no progress."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"ActionStuck\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointActionStuck"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has an operator action under way that makes no progress. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ActionStuck&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointActionStuck.md"
      summary: "An operator's action makes no progress."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ActionStuck", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ActionStuck", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointActionFailed"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} was left unfinished by an operator action that failed. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ActionFailed&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointActionFailed.md"
      summary: "An operator's action failed."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"ActionFailed\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointActionFailed"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} was left unfinished by an operator action that failed. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ActionFailed&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointActionFailed.md"
      summary: "An operator's action failed."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ActionFailed", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ActionFailed", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointImageConfigDrift"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} runs other images than the ImageConfig resolves to, and will restart at its next edit. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ImageConfigDrift&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointImageConfigDrift.md"
      summary: "A Cassandra datacenter runs other images than its ImageConfig names."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"ImageConfigDrift\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointImageConfigDrift"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} runs other images than the ImageConfig resolves to, and will restart at its next edit. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ImageConfigDrift&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointImageConfigDrift.md"
      summary: "A Cassandra datacenter runs other images than its ImageConfig names."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ImageConfigDrift", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ImageConfigDrift", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointZnodeStatusMismatch"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a status, znodes, membership and StatefulSet that do not agree. For the details and the remedy, run `kubectl -n @NAMESPACE@ exec deploy/@DEPLOYMENT@ -- /holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ZnodeStatusMismatch&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointZnodeStatusMismatch.md"
      summary: "A ZooKeeper cluster's status disagrees with its ensemble."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"ZnodeStatusMismatch\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointZnodeStatusMismatch"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a status, znodes, membership and StatefulSet that do not agree. For the details and the remedy, run `kubectl -n @NAMESPACE@ exec deploy/@DEPLOYMENT@ -- /holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ZnodeStatusMismatch&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointZnodeStatusMismatch.md"
      summary: "A ZooKeeper cluster's status disagrees with its ensemble."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ZnodeStatusMismatch", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ZnodeStatusMismatch", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointQuorumLost"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is not serving requests, or has two leaders. Pause any upgrade or drain. For the details and the remedy, run `kubectl -n @NAMESPACE@ exec deploy/@DEPLOYMENT@ -- /holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=QuorumLost&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointQuorumLost.md"
      summary: "A ZooKeeper ensemble has no quorum, or two leaders."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"QuorumLost\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "critical"
  - alert: "HoldpointQuorumLost"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is not serving requests, or has two leaders. Pause any upgrade or drain. For the details and the remedy, run `kubectl -n @NAMESPACE@ exec deploy/@DEPLOYMENT@ -- /holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=QuorumLost&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointQuorumLost.md"
      summary: "A ZooKeeper ensemble has no quorum, or two leaders."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="QuorumLost", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="QuorumLost", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "critical"
  - alert: "HoldpointSystemDegraded"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is degraded by its own account, even if its pods are Ready. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=SystemDegraded&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointSystemDegraded.md"
      summary: "A system says that it cannot spare a member, or has lost data."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"SystemDegraded\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointSystemDegraded"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is degraded by its own account, even if its pods are Ready. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=SystemDegraded&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointSystemDegraded.md"
      summary: "A system says that it cannot spare a member, or has lost data."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="SystemDegraded", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="SystemDegraded", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointNotReconciled"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is not being reconciled, since its operator is dead or has been told to leave it alone. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=NotReconciled&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointNotReconciled.md"
      summary: "A system's operator is dead or paused."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"NotReconciled\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointNotReconciled"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is not being reconciled, since its operator is dead or has been told to leave it alone. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=NotReconciled&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointNotReconciled.md"
      summary: "A system's operator is dead or paused."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="NotReconciled", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="NotReconciled", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointDrainBlocked"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a pod that would make the drain of its node hang. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=DrainBlocked&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointDrainBlocked.md"
      summary: "Draining a node would hang."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"DrainBlocked\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointDrainBlocked"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a pod that would make the drain of its node hang. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=DrainBlocked&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointDrainBlocked.md"
      summary: "Draining a node would hang."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="DrainBlocked", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="DrainBlocked", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointVolumePinned"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} keeps data on a node that an upgrade would replace. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=VolumePinned&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointVolumePinned.md"
      summary: "A replica's data cannot leave a node that an upgrade replaces."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"VolumePinned\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointVolumePinned"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} keeps data on a node that an upgrade would replace. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=VolumePinned&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointVolumePinned.md"
      summary: "A replica's data cannot leave a node that an upgrade replaces."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="VolumePinned", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="VolumePinned", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointClaimTerminating"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a pod whose storage is being deleted. Do not restart or evict the pod. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ClaimTerminating&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointClaimTerminating.md"
      summary: "A running pod's PersistentVolumeClaim or volume is being deleted."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"ClaimTerminating\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointClaimTerminating"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a pod whose storage is being deleted. Do not restart or evict the pod. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ClaimTerminating&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointClaimTerminating.md"
      summary: "A running pod's PersistentVolumeClaim or volume is being deleted."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ClaimTerminating", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ClaimTerminating", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointReplicaCannotReturn"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a pod that has no controller, or that no node suits any more. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ReplicaCannotReturn&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointReplicaCannotReturn.md"
      summary: "A pod would not come back from a drain."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"ReplicaCannotReturn\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointReplicaCannotReturn"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has a pod that has no controller, or that no node suits any more. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=ReplicaCannotReturn&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointReplicaCannotReturn.md"
      summary: "A pod would not come back from a drain."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ReplicaCannotReturn", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="ReplicaCannotReturn", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointBudgetMissing"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} can be taken down by drains that do not wait for one another. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=BudgetMissing&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointBudgetMissing.md"
      summary: "No PodDisruptionBudget keeps a replicated workload up."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"BudgetMissing\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointBudgetMissing"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} can be taken down by drains that do not wait for one another. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=BudgetMissing&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointBudgetMissing.md"
      summary: "No PodDisruptionBudget keeps a replicated workload up."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="BudgetMissing", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="BudgetMissing", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointPlatformDegraded"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is degraded, or too old for the next version. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=PlatformDegraded&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointPlatformDegraded.md"
      summary: "Some nodes cannot take the next version."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"PlatformDegraded\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointPlatformDegraded"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is degraded, or too old for the next version. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=PlatformDegraded&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointPlatformDegraded.md"
      summary: "Some nodes cannot take the next version."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="PlatformDegraded", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="PlatformDegraded", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointRemovedAPIInUse"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is still in use, and the next version removes it. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=RemovedAPIInUse&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointRemovedAPIInUse.md"
      summary: "An API that the next version removes is in use."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"RemovedAPIInUse\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointRemovedAPIInUse"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is still in use, and the next version removes it. For the details and the remedy, run `holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=RemovedAPIInUse&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointRemovedAPIInUse.md"
      summary: "An API that the next version removes is in use."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="RemovedAPIInUse", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="RemovedAPIInUse", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
  - alert: "HoldpointNotJudged"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} cannot be judged by the {{ $labels.check }} check, so it is not known to be safe. For the details and the remedy, run `kubectl -n @NAMESPACE@ exec deploy/@DEPLOYMENT@ -- /holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=NotJudged&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointNotJudged.md"
      summary: "Holdpoint cannot judge a workload."
    expr: "max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason=\"NotJudged\", state=\"firing\", severity=\"blocker\", gating=\"true\"})"
    labels:
      openShiftUpdatePrecheck: "true"
      severity: "warning"
  - alert: "HoldpointNotJudged"
    annotations:
      description: "{{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} cannot be judged by the {{ $labels.check }} check, so it is not known to be safe. For the details and the remedy, run `kubectl -n @NAMESPACE@ exec deploy/@DEPLOYMENT@ -- /holdpoint check -n {{ $labels.workload_namespace }}`."
      finding_url: "@EXTERNAL_URL@/?namespace={{ $labels.workload_namespace | urlquery }}&reason=NotJudged&workload={{ $labels.workload | urlquery }}"
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointNotJudged.md"
      summary: "Holdpoint cannot judge a workload."
    expr: |
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="NotJudged", state="firing"})
      unless
      max by (cluster, workload_namespace, workload_kind, workload, check, reason) (holdpoint_finding{reason="NotJudged", state="firing", severity="blocker", gating="true"})
    labels:
      severity: "info"
- name: "holdpoint-exporter"
  rules:
  - alert: "HoldpointGateClosed"
    annotations:
      description: "The upgrade gate is not open: something blocks, or Holdpoint cannot tell. To see what, run `holdpoint check`."
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointGateClosed.md"
      summary: "It is not safe to upgrade the cluster."
    expr: "min by (cluster) (holdpoint_upgradeable) == 0"
    for: "5m"
    labels:
      severity: "info"
  - alert: "HoldpointCheckFailing"
    annotations:
      description: "The {{ $labels.check }} check cannot read the objects that it needs, so it finds nothing new. For the cause, run `kubectl -n @NAMESPACE@ logs deploy/@DEPLOYMENT@ --tail 50`."
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointCheckFailing.md"
      summary: "One of Holdpoint's checks cannot run."
    expr: "max by (cluster, check) (holdpoint_check_status{status=\"failed\"}) == 1"
    for: "5m"
    labels:
      severity: "info"
  - alert: "HoldpointEvaluationStale"
    annotations:
      description: "An exporter has stopped evaluating, so its findings and its gate describe the past. For the cause, run `kubectl -n @NAMESPACE@ logs deploy/@DEPLOYMENT@ --tail 50`."
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointEvaluationStale.md"
      summary: "Holdpoint's verdict is out of date."
    expr: "time() - min by (cluster) (holdpoint_last_evaluation_timestamp_seconds) > 120"
    for: "5m"
    labels:
      severity: "info"
  - alert: "HoldpointExporterDegraded"
    annotations:
      description: "The exporter has a trouble of its own, so the gate may not follow the verdict. For the cause, run `kubectl -n @NAMESPACE@ logs deploy/@DEPLOYMENT@ --tail 50`."
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointExporterDegraded.md"
      summary: "Holdpoint cannot use its configuration, state, waivers, Lease or ClusterOperator."
    expr: "max by (cluster) (holdpoint_notices) > 0"
    for: "5m"
    labels:
      severity: "info"
  - alert: "HoldpointMoveFailed"
    annotations:
      description: "A move of a replica of {{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} failed within the last hour. For the cause, run `kubectl -n {{ $labels.workload_namespace }} get events --field-selector involvedObject.kind=PersistentVolumeClaim`."
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointMoveFailed.md"
      summary: "Holdpoint could not finish moving a replica."
    expr: "time() - max by (cluster, workload_namespace, workload_kind, workload) (holdpoint_rebalance_last_failure_timestamp_seconds) < 3600"
    labels:
      severity: "info"
  - alert: "HoldpointGuardHolding"
    annotations:
      description: "A pod of {{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} may not be evicted yet, and some drainers soon fail or force. To see what it waits for, run `kubectl -n {{ $labels.workload_namespace }} get events --field-selector reason=EvictionHeld`."
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointGuardHolding.md"
      summary: "Holdpoint's guard has been holding a drain for 10 minutes."
    expr: "max by (cluster, workload_namespace, workload_kind, workload) (holdpoint_guard_hold_duration_seconds) >= 600"
    labels:
      severity: "warning"
  - alert: "HoldpointGuardUnreachable"
    annotations:
      description: "Evictions are not being shown to the guard, so it holds no drain. For the cause, run `kubectl -n @NAMESPACE@ logs deploy/@DEPLOYMENT@ --tail 50`."
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointGuardUnreachable.md"
      summary: "The API server does not reach Holdpoint's guard."
    expr: "min by (cluster) (holdpoint_guard_reachable) == 0"
    for: "5m"
    labels:
      severity: "warning"
  - alert: "HoldpointExporterAbsent"
    annotations:
      description: "No exporter reports a verdict, so every other Holdpoint alert is silent. To see why, run `kubectl -n @NAMESPACE@ describe pods`."
      runbook_url: "https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointExporterAbsent.md"
      summary: "Prometheus gets no verdict from Holdpoint."
    expr: |
      group by (cluster) (last_over_time(holdpoint_upgradeable[1d])) unless group by (cluster) (holdpoint_upgradeable)
      or
      group by (cluster) (absent_over_time(holdpoint_upgradeable[1d]))
    for: "10m"
    labels:
      severity: "info"
