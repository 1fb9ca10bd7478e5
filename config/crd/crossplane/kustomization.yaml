# Written by `make generate`, from crates/api.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - batch.aws.crossplane.io_jobs.yaml
