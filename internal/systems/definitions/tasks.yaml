name: tasks
title: Jobs, Argo Workflows, Tekton and Spark
testedOn: models

# Tasks are known by their controller, since virtual machines and some databases
# also run in pods that are never restarted.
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
