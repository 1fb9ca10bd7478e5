# Makes `kubectl get batchjobs` a live view of the queue `research`, whoever submits to it.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: AdoptionSet
metadata:
  name: research
spec:
  kinds: [Job]
  match:
    jobQueues: [research]
    # Without the last two, a job that starts and ends between two scans is not seen.
    jobStatuses: [SUBMITTED, PENDING, RUNNABLE, STARTING, RUNNING, SUCCEEDED, FAILED]
  intervalSeconds: 30
  template:
    # So that one run's jobs can be selected, if the pipeline gives them this tag.
    labelsFromTags: [pipeline-run]
  ttlSecondsAfterFinished: 3600
