name: kubevirt
title: KubeVirt
testedOn: models

budgets:
  - name: kubevirt-disruption-budget-*
    pods: {owner: VirtualMachineInstance.kubevirt.io}
    opensOn: migration
    until: KubeVirt has migrated the virtual machine
    cannotSee: whether the machine can be migrated live
    remedy:
      - say: "Check that the machine is LiveMigratable, and that another node suits it:"
        run:
          - kubectl -n {namespace} get virtualmachineinstance {name} -o wide

protectedBy:
  - what: the eviction webhook, which migrates the virtual machine
    pods: {owner: VirtualMachineInstance.kubevirt.io}
