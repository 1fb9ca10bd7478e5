# Written by `make generate`, from crates/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: jobqueues.batch.services.k8s.aws
spec:
  group: batch.services.k8s.aws
  names:
    categories:
    - awsbatch
    kind: JobQueue
    listKind: JobQueueList
    plural: jobqueues
    singular: jobqueue
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.priority
      name: Priority
      type: integer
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
        description: A queue in which AWS Batch jobs wait for capacity.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What the job queue should be.
            properties:
              computeEnvironmentOrder:
                description: The compute environments that run the queue's jobs.
                items:
                  properties:
                    computeEnvironment:
                      description: The environment, by name or ARN.
                      type: string
                    computeEnvironmentRef:
                      description: A ComputeEnvironment object, in place of computeEnvironment.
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
                    order:
                      description: The lowest number is tried first.
                      format: int32
                      type: integer
                  type: object
                type: array
              jobQueueName:
                description: "Refused: this is AWS's spelling; write name."
                type: string
                x-kubernetes-validations:
                - message: this is AWS's spelling; write name
                  rule: "false"
              jobQueueType:
                description: ECS, ECS_FARGATE, ECS_MANAGED_INSTANCES, EKS or SAGEMAKER_TRAINING.
                type: string
              jobStateTimeLimitActions:
                description: What to do with jobs that are stuck at the head of the queue.
                items:
                  properties:
                    action:
                      description: CANCEL or TERMINATE.
                      type: string
                    maxTimeSeconds:
                      description: The seconds that a job may stay stuck.
                      format: int32
                      type: integer
                    reason:
                      description: The cause of the wait that this rule is for.
                      type: string
                    state:
                      description: The job state to watch, such as RUNNABLE.
                      type: string
                  type: object
                type: array
              name:
                description: The name in AWS, if it is not the object's.
                type: string
              priority:
                description: Among queues that share an environment, the highest number goes first.
                format: int32
                type: integer
              schedulingPolicyARN:
                description: The policy that schedules the queue; without one it is first in, first out.
                type: string
              schedulingPolicyArn:
                description: "Refused: this is AWS's spelling; write schedulingPolicyARN."
                type: string
                x-kubernetes-validations:
                - message: this is AWS's spelling; write schedulingPolicyARN
                  rule: "false"
              schedulingPolicyRef:
                description: A SchedulingPolicy object, in place of schedulingPolicyARN.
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
              serviceEnvironmentOrder:
                description: The service environments that run the queue's service jobs.
                items:
                  properties:
                    order:
                      description: The lowest number is tried first.
                      format: int32
                      type: integer
                    serviceEnvironment:
                      description: The environment, by name or ARN.
                      type: string
                    serviceEnvironmentRef:
                      description: A ServiceEnvironment object, in place of serviceEnvironment.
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
                  type: object
                type: array
              state:
                description: ENABLED to accept new jobs, or DISABLED.
                type: string
              tags:
                additionalProperties:
                  type: string
                description: Tags on the queue.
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
              statusReason:
                description: AWS's explanation of the status.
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
