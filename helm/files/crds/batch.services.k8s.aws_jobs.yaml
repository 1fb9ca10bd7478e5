# Written by `make generate`, from crates/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: jobs.batch.services.k8s.aws
spec:
  group: batch.services.k8s.aws
  names:
    categories:
    - awsbatch
    kind: Job
    listKind: JobList
    plural: jobs
    shortNames:
    - batchjob
    - batchjobs
    singular: job
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.jobQueue
      name: Queue
      type: string
    - jsonPath: .status.jobDefinition
      name: Definition
      type: string
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .status.exitCode
      name: Exit
      type: integer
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
    - jsonPath: .status.progress
      name: Progress
      type: string
    - jsonPath: .status.startedAt
      name: Started
      priority: 1
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An AWS Batch job, which runs once.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What to submit; only tags and ttlSecondsAfterFinished can change afterwards.
            properties:
              arrayProperties:
                description: Makes this an array job.
                properties:
                  size:
                    description: The number of children.
                    format: int32
                    type: integer
                type: object
              consumableResourcePropertiesOverride:
                description: Replaces the definition's consumableResourceProperties.
                properties:
                  consumableResourceList:
                    description: The resources and their amounts.
                    items:
                      properties:
                        consumableResource:
                          description: The resource, by name or ARN.
                          type: string
                        consumableResourceRef:
                          description: A ConsumableResource object, in place of consumableResource.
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
                        quantity:
                          description: The amount that a job takes.
                          format: int64
                          type: integer
                      type: object
                    maxItems: 100
                    type: array
                type: object
              containerOverrides:
                description: Changes to the definition's containerProperties.
                properties:
                  command:
                    description: The command to run instead.
                    items:
                      type: string
                    type: array
                  environment:
                    description: Environment variables to add or replace.
                    items:
                      properties:
                        name:
                          description: The variable's name.
                          type: string
                        value:
                          description: Its value; AWS drops a variable whose value is empty.
                          type: string
                      type: object
                    type: array
                  instanceType:
                    description: The instance type of a multi-node job.
                    type: string
                  memory:
                    description: The memory in MiB; resourceRequirements supersedes this.
                    format: int32
                    type: integer
                  resourceRequirements:
                    description: The vCPUs, memory and GPUs to reserve instead.
                    items:
                      properties:
                        type:
                          description: VCPU, MEMORY or GPU.
                          type: string
                        value:
                          description: The amount, as a string; memory is in MiB.
                          type: string
                      type: object
                    type: array
                  vcpus:
                    description: The vCPUs; resourceRequirements supersedes this.
                    format: int32
                    type: integer
                type: object
              dependsOn:
                description: The jobs that must succeed first.
                items:
                  properties:
                    jobID:
                      description: The job to wait for.
                      type: string
                    jobId:
                      description: "Refused: this is AWS's spelling; write jobID."
                      type: string
                      x-kubernetes-validations:
                      - message: this is AWS's spelling; write jobID
                        rule: "false"
                    jobRef:
                      description: A Job object, in place of jobID.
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
                    type:
                      description: N_TO_N or SEQUENTIAL, for the children of an array.
                      type: string
                  type: object
                maxItems: 100
                type: array
              ecsPropertiesOverride:
                description: Changes to the definition's ecsProperties.
                properties:
                  taskProperties:
                    description: Changes to the task, as a list of one.
                    items:
                      properties:
                        containers:
                          description: Changes to its containers.
                          items:
                            properties:
                              command:
                                description: The command to run instead.
                                items:
                                  type: string
                                type: array
                              environment:
                                description: Environment variables to add or replace.
                                items:
                                  properties:
                                    name:
                                      description: The variable's name.
                                      type: string
                                    value:
                                      description: Its value; AWS drops a variable whose value is empty.
                                      type: string
                                  type: object
                                type: array
                              name:
                                description: The container to change.
                                type: string
                              resourceRequirements:
                                description: The vCPUs, memory and GPUs to reserve instead.
                                items:
                                  properties:
                                    type:
                                      description: VCPU, MEMORY or GPU.
                                      type: string
                                    value:
                                      description: The amount, as a string; memory is in MiB.
                                      type: string
                                  type: object
                                type: array
                            type: object
                          type: array
                      type: object
                    type: array
                type: object
              eksPropertiesOverride:
                description: Changes to the definition's eksProperties.
                properties:
                  podProperties:
                    description: Changes to the pod.
                    properties:
                      containers:
                        description: Changes to its containers.
                        items:
                          properties:
                            args:
                              description: The arguments to pass instead.
                              items:
                                type: string
                              type: array
                            command:
                              description: The entry point to use instead.
                              items:
                                type: string
                              type: array
                            env:
                              description: Environment variables to add or replace.
                              items:
                                properties:
                                  name:
                                    description: The variable's name.
                                    type: string
                                  value:
                                    description: Its value; AWS drops a variable whose value is empty.
                                    type: string
                                type: object
                              type: array
                            image:
                              description: The image to run instead.
                              type: string
                            name:
                              description: The container to change.
                              type: string
                            resources:
                              description: The CPU, memory and GPUs to use instead.
                              properties:
                                limits:
                                  additionalProperties:
                                    type: string
                                  description: The most that the container may use.
                                  type: object
                                requests:
                                  additionalProperties:
                                    type: string
                                  description: What is reserved for it.
                                  type: object
                              type: object
                          type: object
                        type: array
                      initContainers:
                        description: Changes to its init containers.
                        items:
                          properties:
                            args:
                              description: The arguments to pass instead.
                              items:
                                type: string
                              type: array
                            command:
                              description: The entry point to use instead.
                              items:
                                type: string
                              type: array
                            env:
                              description: Environment variables to add or replace.
                              items:
                                properties:
                                  name:
                                    description: The variable's name.
                                    type: string
                                  value:
                                    description: Its value; AWS drops a variable whose value is empty.
                                    type: string
                                type: object
                              type: array
                            image:
                              description: The image to run instead.
                              type: string
                            name:
                              description: The container to change.
                              type: string
                            resources:
                              description: The CPU, memory and GPUs to use instead.
                              properties:
                                limits:
                                  additionalProperties:
                                    type: string
                                  description: The most that the container may use.
                                  type: object
                                requests:
                                  additionalProperties:
                                    type: string
                                  description: What is reserved for it.
                                  type: object
                              type: object
                          type: object
                        type: array
                      metadata:
                        description: Changes to its labels, annotations and namespace.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: The pod's annotations.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: The pod's labels.
                            type: object
                          namespace:
                            description: The pod's namespace, if not the compute environment's.
                            type: string
                        type: object
                    type: object
                type: object
              jobDefinition:
                description: The definition, as a name, name:revision or ARN.
                maxLength: 512
                type: string
              jobDefinitionRef:
                description: A JobDefinition object, in place of jobDefinition.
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
              nodeOverrides:
                description: Changes to the definition's nodeProperties.
                properties:
                  nodePropertyOverrides:
                    description: Changes for ranges of nodes.
                    items:
                      properties:
                        consumableResourcePropertiesOverride:
                          description: Replaces their consumable resources.
                          properties:
                            consumableResourceList:
                              description: The resources and their amounts.
                              items:
                                properties:
                                  consumableResource:
                                    description: The resource, by name or ARN.
                                    type: string
                                  consumableResourceRef:
                                    description: A ConsumableResource object, in place of consumableResource.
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
                                  quantity:
                                    description: The amount that a job takes.
                                    format: int64
                                    type: integer
                                type: object
                              maxItems: 100
                              type: array
                          type: object
                        containerOverrides:
                          description: Changes to their container.
                          properties:
                            command:
                              description: The command to run instead.
                              items:
                                type: string
                              type: array
                            environment:
                              description: Environment variables to add or replace.
                              items:
                                properties:
                                  name:
                                    description: The variable's name.
                                    type: string
                                  value:
                                    description: Its value; AWS drops a variable whose value is empty.
                                    type: string
                                type: object
                              type: array
                            instanceType:
                              description: The instance type of a multi-node job.
                              type: string
                            memory:
                              description: The memory in MiB; resourceRequirements supersedes this.
                              format: int32
                              type: integer
                            resourceRequirements:
                              description: The vCPUs, memory and GPUs to reserve instead.
                              items:
                                properties:
                                  type:
                                    description: VCPU, MEMORY or GPU.
                                    type: string
                                  value:
                                    description: The amount, as a string; memory is in MiB.
                                    type: string
                                type: object
                              type: array
                            vcpus:
                              description: The vCPUs; resourceRequirements supersedes this.
                              format: int32
                              type: integer
                          type: object
                        ecsPropertiesOverride:
                          description: Changes to their ECS task.
                          properties:
                            taskProperties:
                              description: Changes to the task, as a list of one.
                              items:
                                properties:
                                  containers:
                                    description: Changes to its containers.
                                    items:
                                      properties:
                                        command:
                                          description: The command to run instead.
                                          items:
                                            type: string
                                          type: array
                                        environment:
                                          description: Environment variables to add or replace.
                                          items:
                                            properties:
                                              name:
                                                description: The variable's name.
                                                type: string
                                              value:
                                                description: Its value; AWS drops a variable whose value is empty.
                                                type: string
                                            type: object
                                          type: array
                                        name:
                                          description: The container to change.
                                          type: string
                                        resourceRequirements:
                                          description: The vCPUs, memory and GPUs to reserve instead.
                                          items:
                                            properties:
                                              type:
                                                description: VCPU, MEMORY or GPU.
                                                type: string
                                              value:
                                                description: The amount, as a string; memory is in MiB.
                                                type: string
                                            type: object
                                          type: array
                                      type: object
                                    type: array
                                type: object
                              type: array
                          type: object
                        eksPropertiesOverride:
                          description: Changes to their pod.
                          properties:
                            podProperties:
                              description: Changes to the pod.
                              properties:
                                containers:
                                  description: Changes to its containers.
                                  items:
                                    properties:
                                      args:
                                        description: The arguments to pass instead.
                                        items:
                                          type: string
                                        type: array
                                      command:
                                        description: The entry point to use instead.
                                        items:
                                          type: string
                                        type: array
                                      env:
                                        description: Environment variables to add or replace.
                                        items:
                                          properties:
                                            name:
                                              description: The variable's name.
                                              type: string
                                            value:
                                              description: Its value; AWS drops a variable whose value is empty.
                                              type: string
                                          type: object
                                        type: array
                                      image:
                                        description: The image to run instead.
                                        type: string
                                      name:
                                        description: The container to change.
                                        type: string
                                      resources:
                                        description: The CPU, memory and GPUs to use instead.
                                        properties:
                                          limits:
                                            additionalProperties:
                                              type: string
                                            description: The most that the container may use.
                                            type: object
                                          requests:
                                            additionalProperties:
                                              type: string
                                            description: What is reserved for it.
                                            type: object
                                        type: object
                                    type: object
                                  type: array
                                initContainers:
                                  description: Changes to its init containers.
                                  items:
                                    properties:
                                      args:
                                        description: The arguments to pass instead.
                                        items:
                                          type: string
                                        type: array
                                      command:
                                        description: The entry point to use instead.
                                        items:
                                          type: string
                                        type: array
                                      env:
                                        description: Environment variables to add or replace.
                                        items:
                                          properties:
                                            name:
                                              description: The variable's name.
                                              type: string
                                            value:
                                              description: Its value; AWS drops a variable whose value is empty.
                                              type: string
                                          type: object
                                        type: array
                                      image:
                                        description: The image to run instead.
                                        type: string
                                      name:
                                        description: The container to change.
                                        type: string
                                      resources:
                                        description: The CPU, memory and GPUs to use instead.
                                        properties:
                                          limits:
                                            additionalProperties:
                                              type: string
                                            description: The most that the container may use.
                                            type: object
                                          requests:
                                            additionalProperties:
                                              type: string
                                            description: What is reserved for it.
                                            type: object
                                        type: object
                                    type: object
                                  type: array
                                metadata:
                                  description: Changes to its labels, annotations and namespace.
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      description: The pod's annotations.
                                      type: object
                                    labels:
                                      additionalProperties:
                                        type: string
                                      description: The pod's labels.
                                      type: object
                                    namespace:
                                      description: The pod's namespace, if not the compute environment's.
                                      type: string
                                  type: object
                              type: object
                          type: object
                        instanceTypes:
                          description: The instance type to use instead.
                          items:
                            type: string
                          type: array
                        targetNodes:
                          description: "The nodes' indexes, such as 0:3, or 4: for the rest."
                          type: string
                      type: object
                    type: array
                  numNodes:
                    description: The number of nodes to run instead.
                    format: int32
                    type: integer
                type: object
              parameters:
                additionalProperties:
                  type: string
                description: "Values for the Ref:: placeholders in commands."
                type: object
              propagateTags:
                description: Copy the job's and its definition's tags to its ECS task.
                type: boolean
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
                        onExitCode:
                          description: A pattern for the exit code.
                          type: string
                        onReason:
                          description: A pattern for the container's reason.
                          type: string
                        onStatusReason:
                          description: A pattern for the job's status reason.
                          type: string
                      type: object
                    type: array
                type: object
              schedulingPriorityOverride:
                description: Replaces the definition's schedulingPriority.
                format: int32
                type: integer
              shareIdentifier:
                description: The share that the job counts against, on a fair-share queue.
                type: string
              tags:
                additionalProperties:
                  type: string
                description: Tags on the job.
                type: object
              timeout:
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
              arrayProperties:
                description: The job's place in an array, or its children.
                properties:
                  index:
                    description: The index of this child.
                    format: int32
                    type: integer
                  size:
                    description: The number of children.
                    format: int32
                    type: integer
                  statusSummary:
                    additionalProperties:
                      format: int32
                      type: integer
                    description: The number of children in each status.
                    type: object
                type: object
              attempts:
                description: The attempts so far.
                items:
                  properties:
                    exitCode:
                      description: The exit code of the main container, or of the first that failed.
                      format: int32
                      type: integer
                    logStreamName:
                      description: The CloudWatch log stream of that container.
                      type: string
                    reason:
                      description: Why that container stopped.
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
              command:
                description: That container's command, after overrides.
                items:
                  type: string
                type: array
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
              containerReason:
                description: Why that container stopped.
                type: string
              containers:
                description: The log of each named container on ECS, beginning with that one.
                items:
                  properties:
                    logDriver:
                      description: The container's log driver, if that does not write to CloudWatch.
                      type: string
                    logGroupName:
                      description: The log group of those streams.
                      type: string
                    logRegion:
                      description: The region of that log group.
                      type: string
                    logStreamNames:
                      description: Its CloudWatch log stream in each attempt; empty for an attempt that has none.
                      items:
                        type: string
                      type: array
                    name:
                      description: The container's name.
                      type: string
                  type: object
                type: array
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
              exitCode:
                description: The exit code of the main container, or of the first that failed.
                format: int32
                type: integer
              expired:
                description: Whether the controller has stopped waiting for AWS to show the job.
                type: boolean
              failedChildren:
                description: How each of those children ended.
                items:
                  properties:
                    containerReason:
                      description: Why that container stopped.
                      type: string
                    exitCode:
                      description: The exit code of its main container, or of the first that failed.
                      format: int32
                      type: integer
                    index:
                      description: The child's index.
                      format: int32
                      type: integer
                    logGroupName:
                      description: The log group of that stream.
                      type: string
                    logRegion:
                      description: The region of that log group.
                      type: string
                    logStreamName:
                      description: The CloudWatch log stream of that container.
                      type: string
                    statusReason:
                      description: AWS's explanation of how it ended.
                      type: string
                  type: object
                type: array
              failedIndexes:
                description: The indexes of the first children that failed, up to ten.
                items:
                  format: int32
                  type: integer
                type: array
              filledIn:
                description: Whether the spec may have come from AWS, so that a replace clears no field.
                type: boolean
              image:
                description: That container's image, after overrides.
                type: string
              isCancelled:
                description: Whether somebody cancelled the job.
                type: boolean
              isTerminated:
                description: Whether somebody terminated the job.
                type: boolean
              jobDefinition:
                description: The name and revision of the job's definition.
                type: string
              jobID:
                description: The ID that AWS gave the job.
                type: string
              jobQueue:
                description: The name of the job's queue.
                type: string
              logDriver:
                description: "Where the log goes, if not to CloudWatch: the container's log driver, or eks."
                type: string
              logGroupName:
                description: The log group of that stream.
                type: string
              logRegion:
                description: The region of that log group.
                type: string
              logStreamName:
                description: The CloudWatch log stream of that container.
                type: string
              mainNode:
                description: The index of its main node.
                format: int32
                type: integer
              mode:
                description: ReadOnly if the object may not write to AWS, and otherwise Managed.
                type: string
              name:
                description: The resource's name in AWS.
                type: string
              numNodes:
                description: The number of nodes of a multi-node job.
                format: int32
                type: integer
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
              pods:
                description: On EKS, the pod of each attempt.
                items:
                  properties:
                    clusterARN:
                      description: The EKS cluster that has the pod.
                      type: string
                    name:
                      description: The pod's name.
                      type: string
                    namespace:
                      description: The pod's namespace.
                      type: string
                  type: object
                type: array
              progress:
                description: How many of an array's children have succeeded, and how many have failed.
                type: string
              runnableSince:
                description: Since when the job has been RUNNABLE.
                type: string
              startedAt:
                description: When the job began to run.
                type: string
              status:
                description: SUBMITTED, PENDING, RUNNABLE, STARTING, RUNNING, SUCCEEDED or FAILED.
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
            spec.arrayProperties cannot change once the job is submitted; make a new object
            to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.arrayProperties)) ? (has(self.spec) && has(self.spec.arrayProperties)) && self.spec.arrayProperties == oldSelf.spec.arrayProperties : !(has(self.spec) && has(self.spec.arrayProperties)))"
        - message: >-
            spec.consumableResourcePropertiesOverride cannot change once the job is
            submitted; make a new object to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.consumableResourcePropertiesOverride)) ? (has(self.spec) && has(self.spec.consumableResourcePropertiesOverride)) && self.spec.consumableResourcePropertiesOverride == oldSelf.spec.consumableResourcePropertiesOverride : !(has(self.spec) && has(self.spec.consumableResourcePropertiesOverride))) || ((has(self.spec) && has(self.spec.consumableResourcePropertiesOverride)) && has(self.spec.consumableResourcePropertiesOverride.consumableResourceList) && self.spec.consumableResourcePropertiesOverride.consumableResourceList.exists(r, has(r.consumableResourceRef))) || ((has(oldSelf.spec) && has(oldSelf.spec.consumableResourcePropertiesOverride)) && has(oldSelf.spec.consumableResourcePropertiesOverride.consumableResourceList) && oldSelf.spec.consumableResourcePropertiesOverride.consumableResourceList.exists(r, has(r.consumableResourceRef)))"
        - message: >-
            spec.containerOverrides cannot change once the job is submitted; make a new
            object to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.containerOverrides)) ? (has(self.spec) && has(self.spec.containerOverrides)) && self.spec.containerOverrides == oldSelf.spec.containerOverrides : !(has(self.spec) && has(self.spec.containerOverrides)))"
        - message: >-
            spec.dependsOn cannot change once the job is submitted; make a new object to
            run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.dependsOn)) ? (has(self.spec) && has(self.spec.dependsOn)) && self.spec.dependsOn == oldSelf.spec.dependsOn : !(has(self.spec) && has(self.spec.dependsOn))) || ((has(self.spec) && has(self.spec.dependsOn)) && self.spec.dependsOn.exists(d, has(d.jobRef))) || ((has(oldSelf.spec) && has(oldSelf.spec.dependsOn)) && oldSelf.spec.dependsOn.exists(d, has(d.jobRef)))"
        - message: >-
            spec.ecsPropertiesOverride cannot change once the job is submitted; make a new
            object to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.ecsPropertiesOverride)) ? (has(self.spec) && has(self.spec.ecsPropertiesOverride)) && self.spec.ecsPropertiesOverride == oldSelf.spec.ecsPropertiesOverride : !(has(self.spec) && has(self.spec.ecsPropertiesOverride)))"
        - message: >-
            spec.eksPropertiesOverride cannot change once the job is submitted; make a new
            object to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.eksPropertiesOverride)) ? (has(self.spec) && has(self.spec.eksPropertiesOverride)) && self.spec.eksPropertiesOverride == oldSelf.spec.eksPropertiesOverride : !(has(self.spec) && has(self.spec.eksPropertiesOverride)))"
        - message: >-
            spec.jobDefinition cannot change once the job is submitted; make a new object
            to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || (!(has(self.spec) && has(self.spec.jobDefinition)) || !(has(oldSelf.spec) && has(oldSelf.spec.jobDefinition)) || self.spec.jobDefinition == oldSelf.spec.jobDefinition || oldSelf.spec.jobDefinition.endsWith('/' + self.spec.jobDefinition) || self.spec.jobDefinition.endsWith('/' + oldSelf.spec.jobDefinition))"
        - message: >-
            spec.jobQueue cannot change once the job is submitted; make a new object to run
            it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || (!(has(self.spec) && has(self.spec.jobQueue)) || !(has(oldSelf.spec) && has(oldSelf.spec.jobQueue)) || self.spec.jobQueue == oldSelf.spec.jobQueue || oldSelf.spec.jobQueue.endsWith('/' + self.spec.jobQueue) || self.spec.jobQueue.endsWith('/' + oldSelf.spec.jobQueue))"
        - message: >-
            spec.name cannot change once the job is submitted; make a new object to run it
            again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.name)) ? ((has(self.spec) && has(self.spec.name)) ? self.spec.name : self.metadata.name) == oldSelf.spec.name : !(has(self.spec) && has(self.spec.name)) || !(has(oldSelf.status) && has(oldSelf.status.name)) || self.spec.name == oldSelf.status.name)"
        - message: >-
            spec.nodeOverrides cannot change once the job is submitted; make a new object
            to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.nodeOverrides)) ? (has(self.spec) && has(self.spec.nodeOverrides)) && self.spec.nodeOverrides == oldSelf.spec.nodeOverrides : !(has(self.spec) && has(self.spec.nodeOverrides)))"
        - message: >-
            spec.parameters cannot change once the job is submitted; make a new object to
            run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.parameters)) ? (has(self.spec) && has(self.spec.parameters)) && self.spec.parameters == oldSelf.spec.parameters : !(has(self.spec) && has(self.spec.parameters)))"
        - message: >-
            spec.propagateTags cannot change once the job is submitted; make a new object
            to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.propagateTags)) ? (has(self.spec) && has(self.spec.propagateTags)) && self.spec.propagateTags == oldSelf.spec.propagateTags : !(has(self.spec) && has(self.spec.propagateTags)))"
        - message: >-
            spec.retryStrategy cannot change once the job is submitted; make a new object
            to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.retryStrategy)) ? (has(self.spec) && has(self.spec.retryStrategy)) && self.spec.retryStrategy == oldSelf.spec.retryStrategy : !(has(self.spec) && has(self.spec.retryStrategy)))"
        - message: >-
            spec.schedulingPriorityOverride cannot change once the job is submitted; make a
            new object to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.schedulingPriorityOverride)) ? (has(self.spec) && has(self.spec.schedulingPriorityOverride)) && self.spec.schedulingPriorityOverride == oldSelf.spec.schedulingPriorityOverride : !(has(self.spec) && has(self.spec.schedulingPriorityOverride)))"
        - message: >-
            spec.shareIdentifier cannot change once the job is submitted; make a new object
            to run it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.shareIdentifier)) ? (has(self.spec) && has(self.spec.shareIdentifier)) && self.spec.shareIdentifier == oldSelf.spec.shareIdentifier : !(has(self.spec) && has(self.spec.shareIdentifier)))"
        - message: >-
            spec.timeout cannot change once the job is submitted; make a new object to run
            it again
          rule: "!(has(oldSelf.status) && has(oldSelf.status.jobID)) || ((has(oldSelf.spec) && has(oldSelf.spec.timeout)) ? (has(self.spec) && has(self.spec.timeout)) && self.spec.timeout == oldSelf.spec.timeout : !(has(self.spec) && has(self.spec.timeout)))"
    selectableFields:
    - jsonPath: .status.status
    - jsonPath: .status.jobQueue
    served: true
    storage: true
    subresources:
      status: {}
