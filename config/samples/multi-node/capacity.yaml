# Replace the subnet, the security group and the instance profile with yours.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: ComputeEnvironment
metadata:
  name: multi-node
spec:
  type: MANAGED
  computeResources:
    type: EC2
    allocationStrategy: BEST_FIT_PROGRESSIVE
    minvCPUs: 0
    maxvCPUs: 64
    instanceTypes: [c6i]
    instanceRole: arn:aws:iam::111122223333:instance-profile/batch-instance
    subnets: [subnet-0123456789abcdef0]
    securityGroupIDs: [sg-0123456789abcdef0]
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobQueue
metadata:
  name: multi-node
spec:
  priority: 10
  computeEnvironmentOrder:
    - order: 1
      computeEnvironmentRef: {from: {name: multi-node}}
