name: rook
title: Rook Ceph
testedOn: models

budgets:
  - name: rook-ceph-osd
    opensOn: first-eviction
    until: Rook sees an OSD go down, and frees the rest of its failure domain
  - name: rook-ceph-osd-*
    opensOn: other-domain
    until: every OSD of the other failure domains is up and Ceph recovers, which Rook waits for
    remedy:
      - say: "Bring every OSD up, and wait until the placement groups are clean. Do not delete the PodDisruptionBudget:"
        run:
          - kubectl -n {namespace} get pods -l app=rook-ceph-osd -o wide
          - kubectl -n {namespace} get cephcluster
