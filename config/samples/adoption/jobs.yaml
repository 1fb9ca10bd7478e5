# A job by its name and queue. Its ID or ARN works too, and needs no queue.
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata:
  name: align-na12878
spec:
  aws:
    nameOrID: align-na12878
    additionalKeys:
      jobQueue: research
  kubernetes:
    group: batch.services.k8s.aws
    kind: Job
---
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata:
  name: align-na24385
spec:
  aws:
    nameOrID: align-na24385
    additionalKeys:
      jobQueue: research
  kubernetes:
    group: batch.services.k8s.aws
    kind: Job
---
# An array job, with one child for each chromosome.
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata:
  name: call-na12878
spec:
  aws:
    nameOrID: call-na12878
    additionalKeys:
      jobQueue: research
  kubernetes:
    group: batch.services.k8s.aws
    kind: Job
---
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata:
  name: report-run-0412
spec:
  aws:
    nameOrID: report-run-0412
    additionalKeys:
      jobQueue: Clinical_Urgent
  kubernetes:
    group: batch.services.k8s.aws
    kind: Job
