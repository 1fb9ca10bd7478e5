# Written by `make generate`, from crates/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: adoptionsets.batch.services.k8s.aws
spec:
  group: batch.services.k8s.aws
  names:
    categories:
    - awsbatch
    kind: AdoptionSet
    listKind: AdoptionSetList
    plural: adoptionsets
    singular: adoptionset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.matched
      name: Matched
      type: integer
    - jsonPath: .status.adopted
      name: Adopted
      type: integer
    - jsonPath: .status.pending
      name: Pending
      type: integer
    - jsonPath: .status.skipped
      name: Skipped
      type: integer
    - jsonPath: .status.failed
      name: Failed
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.objects
      name: Objects
      priority: 1
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A standing request to make an object for each AWS Batch resource that matches.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What to look for in AWS, and what to make of it.
            properties:
              dryRun:
                description: Only count what would be adopted, and create and remove nothing.
                type: boolean
              intervalSeconds:
                description: The seconds from one scan to the next; 60 if unset.
                format: int32
                minimum: 1
                type: integer
              kinds:
                description: The kinds to adopt.
                items:
                  enum:
                  - ComputeEnvironment
                  - ServiceEnvironment
                  - SchedulingPolicy
                  - ConsumableResource
                  - JobQueue
                  - QuotaShare
                  - JobDefinition
                  - Job
                  - ServiceJob
                  type: string
                minItems: 1
                type: array
              match:
                description: Conditions that must all hold; without any, everything of those kinds matches.
                properties:
                  jobQueues:
                    description: "For jobs: their queues, by name or ARN; every queue if unset."
                    items:
                      type: string
                    type: array
                  jobStatuses:
                    description: "For jobs: their statuses; the unfinished ones if unset."
                    items:
                      enum:
                      - SUBMITTED
                      - PENDING
                      - RUNNABLE
                      - SCHEDULED
                      - STARTING
                      - RUNNING
                      - SUCCEEDED
                      - FAILED
                      type: string
                    type: array
                  name:
                    description: A pattern for the name in AWS, with * for any text and ? for one character.
                    type: string
                  tags:
                    additionalProperties:
                      type: string
                    description: Tags that must all be there; the value * stands for any.
                    type: object
                type: object
              maxObjects:
                description: The most objects that the set may have at once; 10000 if unset.
                format: int32
                minimum: 0
                type: integer
              template:
                description: Metadata for the objects.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: >-
                      The objects' annotations; unless these say otherwise, objects are read-only and
                      retained.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: The objects' labels.
                    type: object
                  labelsFromTags:
                    description: The keys of the tags that become labels too, when an object is made.
                    items:
                      type: string
                    type: array
                type: object
              ttlSecondsAfterFinished:
                description: >-
                  How long the object of a finished job is kept, but at least two intervals; for
                  ever if unset.
                format: int32
                minimum: 0
                type: integer
            required:
            - kinds
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the last scan found.
            properties:
              adopted:
                description: The matches that have an object of this set.
                format: int64
                type: integer
              causes:
                description: Why the first few matches failed or were skipped.
                items:
                  properties:
                    kind:
                      description: The kind of the resource.
                      type: string
                    message:
                      description: The cause in full.
                      type: string
                    reason:
                      description: The cause, as one fixed word.
                      type: string
                    resource:
                      description: Its name, or for a job its ID.
                      type: string
                  required:
                  - kind
                  - resource
                  - reason
                  - message
                  type: object
                type: array
              conditions:
                description: The set's health, and what to do about it.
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
              failed:
                description: The matches whose object could not be made.
                format: int64
                type: integer
              matched:
                description: "The resources that match: the sum of adopted, pending, skipped and failed."
                format: int64
                type: integer
              objects:
                description: The set's objects, also those whose resource no longer matches.
                format: int64
                type: integer
              observedGeneration:
                default: -1
                description: The generation of the set that this status is about.
                format: int64
                type: integer
              pending:
                description: >-
                  The matches that dryRun, maxObjects or a refusal by Kubernetes keeps from being
                  adopted.
                format: int64
                type: integer
              skipped:
                description: The matches that have another object in this namespace, or another owner.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name becomes a label's value, so it can have 63 characters at most
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
