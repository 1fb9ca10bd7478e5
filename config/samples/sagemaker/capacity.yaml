apiVersion: batch.services.k8s.aws/v1alpha1
kind: ServiceEnvironment
metadata:
  name: sagemaker
spec:
  serviceEnvironmentType: SAGEMAKER_TRAINING
  capacityLimits:
    - {capacityUnit: ml.m5.large, maxCapacity: 10}
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: SchedulingPolicy
metadata:
  name: sagemaker
spec:
  quotaSharePolicy:
    idleResourceAssignmentStrategy: FIFO
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobQueue
metadata:
  name: sagemaker
spec:
  jobQueueType: SAGEMAKER_TRAINING
  priority: 10
  serviceEnvironmentOrder:
    - order: 1
      serviceEnvironmentRef: {from: {name: sagemaker}}
  schedulingPolicyRef: {from: {name: sagemaker}}
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: QuotaShare
metadata:
  name: vision
spec:
  jobQueueRef: {from: {name: sagemaker}}
  capacityLimits:
    - {capacityUnit: ml.m5.large, maxCapacity: 4}
  # Up to half as much again, while other shares leave it idle.
  resourceSharingConfiguration: {strategy: LEND_AND_BORROW, borrowLimit: 50}
  preemptionConfiguration: {inSharePreemption: DISABLED}
