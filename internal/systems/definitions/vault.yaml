name: vault
title: Vault
installedBy: chart
testedOn: models

members:
  - selector: app.kubernetes.io/name in (vault,openbao)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  - name: members
    tolerates: minority
