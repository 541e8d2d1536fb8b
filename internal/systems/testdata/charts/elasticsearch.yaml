- name: a master may share a node with any other role
  recommended: name=elasticsearch,instance=r
  sets:
    - {name: r-master, nodes: [a, b, c], recommended: component=master}
    - {name: r-data, nodes: [a, b, d, d], recommended: component=data}
    - {name: r-coordinating, nodes: [a, b], recommended: component=coordinating-only, claim: none}
    - {name: r-ingest, nodes: [a, b], recommended: component=ingest, claim: none}
  want:
    workloads:
      - "Workload/r (elasticsearch): [the masters 3 minority] [the data nodes 4 1] [StatefulSet r-coordinating 2 all-but-one] [StatefulSet r-ingest 2 all-but-one]"
    refused: [d]

- name: Elastic's chart, in which two data nodes do not vote
  sets:
    - {name: elasticsearch-master, nodes: [a, a, b], labels: "chart=elasticsearch,app=elasticsearch-master,release=m"}
    - {name: elasticsearch-data, nodes: [c, d], labels: "chart=elasticsearch,app=elasticsearch-data,release=d"}
  want:
    workloads:
      - "StatefulSet/elasticsearch-data (elasticsearch): [2 1]"
      - "StatefulSet/elasticsearch-master (elasticsearch): [the masters 3 minority] [the data nodes 3 1]"
    refused: [a]

- name: OpenSearch's chart
  recommended: name=opensearch,instance=r
  sets:
    - {name: opensearch-cluster-master, nodes: [a, b, c], recommended: component=opensearch-cluster-master}
  want:
    workloads:
      - "StatefulSet/opensearch-cluster-master (elasticsearch): [the masters 3 minority] [the data nodes 3 1]"
    refused: []

- name: a set for each zone, of which one is down
  recommended: name=elasticsearch,instance=r
  sets:
    - {name: r-a, nodes: [a]}
    - {name: r-b, nodes: [b]}
    - {name: r-c, nodes: [c]}
  unready: [r-a-0]
  want:
    workloads:
      - "Workload/r (elasticsearch): [the masters 3 minority] [the data nodes 3 1]"
    refused: [b, c]

- name: old labels
  sets:
    - {name: r-master, nodes: [a, b, c], labels: "app=elasticsearch,release=r,component=master"}
    - {name: r-data, nodes: [a, b], labels: "app=elasticsearch,release=r,component=data"}
  want:
    workloads:
      - "Workload/r (elasticsearch): [the masters 3 minority] [the data nodes 2 1]"
    refused: []
