# For ACK's ec2 controller: a VPC with one public subnet.
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPC
metadata:
  name: batch
spec:
  cidrBlocks: [10.42.0.0/16]
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: InternetGateway
metadata:
  name: batch
spec:
  vpcRef: {from: {name: batch}}
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: RouteTable
metadata:
  name: batch
spec:
  vpcRef: {from: {name: batch}}
  routes:
    - {destinationCIDRBlock: 0.0.0.0/0, gatewayRef: {from: {name: batch}}}
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: batch
spec:
  vpcRef: {from: {name: batch}}
  cidrBlock: 10.42.0.0/20
  routeTableRefs: [{from: {name: batch}}]
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: batch
spec:
  name: batch-jobs
  description: Batch jobs may call out over HTTPS, and nothing may call in
  vpcRef: {from: {name: batch}}
  egressRules:
    - {ipProtocol: tcp, fromPort: 443, toPort: 443, ipRanges: [{cidrIP: 0.0.0.0/0}]}
