# Written by `make generate`, from crates/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: computeenvironments.batch.services.k8s.aws
spec:
  group: batch.services.k8s.aws
  names:
    categories:
    - awsbatch
    kind: ComputeEnvironment
    listKind: ComputeEnvironmentList
    plural: computeenvironments
    singular: computeenvironment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.capacityType
      name: Type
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
        description: The capacity on which AWS Batch runs jobs.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What the compute environment should be.
            properties:
              computeEnvironmentName:
                description: "Refused: this is AWS's spelling; write name."
                type: string
                x-kubernetes-validations:
                - message: this is AWS's spelling; write name
                  rule: "false"
              computeResources:
                description: The capacity of a MANAGED environment.
                properties:
                  allocationStrategy:
                    description: >-
                      How instance types are chosen; the default, BEST_FIT, rules out most later
                      edits.
                    type: string
                  bidPercentage:
                    description: The highest Spot price, as a percentage of the On-Demand price.
                    format: int32
                    type: integer
                  capacityTags:
                    additionalProperties:
                      type: string
                    description: Tags on the capacity of ECS_MANAGED_INSTANCES.
                    type: object
                  desiredvCPUs:
                    description: The vCPUs to start with; Batch takes over from there.
                    format: int32
                    type: integer
                  desiredvCpus:
                    description: "Refused: this is AWS's spelling; write desiredvCPUs."
                    type: integer
                    x-kubernetes-validations:
                    - message: this is AWS's spelling; write desiredvCPUs
                      rule: "false"
                  ec2Configuration:
                    description: Which AMIs instances boot from.
                    items:
                      properties:
                        imageIDOverride:
                          description: An AMI of your own in place of AWS's.
                          type: string
                        imageIdOverride:
                          description: "Refused: this is AWS's spelling; write imageIDOverride."
                          type: string
                          x-kubernetes-validations:
                          - message: this is AWS's spelling; write imageIDOverride
                            rule: "false"
                        imageKubernetesVersion:
                          description: The Kubernetes version of an EKS image.
                          type: string
                        imageType:
                          description: The family of images, such as ECS_AL2023.
                          type: string
                      type: object
                    type: array
                  ec2KeyPair:
                    description: The key pair for SSH access to instances.
                    type: string
                  imageID:
                    description: The AMI; ec2Configuration supersedes this.
                    type: string
                  imageId:
                    description: "Refused: this is AWS's spelling; write imageID."
                    type: string
                    x-kubernetes-validations:
                    - message: this is AWS's spelling; write imageID
                      rule: "false"
                  instanceRole:
                    description: The instance profile, by name or ARN.
                    type: string
                  instanceRoleRef:
                    description: An ACK InstanceProfile object, in place of instanceRole.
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
                  instanceTypes:
                    description: The instance types or families to choose from.
                    items:
                      type: string
                    type: array
                  launchTemplate:
                    description: The EC2 launch template for instances.
                    properties:
                      launchTemplateID:
                        description: The template, by ID.
                        type: string
                      launchTemplateId:
                        description: "Refused: this is AWS's spelling; write launchTemplateID."
                        type: string
                        x-kubernetes-validations:
                        - message: this is AWS's spelling; write launchTemplateID
                          rule: "false"
                      launchTemplateName:
                        description: The template, by name.
                        type: string
                      launchTemplateRef:
                        description: An ACK LaunchTemplate object, in place of the ID or the name.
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
                      overrides:
                        description: Other templates for some instance types.
                        items:
                          properties:
                            launchTemplateID:
                              description: The template, by ID.
                              type: string
                            launchTemplateId:
                              description: "Refused: this is AWS's spelling; write launchTemplateID."
                              type: string
                              x-kubernetes-validations:
                              - message: this is AWS's spelling; write launchTemplateID
                                rule: "false"
                            launchTemplateName:
                              description: The template, by name.
                              type: string
                            launchTemplateRef:
                              description: An ACK LaunchTemplate object, in place of the ID or the name.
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
                            targetInstanceTypes:
                              description: The instance types or families that get this template.
                              items:
                                type: string
                              type: array
                            userdataType:
                              description: EKS_BOOTSTRAP_SH or EKS_NODEADM, for a custom EKS image.
                              type: string
                            version:
                              description: A version number, $Default or $Latest.
                              type: string
                          type: object
                        type: array
                      userdataType:
                        description: EKS_BOOTSTRAP_SH or EKS_NODEADM, for a custom EKS image.
                        type: string
                      version:
                        description: A version number, $Default or $Latest.
                        type: string
                    type: object
                  managedInstancesProvider:
                    description: The capacity provider for ECS_MANAGED_INSTANCES.
                    properties:
                      infrastructureOptimization:
                        description: When underused instances go.
                        properties:
                          scaleInAfter:
                            description: The seconds to wait before scaling in.
                            format: int32
                            type: integer
                        type: object
                      infrastructureRoleARN:
                        description: The IAM role with which ECS manages the instances.
                        type: string
                      infrastructureRoleArn:
                        description: "Refused: this is AWS's spelling; write infrastructureRoleARN."
                        type: string
                        x-kubernetes-validations:
                        - message: this is AWS's spelling; write infrastructureRoleARN
                          rule: "false"
                      instanceLaunchTemplate:
                        description: What instances are launched with.
                        properties:
                          capacityOptionType:
                            description: How the capacity is bought, such as ON_DEMAND or SPOT.
                            type: string
                          capacityReservations:
                            description: The capacity reservations to draw on.
                            properties:
                              reservationGroupARN:
                                description: The resource group that holds the reservations.
                                type: string
                              reservationGroupArn:
                                description: "Refused: this is AWS's spelling; write reservationGroupARN."
                                type: string
                                x-kubernetes-validations:
                                - message: this is AWS's spelling; write reservationGroupARN
                                  rule: "false"
                              reservationPreference:
                                description: How strictly to keep to reserved capacity.
                                type: string
                            type: object
                          ec2InstanceProfileARN:
                            description: The instance profile.
                            type: string
                          ec2InstanceProfileArn:
                            description: "Refused: this is AWS's spelling; write ec2InstanceProfileARN."
                            type: string
                            x-kubernetes-validations:
                            - message: this is AWS's spelling; write ec2InstanceProfileARN
                              rule: "false"
                          fipsEnabled:
                            description: Use FIPS-validated cryptography.
                            type: boolean
                          instanceMetadataTagsPropagation:
                            description: Show an instance's tags in its metadata service.
                            type: boolean
                          instanceRequirements:
                            description: Limits on the choice of instances.
                            properties:
                              allowedInstanceTypes:
                                description: The instance types to choose from.
                                items:
                                  type: string
                                type: array
                            type: object
                          localStorageConfiguration:
                            description: The use of instance-store disks.
                            properties:
                              useLocalStorage:
                                description: Use instance-store disks where an instance has them.
                                type: boolean
                            type: object
                          monitoring:
                            description: The level of CloudWatch monitoring.
                            type: string
                          networkConfiguration:
                            description: Where instances sit in the VPC.
                            properties:
                              securityGroupRefs:
                                description: ACK SecurityGroup objects, in place of securityGroups.
                                items:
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
                                type: array
                              securityGroups:
                                description: The IDs of the instances' security groups.
                                items:
                                  type: string
                                type: array
                              subnetRefs:
                                description: ACK Subnet objects, in place of subnets.
                                items:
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
                                type: array
                              subnets:
                                description: The IDs of the subnets to launch in.
                                items:
                                  type: string
                                type: array
                            type: object
                          storageConfiguration:
                            description: The EBS storage of each instance.
                            properties:
                              storageSizeGiB:
                                description: The volume's size in GiB.
                                format: int32
                                type: integer
                            type: object
                        type: object
                      propagateTags:
                        description: Whether the provider's tags reach its instances.
                        type: string
                    type: object
                  maxvCPUs:
                    description: The most vCPUs to scale to.
                    format: int32
                    type: integer
                  maxvCpus:
                    description: "Refused: this is AWS's spelling; write maxvCPUs."
                    type: integer
                    x-kubernetes-validations:
                    - message: this is AWS's spelling; write maxvCPUs
                      rule: "false"
                  minvCPUs:
                    description: The vCPUs kept running with no jobs.
                    format: int32
                    type: integer
                  minvCpus:
                    description: "Refused: this is AWS's spelling; write minvCPUs."
                    type: integer
                    x-kubernetes-validations:
                    - message: this is AWS's spelling; write minvCPUs
                      rule: "false"
                  placementGroup:
                    description: The EC2 placement group to launch in.
                    type: string
                  scalingPolicy:
                    description: How quickly idle instances go.
                    properties:
                      minScaleDownDelayMinutes:
                        description: The minutes for which an idle instance is kept.
                        format: int32
                        type: integer
                    type: object
                  securityGroupIDs:
                    description: The security groups of the instances or tasks.
                    items:
                      type: string
                    type: array
                  securityGroupIds:
                    description: "Refused: this is AWS's spelling; write securityGroupIDs."
                    items:
                      type: string
                    type: array
                    x-kubernetes-validations:
                    - message: this is AWS's spelling; write securityGroupIDs
                      rule: "false"
                  securityGroupRefs:
                    description: ACK SecurityGroup objects, in place of securityGroupIDs.
                    items:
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
                    type: array
                  spotIAMFleetRole:
                    description: The Spot Fleet role that SPOT with BEST_FIT needs.
                    type: string
                  spotIAMFleetRoleRef:
                    description: An ACK Role object, in place of spotIAMFleetRole.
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
                  spotIamFleetRole:
                    description: "Refused: this is AWS's spelling; write spotIAMFleetRole."
                    type: string
                    x-kubernetes-validations:
                    - message: this is AWS's spelling; write spotIAMFleetRole
                      rule: "false"
                  spotIamFleetRoleRef:
                    description: "Refused: this is AWS's spelling; write spotIAMFleetRoleRef."
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: this is AWS's spelling; write spotIAMFleetRoleRef
                      rule: "false"
                  subnetRefs:
                    description: ACK Subnet objects, in place of subnets.
                    items:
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
                    type: array
                  subnets:
                    description: The IDs of the subnets to launch in.
                    items:
                      type: string
                    type: array
                  tags:
                    additionalProperties:
                      type: string
                    description: Tags on the instances.
                    type: object
                  type:
                    description: EC2, SPOT, FARGATE, FARGATE_SPOT or ECS_MANAGED_INSTANCES.
                    type: string
                  updateToLatestImageVersion:
                    description: >-
                      Move to the newest AMI whenever another edit replaces the instances; alone it
                      does nothing.
                    type: boolean
                type: object
              context:
                description: A value that AWS keeps for its own use.
                type: string
              ecsSettings:
                description: Settings of the ECS cluster behind the environment.
                properties:
                  containerInsights:
                    description: ENABLED, ENHANCED or DISABLED.
                    type: string
                type: object
              eksConfiguration:
                description: The EKS cluster to run jobs in, in place of ECS.
                properties:
                  accessEntry:
                    description: The EKS access entry that lets Batch in.
                    properties:
                      desiredState:
                        description: ENABLED, DISABLED or INHERIT_FROM_CLUSTER.
                        type: string
                    type: object
                  eksClusterARN:
                    description: The cluster.
                    type: string
                  eksClusterArn:
                    description: "Refused: this is AWS's spelling; write eksClusterARN."
                    type: string
                    x-kubernetes-validations:
                    - message: this is AWS's spelling; write eksClusterARN
                      rule: "false"
                  eksClusterRef:
                    description: An ACK Cluster object, in place of eksClusterARN.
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
                  kubernetesNamespace:
                    description: The namespace there that holds the jobs' pods.
                    type: string
                type: object
              name:
                description: The name in AWS, if it is not the object's.
                type: string
              serviceRole:
                description: The IAM role that Batch acts as, if not its service-linked role.
                type: string
              serviceRoleRef:
                description: An ACK Role object, in place of serviceRole.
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
              state:
                description: ENABLED to take jobs from queues, or DISABLED.
                type: string
              tags:
                additionalProperties:
                  type: string
                description: Tags on the environment itself.
                type: object
              type:
                description: MANAGED if Batch launches the capacity, UNMANAGED if you do.
                type: string
              unmanagedvCPUs:
                description: The vCPUs that fair-share scheduling may count on in an UNMANAGED environment.
                format: int32
                type: integer
              unmanagedvCpus:
                description: "Refused: this is AWS's spelling; write unmanagedvCPUs."
                type: integer
                x-kubernetes-validations:
                - message: this is AWS's spelling; write unmanagedvCPUs
                  rule: "false"
              updatePolicy:
                description: How running jobs fare when instances are replaced.
                properties:
                  jobExecutionTimeoutMinutes:
                    description: The minutes that running jobs get to finish.
                    format: int64
                    type: integer
                  terminateJobsOnUpdate:
                    description: End running jobs at once, without waiting for them.
                    type: boolean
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
              capacityType:
                description: The type of the compute resources, or UNMANAGED.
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
              containerOrchestrationType:
                description: ECS or EKS.
                type: string
              drifted:
                description: >-
                  Whether AWS was changed behind the object, or differs from one that may not
                  update it.
                type: boolean
              ecsClusterARN:
                description: The ECS cluster behind the environment.
                type: string
              excluded:
                description: Whether the resource that the object names was found not to be its to manage.
                type: boolean
              filledIn:
                description: Whether the spec may have come from AWS, so that a replace clears no field.
                type: boolean
              imageStatus:
                description: LATEST, or UPDATE_AVAILABLE if AWS has a newer image than one that is in use.
                type: string
              lineage:
                description: The environment's lineage tag, after a rollout.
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
              refresh:
                description: What has come of the annotation refresh.
                properties:
                  tookLatestImage:
                    description: Whether updateToLatestImageVersion has had its effect since the spec set it.
                    type: boolean
                  unconfirmed:
                    description: Whether it is unknown if AWS took the update for that value.
                    type: boolean
                  value:
                    description: The last value of the annotation refresh that needs nothing more.
                    type: string
                type: object
              resourceID:
                description: >-
                  The uuid of the environment that this object is bound to, even when that is
                  gone.
                type: string
              rollout:
                description: The blue-green replacement that is under way.
                properties:
                  from:
                    description: The environment that goes.
                    type: string
                  others:
                    description: The object's environments beside the current one.
                    items:
                      properties:
                        detachedAt:
                          description: Since when it has been disabled and in no queue.
                          type: string
                        name:
                          description: Its name in AWS.
                          type: string
                        ownedFields:
                          description: The fields that it has from the spec, in case it becomes the current one.
                          items:
                            type: string
                          type: array
                        problem:
                          description: What keeps it from being retired.
                          type: string
                        refresh:
                          description: >-
                            The value of the annotation refresh that its instances answer to, if that is
                            known.
                          type: string
                        staysDisabled:
                          description: Whether it is disabled for a reason of the user's, and not just to drain.
                          type: boolean
                        writtenAt:
                          description: When a call for it was last sent, or may have been.
                          type: string
                      type: object
                    type: array
                  remainingJobs:
                    description: >-
                      How many jobs may still run on the environments that go, once those are
                      disabled.
                    format: int32
                    type: integer
                  step:
                    description: Preparing, MovingQueues, Held, Draining or Retiring.
                    type: string
                  to:
                    description: The environment that stays.
                    type: string
                type: object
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
              uuid:
                description: Tells this environment from an earlier one of the same name.
                type: string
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
