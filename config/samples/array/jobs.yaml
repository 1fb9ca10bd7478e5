# Replace the execution role with yours.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobDefinition
metadata:
  name: array-shard
spec:
  type: container
  platformCapabilities: [FARGATE]
  retryStrategy:
    attempts: 2
  containerProperties:
    image: busybox:1.37
    command: [sh, -c, 'echo "Shard $AWS_BATCH_JOB_ARRAY_INDEX"']
    executionRoleARN: arn:aws:iam::111122223333:role/batch-execution
    resourceRequirements:
      - {type: VCPU, value: "0.25"}
      - {type: MEMORY, value: "512"}
    # A public subnet needs this to pull the image.
    networkConfiguration:
      assignPublicIP: ENABLED
---
# One object for all the children; status.arrayProperties.statusSummary counts them.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: Job
metadata:
  name: array-shards
spec:
  jobQueueRef: {from: {name: array}}
  jobDefinitionRef: {from: {name: array-shard}}
  arrayProperties:
    size: 10
