apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata:
  name: research
spec:
  aws:
    nameOrID: research
  kubernetes:
    group: batch.services.k8s.aws
    kind: JobQueue
---
# With a name and labels of your choice. The name in AWS need not be a legal one in Kubernetes.
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata:
  name: adopt-clinical-queue
spec:
  aws:
    nameOrID: Clinical_Urgent
  kubernetes:
    group: batch.services.k8s.aws
    kind: JobQueue
    metadata:
      name: clinical
      labels:
        team: clinical-genomics
