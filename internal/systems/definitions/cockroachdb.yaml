name: cockroachdb
title: CockroachDB
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (cockroachdb)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: members
    tolerates: minority
