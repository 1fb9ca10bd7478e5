# No ID or ARN is pasted here. It needs the chart's rbac.ackReferences=true.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: ComputeEnvironment
metadata:
  name: from-scratch
spec:
  computeResources:
    type: FARGATE
    maxvCPUs: 16
    subnetRefs: [{from: {name: batch}}]
    securityGroupRefs: [{from: {name: batch}}]
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobQueue
metadata:
  name: from-scratch
spec:
  priority: 10
  computeEnvironmentOrder:
    - order: 1
      computeEnvironmentRef: {from: {name: from-scratch}}
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobDefinition
metadata:
  name: from-scratch
spec:
  platformCapabilities: [FARGATE]
  containerProperties:
    image: busybox:1.37
    command: [echo, All of this came from one apply]
    executionRoleRef: {from: {name: batch-execution}}
    jobRoleRef: {from: {name: batch-job}}
    resourceRequirements:
      - {type: VCPU, value: "0.25"}
      - {type: MEMORY, value: "512"}
    networkConfiguration: {assignPublicIP: ENABLED}
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: Job
metadata:
  name: from-scratch
spec:
  jobQueueRef: {from: {name: from-scratch}}
  jobDefinitionRef: {from: {name: from-scratch}}
