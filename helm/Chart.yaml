apiVersion: v2
name: ack-batch
description: Adopts and manages AWS Batch from Kubernetes, in the style of AWS Controllers for Kubernetes
type: application
version: 0.1.0
appVersion: "0.1.0"
keywords:
  - aws
  - batch
  - ack
  - gitops
