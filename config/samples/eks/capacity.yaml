# Replace the cluster, the subnet, the security group and the instance profile with yours.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: ComputeEnvironment
metadata:
  name: eks
spec:
  type: MANAGED
  # The cluster that runs the jobs need not be the one that runs this controller.
  # Its namespace must exist, and Batch must have access to it.
  eksConfiguration:
    eksClusterARN: arn:aws:eks:us-west-2:111122223333:cluster/compute
    kubernetesNamespace: batch-jobs
  computeResources:
    type: EC2
    allocationStrategy: BEST_FIT_PROGRESSIVE
    minvCPUs: 0
    maxvCPUs: 64
    instanceTypes: [m6i]
    instanceRole: arn:aws:iam::111122223333:instance-profile/batch-instance
    subnets: [subnet-0123456789abcdef0]
    securityGroupIDs: [sg-0123456789abcdef0]
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobQueue
metadata:
  name: eks
spec:
  priority: 10
  computeEnvironmentOrder:
    - order: 1
      computeEnvironmentRef: {from: {name: eks}}
