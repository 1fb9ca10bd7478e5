# The chart's default install, in the namespace ack-system. See docs/reference/install.md for an overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crd
  - ../crd/common
  - ../rbac
  - ../controller
patches:
  # Deleting a CRD deletes all its objects, so Argo CD must never prune one.
  - target:
      kind: CustomResourceDefinition
    patch: |-
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: any
        annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
