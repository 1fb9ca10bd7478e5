# Replace the subnet, the security group and the instance profile with yours.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: ComputeEnvironment
metadata:
  name: blue-green
  annotations:
    # An edit to what the instances are made of brings a new environment, and ends no job.
    batch.services.k8s.aws/replacement: blue-green
    # Change this to take AWS's latest image.
    batch.services.k8s.aws/refresh: "2027-01-04"
spec:
  computeResources:
    type: EC2
    allocationStrategy: BEST_FIT_PROGRESSIVE
    minvCPUs: 0
    maxvCPUs: 64
    instanceTypes: [m6i]
    instanceRole: arn:aws:iam::111122223333:instance-profile/batch-instance
    subnets: [subnet-0123456789abcdef0]
    securityGroupIDs: [sg-0123456789abcdef0]
    ec2Configuration:
      - imageType: ECS_AL2023
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobQueue
metadata:
  name: blue-green
spec:
  priority: 10
  computeEnvironmentOrder:
    # Only a reference follows the environment to its successor.
    - order: 1
      computeEnvironmentRef: {from: {name: blue-green}}
