# Written by `make generate`, from crates/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: jobdefinitions.batch.services.k8s.aws
spec:
  group: batch.services.k8s.aws
  names:
    categories:
    - awsbatch
    kind: JobDefinition
    listKind: JobDefinitionList
    plural: jobdefinitions
    singular: jobdefinition
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .status.revision
      name: Revision
      type: integer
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
        description: A template for AWS Batch jobs; each change is a new revision.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What the current revision should be.
            properties:
              consumableResourceProperties:
                description: What a job must get before it starts, such as licences.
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
              containerProperties:
                description: A job that is one container on ECS.
                properties:
                  command:
                    description: The command to run.
                    items:
                      type: string
                    type: array
                  enableExecuteCommand:
                    description: Allow ECS Exec sessions.
                    type: boolean
                  environment:
                    description: Environment variables.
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
                  ephemeralStorage:
                    description: Scratch space on Fargate.
                    properties:
                      sizeInGiB:
                        description: The size in GiB.
                        format: int32
                        type: integer
                    type: object
                  executionRoleARN:
                    description: The IAM role that pulls images, fetches secrets and ships logs.
                    type: string
                  executionRoleArn:
                    description: "Refused: this is AWS's spelling; write executionRoleARN."
                    type: string
                    x-kubernetes-validations:
                    - message: this is AWS's spelling; write executionRoleARN
                      rule: "false"
                  executionRoleRef:
                    description: An ACK Role object, in place of executionRoleARN.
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
                  fargatePlatformConfiguration:
                    description: The Fargate platform.
                    properties:
                      platformVersion:
                        description: A version, or LATEST.
                        type: string
                    type: object
                  image:
                    description: The container image.
                    type: string
                  instanceType:
                    description: The instance type of a multi-node job.
                    type: string
                  jobRoleARN:
                    description: The IAM role that the job acts as.
                    type: string
                  jobRoleArn:
                    description: "Refused: this is AWS's spelling; write jobRoleARN."
                    type: string
                    x-kubernetes-validations:
                    - message: this is AWS's spelling; write jobRoleARN
                      rule: "false"
                  jobRoleRef:
                    description: An ACK Role object, in place of jobRoleARN.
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
                  linuxParameters:
                    description: Devices, swap and other Linux settings.
                    properties:
                      devices:
                        description: Devices of the host to expose.
                        items:
                          properties:
                            containerPath:
                              description: The path in the container.
                              type: string
                            hostPath:
                              description: The path on the host.
                              type: string
                            permissions:
                              description: Any of READ, WRITE and MKNOD.
                              items:
                                type: string
                              type: array
                          type: object
                        type: array
                      initProcessEnabled:
                        description: Run an init process as PID 1.
                        type: boolean
                      maxSwap:
                        description: The most swap in MiB.
                        format: int32
                        type: integer
                      sharedMemorySize:
                        description: The size of /dev/shm in MiB.
                        format: int32
                        type: integer
                      swappiness:
                        description: How readily memory is swapped, from 0 to 100.
                        format: int32
                        type: integer
                      tmpfs:
                        description: In-memory file systems.
                        items:
                          properties:
                            containerPath:
                              description: The path in the container.
                              type: string
                            mountOptions:
                              description: Options for mount.
                              items:
                                type: string
                              type: array
                            size:
                              description: The size in MiB.
                              format: int32
                              type: integer
                          type: object
                        type: array
                    type: object
                  logConfiguration:
                    description: Where logs go.
                    properties:
                      logDriver:
                        description: The driver, such as awslogs.
                        type: string
                      options:
                        additionalProperties:
                          type: string
                        description: The driver's options.
                        type: object
                      secretOptions:
                        description: Options whose values AWS fetches.
                        items:
                          properties:
                            name:
                              description: The name that the value goes by.
                              type: string
                            valueFrom:
                              description: The secret or SSM parameter that holds it.
                              type: string
                          type: object
                        type: array
                    type: object
                  memory:
                    description: The memory in MiB; resourceRequirements supersedes this.
                    format: int32
                    type: integer
                  mountPoints:
                    description: Where volumes are mounted.
                    items:
                      properties:
                        containerPath:
                          description: The path in the container.
                          type: string
                        readOnly:
                          description: Forbid writing.
                          type: boolean
                        sourceVolume:
                          description: The volume's name.
                          type: string
                      type: object
                    type: array
                  networkConfiguration:
                    description: Networking on Fargate.
                    properties:
                      assignPublicIP:
                        description: ENABLED for a public address, or DISABLED.
                        type: string
                      assignPublicIp:
                        description: "Refused: this is AWS's spelling; write assignPublicIP."
                        type: string
                        x-kubernetes-validations:
                        - message: this is AWS's spelling; write assignPublicIP
                          rule: "false"
                    type: object
                  privileged:
                    description: Give the container root's rights on the host.
                    type: boolean
                  readonlyRootFilesystem:
                    description: Make the root file system read-only.
                    type: boolean
                  repositoryCredentials:
                    description: The login for a private registry.
                    properties:
                      credentialsParameter:
                        description: The ARN of the secret that holds the login.
                        type: string
                    type: object
                  resourceRequirements:
                    description: The vCPUs, memory and GPUs to reserve.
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
                  runtimePlatform:
                    description: The operating system and processor on Fargate.
                    properties:
                      cpuArchitecture:
                        description: X86_64 or ARM64.
                        type: string
                      operatingSystemFamily:
                        description: LINUX, or an edition of Windows Server.
                        type: string
                    type: object
                  secrets:
                    description: Environment variables whose values AWS fetches.
                    items:
                      properties:
                        name:
                          description: The name that the value goes by.
                          type: string
                        valueFrom:
                          description: The secret or SSM parameter that holds it.
                          type: string
                      type: object
                    type: array
                  ulimits:
                    description: Process limits.
                    items:
                      properties:
                        hardLimit:
                          description: The most that a process can raise it to.
                          format: int32
                          type: integer
                        name:
                          description: The limit's name, such as nofile.
                          type: string
                        softLimit:
                          description: The limit that a process starts with.
                          format: int32
                          type: integer
                      type: object
                    type: array
                  user:
                    description: The user to run as.
                    type: string
                  vcpus:
                    description: The vCPUs; resourceRequirements supersedes this.
                    format: int32
                    type: integer
                  volumes:
                    description: The volumes that can be mounted.
                    items:
                      properties:
                        efsVolumeConfiguration:
                          description: An EFS file system.
                          properties:
                            authorizationConfig:
                              description: How access is granted.
                              properties:
                                accessPointID:
                                  description: The access point to go through.
                                  type: string
                                accessPointId:
                                  description: "Refused: this is AWS's spelling; write accessPointID."
                                  type: string
                                  x-kubernetes-validations:
                                  - message: this is AWS's spelling; write accessPointID
                                    rule: "false"
                                accessPointRef:
                                  description: An ACK AccessPoint object, in place of accessPointID.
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
                                iam:
                                  description: ENABLED to mount as the job's role, or DISABLED.
                                  type: string
                              type: object
                            fileSystemID:
                              description: The file system.
                              type: string
                            fileSystemId:
                              description: "Refused: this is AWS's spelling; write fileSystemID."
                              type: string
                              x-kubernetes-validations:
                              - message: this is AWS's spelling; write fileSystemID
                                rule: "false"
                            fileSystemRef:
                              description: An ACK FileSystem object, in place of fileSystemID.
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
                            rootDirectory:
                              description: The folder in it to mount.
                              type: string
                            transitEncryption:
                              description: ENABLED to use TLS, or DISABLED.
                              type: string
                            transitEncryptionPort:
                              description: The port for TLS.
                              format: int32
                              type: integer
                          type: object
                        host:
                          description: A folder on the instance.
                          properties:
                            sourcePath:
                              description: The folder's path; without it the volume is temporary.
                              type: string
                          type: object
                        name:
                          description: The name that mount points use.
                          type: string
                        s3FilesVolumeConfiguration:
                          description: An S3 Files file system.
                          properties:
                            accessPointARN:
                              description: The access point to go through.
                              type: string
                            accessPointArn:
                              description: "Refused: this is AWS's spelling; write accessPointARN."
                              type: string
                              x-kubernetes-validations:
                              - message: this is AWS's spelling; write accessPointARN
                                rule: "false"
                            fileSystemARN:
                              description: The file system.
                              type: string
                            fileSystemArn:
                              description: "Refused: this is AWS's spelling; write fileSystemARN."
                              type: string
                              x-kubernetes-validations:
                              - message: this is AWS's spelling; write fileSystemARN
                                rule: "false"
                            rootDirectory:
                              description: The folder in it to mount.
                              type: string
                            transitEncryptionPort:
                              description: The port for TLS.
                              format: int32
                              type: integer
                          type: object
                        s3filesVolumeConfiguration:
                          description: "Refused: this is AWS's spelling; write s3FilesVolumeConfiguration."
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: this is AWS's spelling; write s3FilesVolumeConfiguration
                            rule: "false"
                      type: object
                    type: array
                type: object
              ecsProperties:
                description: A job that is several containers on ECS.
                properties:
                  taskProperties:
                    description: The ECS task, as a list of one.
                    items:
                      properties:
                        containers:
                          description: The task's containers.
                          items:
                            properties:
                              command:
                                description: The command to run.
                                items:
                                  type: string
                                type: array
                              dependsOn:
                                description: The containers that this one waits for.
                                items:
                                  properties:
                                    condition:
                                      description: START, COMPLETE or SUCCESS.
                                      type: string
                                    containerName:
                                      description: The container to wait for.
                                      type: string
                                  type: object
                                type: array
                              environment:
                                description: Environment variables.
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
                              essential:
                                description: End the task when this container ends; the default is true.
                                type: boolean
                              firelensConfiguration:
                                description: Makes this container a FireLens log router.
                                properties:
                                  options:
                                    additionalProperties:
                                      type: string
                                    description: The router's options.
                                    type: object
                                  type:
                                    description: fluentd or fluentbit.
                                    type: string
                                type: object
                              image:
                                description: The container image.
                                type: string
                              linuxParameters:
                                description: Devices, swap and other Linux settings.
                                properties:
                                  devices:
                                    description: Devices of the host to expose.
                                    items:
                                      properties:
                                        containerPath:
                                          description: The path in the container.
                                          type: string
                                        hostPath:
                                          description: The path on the host.
                                          type: string
                                        permissions:
                                          description: Any of READ, WRITE and MKNOD.
                                          items:
                                            type: string
                                          type: array
                                      type: object
                                    type: array
                                  initProcessEnabled:
                                    description: Run an init process as PID 1.
                                    type: boolean
                                  maxSwap:
                                    description: The most swap in MiB.
                                    format: int32
                                    type: integer
                                  sharedMemorySize:
                                    description: The size of /dev/shm in MiB.
                                    format: int32
                                    type: integer
                                  swappiness:
                                    description: How readily memory is swapped, from 0 to 100.
                                    format: int32
                                    type: integer
                                  tmpfs:
                                    description: In-memory file systems.
                                    items:
                                      properties:
                                        containerPath:
                                          description: The path in the container.
                                          type: string
                                        mountOptions:
                                          description: Options for mount.
                                          items:
                                            type: string
                                          type: array
                                        size:
                                          description: The size in MiB.
                                          format: int32
                                          type: integer
                                      type: object
                                    type: array
                                type: object
                              logConfiguration:
                                description: Where logs go.
                                properties:
                                  logDriver:
                                    description: The driver, such as awslogs.
                                    type: string
                                  options:
                                    additionalProperties:
                                      type: string
                                    description: The driver's options.
                                    type: object
                                  secretOptions:
                                    description: Options whose values AWS fetches.
                                    items:
                                      properties:
                                        name:
                                          description: The name that the value goes by.
                                          type: string
                                        valueFrom:
                                          description: The secret or SSM parameter that holds it.
                                          type: string
                                      type: object
                                    type: array
                                type: object
                              mountPoints:
                                description: Where volumes are mounted.
                                items:
                                  properties:
                                    containerPath:
                                      description: The path in the container.
                                      type: string
                                    readOnly:
                                      description: Forbid writing.
                                      type: boolean
                                    sourceVolume:
                                      description: The volume's name.
                                      type: string
                                  type: object
                                type: array
                              name:
                                description: The container's name.
                                type: string
                              privileged:
                                description: Give the container root's rights on the host.
                                type: boolean
                              readonlyRootFilesystem:
                                description: Make the root file system read-only.
                                type: boolean
                              repositoryCredentials:
                                description: The login for a private registry.
                                properties:
                                  credentialsParameter:
                                    description: The ARN of the secret that holds the login.
                                    type: string
                                type: object
                              resourceRequirements:
                                description: The vCPUs, memory and GPUs to reserve.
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
                              secrets:
                                description: Environment variables whose values AWS fetches.
                                items:
                                  properties:
                                    name:
                                      description: The name that the value goes by.
                                      type: string
                                    valueFrom:
                                      description: The secret or SSM parameter that holds it.
                                      type: string
                                  type: object
                                type: array
                              startTimeout:
                                description: The seconds to wait for dependencies at the start.
                                format: int32
                                type: integer
                              stopTimeout:
                                description: The seconds between asking the container to stop and killing it.
                                format: int32
                                type: integer
                              ulimits:
                                description: Process limits.
                                items:
                                  properties:
                                    hardLimit:
                                      description: The most that a process can raise it to.
                                      format: int32
                                      type: integer
                                    name:
                                      description: The limit's name, such as nofile.
                                      type: string
                                    softLimit:
                                      description: The limit that a process starts with.
                                      format: int32
                                      type: integer
                                  type: object
                                type: array
                              user:
                                description: The user to run as.
                                type: string
                            type: object
                          type: array
                        enableExecuteCommand:
                          description: Allow ECS Exec sessions.
                          type: boolean
                        ephemeralStorage:
                          description: Scratch space on Fargate.
                          properties:
                            sizeInGiB:
                              description: The size in GiB.
                              format: int32
                              type: integer
                          type: object
                        executionRoleARN:
                          description: The IAM role that pulls images, fetches secrets and ships logs.
                          type: string
                        executionRoleArn:
                          description: "Refused: this is AWS's spelling; write executionRoleARN."
                          type: string
                          x-kubernetes-validations:
                          - message: this is AWS's spelling; write executionRoleARN
                            rule: "false"
                        executionRoleRef:
                          description: An ACK Role object, in place of executionRoleARN.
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
                        ipcMode:
                          description: "Who shares the IPC namespace: host, task or none."
                          type: string
                        networkConfiguration:
                          description: Networking on Fargate.
                          properties:
                            assignPublicIP:
                              description: ENABLED for a public address, or DISABLED.
                              type: string
                            assignPublicIp:
                              description: "Refused: this is AWS's spelling; write assignPublicIP."
                              type: string
                              x-kubernetes-validations:
                              - message: this is AWS's spelling; write assignPublicIP
                                rule: "false"
                          type: object
                        networkMode:
                          description: The task's ECS network mode.
                          type: string
                        pidMode:
                          description: "Who shares the process namespace: host or task."
                          type: string
                        platformVersion:
                          description: A Fargate version, or LATEST.
                          type: string
                        runtimePlatform:
                          description: The operating system and processor on Fargate.
                          properties:
                            cpuArchitecture:
                              description: X86_64 or ARM64.
                              type: string
                            operatingSystemFamily:
                              description: LINUX, or an edition of Windows Server.
                              type: string
                          type: object
                        taskRoleARN:
                          description: The IAM role that the containers act as.
                          type: string
                        taskRoleArn:
                          description: "Refused: this is AWS's spelling; write taskRoleARN."
                          type: string
                          x-kubernetes-validations:
                          - message: this is AWS's spelling; write taskRoleARN
                            rule: "false"
                        taskRoleRef:
                          description: An ACK Role object, in place of taskRoleARN.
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
                        volumes:
                          description: The volumes that can be mounted.
                          items:
                            properties:
                              efsVolumeConfiguration:
                                description: An EFS file system.
                                properties:
                                  authorizationConfig:
                                    description: How access is granted.
                                    properties:
                                      accessPointID:
                                        description: The access point to go through.
                                        type: string
                                      accessPointId:
                                        description: "Refused: this is AWS's spelling; write accessPointID."
                                        type: string
                                        x-kubernetes-validations:
                                        - message: this is AWS's spelling; write accessPointID
                                          rule: "false"
                                      accessPointRef:
                                        description: An ACK AccessPoint object, in place of accessPointID.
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
                                      iam:
                                        description: ENABLED to mount as the job's role, or DISABLED.
                                        type: string
                                    type: object
                                  fileSystemID:
                                    description: The file system.
                                    type: string
                                  fileSystemId:
                                    description: "Refused: this is AWS's spelling; write fileSystemID."
                                    type: string
                                    x-kubernetes-validations:
                                    - message: this is AWS's spelling; write fileSystemID
                                      rule: "false"
                                  fileSystemRef:
                                    description: An ACK FileSystem object, in place of fileSystemID.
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
                                  rootDirectory:
                                    description: The folder in it to mount.
                                    type: string
                                  transitEncryption:
                                    description: ENABLED to use TLS, or DISABLED.
                                    type: string
                                  transitEncryptionPort:
                                    description: The port for TLS.
                                    format: int32
                                    type: integer
                                type: object
                              host:
                                description: A folder on the instance.
                                properties:
                                  sourcePath:
                                    description: The folder's path; without it the volume is temporary.
                                    type: string
                                type: object
                              name:
                                description: The name that mount points use.
                                type: string
                              s3FilesVolumeConfiguration:
                                description: An S3 Files file system.
                                properties:
                                  accessPointARN:
                                    description: The access point to go through.
                                    type: string
                                  accessPointArn:
                                    description: "Refused: this is AWS's spelling; write accessPointARN."
                                    type: string
                                    x-kubernetes-validations:
                                    - message: this is AWS's spelling; write accessPointARN
                                      rule: "false"
                                  fileSystemARN:
                                    description: The file system.
                                    type: string
                                  fileSystemArn:
                                    description: "Refused: this is AWS's spelling; write fileSystemARN."
                                    type: string
                                    x-kubernetes-validations:
                                    - message: this is AWS's spelling; write fileSystemARN
                                      rule: "false"
                                  rootDirectory:
                                    description: The folder in it to mount.
                                    type: string
                                  transitEncryptionPort:
                                    description: The port for TLS.
                                    format: int32
                                    type: integer
                                type: object
                              s3filesVolumeConfiguration:
                                description: "Refused: this is AWS's spelling; write s3FilesVolumeConfiguration."
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                x-kubernetes-validations:
                                - message: this is AWS's spelling; write s3FilesVolumeConfiguration
                                  rule: "false"
                            type: object
                          type: array
                      type: object
                    type: array
                type: object
              eksProperties:
                description: A job that is a pod on EKS.
                properties:
                  podProperties:
                    description: The job's pod.
                    properties:
                      containers:
                        description: The pod's containers.
                        items:
                          properties:
                            args:
                              description: The entry point's arguments.
                              items:
                                type: string
                              type: array
                            command:
                              description: Replaces the image's entry point.
                              items:
                                type: string
                              type: array
                            env:
                              description: Environment variables.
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
                              description: The container image.
                              type: string
                            imagePullPolicy:
                              description: Always, IfNotPresent or Never.
                              type: string
                            name:
                              description: The container's name.
                              type: string
                            resources:
                              description: CPU, memory and GPUs.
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
                            securityContext:
                              description: The container's user and rights.
                              properties:
                                allowPrivilegeEscalation:
                                  description: Let a process gain rights that its parent lacks.
                                  type: boolean
                                capabilities:
                                  description: "Refused: ack-batch cannot send this field to AWS; remove it, or register the definition with another tool."
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-validations:
                                  - message: >-
                                      ack-batch cannot send this field to AWS; remove it, or register the definition
                                      with another tool
                                    rule: "false"
                                privileged:
                                  description: Give the container root's rights on the node.
                                  type: boolean
                                readOnlyRootFilesystem:
                                  description: Make the root file system read-only.
                                  type: boolean
                                runAsGroup:
                                  description: The group ID to run as.
                                  format: int64
                                  type: integer
                                runAsNonRoot:
                                  description: Refuse to run as root.
                                  type: boolean
                                runAsUser:
                                  description: The user ID to run as.
                                  format: int64
                                  type: integer
                                seccompProfile:
                                  description: "Refused: ack-batch cannot send this field to AWS; remove it, or register the definition with another tool."
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-validations:
                                  - message: >-
                                      ack-batch cannot send this field to AWS; remove it, or register the definition
                                      with another tool
                                    rule: "false"
                              type: object
                            volumeMounts:
                              description: Where volumes are mounted.
                              items:
                                properties:
                                  mountPath:
                                    description: The path in the container.
                                    type: string
                                  name:
                                    description: The volume's name.
                                    type: string
                                  readOnly:
                                    description: Forbid writing.
                                    type: boolean
                                  subPath:
                                    description: The folder in the volume to mount.
                                    type: string
                                type: object
                              type: array
                          type: object
                        type: array
                      dnsPolicy:
                        description: Default, ClusterFirst or ClusterFirstWithHostNet.
                        type: string
                      hostNetwork:
                        description: Use the node's network; the default is true.
                        type: boolean
                      imagePullSecrets:
                        description: The Secrets that hold registry logins.
                        items:
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                          type: object
                        type: array
                      initContainers:
                        description: Containers that run first, in order.
                        items:
                          properties:
                            args:
                              description: The entry point's arguments.
                              items:
                                type: string
                              type: array
                            command:
                              description: Replaces the image's entry point.
                              items:
                                type: string
                              type: array
                            env:
                              description: Environment variables.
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
                              description: The container image.
                              type: string
                            imagePullPolicy:
                              description: Always, IfNotPresent or Never.
                              type: string
                            name:
                              description: The container's name.
                              type: string
                            resources:
                              description: CPU, memory and GPUs.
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
                            securityContext:
                              description: The container's user and rights.
                              properties:
                                allowPrivilegeEscalation:
                                  description: Let a process gain rights that its parent lacks.
                                  type: boolean
                                capabilities:
                                  description: "Refused: ack-batch cannot send this field to AWS; remove it, or register the definition with another tool."
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-validations:
                                  - message: >-
                                      ack-batch cannot send this field to AWS; remove it, or register the definition
                                      with another tool
                                    rule: "false"
                                privileged:
                                  description: Give the container root's rights on the node.
                                  type: boolean
                                readOnlyRootFilesystem:
                                  description: Make the root file system read-only.
                                  type: boolean
                                runAsGroup:
                                  description: The group ID to run as.
                                  format: int64
                                  type: integer
                                runAsNonRoot:
                                  description: Refuse to run as root.
                                  type: boolean
                                runAsUser:
                                  description: The user ID to run as.
                                  format: int64
                                  type: integer
                                seccompProfile:
                                  description: "Refused: ack-batch cannot send this field to AWS; remove it, or register the definition with another tool."
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-validations:
                                  - message: >-
                                      ack-batch cannot send this field to AWS; remove it, or register the definition
                                      with another tool
                                    rule: "false"
                              type: object
                            volumeMounts:
                              description: Where volumes are mounted.
                              items:
                                properties:
                                  mountPath:
                                    description: The path in the container.
                                    type: string
                                  name:
                                    description: The volume's name.
                                    type: string
                                  readOnly:
                                    description: Forbid writing.
                                    type: boolean
                                  subPath:
                                    description: The folder in the volume to mount.
                                    type: string
                                type: object
                              type: array
                          type: object
                        type: array
                      metadata:
                        description: The pod's labels, annotations and namespace.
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
                      securityContext:
                        description: "Refused: ack-batch cannot send this field to AWS; remove it, or register the definition with another tool."
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: >-
                            ack-batch cannot send this field to AWS; remove it, or register the definition
                            with another tool
                          rule: "false"
                      serviceAccountName:
                        description: The ServiceAccount that the pod runs as.
                        type: string
                      shareProcessNamespace:
                        description: Let the containers see each other's processes.
                        type: boolean
                      volumes:
                        description: The volumes that can be mounted.
                        items:
                          properties:
                            emptyDir:
                              description: Scratch space that goes with the pod.
                              properties:
                                medium:
                                  description: Memory for a tmpfs; otherwise the node's disk.
                                  type: string
                                sizeLimit:
                                  description: The most that it may hold.
                                  type: string
                              type: object
                            hostPath:
                              description: A path on the node.
                              properties:
                                path:
                                  description: The file or folder.
                                  type: string
                              type: object
                            name:
                              description: The name that mounts use.
                              type: string
                            persistentVolumeClaim:
                              description: A claimed persistent volume.
                              properties:
                                claimName:
                                  description: The claim's name.
                                  type: string
                                readOnly:
                                  description: Forbid writing.
                                  type: boolean
                              type: object
                            secret:
                              description: The contents of a Secret.
                              properties:
                                optional:
                                  description: Start even if the Secret is missing.
                                  type: boolean
                                secretName:
                                  description: The Secret's name.
                                  type: string
                              type: object
                          type: object
                        type: array
                    type: object
                type: object
              jobDefinitionName:
                description: "Refused: this is AWS's spelling; write name."
                type: string
                x-kubernetes-validations:
                - message: this is AWS's spelling; write name
                  rule: "false"
              name:
                description: The name in AWS, if it is not the object's.
                type: string
              nodeProperties:
                description: A job that runs on several nodes at once.
                properties:
                  mainNode:
                    description: The index of the node whose end is the job's end.
                    format: int32
                    type: integer
                  nodeRangeProperties:
                    description: What runs on which nodes.
                    items:
                      properties:
                        consumableResourceProperties:
                          description: What the nodes must get before they start.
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
                        container:
                          description: One container on ECS.
                          properties:
                            command:
                              description: The command to run.
                              items:
                                type: string
                              type: array
                            enableExecuteCommand:
                              description: Allow ECS Exec sessions.
                              type: boolean
                            environment:
                              description: Environment variables.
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
                            ephemeralStorage:
                              description: Scratch space on Fargate.
                              properties:
                                sizeInGiB:
                                  description: The size in GiB.
                                  format: int32
                                  type: integer
                              type: object
                            executionRoleARN:
                              description: The IAM role that pulls images, fetches secrets and ships logs.
                              type: string
                            executionRoleArn:
                              description: "Refused: this is AWS's spelling; write executionRoleARN."
                              type: string
                              x-kubernetes-validations:
                              - message: this is AWS's spelling; write executionRoleARN
                                rule: "false"
                            executionRoleRef:
                              description: An ACK Role object, in place of executionRoleARN.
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
                            fargatePlatformConfiguration:
                              description: The Fargate platform.
                              properties:
                                platformVersion:
                                  description: A version, or LATEST.
                                  type: string
                              type: object
                            image:
                              description: The container image.
                              type: string
                            instanceType:
                              description: The instance type of a multi-node job.
                              type: string
                            jobRoleARN:
                              description: The IAM role that the job acts as.
                              type: string
                            jobRoleArn:
                              description: "Refused: this is AWS's spelling; write jobRoleARN."
                              type: string
                              x-kubernetes-validations:
                              - message: this is AWS's spelling; write jobRoleARN
                                rule: "false"
                            jobRoleRef:
                              description: An ACK Role object, in place of jobRoleARN.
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
                            linuxParameters:
                              description: Devices, swap and other Linux settings.
                              properties:
                                devices:
                                  description: Devices of the host to expose.
                                  items:
                                    properties:
                                      containerPath:
                                        description: The path in the container.
                                        type: string
                                      hostPath:
                                        description: The path on the host.
                                        type: string
                                      permissions:
                                        description: Any of READ, WRITE and MKNOD.
                                        items:
                                          type: string
                                        type: array
                                    type: object
                                  type: array
                                initProcessEnabled:
                                  description: Run an init process as PID 1.
                                  type: boolean
                                maxSwap:
                                  description: The most swap in MiB.
                                  format: int32
                                  type: integer
                                sharedMemorySize:
                                  description: The size of /dev/shm in MiB.
                                  format: int32
                                  type: integer
                                swappiness:
                                  description: How readily memory is swapped, from 0 to 100.
                                  format: int32
                                  type: integer
                                tmpfs:
                                  description: In-memory file systems.
                                  items:
                                    properties:
                                      containerPath:
                                        description: The path in the container.
                                        type: string
                                      mountOptions:
                                        description: Options for mount.
                                        items:
                                          type: string
                                        type: array
                                      size:
                                        description: The size in MiB.
                                        format: int32
                                        type: integer
                                    type: object
                                  type: array
                              type: object
                            logConfiguration:
                              description: Where logs go.
                              properties:
                                logDriver:
                                  description: The driver, such as awslogs.
                                  type: string
                                options:
                                  additionalProperties:
                                    type: string
                                  description: The driver's options.
                                  type: object
                                secretOptions:
                                  description: Options whose values AWS fetches.
                                  items:
                                    properties:
                                      name:
                                        description: The name that the value goes by.
                                        type: string
                                      valueFrom:
                                        description: The secret or SSM parameter that holds it.
                                        type: string
                                    type: object
                                  type: array
                              type: object
                            memory:
                              description: The memory in MiB; resourceRequirements supersedes this.
                              format: int32
                              type: integer
                            mountPoints:
                              description: Where volumes are mounted.
                              items:
                                properties:
                                  containerPath:
                                    description: The path in the container.
                                    type: string
                                  readOnly:
                                    description: Forbid writing.
                                    type: boolean
                                  sourceVolume:
                                    description: The volume's name.
                                    type: string
                                type: object
                              type: array
                            networkConfiguration:
                              description: Networking on Fargate.
                              properties:
                                assignPublicIP:
                                  description: ENABLED for a public address, or DISABLED.
                                  type: string
                                assignPublicIp:
                                  description: "Refused: this is AWS's spelling; write assignPublicIP."
                                  type: string
                                  x-kubernetes-validations:
                                  - message: this is AWS's spelling; write assignPublicIP
                                    rule: "false"
                              type: object
                            privileged:
                              description: Give the container root's rights on the host.
                              type: boolean
                            readonlyRootFilesystem:
                              description: Make the root file system read-only.
                              type: boolean
                            repositoryCredentials:
                              description: The login for a private registry.
                              properties:
                                credentialsParameter:
                                  description: The ARN of the secret that holds the login.
                                  type: string
                              type: object
                            resourceRequirements:
                              description: The vCPUs, memory and GPUs to reserve.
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
                            runtimePlatform:
                              description: The operating system and processor on Fargate.
                              properties:
                                cpuArchitecture:
                                  description: X86_64 or ARM64.
                                  type: string
                                operatingSystemFamily:
                                  description: LINUX, or an edition of Windows Server.
                                  type: string
                              type: object
                            secrets:
                              description: Environment variables whose values AWS fetches.
                              items:
                                properties:
                                  name:
                                    description: The name that the value goes by.
                                    type: string
                                  valueFrom:
                                    description: The secret or SSM parameter that holds it.
                                    type: string
                                type: object
                              type: array
                            ulimits:
                              description: Process limits.
                              items:
                                properties:
                                  hardLimit:
                                    description: The most that a process can raise it to.
                                    format: int32
                                    type: integer
                                  name:
                                    description: The limit's name, such as nofile.
                                    type: string
                                  softLimit:
                                    description: The limit that a process starts with.
                                    format: int32
                                    type: integer
                                type: object
                              type: array
                            user:
                              description: The user to run as.
                              type: string
                            vcpus:
                              description: The vCPUs; resourceRequirements supersedes this.
                              format: int32
                              type: integer
                            volumes:
                              description: The volumes that can be mounted.
                              items:
                                properties:
                                  efsVolumeConfiguration:
                                    description: An EFS file system.
                                    properties:
                                      authorizationConfig:
                                        description: How access is granted.
                                        properties:
                                          accessPointID:
                                            description: The access point to go through.
                                            type: string
                                          accessPointId:
                                            description: "Refused: this is AWS's spelling; write accessPointID."
                                            type: string
                                            x-kubernetes-validations:
                                            - message: this is AWS's spelling; write accessPointID
                                              rule: "false"
                                          accessPointRef:
                                            description: An ACK AccessPoint object, in place of accessPointID.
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
                                          iam:
                                            description: ENABLED to mount as the job's role, or DISABLED.
                                            type: string
                                        type: object
                                      fileSystemID:
                                        description: The file system.
                                        type: string
                                      fileSystemId:
                                        description: "Refused: this is AWS's spelling; write fileSystemID."
                                        type: string
                                        x-kubernetes-validations:
                                        - message: this is AWS's spelling; write fileSystemID
                                          rule: "false"
                                      fileSystemRef:
                                        description: An ACK FileSystem object, in place of fileSystemID.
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
                                      rootDirectory:
                                        description: The folder in it to mount.
                                        type: string
                                      transitEncryption:
                                        description: ENABLED to use TLS, or DISABLED.
                                        type: string
                                      transitEncryptionPort:
                                        description: The port for TLS.
                                        format: int32
                                        type: integer
                                    type: object
                                  host:
                                    description: A folder on the instance.
                                    properties:
                                      sourcePath:
                                        description: The folder's path; without it the volume is temporary.
                                        type: string
                                    type: object
                                  name:
                                    description: The name that mount points use.
                                    type: string
                                  s3FilesVolumeConfiguration:
                                    description: An S3 Files file system.
                                    properties:
                                      accessPointARN:
                                        description: The access point to go through.
                                        type: string
                                      accessPointArn:
                                        description: "Refused: this is AWS's spelling; write accessPointARN."
                                        type: string
                                        x-kubernetes-validations:
                                        - message: this is AWS's spelling; write accessPointARN
                                          rule: "false"
                                      fileSystemARN:
                                        description: The file system.
                                        type: string
                                      fileSystemArn:
                                        description: "Refused: this is AWS's spelling; write fileSystemARN."
                                        type: string
                                        x-kubernetes-validations:
                                        - message: this is AWS's spelling; write fileSystemARN
                                          rule: "false"
                                      rootDirectory:
                                        description: The folder in it to mount.
                                        type: string
                                      transitEncryptionPort:
                                        description: The port for TLS.
                                        format: int32
                                        type: integer
                                    type: object
                                  s3filesVolumeConfiguration:
                                    description: "Refused: this is AWS's spelling; write s3FilesVolumeConfiguration."
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                    x-kubernetes-validations:
                                    - message: this is AWS's spelling; write s3FilesVolumeConfiguration
                                      rule: "false"
                                type: object
                              type: array
                          type: object
                        ecsProperties:
                          description: Several containers on ECS.
                          properties:
                            taskProperties:
                              description: The ECS task, as a list of one.
                              items:
                                properties:
                                  containers:
                                    description: The task's containers.
                                    items:
                                      properties:
                                        command:
                                          description: The command to run.
                                          items:
                                            type: string
                                          type: array
                                        dependsOn:
                                          description: The containers that this one waits for.
                                          items:
                                            properties:
                                              condition:
                                                description: START, COMPLETE or SUCCESS.
                                                type: string
                                              containerName:
                                                description: The container to wait for.
                                                type: string
                                            type: object
                                          type: array
                                        environment:
                                          description: Environment variables.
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
                                        essential:
                                          description: End the task when this container ends; the default is true.
                                          type: boolean
                                        firelensConfiguration:
                                          description: Makes this container a FireLens log router.
                                          properties:
                                            options:
                                              additionalProperties:
                                                type: string
                                              description: The router's options.
                                              type: object
                                            type:
                                              description: fluentd or fluentbit.
                                              type: string
                                          type: object
                                        image:
                                          description: The container image.
                                          type: string
                                        linuxParameters:
                                          description: Devices, swap and other Linux settings.
                                          properties:
                                            devices:
                                              description: Devices of the host to expose.
                                              items:
                                                properties:
                                                  containerPath:
                                                    description: The path in the container.
                                                    type: string
                                                  hostPath:
                                                    description: The path on the host.
                                                    type: string
                                                  permissions:
                                                    description: Any of READ, WRITE and MKNOD.
                                                    items:
                                                      type: string
                                                    type: array
                                                type: object
                                              type: array
                                            initProcessEnabled:
                                              description: Run an init process as PID 1.
                                              type: boolean
                                            maxSwap:
                                              description: The most swap in MiB.
                                              format: int32
                                              type: integer
                                            sharedMemorySize:
                                              description: The size of /dev/shm in MiB.
                                              format: int32
                                              type: integer
                                            swappiness:
                                              description: How readily memory is swapped, from 0 to 100.
                                              format: int32
                                              type: integer
                                            tmpfs:
                                              description: In-memory file systems.
                                              items:
                                                properties:
                                                  containerPath:
                                                    description: The path in the container.
                                                    type: string
                                                  mountOptions:
                                                    description: Options for mount.
                                                    items:
                                                      type: string
                                                    type: array
                                                  size:
                                                    description: The size in MiB.
                                                    format: int32
                                                    type: integer
                                                type: object
                                              type: array
                                          type: object
                                        logConfiguration:
                                          description: Where logs go.
                                          properties:
                                            logDriver:
                                              description: The driver, such as awslogs.
                                              type: string
                                            options:
                                              additionalProperties:
                                                type: string
                                              description: The driver's options.
                                              type: object
                                            secretOptions:
                                              description: Options whose values AWS fetches.
                                              items:
                                                properties:
                                                  name:
                                                    description: The name that the value goes by.
                                                    type: string
                                                  valueFrom:
                                                    description: The secret or SSM parameter that holds it.
                                                    type: string
                                                type: object
                                              type: array
                                          type: object
                                        mountPoints:
                                          description: Where volumes are mounted.
                                          items:
                                            properties:
                                              containerPath:
                                                description: The path in the container.
                                                type: string
                                              readOnly:
                                                description: Forbid writing.
                                                type: boolean
                                              sourceVolume:
                                                description: The volume's name.
                                                type: string
                                            type: object
                                          type: array
                                        name:
                                          description: The container's name.
                                          type: string
                                        privileged:
                                          description: Give the container root's rights on the host.
                                          type: boolean
                                        readonlyRootFilesystem:
                                          description: Make the root file system read-only.
                                          type: boolean
                                        repositoryCredentials:
                                          description: The login for a private registry.
                                          properties:
                                            credentialsParameter:
                                              description: The ARN of the secret that holds the login.
                                              type: string
                                          type: object
                                        resourceRequirements:
                                          description: The vCPUs, memory and GPUs to reserve.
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
                                        secrets:
                                          description: Environment variables whose values AWS fetches.
                                          items:
                                            properties:
                                              name:
                                                description: The name that the value goes by.
                                                type: string
                                              valueFrom:
                                                description: The secret or SSM parameter that holds it.
                                                type: string
                                            type: object
                                          type: array
                                        startTimeout:
                                          description: The seconds to wait for dependencies at the start.
                                          format: int32
                                          type: integer
                                        stopTimeout:
                                          description: The seconds between asking the container to stop and killing it.
                                          format: int32
                                          type: integer
                                        ulimits:
                                          description: Process limits.
                                          items:
                                            properties:
                                              hardLimit:
                                                description: The most that a process can raise it to.
                                                format: int32
                                                type: integer
                                              name:
                                                description: The limit's name, such as nofile.
                                                type: string
                                              softLimit:
                                                description: The limit that a process starts with.
                                                format: int32
                                                type: integer
                                            type: object
                                          type: array
                                        user:
                                          description: The user to run as.
                                          type: string
                                      type: object
                                    type: array
                                  enableExecuteCommand:
                                    description: Allow ECS Exec sessions.
                                    type: boolean
                                  ephemeralStorage:
                                    description: Scratch space on Fargate.
                                    properties:
                                      sizeInGiB:
                                        description: The size in GiB.
                                        format: int32
                                        type: integer
                                    type: object
                                  executionRoleARN:
                                    description: The IAM role that pulls images, fetches secrets and ships logs.
                                    type: string
                                  executionRoleArn:
                                    description: "Refused: this is AWS's spelling; write executionRoleARN."
                                    type: string
                                    x-kubernetes-validations:
                                    - message: this is AWS's spelling; write executionRoleARN
                                      rule: "false"
                                  executionRoleRef:
                                    description: An ACK Role object, in place of executionRoleARN.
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
                                  ipcMode:
                                    description: "Who shares the IPC namespace: host, task or none."
                                    type: string
                                  networkConfiguration:
                                    description: Networking on Fargate.
                                    properties:
                                      assignPublicIP:
                                        description: ENABLED for a public address, or DISABLED.
                                        type: string
                                      assignPublicIp:
                                        description: "Refused: this is AWS's spelling; write assignPublicIP."
                                        type: string
                                        x-kubernetes-validations:
                                        - message: this is AWS's spelling; write assignPublicIP
                                          rule: "false"
                                    type: object
                                  networkMode:
                                    description: The task's ECS network mode.
                                    type: string
                                  pidMode:
                                    description: "Who shares the process namespace: host or task."
                                    type: string
                                  platformVersion:
                                    description: A Fargate version, or LATEST.
                                    type: string
                                  runtimePlatform:
                                    description: The operating system and processor on Fargate.
                                    properties:
                                      cpuArchitecture:
                                        description: X86_64 or ARM64.
                                        type: string
                                      operatingSystemFamily:
                                        description: LINUX, or an edition of Windows Server.
                                        type: string
                                    type: object
                                  taskRoleARN:
                                    description: The IAM role that the containers act as.
                                    type: string
                                  taskRoleArn:
                                    description: "Refused: this is AWS's spelling; write taskRoleARN."
                                    type: string
                                    x-kubernetes-validations:
                                    - message: this is AWS's spelling; write taskRoleARN
                                      rule: "false"
                                  taskRoleRef:
                                    description: An ACK Role object, in place of taskRoleARN.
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
                                  volumes:
                                    description: The volumes that can be mounted.
                                    items:
                                      properties:
                                        efsVolumeConfiguration:
                                          description: An EFS file system.
                                          properties:
                                            authorizationConfig:
                                              description: How access is granted.
                                              properties:
                                                accessPointID:
                                                  description: The access point to go through.
                                                  type: string
                                                accessPointId:
                                                  description: "Refused: this is AWS's spelling; write accessPointID."
                                                  type: string
                                                  x-kubernetes-validations:
                                                  - message: this is AWS's spelling; write accessPointID
                                                    rule: "false"
                                                accessPointRef:
                                                  description: An ACK AccessPoint object, in place of accessPointID.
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
                                                iam:
                                                  description: ENABLED to mount as the job's role, or DISABLED.
                                                  type: string
                                              type: object
                                            fileSystemID:
                                              description: The file system.
                                              type: string
                                            fileSystemId:
                                              description: "Refused: this is AWS's spelling; write fileSystemID."
                                              type: string
                                              x-kubernetes-validations:
                                              - message: this is AWS's spelling; write fileSystemID
                                                rule: "false"
                                            fileSystemRef:
                                              description: An ACK FileSystem object, in place of fileSystemID.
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
                                            rootDirectory:
                                              description: The folder in it to mount.
                                              type: string
                                            transitEncryption:
                                              description: ENABLED to use TLS, or DISABLED.
                                              type: string
                                            transitEncryptionPort:
                                              description: The port for TLS.
                                              format: int32
                                              type: integer
                                          type: object
                                        host:
                                          description: A folder on the instance.
                                          properties:
                                            sourcePath:
                                              description: The folder's path; without it the volume is temporary.
                                              type: string
                                          type: object
                                        name:
                                          description: The name that mount points use.
                                          type: string
                                        s3FilesVolumeConfiguration:
                                          description: An S3 Files file system.
                                          properties:
                                            accessPointARN:
                                              description: The access point to go through.
                                              type: string
                                            accessPointArn:
                                              description: "Refused: this is AWS's spelling; write accessPointARN."
                                              type: string
                                              x-kubernetes-validations:
                                              - message: this is AWS's spelling; write accessPointARN
                                                rule: "false"
                                            fileSystemARN:
                                              description: The file system.
                                              type: string
                                            fileSystemArn:
                                              description: "Refused: this is AWS's spelling; write fileSystemARN."
                                              type: string
                                              x-kubernetes-validations:
                                              - message: this is AWS's spelling; write fileSystemARN
                                                rule: "false"
                                            rootDirectory:
                                              description: The folder in it to mount.
                                              type: string
                                            transitEncryptionPort:
                                              description: The port for TLS.
                                              format: int32
                                              type: integer
                                          type: object
                                        s3filesVolumeConfiguration:
                                          description: "Refused: this is AWS's spelling; write s3FilesVolumeConfiguration."
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                          x-kubernetes-validations:
                                          - message: this is AWS's spelling; write s3FilesVolumeConfiguration
                                            rule: "false"
                                      type: object
                                    type: array
                                type: object
                              type: array
                          type: object
                        eksProperties:
                          description: A pod on EKS.
                          properties:
                            podProperties:
                              description: The job's pod.
                              properties:
                                containers:
                                  description: The pod's containers.
                                  items:
                                    properties:
                                      args:
                                        description: The entry point's arguments.
                                        items:
                                          type: string
                                        type: array
                                      command:
                                        description: Replaces the image's entry point.
                                        items:
                                          type: string
                                        type: array
                                      env:
                                        description: Environment variables.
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
                                        description: The container image.
                                        type: string
                                      imagePullPolicy:
                                        description: Always, IfNotPresent or Never.
                                        type: string
                                      name:
                                        description: The container's name.
                                        type: string
                                      resources:
                                        description: CPU, memory and GPUs.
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
                                      securityContext:
                                        description: The container's user and rights.
                                        properties:
                                          allowPrivilegeEscalation:
                                            description: Let a process gain rights that its parent lacks.
                                            type: boolean
                                          capabilities:
                                            description: "Refused: ack-batch cannot send this field to AWS; remove it, or register the definition with another tool."
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                            x-kubernetes-validations:
                                            - message: >-
                                                ack-batch cannot send this field to AWS; remove it, or register the definition
                                                with another tool
                                              rule: "false"
                                          privileged:
                                            description: Give the container root's rights on the node.
                                            type: boolean
                                          readOnlyRootFilesystem:
                                            description: Make the root file system read-only.
                                            type: boolean
                                          runAsGroup:
                                            description: The group ID to run as.
                                            format: int64
                                            type: integer
                                          runAsNonRoot:
                                            description: Refuse to run as root.
                                            type: boolean
                                          runAsUser:
                                            description: The user ID to run as.
                                            format: int64
                                            type: integer
                                          seccompProfile:
                                            description: "Refused: ack-batch cannot send this field to AWS; remove it, or register the definition with another tool."
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                            x-kubernetes-validations:
                                            - message: >-
                                                ack-batch cannot send this field to AWS; remove it, or register the definition
                                                with another tool
                                              rule: "false"
                                        type: object
                                      volumeMounts:
                                        description: Where volumes are mounted.
                                        items:
                                          properties:
                                            mountPath:
                                              description: The path in the container.
                                              type: string
                                            name:
                                              description: The volume's name.
                                              type: string
                                            readOnly:
                                              description: Forbid writing.
                                              type: boolean
                                            subPath:
                                              description: The folder in the volume to mount.
                                              type: string
                                          type: object
                                        type: array
                                    type: object
                                  type: array
                                dnsPolicy:
                                  description: Default, ClusterFirst or ClusterFirstWithHostNet.
                                  type: string
                                hostNetwork:
                                  description: Use the node's network; the default is true.
                                  type: boolean
                                imagePullSecrets:
                                  description: The Secrets that hold registry logins.
                                  items:
                                    properties:
                                      name:
                                        description: The Secret's name.
                                        type: string
                                    type: object
                                  type: array
                                initContainers:
                                  description: Containers that run first, in order.
                                  items:
                                    properties:
                                      args:
                                        description: The entry point's arguments.
                                        items:
                                          type: string
                                        type: array
                                      command:
                                        description: Replaces the image's entry point.
                                        items:
                                          type: string
                                        type: array
                                      env:
                                        description: Environment variables.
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
                                        description: The container image.
                                        type: string
                                      imagePullPolicy:
                                        description: Always, IfNotPresent or Never.
                                        type: string
                                      name:
                                        description: The container's name.
                                        type: string
                                      resources:
                                        description: CPU, memory and GPUs.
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
                                      securityContext:
                                        description: The container's user and rights.
                                        properties:
                                          allowPrivilegeEscalation:
                                            description: Let a process gain rights that its parent lacks.
                                            type: boolean
                                          capabilities:
                                            description: "Refused: ack-batch cannot send this field to AWS; remove it, or register the definition with another tool."
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                            x-kubernetes-validations:
                                            - message: >-
                                                ack-batch cannot send this field to AWS; remove it, or register the definition
                                                with another tool
                                              rule: "false"
                                          privileged:
                                            description: Give the container root's rights on the node.
                                            type: boolean
                                          readOnlyRootFilesystem:
                                            description: Make the root file system read-only.
                                            type: boolean
                                          runAsGroup:
                                            description: The group ID to run as.
                                            format: int64
                                            type: integer
                                          runAsNonRoot:
                                            description: Refuse to run as root.
                                            type: boolean
                                          runAsUser:
                                            description: The user ID to run as.
                                            format: int64
                                            type: integer
                                          seccompProfile:
                                            description: "Refused: ack-batch cannot send this field to AWS; remove it, or register the definition with another tool."
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                            x-kubernetes-validations:
                                            - message: >-
                                                ack-batch cannot send this field to AWS; remove it, or register the definition
                                                with another tool
                                              rule: "false"
                                        type: object
                                      volumeMounts:
                                        description: Where volumes are mounted.
                                        items:
                                          properties:
                                            mountPath:
                                              description: The path in the container.
                                              type: string
                                            name:
                                              description: The volume's name.
                                              type: string
                                            readOnly:
                                              description: Forbid writing.
                                              type: boolean
                                            subPath:
                                              description: The folder in the volume to mount.
                                              type: string
                                          type: object
                                        type: array
                                    type: object
                                  type: array
                                metadata:
                                  description: The pod's labels, annotations and namespace.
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
                                securityContext:
                                  description: "Refused: ack-batch cannot send this field to AWS; remove it, or register the definition with another tool."
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-validations:
                                  - message: >-
                                      ack-batch cannot send this field to AWS; remove it, or register the definition
                                      with another tool
                                    rule: "false"
                                serviceAccountName:
                                  description: The ServiceAccount that the pod runs as.
                                  type: string
                                shareProcessNamespace:
                                  description: Let the containers see each other's processes.
                                  type: boolean
                                volumes:
                                  description: The volumes that can be mounted.
                                  items:
                                    properties:
                                      emptyDir:
                                        description: Scratch space that goes with the pod.
                                        properties:
                                          medium:
                                            description: Memory for a tmpfs; otherwise the node's disk.
                                            type: string
                                          sizeLimit:
                                            description: The most that it may hold.
                                            type: string
                                        type: object
                                      hostPath:
                                        description: A path on the node.
                                        properties:
                                          path:
                                            description: The file or folder.
                                            type: string
                                        type: object
                                      name:
                                        description: The name that mounts use.
                                        type: string
                                      persistentVolumeClaim:
                                        description: A claimed persistent volume.
                                        properties:
                                          claimName:
                                            description: The claim's name.
                                            type: string
                                          readOnly:
                                            description: Forbid writing.
                                            type: boolean
                                        type: object
                                      secret:
                                        description: The contents of a Secret.
                                        properties:
                                          optional:
                                            description: Start even if the Secret is missing.
                                            type: boolean
                                          secretName:
                                            description: The Secret's name.
                                            type: string
                                        type: object
                                    type: object
                                  type: array
                              type: object
                          type: object
                        instanceTypes:
                          description: The instance type, as a list of one.
                          items:
                            type: string
                          type: array
                        targetNodes:
                          description: "The nodes' indexes, such as 0:3, or 4: for the rest."
                          type: string
                      type: object
                    type: array
                  numNodes:
                    description: The number of nodes.
                    format: int32
                    type: integer
                type: object
              parameters:
                additionalProperties:
                  type: string
                description: "Default values for the Ref:: placeholders in commands."
                type: object
              platformCapabilities:
                description: EC2, FARGATE or MANAGED_INSTANCES.
                items:
                  type: string
                type: array
              propagateTags:
                description: Copy a job's and the definition's tags to its ECS task.
                type: boolean
              retryStrategy:
                description: When a failed job is tried again.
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
              schedulingPriority:
                description: Within a share of a fair-share queue, the highest number goes first.
                format: int32
                type: integer
              tags:
                additionalProperties:
                  type: string
                description: Tags on the current revision.
                type: object
              timeout:
                description: How long a job may run.
                properties:
                  attemptDurationSeconds:
                    description: The seconds after which an attempt is ended.
                    format: int32
                    type: integer
                type: object
              type:
                description: container or multinode.
                type: string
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
              containerOrchestrationType:
                description: ECS or EKS.
                type: string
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
              ownedRevisions:
                description: The ACTIVE revisions that this object registered or adopted.
                items:
                  format: int32
                  type: integer
                type: array
              registeringAfter:
                description: The highest revision that there was then.
                format: int32
                type: integer
              registeringSince:
                description: When a registration began whose result is not known yet.
                type: string
              revision:
                description: The revision that the spec describes.
                format: int32
                type: integer
              status:
                description: ACTIVE while the revision can be used.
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
