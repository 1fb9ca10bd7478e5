# Generated from the Helm chart by `make generate`. Do not edit.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "ack-batch-controller"
  namespace: "ack-system"
  labels:
    app.kubernetes.io/name: "ack-batch"
    app.kubernetes.io/instance: "ack-batch"
    app.kubernetes.io/version: "0.1.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ack-batch.ack-system-tenants
  labels:
    app.kubernetes.io/instance: ack-batch
    app.kubernetes.io/name: ack-batch
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [services.k8s.aws]
    resources: [iamroleselectors]
    verbs: [get, list, watch]
  - apiGroups: [batch.services.k8s.aws]
    resources: [tenantpolicies]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ack-batch.ack-system-objects
  labels:
    app.kubernetes.io/instance: ack-batch
    app.kubernetes.io/name: ack-batch
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [batch.services.k8s.aws]
    resources: [computeenvironments, consumableresources, jobdefinitions, jobqueues, jobs, quotashares, schedulingpolicies, serviceenvironments, servicejobs]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [batch.services.k8s.aws]
    resources: [computeenvironments/status, consumableresources/status, jobdefinitions/status, jobqueues/status, jobs/status, quotashares/status, schedulingpolicies/status, serviceenvironments/status, servicejobs/status]
    verbs: [patch, update]
  - apiGroups: [batch.services.k8s.aws]
    resources: [adoptionsets]
    verbs: [get, list, watch]
  - apiGroups: [batch.services.k8s.aws]
    resources: [adoptionsets/status]
    verbs: [patch, update]
  - apiGroups: [batch.services.k8s.aws]
    resources: [jobs, servicejobs]
    verbs: [delete]
  - apiGroups: [services.k8s.aws]
    resources: [adoptedresources]
    verbs: [get, list, watch]
  - apiGroups: [services.k8s.aws]
    resources: [adoptedresources/status]
    verbs: [patch, update]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ack-batch.ack-system-tenants
  labels:
    app.kubernetes.io/name: "ack-batch"
    app.kubernetes.io/instance: "ack-batch"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ack-batch.ack-system-tenants
subjects:
  - kind: ServiceAccount
    name: "ack-batch-controller"
    namespace: "ack-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ack-batch.ack-system-objects
  labels:
    app.kubernetes.io/name: "ack-batch"
    app.kubernetes.io/instance: "ack-batch"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ack-batch.ack-system-objects
subjects:
  - kind: ServiceAccount
    name: "ack-batch-controller"
    namespace: "ack-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ack-batch.ack-system-accounts
  namespace: "ack-system"
  labels:
    app.kubernetes.io/instance: ack-batch
    app.kubernetes.io/name: ack-batch
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [ack-role-account-map]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ack-batch.ack-system-accounts
  namespace: "ack-system"
  labels:
    app.kubernetes.io/name: "ack-batch"
    app.kubernetes.io/instance: "ack-batch"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: ack-batch.ack-system-accounts
subjects:
  - kind: ServiceAccount
    name: "ack-batch-controller"
    namespace: "ack-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ack-batch.ack-system-reader
  labels:
    app.kubernetes.io/instance: ack-batch
    app.kubernetes.io/name: ack-batch
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [batch.services.k8s.aws]
    resources: [adoptionsets, computeenvironments, consumableresources, jobdefinitions, jobqueues, jobs, quotashares, schedulingpolicies, serviceenvironments, servicejobs]
    verbs: [get, list, watch]
  - apiGroups: [services.k8s.aws]
    resources: [adoptedresources]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ack-batch.ack-system-writer
  labels:
    app.kubernetes.io/instance: ack-batch
    app.kubernetes.io/name: ack-batch
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [batch.services.k8s.aws]
    resources: [adoptionsets, computeenvironments, consumableresources, jobdefinitions, jobqueues, jobs, quotashares, schedulingpolicies, serviceenvironments, servicejobs]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [services.k8s.aws]
    resources: [adoptedresources]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
