# Written by `make generate`, from crates/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: schedulingpolicies.batch.services.k8s.aws
spec:
  group: batch.services.k8s.aws
  names:
    categories:
    - awsbatch
    kind: SchedulingPolicy
    listKind: SchedulingPolicyList
    plural: schedulingpolicies
    singular: schedulingpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.policyType
      name: Type
      type: string
    - jsonPath: .status.conditions[?(@.type=="ACK.ResourceSynced")].status
      name: Synced
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.ackResourceMetadata.arn
      name: ARN
      priority: 1
      type: string
    - jsonPath: .status.mode
      name: Mode
      type: string
    - jsonPath: .status.drifted
      name: Drifted
      type: boolean
    - jsonPath: .status.ackResourceMetadata.region
      name: Region
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: How an AWS Batch queue divides its capacity.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What the scheduling policy should be.
            properties:
              fairsharePolicy:
                description: Divides capacity among share identifiers.
                properties:
                  computeReservation:
                    description: Holds capacity back for shares that have no jobs yet, from 0 to 99.
                    format: int32
                    type: integer
                  shareDecaySeconds:
                    description: The seconds for which past use counts against a share.
                    format: int32
                    type: integer
                  shareDistribution:
                    description: The weight of each share.
                    items:
                      properties:
                        shareIdentifier:
                          description: A share identifier, or a prefix that ends in *.
                          type: string
                        weightFactor:
                          description: A lower number gets more capacity; the default is 1.
                          format: double
                          type: number
                      type: object
                    type: array
                type: object
              name:
                description: The name in AWS, if it is not the object's.
                type: string
              quotaSharePolicy:
                description: Divides capacity among quota shares.
                properties:
                  idleResourceAssignmentStrategy:
                    description: Who gets idle capacity, such as FIFO.
                    type: string
                type: object
              tags:
                additionalProperties:
                  type: string
                description: Tags on the policy.
                type: object
            type: object
          status:
            default:
              observedGeneration: -1
            description: What AWS reports, and what the controller has to remember.
            properties:
              ackResourceMetadata:
                description: Where the resource is.
                properties:
                  arn:
                    description: The resource's ARN.
                    type: string
                  ownerAccountID:
                    description: The account that holds the resource.
                    type: string
                  region:
                    description: The region that holds the resource.
                    type: string
                required:
                - ownerAccountID
                - region
                type: object
              adopted:
                description: Whether the resource was there before this object.
                type: boolean
              conditions:
                description: The object's health, and what to do about it.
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
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              drifted:
                description: >-
                  Whether AWS was changed behind the object, or differs from one that may not
                  update it.
                type: boolean
              excluded:
                description: Whether the resource that the object names was found not to be its to manage.
                type: boolean
              filledIn:
                description: Whether the spec may have come from AWS, so that a replace clears no field.
                type: boolean
              mode:
                description: ReadOnly if the object may not write to AWS, and otherwise Managed.
                type: string
              name:
                description: The resource's name in AWS.
                type: string
              observedGeneration:
                default: -1
                description: The generation of the object that this status is about.
                format: int64
                type: integer
              ownedFields:
                description: >-
                  The fields that AWS has accepted from the spec, so that removing one clears it
                  in AWS.
                items:
                  type: string
                type: array
              policyType:
                description: FAIR_SHARE or QUOTA_SHARE.
                type: string
              syncState:
                description: "What the last reconcile found: Synced, SyncedWithAdvisory, Refused, Waiting, Denied or Pending."
                type: string
              syncedValues:
                description: >-
                  A digest of each value of the spec that AWS has shown, to tell drift from an
                  edit.
                type: string
              unconfirmedWrite:
                description: The last write to AWS, until AWS shows its effect.
                properties:
                  at:
                    description: When it was made.
                    type: string
                  fields:
                    additionalProperties:
                      type: string
                    description: A digest of the value that was sent for each field.
                    type: object
                required:
                - at
                type: object
              writerOf:
                description: The name or ID of the resource whose one writer this object is.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: spec.name cannot change, because AWS cannot rename; make a new object
          rule: "(has(oldSelf.spec) && has(oldSelf.spec.name)) ? ((has(self.spec) && has(self.spec.name)) ? self.spec.name : self.metadata.name) == oldSelf.spec.name : !(has(self.spec) && has(self.spec.name)) || !(has(oldSelf.status) && has(oldSelf.status.name)) || self.spec.name == oldSelf.status.name"
    served: true
    storage: true
    subresources:
      status: {}
