name: mysql
title: MySQL and MariaDB
installedBy: chart
testedOn: chart
cannotSee: [whether a Ready replica is replicating]

members:
  - selector: app.kubernetes.io/name in (mysql,mariadb),app.kubernetes.io/component in (primary,secondary)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  # A subchart's alias replaces the name, but not this label.
  - selector: app.kubernetes.io/part-of in (mysql,mariadb),app.kubernetes.io/component in (primary,secondary)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]
  - selector: app in (mysql,mariadb),release,component in (master,slave)
    instance: [release, app]

groups:
  - name: servers
    selector: app.kubernetes.io/component
    primary: app.kubernetes.io/component=primary
    fixedPrimary: true
  - name: servers
    selector: "!app.kubernetes.io/component"
    primary: component=master
    fixedPrimary: true

# An empty replica only replays the binary logs that the primary still has.
claims:
  replace:
    - say: Cordon the node of pod {pod}. If it is not the primary, restore a backup of the primary to a new volume, and replicate from there.

readyBeforeCaughtUp: true
