# Replace the execution role with yours.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobDefinition
metadata:
  name: job-chain-step
spec:
  type: container
  platformCapabilities: [FARGATE]
  containerProperties:
    image: busybox:1.37
    command: [echo, "Ref::step"]
    executionRoleARN: arn:aws:iam::111122223333:role/batch-execution
    resourceRequirements:
      - {type: VCPU, value: "0.25"}
      - {type: MEMORY, value: "512"}
    # A public subnet needs this to pull the image.
    networkConfiguration:
      assignPublicIP: ENABLED
---
# Each job is submitted once the one before has an ID. AWS holds it until that one has succeeded.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: Job
metadata:
  name: job-chain-extract
spec:
  jobQueueRef: {from: {name: job-chain}}
  jobDefinitionRef: {from: {name: job-chain-step}}
  parameters: {step: extract}
  arrayProperties: {size: 4}
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: Job
metadata:
  name: job-chain-transform
spec:
  jobQueueRef: {from: {name: job-chain}}
  jobDefinitionRef: {from: {name: job-chain-step}}
  parameters: {step: transform}
  arrayProperties: {size: 4}
  dependsOn:
    # Each child waits only for the child with the same index.
    - jobRef: {from: {name: job-chain-extract}}
      type: N_TO_N
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: Job
metadata:
  name: job-chain-load
spec:
  jobQueueRef: {from: {name: job-chain}}
  jobDefinitionRef: {from: {name: job-chain-step}}
  parameters: {step: load}
  dependsOn:
    - jobRef: {from: {name: job-chain-transform}}
