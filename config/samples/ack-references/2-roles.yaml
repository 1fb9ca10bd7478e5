# For ACK's iam controller: the role that starts a job, and the one that the job acts as.
apiVersion: iam.services.k8s.aws/v1alpha1
kind: Role
metadata:
  name: batch-execution
spec:
  name: batch-execution
  policies: [arn:aws:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy]
  assumeRolePolicyDocument: |
    {"Version": "2012-10-17", "Statement": [
      {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ecs-tasks.amazonaws.com"}}]}
---
apiVersion: iam.services.k8s.aws/v1alpha1
kind: Role
metadata:
  name: batch-job
spec:
  name: batch-job
  assumeRolePolicyDocument: |
    {"Version": "2012-10-17", "Statement": [
      {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ecs-tasks.amazonaws.com"}}]}
