# Written by `make generate`, from crates/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicejobs.batch.services.k8s.aws
spec:
  group: batch.services.k8s.aws
  names:
    categories:
    - awsbatch
    kind: ServiceJob
    listKind: ServiceJobList
    plural: servicejobs
    singular: servicejob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.jobQueue
      name: Queue
      type: string
    - jsonPath: .status.quotaShareName
      name: Share
      type: string
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .status.jobID
      name: ID
      priority: 1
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
    - jsonPath: .status.duration
      name: Duration
      type: string
    - jsonPath: .status.startedAt
      name: Started
      priority: 1
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A job that AWS Batch queues for another service, such as SageMaker; it runs
          once.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: >-
              What to submit; only tags, schedulingPriority and ttlSecondsAfterFinished can
              change afterwards.
            properties:
              jobName:
                description: "Refused: this is AWS's spelling; write name."
                type: string
                x-kubernetes-validations:
                - message: this is AWS's spelling; write name
                  rule: "false"
              jobQueue:
                description: The queue, by name or ARN.
                maxLength: 512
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
                description: The name in AWS, if it is not the object's; it need not be unique.
                type: string
              preemptionConfiguration:
                description: What happens when another job displaces this one.
                properties:
                  preemptionRetriesBeforeTermination:
                    description: How often the job goes back to the queue before it fails.
                    format: int32
                    type: integer
                type: object
              quotaShareName:
                description: The quota share that the job counts against, on a queue that has those.
                maxLength: 512
                type: string
              quotaShareRef:
                description: A QuotaShare object, in place of quotaShareName.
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
              retryStrategy:
                description: When the job is tried again after a failure.
                properties:
                  attempts:
                    description: The most attempts, from 1 to 10.
                    format: int32
                    type: integer
                  evaluateOnExit:
                    description: Rules on whether to try again; the first that matches decides.
                    items:
                      properties:
                        action:
                          description: RETRY or EXIT.
                          type: string
                        onStatusReason:
                          description: A pattern for the job's status reason.
                          type: string
                      type: object
                    type: array
                type: object
              schedulingPriority:
                description: Within a share, the highest number goes first; from 0 to 9999.
                format: int32
                type: integer
              serviceJobType:
                description: The service that runs the job, such as SAGEMAKER_TRAINING.
                type: string
              serviceRequestPayload:
                description: The request for that service, as JSON text.
                type: string
              shareIdentifier:
                description: The share that the job counts against, on a fair-share queue.
                type: string
              tags:
                additionalProperties:
                  type: string
                description: Tags on the job.
                type: object
              timeoutConfig:
                description: How long the job may run.
                properties:
                  attemptDurationSeconds:
                    description: The seconds after which an attempt is ended.
                    format: int32
                    type: integer
                type: object
              ttlSecondsAfterFinished:
                description: The seconds after the job's end at which this object is removed; never if unset.
                format: int32
                minimum: 0
                type: integer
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
              attempts:
                description: The attempts so far.
                items:
                  properties:
                    serviceResourceID:
                      description: What the service calls the attempt.
                      type: string
                    startedAt:
                      description: When the attempt began.
                      type: string
                    statusReason:
                      description: AWS's explanation of how it ended.
                      type: string
                    stoppedAt:
                      description: When the attempt ended.
                      type: string
                  type: object
                type: array
              blockedReason:
                description: What AWS last said blocks the job, until the job starts.
                type: string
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
              createdAt:
                description: When the job was submitted.
                type: string
              drifted:
                description: >-
                  Whether AWS was changed behind the object, or differs from one that may not
                  update it.
                type: boolean
              duration:
                description: The time from the start to the end.
                type: string
              endSeenAt:
                description: When the controller saw that the job had ended, if AWS gives no stoppedAt.
                type: string
              excluded:
                description: Whether the resource that the object names was found not to be its to manage.
                type: boolean
              expired:
                description: Whether the controller has stopped waiting for AWS to show the job.
                type: boolean
              filledIn:
                description: Whether the spec may have come from AWS, so that a replace clears no field.
                type: boolean
              isTerminated:
                description: Whether somebody terminated the job.
                type: boolean
              jobID:
                description: The ID that AWS gave the job.
                type: string
              jobQueue:
                description: The name of the job's queue.
                type: string
              logGroupName:
                description: The log group of those streams.
                type: string
              logRegion:
                description: The region of that log group.
                type: string
              logStreamPrefix:
                description: How the names of the latest attempt's CloudWatch log streams begin.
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
              preemptedAttemptCount:
                description: How often another job has displaced this one.
                format: int32
                type: integer
              quotaShareName:
                description: The name of the job's quota share.
                type: string
              runnableSince:
                description: Since when the job has been RUNNABLE.
                type: string
              scheduledAt:
                description: When the job was handed to the service.
                type: string
              serviceResourceID:
                description: What the service calls the latest attempt, such as the ARN of a training job.
                type: string
              startedAt:
                description: When the job began to run.
                type: string
              status:
                description: SUBMITTED, PENDING, RUNNABLE, SCHEDULED, STARTING, RUNNING, SUCCEEDED or FAILED.
                type: string
              statusReason:
                description: AWS's explanation of the status.
                type: string
              stoppedAt:
                description: When the job ended.
                type: string
              submitIntent:
                description: A copy of the submit-intent annotation, until the job is known to run this spec.
                type: string
              syncState:
                description: "What the last reconcile found: Synced, SyncedWithAdvisory, Refused, Waiting, Denied or Pending."
                type: string
              syncedValues:
                description: >-
                  A digest of each value of the spec that AWS has shown, to tell drift from an
                  edit.
                type: string
              unconfirmedJobID:
                description: A copy of the ID in the annotations, until AWS shows that job.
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
        - message: >-
            spec.jobQueue cannot change once the job is submitted; make a new object to run
            it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || (!(has(self.spec) && has(self.spec.jobQueue)) || !(has(oldSelf.spec) && has(oldSelf.spec.jobQueue)) || self.spec.jobQueue == oldSelf.spec.jobQueue || oldSelf.spec.jobQueue.endsWith('/' + self.spec.jobQueue) || self.spec.jobQueue.endsWith('/' + oldSelf.spec.jobQueue))"
        - message: >-
            spec.name cannot change once the job is submitted; make a new object to run it
            again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.name)) ? ((has(self.spec) && has(self.spec.name)) ? self.spec.name : self.metadata.name) == oldSelf.spec.name : !(has(self.spec) && has(self.spec.name)) || !(has(oldSelf.status) && has(oldSelf.status.name)) || self.spec.name == oldSelf.status.name)"
        - message: >-
            spec.preemptionConfiguration cannot change once the job is submitted; make a
            new object to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.preemptionConfiguration)) ? (has(self.spec) && has(self.spec.preemptionConfiguration)) && self.spec.preemptionConfiguration == oldSelf.spec.preemptionConfiguration : !(has(self.spec) && has(self.spec.preemptionConfiguration)))"
        - message: >-
            spec.quotaShareName cannot change once the job is submitted; make a new object
            to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || (!(has(self.spec) && has(self.spec.quotaShareName)) || !(has(oldSelf.spec) && has(oldSelf.spec.quotaShareName)) || self.spec.quotaShareName == oldSelf.spec.quotaShareName || oldSelf.spec.quotaShareName.endsWith('/' + self.spec.quotaShareName) || self.spec.quotaShareName.endsWith('/' + oldSelf.spec.quotaShareName))"
        - message: >-
            spec.retryStrategy cannot change once the job is submitted; make a new object
            to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.retryStrategy)) ? (has(self.spec) && has(self.spec.retryStrategy)) && self.spec.retryStrategy == oldSelf.spec.retryStrategy : !(has(self.spec) && has(self.spec.retryStrategy)))"
        - message: >-
            spec.serviceJobType cannot change once the job is submitted; make a new object
            to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.serviceJobType)) ? (has(self.spec) && has(self.spec.serviceJobType)) && self.spec.serviceJobType == oldSelf.spec.serviceJobType : !(has(self.spec) && has(self.spec.serviceJobType)))"
        - message: >-
            spec.serviceRequestPayload cannot change once the job is submitted; make a new
            object to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.serviceRequestPayload)) ? (has(self.spec) && has(self.spec.serviceRequestPayload)) && self.spec.serviceRequestPayload == oldSelf.spec.serviceRequestPayload : !(has(self.spec) && has(self.spec.serviceRequestPayload)))"
        - message: >-
            spec.shareIdentifier cannot change once the job is submitted; make a new object
            to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.shareIdentifier)) ? (has(self.spec) && has(self.spec.shareIdentifier)) && self.spec.shareIdentifier == oldSelf.spec.shareIdentifier : !(has(self.spec) && has(self.spec.shareIdentifier)))"
        - message: >-
            spec.timeoutConfig cannot change once the job is submitted; make a new object
            to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.timeoutConfig)) ? (has(self.spec) && has(self.spec.timeoutConfig)) && self.spec.timeoutConfig == oldSelf.spec.timeoutConfig : !(has(self.spec) && has(self.spec.timeoutConfig)))"
    selectableFields:
    - jsonPath: .status.status
    - jsonPath: .status.jobQueue
    served: true
    storage: true
    subresources:
      status: {}
