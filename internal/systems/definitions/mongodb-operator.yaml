name: mongodb-operator
title: MongoDB (the MongoDB resource)
testedOn: models
cannotSee: [which member is the primary, replication lag, members in other Kubernetes clusters]
like: mongodb-community

resource: {group: mongodb.com, version: v1, kind: MongoDB, plural: mongodb}
members:
  - owner: MongoDB.mongodb.com
# Each shard and the config servers are a StatefulSet. The routers have no claims.
groups:
  - name: replica set
    selector: holdpoint.io/claims
    perStatefulSet: true
    tolerates: minority
    votes: {most: 7}
