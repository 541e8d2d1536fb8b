name: kubevirt
title: KubeVirt
testedOn: models

relatedResources:
  - group: kubevirt.io
    version: v1
    kind: VirtualMachineInstance
    plural: virtualmachineinstances
    hook: kubevirt-instance
    keep:
      - .spec.evictionStrategy
      - .status.conditions[*].type
      - .status.conditions[*].status
      - .status.conditions[*].reason
  - group: kubevirt.io
    version: v1
    kind: KubeVirt
    plural: kubevirts
    hook: kubevirt-settings
    keep: [.spec.configuration.evictionStrategy]

# From 1.6 there is no budget, and a webhook alone holds the pod. The remedy is
# the same. With the VirtualMachineInstance in the input, nothing is unseen.
budgets:
  - name: kubevirt-disruption-budget-*
    pods: {owner: VirtualMachineInstance.kubevirt.io}
    opensOn: migration
    until: KubeVirt has migrated the virtual machine
    cannotSee: whether the machine can be migrated live
    remedy:
      - say: "Check that the machine is LiveMigratable, which needs ReadWriteMany disks and no host devices, and that another node suits it:"
        run:
          - kubectl -n {namespace} get virtualmachineinstance {name} -o wide
      - say: If it cannot migrate, stop it for the upgrade, or accept a restart with evictionStrategy LiveMigrateIfPossible.

protectedBy:
  - what: the eviction webhook, which migrates the virtual machine
    pods: {owner: VirtualMachineInstance.kubevirt.io}

unguarded:
  why: KubeVirt answers an eviction by migrating the virtual machine
  pods: {owner: VirtualMachineInstance.kubevirt.io}
