# A bare name means the highest ACTIVE revision.
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata:
  name: align-reads
spec:
  aws:
    nameOrID: align-reads
  kubernetes:
    group: batch.services.k8s.aws
    kind: JobDefinition
---
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata:
  name: call-variants
spec:
  aws:
    nameOrID: call-variants
  kubernetes:
    group: batch.services.k8s.aws
    kind: JobDefinition
---
# One particular revision.
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata:
  name: quality-report
spec:
  aws:
    nameOrID: quality-report:1
  kubernetes:
    group: batch.services.k8s.aws
    kind: JobDefinition
