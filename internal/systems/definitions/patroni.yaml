name: patroni
title: PostgreSQL (Patroni)
installedBy: chart
testedOn: models
cannotSee: [whether a Ready replica has caught up]

members:
  - selector: application=patroni,cluster-name
    instance: [cluster-name]
  - selector: app.kubernetes.io/name=patroni
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app=patroni,release
    instance: [release]

groups:
  - name: members
    primary: role in (master,primary)

# Patroni gives an empty replica a new copy of the primary.
claims:
  droppable: true
