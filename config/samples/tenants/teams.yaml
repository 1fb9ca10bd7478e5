# Two teams in one account. Each policy comes before its namespace, so that none is ever free.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: TenantPolicy
metadata:
  name: onco
spec:
  namespaceSelector: {names: [onco]}
  manage:
    JobDefinition: ["onco-*"]
  use:
    JobQueue: ["onco-*", shared]
  adoptJobsFrom: ["onco-*"]
  roles: ["arn:aws:iam::*:role/onco/*"]
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: TenantPolicy
metadata:
  name: render
spec:
  namespaceSelector: {names: [render]}
  manage:
    JobDefinition: ["render-*"]
  use:
    JobQueue: [shared]
  roles: ["arn:aws:iam::*:role/render/*"]
---
apiVersion: v1
kind: Namespace
metadata:
  name: onco
---
apiVersion: v1
kind: Namespace
metadata:
  name: render
