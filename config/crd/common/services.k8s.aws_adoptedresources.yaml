# Written by `make generate`, from crates/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: adoptedresources.services.k8s.aws
spec:
  group: services.k8s.aws
  names:
    kind: AdoptedResource
    listKind: AdoptedResourceList
    plural: adoptedresources
    singular: adoptedresource
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.kubernetes.kind
      name: Kind
      type: string
    - jsonPath: .status.conditions[?(@.type=="ACK.Adopted")].status
      name: Adopted
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A request to make an object for an AWS resource that exists.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What to find in AWS, and what to make of it.
            properties:
              aws:
                description: The resource to find.
                properties:
                  additionalKeys:
                    additionalProperties:
                      type: string
                    description: What else it takes to tell the resource from others.
                    type: object
                  arn:
                    description: The resource's ARN.
                    type: string
                  nameOrID:
                    description: The resource's name or ID.
                    type: string
                type: object
              kubernetes:
                description: The object to make.
                properties:
                  group:
                    description: The object's API group, such as batch.services.k8s.aws.
                    type: string
                  kind:
                    description: The object's kind, such as JobQueue.
                    type: string
                  metadata:
                    description: The object's metadata.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: The object's annotations.
                        type: object
                      generateName:
                        description: A prefix from which to make the name.
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: The object's labels.
                        type: object
                      name:
                        description: The object's name, if not this request's.
                        type: string
                      namespace:
                        description: The object's namespace, if not this request's.
                        type: string
                      ownerReferences:
                        description: The objects whose deletion deletes this one.
                        items:
                          properties:
                            apiVersion:
                              description: The owner's group and version.
                              type: string
                            blockOwnerDeletion:
                              description: Whether foreground deletion of the owner waits for the object.
                              type: boolean
                            controller:
                              description: Whether the owner manages the object.
                              type: boolean
                            kind:
                              description: The owner's kind.
                              type: string
                            name:
                              description: The owner's name.
                              type: string
                            uid:
                              description: The owner's UID.
                              type: string
                          required:
                          - apiVersion
                          - kind
                          - name
                          - uid
                          type: object
                          x-kubernetes-map-type: atomic
                        type: array
                    type: object
                required:
                - group
                - kind
                type: object
            required:
            - aws
            - kubernetes
            type: object
          status:
            description: How the request went.
            properties:
              conditions:
                description: The result, or what stands in its way.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in full, and the way out.
                      type: string
                    reason:
                      description: The cause, as one fixed word.
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
            required:
            - conditions
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
