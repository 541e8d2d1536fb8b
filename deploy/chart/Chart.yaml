apiVersion: v2
name: holdpoint
description: Tells whether a cluster is safe to upgrade, given its stateful workloads.
type: application
# make dist replaces both.
version: 0.0.0-dev
appVersion: 0.0.0-dev
kubeVersion: ">=1.27.0-0"
keywords: [upgrade, statefulset, prometheus, openshift]
