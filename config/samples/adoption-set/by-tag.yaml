# Counts what has the tag. Remove dryRun to bring it in, read-only.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: AdoptionSet
metadata:
  name: genomics
spec:
  kinds: [ComputeEnvironment, SchedulingPolicy, JobQueue, JobDefinition]
  match:
    tags: {team: genomics}
  template:
    labels: {team: genomics}
  dryRun: true
