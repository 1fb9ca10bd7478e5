# Written by `make generate`, from crates/api.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - services.k8s.aws_adoptedresources.yaml
  - services.k8s.aws_iamroleselectors.yaml
