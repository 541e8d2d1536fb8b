longhorn-last-replica:
  input: longhorn-last-replica.json
  verdict: blocked
  refuses: [n0]
  allows: [n1]
injector-down:
  input: injector-down.json
  refuses: [n2]
longhorn-no-manager-on-node:
  input: longhorn-no-manager-on-node.json
  verdict: blocked
  refuses: [n0]
  allows: [n2]
longhorn-healthy:
  input: longhorn-healthy.json
  verdict: safe
  allows: [n0, n1, n2]
coredns-both-on-one-node:
  input: coredns-both-on-one-node.json
  refuses: [n0]
  allows: [n1]
  says: "coredns"
coredns-apart:
  input: coredns-apart.json
  verdict: safe
  allows: [n0, n1]
webhook-gates-its-own-pod:
  input: webhook-gates-its-own-pod.json
  verdict: blocked
  refuses: [n0]
  says: "\"name\":\\s*\"kyverno"
cert-manager-webhook-harmless:
  input: cert-manager-webhook-harmless.json
  verdict: safe
  allows: [n0, n1, n2]
webhook-gates-the-control-plane:
  input: webhook-gates-the-control-plane.json
  says: "policy-gate"
openshift-pool-degraded:
  input: openshift-pool-degraded.json
  verdict: blocked
  says: "(?i)degraded"
operator-calls-removed-api:
  input: operator-calls-removed-api.json
  says: "v1beta1"
