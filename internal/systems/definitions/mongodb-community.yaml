name: mongodb-community
title: MongoDB (Community operator)
testedOn: models
cannotSee: [which member is the primary, replication lag]

# The operator creates no PodDisruptionBudget. Arbiters are in a second
# StatefulSet of the same owner, and vote with the others.
members:
  - owner: MongoDBCommunity.mongodbcommunity.mongodb.com

groups:
  - name: members
    tolerates: minority
