# Owners come last, so that loading has to reorder.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: db-0
    namespace: shop
    uid: pod
    deletionTimestamp: "2026-01-01T00:00:00Z"
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: set, controller: true}]
  spec:
    nodeName: a
    containers: [{name: main, image: "example.com/app:1"}]
  status: {phase: Running, podIP: 192.0.2.1, podIPs: [{ip: 192.0.2.1}]}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: db
    namespace: shop
    uid: set
    generation: 7
    resourceVersion: "42"
    ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: db, uid: widget, controller: true}]
  spec:
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db}}
      spec:
        containers: [{name: main, image: "example.com/app:1"}]
  status: {observedGeneration: 7, replicas: 1, readyReplicas: 1}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: db, namespace: shop, uid: widget}
status: {phase: Stuck}
