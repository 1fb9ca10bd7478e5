# Replace the subnet, the security group and the instance profile with yours.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: ComputeEnvironment
metadata:
  name: ec2-spot
spec:
  type: MANAGED
  computeResources:
    type: SPOT
    # Under the default, BEST_FIT, AWS refuses most later edits.
    allocationStrategy: SPOT_PRICE_CAPACITY_OPTIMIZED
    minvCPUs: 0
    maxvCPUs: 256
    instanceTypes: [c6i, m6i, r6i]
    instanceRole: arn:aws:iam::111122223333:instance-profile/batch-instance
    subnets: [subnet-0123456789abcdef0]
    securityGroupIDs: [sg-0123456789abcdef0]
    # On the instances; spec.tags are on the environment itself.
    tags:
      team: rendering
  # When an edit replaces the instances, running jobs get two hours to finish.
  updatePolicy:
    terminateJobsOnUpdate: false
    jobExecutionTimeoutMinutes: 120
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobQueue
metadata:
  name: ec2-spot
spec:
  priority: 10
  computeEnvironmentOrder:
    - order: 1
      computeEnvironmentRef: {from: {name: ec2-spot}}
  # Cancels a job that no instance can fit, so that it does not hold up the rest.
  jobStateTimeLimitActions:
    - reason: MISCONFIGURATION:JOB_RESOURCE_REQUIREMENT
      state: RUNNABLE
      maxTimeSeconds: 1800
      action: CANCEL
