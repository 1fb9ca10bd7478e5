# Written by `make generate`, from crates/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: quotashares.batch.services.k8s.aws
spec:
  group: batch.services.k8s.aws
  names:
    categories:
    - awsbatch
    kind: QuotaShare
    listKind: QuotaShareList
    plural: quotashares
    singular: quotashare
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.jobQueue
      name: Queue
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.status
      name: Status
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
        description: One team's part of the capacity of an AWS Batch queue for service jobs.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What the quota share should be.
            properties:
              capacityLimits:
                description: The capacity that is the share's own.
                items:
                  properties:
                    capacityUnit:
                      description: Their type, such as ml.m5.large.
                      type: string
                    maxCapacity:
                      description: The number of instances.
                      format: int32
                      type: integer
                  type: object
                type: array
              jobQueue:
                description: The queue, by name or ARN; it cannot change.
                type: string
              jobQueueRef:
                description: A JobQueue object, in place of jobQueue.
                properties:
                  from:
                    description: The object that is meant.
                    properties:
                      name:
                        description: Its name.
                        type: string
                      namespace:
                        description: Its namespace, if not this object's.
                        type: string
                    required:
                    - name
                    type: object
                required:
                - from
                type: object
              name:
                description: The name within the queue, if it is not the object's.
                type: string
              preemptionConfiguration:
                description: Whether the share's jobs may displace each other.
                properties:
                  inSharePreemption:
                    description: >-
                      ENABLED lets a job displace one of lower priority in the same share, and
                      DISABLED does not.
                    type: string
                type: object
              quotaShareName:
                description: "Refused: this is AWS's spelling; write name."
                type: string
                x-kubernetes-validations:
                - message: this is AWS's spelling; write name
                  rule: "false"
              resourceSharingConfiguration:
                description: Whether the share lends idle capacity, and borrows that of others.
                properties:
                  borrowLimit:
                    description: >-
                      The most to borrow, as a percentage of the share's own capacity; -1 for no
                      limit.
                    format: int32
                    type: integer
                  strategy:
                    description: RESERVE, LEND or LEND_AND_BORROW.
                    type: string
                type: object
              state:
                description: ENABLED to accept new jobs, or DISABLED.
                type: string
              tags:
                additionalProperties:
                  type: string
                description: Tags on the share.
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
              jobQueue:
                description: The name of the share's queue.
                type: string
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
              referencedQueue:
                description: The name of the queue that jobQueueRef led to, until the share is bound.
                type: string
              remainingJobs:
                description: The unfinished jobs that deletion is waiting for.
                format: int64
                type: integer
              state:
                description: ENABLED or DISABLED.
                type: string
              status:
                description: CREATING, UPDATING, VALID, INVALID or DELETING.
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
