# Written by `make generate`, from crates/api.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - batch.services.k8s.aws_computeenvironments.yaml
  - batch.services.k8s.aws_serviceenvironments.yaml
  - batch.services.k8s.aws_schedulingpolicies.yaml
  - batch.services.k8s.aws_consumableresources.yaml
  - batch.services.k8s.aws_jobqueues.yaml
  - batch.services.k8s.aws_quotashares.yaml
  - batch.services.k8s.aws_jobdefinitions.yaml
  - batch.services.k8s.aws_jobs.yaml
  - batch.services.k8s.aws_servicejobs.yaml
  - batch.services.k8s.aws_adoptionsets.yaml
  - batch.services.k8s.aws_tenantpolicies.yaml
