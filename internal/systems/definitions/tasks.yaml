name: tasks
title: Tasks (Jobs, Argo Workflows, Tekton, Spark, Airflow and others)
testedOn: models

# Tasks are known by their controller or their labels, since virtual machines and
# some databases also run in pods that are never restarted. A task is not stateful,
# whatever it mounts.
budgets:
  - pods: {owner: Job.batch}
    opensOn: completion
    until: &until the task has ended
    cannotSee: &cannotSee how long the task has left to run
    remedy: &remedy
      - say: "Let the task end before the drain, or allow the drain that long:"
        run:
          - kubectl -n {namespace} get pod {pod}
  - pods: {owner: Job.batch.volcano.sh}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {owner: Workflow.argoproj.io}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {owner: TaskRun.tekton.dev}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {owner: SparkApplication.sparkoperator.k8s.io}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {owner: PyTorchJob.kubeflow.org}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {owner: TFJob.kubeflow.org}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {owner: MPIJob.kubeflow.org}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {owner: DataUpload.velero.io}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {owner: DataDownload.velero.io}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {selector: "spark-role in (driver,executor)"}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {selector: airflow-worker}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {selector: kubernetes_pod_operator=True}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {selector: jenkins=slave}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
  - pods: {selector: app=containerized-data-importer}
    opensOn: completion
    until: *until
    cannotSee: *cannotSee
    remedy: *remedy
