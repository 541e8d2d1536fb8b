apiVersion: ledger.example.com/v1
kind: Ledger
metadata: {namespace: books, name: sales, uid: ledger}
spec: {scribes: 3}
status:
  scribes: 3
  books: short
  note: sales-1 is short of a page
  members: {sales-0: {state: LEADER}}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  namespace: books
  name: sales
  uid: set
  ownerReferences: [{apiVersion: ledger.example.com/v1, kind: Ledger, name: sales, uid: ledger, controller: true}]
spec: {replicas: 3, template: {metadata: {labels: {role: scribe}}}}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: books
  name: sales-0
  labels: {role: scribe}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: sales, uid: set, controller: true}]
spec: {nodeName: a}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: books
  name: sales-1
  labels: {role: scribe}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: sales, uid: set, controller: true}]
spec: {nodeName: b}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: books
  name: sales-2
  labels: {role: scribe}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: sales, uid: set, controller: true}]
spec: {nodeName: c}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
