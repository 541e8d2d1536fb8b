# Three voters and no PodDisruptionBudget: holdpoint lint -f docs/unbudgeted.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: etcd}
spec:
  replicas: 3
  selector: {matchLabels: {app: etcd}}
  template:
    metadata: {labels: {app: etcd}}
    spec:
      containers:
        - {name: etcd, image: etcd, readinessProbe: {httpGet: {path: /readyz, port: 2379}}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
