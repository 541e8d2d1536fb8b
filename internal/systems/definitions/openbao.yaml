name: openbao
title: OpenBao
installedBy: chart
testedOn: chart
cannotSee: [servers that do not vote]

members:
  - selector: app.kubernetes.io/name=openbao,app.kubernetes.io/component notin (injector,csi-provider)
    instance: [app.kubernetes.io/instance, app.kubernetes.io/name]

groups:
  # Servers vote only with integrated storage, which needs a volume for the data.
  - name: servers
    selector: claims.holdpoint.io/data
    or: ["holdpoint.io/claims,!claims.holdpoint.io/audit"]
    tolerates: minority
    primary: openbao-active=true
  - name: servers on external storage
    selector: "!holdpoint.io/claims"
    or: ["claims.holdpoint.io/audit,!claims.holdpoint.io/data"]
    primary: openbao-active=true

# Readiness probes are often told to pass a sealed server, so that it can be reached and unsealed.
down:
  - selector: openbao-sealed=true
    why: it is sealed
    remedy: &unseal
      - say: "Unseal it:"
        run:
          - kubectl -n {namespace} exec -it {pod} -- bao operator unseal
unseal: *unseal

claims:
  replace:
    - say: Cordon the node of pod {pod}. Remove the server with bao operator raft remove-peer, give it an empty volume, and then join and unseal it.
