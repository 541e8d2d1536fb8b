apiVersion: v1
kind: Namespace
metadata:
  name: holdpoint
  labels:
    pod-security.kubernetes.io/enforce: restricted
