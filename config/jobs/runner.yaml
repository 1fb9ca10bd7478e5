# For a pod that runs `ack-batch run --wait`. It can make Jobs and follow them, but change or delete none.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: batch-runner
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: batch-runner
rules:
  - apiGroups: [batch.services.k8s.aws]
    resources: [jobs]
    verbs: [create, get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: batch-runner
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: batch-runner
subjects:
  - kind: ServiceAccount
    name: batch-runner
