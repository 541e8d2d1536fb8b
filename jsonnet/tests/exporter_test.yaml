# The alerts about the gate, moves and Holdpoint's health. Those about findings are tested by
# findings.libsonnet, which is rendered to ../generated/findings_test.yaml.
rule_files: [../generated/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a closed gate gives one alert for two replicas, in its own cluster only
    interval: 1m
    input_series:
      - {series: 'holdpoint_upgradeable{cluster="east", pod="a"}', values: 0x10}
      - {series: 'holdpoint_upgradeable{cluster="east", pod="b"}', values: 0x10}
      - {series: 'holdpoint_upgradeable{cluster="west", pod="a"}', values: 1x10}
    alert_rule_test:
      - eval_time: 5m
        alertname: HoldpointGateClosed
        exp_alerts:
          - exp_labels: {cluster: east, severity: info}
            exp_annotations:
              summary: It is not safe to upgrade the cluster.
              description: "The upgrade gate is not open: something blocks, or Holdpoint cannot tell. To see what, run `holdpoint check`."
              runbook_url: https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointGateClosed.md

  - name: a gate that closes for the length of a move stays quiet
    interval: 1m
    input_series:
      - {series: holdpoint_upgradeable, values: 1 0 0 0 0 1 1}
    alert_rule_test:
      - {eval_time: 4m, alertname: HoldpointGateClosed, exp_alerts: []}
      - {eval_time: 6m, alertname: HoldpointGateClosed, exp_alerts: []}

  - name: a check that fails on one replica fires
    interval: 1m
    input_series:
      - {series: 'holdpoint_check_status{check="drain", status="failed", pod="a"}', values: 1x10}
      - {series: 'holdpoint_check_status{check="drain", status="failed", pod="b"}', values: 0x10}
    alert_rule_test:
      - eval_time: 5m
        alertname: HoldpointCheckFailing
        exp_alerts:
          - exp_labels: {check: drain, severity: info}
            exp_annotations:
              summary: One of Holdpoint's checks cannot run.
              description: The drain check cannot read the objects that it needs, so it finds nothing new. For the cause, run `kubectl -n holdpoint logs deploy/holdpoint --tail 50`.
              runbook_url: https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointCheckFailing.md

  - name: partial and absent checks, and a brief failure, stay quiet
    interval: 1m
    input_series:
      - {series: 'holdpoint_check_status{check="znode", status="partial"}', values: 1x10}
      - {series: 'holdpoint_check_status{check="znode", status="failed"}', values: 0x10}
      - {series: 'holdpoint_check_status{check="rackskew", status="absent"}', values: 1x10}
      - {series: 'holdpoint_check_status{check="drain", status="failed"}', values: 0x6 1 1 1 1}
    alert_rule_test:
      - {eval_time: 10m, alertname: HoldpointCheckFailing, exp_alerts: []}

  - name: a replica that stops evaluating is not hidden by a healthy one
    interval: 1m
    input_series:
      - {series: 'holdpoint_last_evaluation_timestamp_seconds{pod="a"}', values: 0+60x10}
      - {series: 'holdpoint_last_evaluation_timestamp_seconds{pod="b"}', values: 0 60x9}
    alert_rule_test:
      - eval_time: 10m
        alertname: HoldpointEvaluationStale
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: Holdpoint's verdict is out of date.
              description: An exporter has stopped evaluating, so its findings and its gate describe the past. For the cause, run `kubectl -n holdpoint logs deploy/holdpoint --tail 50`.
              runbook_url: https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointEvaluationStale.md

  - name: an evaluation that is a scrape interval old stays quiet
    interval: 1m
    input_series:
      - {series: holdpoint_last_evaluation_timestamp_seconds, values: -75+60x20}
    alert_rule_test:
      - {eval_time: 20m, alertname: HoldpointEvaluationStale, exp_alerts: []}

  - name: a trouble that only the leader has fires, once it has lasted
    interval: 1m
    input_series:
      - {series: 'holdpoint_notices{pod="leader"}', values: 0x5 2x10}
      - {series: 'holdpoint_notices{pod="follower"}', values: 0x15}
    alert_rule_test:
      - {eval_time: 10m, alertname: HoldpointExporterDegraded, exp_alerts: []}
      - eval_time: 11m
        alertname: HoldpointExporterDegraded
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: Holdpoint cannot use its configuration, state, waivers, Lease or ClusterOperator.
              description: The exporter has a trouble of its own, so the gate may not follow the verdict. For the cause, run `kubectl -n holdpoint logs deploy/holdpoint --tail 50`.
              runbook_url: https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointExporterDegraded.md

  - name: a failed move fires once for two replicas, and ends after an hour
    interval: 1m
    input_series:
      - {series: 'holdpoint_rebalance_last_failure_timestamp_seconds{workload_namespace="shop", workload_kind="StatefulSet", workload="db", pod="a"}', values: _ 60x70}
      - {series: 'holdpoint_rebalance_last_failure_timestamp_seconds{workload_namespace="shop", workload_kind="StatefulSet", workload="db", pod="b"}', values: _ 60x70}
    alert_rule_test:
      - eval_time: 60m
        alertname: HoldpointMoveFailed
        exp_alerts:
          - exp_labels: {workload_namespace: shop, workload_kind: StatefulSet, workload: db, severity: info}
            exp_annotations:
              summary: Holdpoint could not finish moving a replica.
              description: A move of a replica of StatefulSet shop/db failed within the last hour. For the cause, run `kubectl -n shop get events --field-selector involvedObject.kind=PersistentVolumeClaim`.
              runbook_url: https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointMoveFailed.md
      - {eval_time: 61m, alertname: HoldpointMoveFailed, exp_alerts: []}

  - name: an exporter that was never scraped fires
    interval: 1m
    input_series: []
    alert_rule_test:
      - eval_time: 10m
        alertname: HoldpointExporterAbsent
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations: &absent
              summary: Prometheus gets no verdict from Holdpoint.
              description: No exporter reports a verdict, so every other Holdpoint alert is silent. To see why, run `kubectl -n holdpoint describe pods`.
              runbook_url: https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointExporterAbsent.md

  - name: a cluster that falls silent is not hidden by the rest of the fleet
    interval: 1m
    input_series:
      - {series: 'holdpoint_upgradeable{cluster="east"}', values: 1 1 stale}
      - {series: 'holdpoint_upgradeable{cluster="west"}', values: 1x20}
    alert_rule_test:
      - eval_time: 12m
        alertname: HoldpointExporterAbsent
        exp_alerts:
          - {exp_labels: {cluster: east, severity: info}, exp_annotations: *absent}

  - name: the only cluster falling silent gives one alert
    interval: 1m
    input_series:
      - {series: 'holdpoint_upgradeable{cluster="east"}', values: 1 1 stale}
    alert_rule_test:
      - eval_time: 12m
        alertname: HoldpointExporterAbsent
        exp_alerts:
          - {exp_labels: {cluster: east, severity: info}, exp_annotations: *absent}

  - name: a replaced pod, with its gate closed, is not an absent exporter
    interval: 1m
    input_series:
      - {series: 'holdpoint_upgradeable{pod="old"}', values: 0 0 stale}
      - {series: 'holdpoint_upgradeable{pod="new"}', values: _x5 0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: HoldpointExporterAbsent, exp_alerts: []}
      - {eval_time: 20m, alertname: HoldpointExporterAbsent, exp_alerts: []}

  - name: a hold fires at ten minutes, on whichever replica has seen the most of it
    interval: 1m
    input_series:
      - {series: 'holdpoint_guard_hold_duration_seconds{workload_namespace="shop", workload_kind="StatefulSet", workload="db", pod="a"}', values: 0+60x10}
      - {series: 'holdpoint_guard_hold_duration_seconds{workload_namespace="shop", workload_kind="StatefulSet", workload="db", pod="b"}', values: 5x10}
      - {series: 'holdpoint_guard_hold_duration_seconds{workload_namespace="shop", workload_kind="StatefulSet", workload="given-up"}', values: 0+60x5 300x4}
    alert_rule_test:
      - {eval_time: 9m, alertname: HoldpointGuardHolding, exp_alerts: []}
      - eval_time: 10m
        alertname: HoldpointGuardHolding
        exp_alerts:
          - exp_labels: {workload_namespace: shop, workload_kind: StatefulSet, workload: db, severity: warning}
            exp_annotations:
              summary: Holdpoint's guard has been holding a drain for 10 minutes.
              description: A pod of StatefulSet shop/db may not be evicted yet, and some drainers soon fail or force. To see what it waits for, run `kubectl -n shop get events --field-selector reason=EvictionHeld`.
              runbook_url: https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointGuardHolding.md

  - name: a guard that stays cut off fires, and one that restarts does not
    interval: 1m
    input_series:
      - {series: 'holdpoint_guard_reachable{cluster="east"}', values: 0x10}
      - {series: 'holdpoint_guard_reachable{cluster="west"}', values: 1 1 1 0 0 0 1}
    alert_rule_test:
      - {eval_time: 4m, alertname: HoldpointGuardUnreachable, exp_alerts: []}
      - eval_time: 5m
        alertname: HoldpointGuardUnreachable
        exp_alerts:
          - exp_labels: {cluster: east, severity: warning}
            exp_annotations:
              summary: The API server does not reach Holdpoint's guard.
              description: Evictions are not being shown to the guard, so it holds no drain. For the cause, run `kubectl -n holdpoint logs deploy/holdpoint --tail 50`.
              runbook_url: https://github.com/holdpoint/holdpoint/blob/main/runbooks/HoldpointGuardUnreachable.md
