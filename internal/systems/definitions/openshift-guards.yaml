name: openshift-guards
title: OpenShift's guard pods
testedOn: models

# A guard pod stands for a static pod of the control plane. It has no
# controller, and its operator creates it again when its node is uncordoned.
budgets:
  - namespace: openshift-*
    pods: {selector: app=guard}
    opensOn: control-plane
    until: the control plane is back on every node
    remedy:
      - say: "Wait for that node's update to end, or find out why its static pod is not Ready:"
        run:
          - kubectl -n {namespace} get pods -o wide
