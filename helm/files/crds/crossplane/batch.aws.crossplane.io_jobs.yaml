# Written by `make generate`, from crates/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: jobs.batch.aws.crossplane.io
spec:
  group: batch.aws.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - aws
    kind: Job
    listKind: JobList
    plural: jobs
    singular: job
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .status.atProvider.status
      name: STATUS
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An AWS Batch job in Crossplane's form, which runs once.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What to submit, and how to manage it.
            properties:
              deletionPolicy:
                default: Delete
                description: Whether deleting the object terminates the job, if managementPolicies is *.
                enum:
                - Orphan
                - Delete
                type: string
              forProvider:
                description: What to submit; only tags can change afterwards.
                properties:
                  arrayProperties:
                    description: Makes this an array job.
                    properties:
                      size:
                        description: The number of children.
                        format: int64
                        type: integer
                    type: object
                  containerOverrides:
                    description: Changes to the definition's container.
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
                              description: The variable's value.
                              type: string
                          type: object
                        type: array
                      instanceType:
                        description: The instance type of a multi-node job.
                        type: string
                      resourceRequirements:
                        description: The vCPUs, memory and GPUs to reserve instead.
                        items:
                          properties:
                            resourceType:
                              description: What to reserve.
                              enum:
                              - GPU
                              - MEMORY
                              - VCPU
                              type: string
                            value:
                              description: How much of it; memory is in MiB.
                              type: string
                          required:
                          - resourceType
                          - value
                          type: object
                        type: array
                    type: object
                  dependsOn:
                    description: The jobs that must succeed first.
                    items:
                      properties:
                        jobId:
                          description: The job to wait for.
                          type: string
                        jobIdRef:
                          description: Another Job of this group, whose ID goes into jobId.
                          properties:
                            name:
                              description: The name of what is meant.
                              type: string
                            policy:
                              description: When to look it up, and whether it must exist.
                              properties:
                                resolution:
                                  default: Required
                                  description: Required waits for the object; Optional goes on if there is none.
                                  enum:
                                  - Required
                                  - Optional
                                  type: string
                                resolve:
                                  description: >-
                                    IfNotPresent fills an empty value; Always replaces it until the job is
                                    submitted.
                                  enum:
                                  - Always
                                  - IfNotPresent
                                  type: string
                              type: object
                          required:
                          - name
                          type: object
                        jobIdSelector:
                          description: Chooses the other Job.
                          properties:
                            matchControllerRef:
                              description: Whether the object must have the same controlling owner as this one.
                              type: boolean
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: Labels that the object must have.
                              type: object
                            policy:
                              description: When to select, and whether something must match.
                              properties:
                                resolution:
                                  default: Required
                                  description: Required waits for the object; Optional goes on if there is none.
                                  enum:
                                  - Required
                                  - Optional
                                  type: string
                                resolve:
                                  description: >-
                                    IfNotPresent fills an empty value; Always replaces it until the job is
                                    submitted.
                                  enum:
                                  - Always
                                  - IfNotPresent
                                  type: string
                              type: object
                          type: object
                        type:
                          description: How the children of an array wait.
                          enum:
                          - N_TO_N
                          - SEQUENTIAL
                          type: string
                      type: object
                    type: array
                  jobDefinition:
                    description: The definition, as a name, name:revision or ARN.
                    type: string
                  jobDefinitionRef:
                    description: A native JobDefinition, whose name goes into jobDefinition.
                    properties:
                      name:
                        description: The name of what is meant.
                        type: string
                      policy:
                        description: When to look it up, and whether it must exist.
                        properties:
                          resolution:
                            default: Required
                            description: Required waits for the object; Optional goes on if there is none.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: >-
                              IfNotPresent fills an empty value; Always replaces it until the job is
                              submitted.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    required:
                    - name
                    type: object
                  jobDefinitionSelector:
                    description: Chooses the native JobDefinition.
                    properties:
                      matchControllerRef:
                        description: Whether the object must have the same controlling owner as this one.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that the object must have.
                        type: object
                      policy:
                        description: When to select, and whether something must match.
                        properties:
                          resolution:
                            default: Required
                            description: Required waits for the object; Optional goes on if there is none.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: >-
                              IfNotPresent fills an empty value; Always replaces it until the job is
                              submitted.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    type: object
                  jobQueue:
                    description: The queue, by name or ARN.
                    type: string
                  jobQueueRef:
                    description: A native JobQueue, whose name goes into jobQueue.
                    properties:
                      name:
                        description: The name of what is meant.
                        type: string
                      policy:
                        description: When to look it up, and whether it must exist.
                        properties:
                          resolution:
                            default: Required
                            description: Required waits for the object; Optional goes on if there is none.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: >-
                              IfNotPresent fills an empty value; Always replaces it until the job is
                              submitted.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    required:
                    - name
                    type: object
                  jobQueueSelector:
                    description: Chooses the native JobQueue.
                    properties:
                      matchControllerRef:
                        description: Whether the object must have the same controlling owner as this one.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that the object must have.
                        type: object
                      policy:
                        description: When to select, and whether something must match.
                        properties:
                          resolution:
                            default: Required
                            description: Required waits for the object; Optional goes on if there is none.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: >-
                              IfNotPresent fills an empty value; Always replaces it until the job is
                              submitted.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    type: object
                  nodeOverrides:
                    description: Changes to the definition's nodes.
                    properties:
                      nodePropertyOverrides:
                        description: Changes for ranges of nodes.
                        items:
                          properties:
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
                                        description: The variable's value.
                                        type: string
                                    type: object
                                  type: array
                                instanceType:
                                  description: The instance type of a multi-node job.
                                  type: string
                                resourceRequirements:
                                  description: The vCPUs, memory and GPUs to reserve instead.
                                  items:
                                    properties:
                                      resourceType:
                                        description: What to reserve.
                                        enum:
                                        - GPU
                                        - MEMORY
                                        - VCPU
                                        type: string
                                      value:
                                        description: How much of it; memory is in MiB.
                                        type: string
                                    required:
                                    - resourceType
                                    - value
                                    type: object
                                  type: array
                              type: object
                            targetNodes:
                              description: "The nodes' indexes, such as 0:3, or 4: for the rest."
                              type: string
                          required:
                          - targetNodes
                          type: object
                        type: array
                      numNodes:
                        description: The number of nodes to run instead.
                        format: int64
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
                  region:
                    description: The AWS region.
                    type: string
                  retryStrategy:
                    description: When the job is tried again after a failure.
                    properties:
                      attempts:
                        description: The most attempts, from 1 to 10.
                        format: int64
                        type: integer
                      evaluateOnExit:
                        description: Rules on whether to try again; the first that matches decides.
                        items:
                          properties:
                            action:
                              description: What to do if the patterns match.
                              enum:
                              - retry
                              - exit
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
                          required:
                          - action
                          type: object
                        type: array
                    type: object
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
                        format: int64
                        type: integer
                    type: object
                required:
                - region
                type: object
              managementPolicies:
                default:
                - "*"
                description: What the controller may do; an empty list pauses it.
                items:
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - "*"
                  type: string
                type: array
              providerConfigRef:
                default:
                  name: default
                description: "The credentials: default, or a name that an IAMRoleSelector matches."
                properties:
                  name:
                    description: The name of what is meant.
                    type: string
                  policy:
                    description: When to look it up, and whether it must exist.
                    properties:
                      resolution:
                        default: Required
                        description: Required waits for the object; Optional goes on if there is none.
                        enum:
                        - Required
                        - Optional
                        type: string
                      resolve:
                        description: >-
                          IfNotPresent fills an empty value; Always replaces it until the job is
                          submitted.
                        enum:
                        - Always
                        - IfNotPresent
                        type: string
                    type: object
                required:
                - name
                type: object
              publishConnectionDetailsTo:
                description: The same, with metadata, in the namespace of the native Jobs.
                properties:
                  configRef:
                    default:
                      name: default
                    description: The store; only default, which is Kubernetes, is served.
                    properties:
                      name:
                        description: The name of what is meant.
                        type: string
                      policy:
                        description: When to look it up, and whether it must exist.
                        properties:
                          resolution:
                            default: Required
                            description: Required waits for the object; Optional goes on if there is none.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: >-
                              IfNotPresent fills an empty value; Always replaces it until the job is
                              submitted.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    required:
                    - name
                    type: object
                  metadata:
                    description: What else the Secret gets.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: The Secret's annotations.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: The Secret's labels.
                        type: object
                      type:
                        description: The Secret's type.
                        type: string
                    type: object
                  name:
                    description: The Secret's name.
                    type: string
                required:
                - name
                type: object
              writeConnectionSecretToRef:
                description: A Secret to hold the job's ID, ARN, name and region.
                properties:
                  name:
                    description: The Secret's name.
                    type: string
                  namespace:
                    description: The Secret's namespace.
                    type: string
                required:
                - name
                - namespace
                type: object
            required:
            - forProvider
            type: object
          status:
            description: What AWS reports, and how the controller is doing.
            properties:
              atProvider:
                description: The job as AWS last reported it.
                properties:
                  arrayProperties:
                    description: The job's place in an array, or its children.
                    properties:
                      index:
                        description: The index of this child.
                        format: int64
                        type: integer
                      size:
                        description: The number of children.
                        format: int64
                        type: integer
                      statusSummary:
                        additionalProperties:
                          format: int64
                          type: integer
                        description: The number of children in each status.
                        type: object
                    type: object
                  attempts:
                    description: The attempts so far.
                    items:
                      properties:
                        container:
                          description: Its main container, or the first that failed.
                          properties:
                            containerInstanceArn:
                              description: The ECS container instance that it ran on.
                              type: string
                            exitCode:
                              description: Its exit code.
                              format: int64
                              type: integer
                            logStreamName:
                              description: Its CloudWatch log stream.
                              type: string
                            networkInterfaces:
                              description: Its network interfaces.
                              items:
                                properties:
                                  attachmentId:
                                    description: The ID of the interface's attachment.
                                    type: string
                                  ipv6Address:
                                    description: Its IPv6 address.
                                    type: string
                                  privateIpv4Address:
                                    description: Its private IPv4 address.
                                    type: string
                                type: object
                              type: array
                            reason:
                              description: Why it stopped.
                              type: string
                            taskArn:
                              description: The ECS task that it was part of.
                              type: string
                          type: object
                        startedAt:
                          description: When the attempt began, in milliseconds since 1970.
                          format: int64
                          type: integer
                        statusReason:
                          description: AWS's explanation of how it ended.
                          type: string
                        stoppedAt:
                          description: When the attempt ended, in milliseconds since 1970.
                          format: int64
                          type: integer
                      type: object
                    type: array
                  createdAt:
                    description: When the job was submitted, in milliseconds since 1970.
                    format: int64
                    type: integer
                  jobArn:
                    description: The job's ARN.
                    type: string
                  jobId:
                    description: The ID that AWS gave the job.
                    type: string
                  startedAt:
                    description: When the job began to run, in milliseconds since 1970.
                    format: int64
                    type: integer
                  status:
                    description: SUBMITTED, PENDING, RUNNABLE, STARTING, RUNNING, SUCCEEDED or FAILED.
                    type: string
                  statusReason:
                    description: AWS's explanation of the status.
                    type: string
                  stoppedAt:
                    description: When the job ended, in milliseconds since 1970.
                    format: int64
                    type: integer
                type: object
              conditions:
                description: Ready and Synced.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in full, and the way out.
                      type: string
                    observedGeneration:
                      description: The generation of the object that the condition is about.
                      format: int64
                      type: integer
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
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: The generation of the object that this status is about.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
