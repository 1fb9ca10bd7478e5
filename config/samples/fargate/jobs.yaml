# Replace the execution role with yours.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobDefinition
metadata:
  name: fargate-hello
spec:
  type: container
  platformCapabilities: [FARGATE]
  parameters:
    who: world
  containerProperties:
    image: busybox:1.37
    command: [echo, Hello, "Ref::who"]
    executionRoleARN: arn:aws:iam::111122223333:role/batch-execution
    resourceRequirements:
      - {type: VCPU, value: "0.25"}
      - {type: MEMORY, value: "512"}
    # A public subnet needs this to pull the image.
    networkConfiguration:
      assignPublicIP: ENABLED
---
# kubectl wait --for=condition=Complete batchjob/fargate-hello --timeout=10m
apiVersion: batch.services.k8s.aws/v1alpha1
kind: Job
metadata:
  name: fargate-hello
spec:
  jobQueueRef: {from: {name: fargate}}
  jobDefinitionRef: {from: {name: fargate-hello}}
  parameters:
    who: Kubernetes
