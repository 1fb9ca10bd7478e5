# Written by `make generate`, from crates/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenantpolicies.batch.services.k8s.aws
spec:
  group: batch.services.k8s.aws
  names:
    kind: TenantPolicy
    listKind: TenantPolicyList
    plural: tenantpolicies
    singular: tenantpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.namespaceSelector.names
      name: Namespaces
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: What the namespaces that it selects may do in AWS Batch.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: >-
              What the selected namespaces may do. In a pattern, * is any text and ? is one
              character.
            properties:
              adoptJobsFrom:
                description: >-
                  Patterns for the queues in which jobs that others submitted may be adopted,
                  watched and stopped.
                items:
                  type: string
                type: array
              manage:
                additionalProperties:
                  items:
                    type: string
                  type: array
                description: >-
                  By kind, patterns for the names in AWS that may be created, adopted, changed,
                  deleted and used.
                maxProperties: 9
                type: object
                x-kubernetes-validations:
                - message: >-
                    the keys are ComputeEnvironment, ServiceEnvironment, SchedulingPolicy,
                    ConsumableResource, JobQueue, QuotaShare, JobDefinition; a job goes by its queue, in
                    use.JobQueue or adoptJobsFrom
                  rule: >-
                    self.all(kind, kind in ["ComputeEnvironment", "ServiceEnvironment",
                    "SchedulingPolicy", "ConsumableResource", "JobQueue", "QuotaShare", "JobDefinition"])
              namespaceSelector:
                description: The namespaces that this policy is for.
                minProperties: 1
                properties:
                  labelSelector:
                    description: The labels that a namespace must have.
                    properties:
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that must all be there, with these values.
                        type: object
                    required:
                    - matchLabels
                    type: object
                  names:
                    description: The namespaces' names; an empty list matches all.
                    items:
                      type: string
                    type: array
                type: object
              roles:
                description: >-
                  Patterns for the ARNs of the IAM roles and instance profiles that specs may
                  name.
                items:
                  type: string
                type: array
              use:
                additionalProperties:
                  items:
                    type: string
                  type: array
                description: >-
                  By kind, patterns for the names in AWS that may be submitted to, named in a
                  spec and watched read-only.
                maxProperties: 9
                type: object
                x-kubernetes-validations:
                - message: >-
                    the keys are ComputeEnvironment, ServiceEnvironment, SchedulingPolicy,
                    ConsumableResource, JobQueue, QuotaShare, JobDefinition; a job goes by its queue, in
                    use.JobQueue or adoptJobsFrom
                  rule: >-
                    self.all(kind, kind in ["ComputeEnvironment", "ServiceEnvironment",
                    "SchedulingPolicy", "ConsumableResource", "JobQueue", "QuotaShare", "JobDefinition"])
            required:
            - namespaceSelector
            type: object
          status:
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
