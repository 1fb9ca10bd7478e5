# Written by `make generate`, from crates/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: iamroleselectors.services.k8s.aws
spec:
  group: services.k8s.aws
  names:
    kind: IAMRoleSelector
    listKind: IAMRoleSelectorList
    plural: iamroleselectors
    singular: iamroleselector
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.arn
      name: Role
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Chooses the IAM role for the objects that it matches.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A role, and the objects that use it; every part that is given must match.
            properties:
              arn:
                description: The IAM role to assume.
                type: string
                x-kubernetes-validations:
                - message: spec.arn cannot change; make a new selector
                  rule: self == oldSelf
              namespaceSelector:
                description: The namespaces whose objects match.
                properties:
                  labelSelector:
                    description: The labels that a namespace must have.
                    properties:
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that must all be there, with these values.
                        type: object
                    type: object
                  names:
                    description: The namespaces' names; an empty list matches all.
                    items:
                      type: string
                    type: array
                required:
                - names
                type: object
              resourceLabelSelector:
                description: The labels that an object must have.
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be there, with these values.
                    type: object
                type: object
              resourceTypeSelector:
                description: The kinds that match; one entry is enough.
                items:
                  properties:
                    group:
                      description: An API group, or empty for any.
                      type: string
                    kind:
                      description: A kind, or empty for any.
                      type: string
                    version:
                      description: An API version, or empty for any.
                      type: string
                  required:
                  - group
                  - version
                  - kind
                  type: object
                type: array
            required:
            - arn
            type: object
          status:
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
