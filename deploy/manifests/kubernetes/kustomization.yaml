apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - holdpoint.yaml
images:
  # No image is published. Name the one that you built and pushed.
  - name: localhost/holdpoint
    newName: localhost/holdpoint
    newTag: 0.0.0-dev
