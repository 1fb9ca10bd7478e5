# Replace the execution role with yours.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobDefinition
metadata:
  name: fair-share-work
spec:
  type: container
  platformCapabilities: [FARGATE]
  schedulingPriority: 10
  containerProperties:
    image: busybox:1.37
    command: [sleep, "30"]
    executionRoleARN: arn:aws:iam::111122223333:role/batch-execution
    resourceRequirements:
      - {type: VCPU, value: "0.25"}
      - {type: MEMORY, value: "512"}
    # A public subnet needs this to pull the image.
    networkConfiguration:
      assignPublicIP: ENABLED
---
# Every job on a fair-share queue names its share.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: Job
metadata:
  name: fair-share-production
spec:
  jobQueueRef: {from: {name: fair-share}}
  jobDefinitionRef: {from: {name: fair-share-work}}
  shareIdentifier: production
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: Job
metadata:
  name: fair-share-research
spec:
  jobQueueRef: {from: {name: fair-share}}
  jobDefinitionRef: {from: {name: fair-share-work}}
  shareIdentifier: researchGenomics
  # Goes before the other jobs of its share.
  schedulingPriorityOverride: 50
