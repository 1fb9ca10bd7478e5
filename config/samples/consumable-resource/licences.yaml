# At most five jobs of this definition run at once, whichever queues they are in.
apiVersion: batch.services.k8s.aws/v1alpha1
kind: ConsumableResource
metadata:
  name: solver-licences
spec:
  resourceType: REPLENISHABLE
  totalQuantity: 5
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobDefinition
metadata:
  name: solver
spec:
  type: container
  consumableResourceProperties:
    consumableResourceList:
      - consumableResourceRef: {from: {name: solver-licences}}
        quantity: 1
  containerProperties:
    image: public.ecr.aws/docker/library/busybox:1.36
    command: [sleep, "60"]
    resourceRequirements:
      - {type: VCPU, value: "1"}
      - {type: MEMORY, value: "2048"}
