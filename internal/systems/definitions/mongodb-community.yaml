name: mongodb-community
title: MongoDB (Community operator)
testedOn: models
cannotSee: [which member is the primary, replication lag]

resource: {group: mongodbcommunity.mongodb.com, version: v1, kind: MongoDBCommunity, plural: mongodbcommunity}
# The operator creates no PodDisruptionBudget. Arbiters are in a second
# StatefulSet of the same owner, and vote with the others.
members:
  - owner: MongoDBCommunity.mongodbcommunity.mongodb.com

groups:
  - name: members
    tolerates: minority
    votes: {most: 7}

# It sets OnDelete exactly while it changes the version.
rolls: operator
states:
  - state: failed
    when: [{path: .status.phase, in: [Failed]}]
    message: The operator cannot reconcile the deployment.
    detail: [.status.message]
  - state: progressing
    when: [{path: .status.phase, in: [Pending, Reconciling]}]
    message: The operator has not brought the deployment to the state that its spec asks for.
    detail: [.status.message]

probesOf: mongodb
