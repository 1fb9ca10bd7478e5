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
  ttlSecondsAfterFinished: 3600
