apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobDefinition
metadata:
  name: ec2-spot-render
spec:
  type: container
  containerProperties:
    image: busybox:1.37
    command: [sh, -c, 'echo "Rendering $SCENE"']
    resourceRequirements:
      - {type: VCPU, value: "2"}
      - {type: MEMORY, value: "4096"}
  # Tries again when the instance was reclaimed, and not when the program failed.
  retryStrategy:
    attempts: 3
    evaluateOnExit:
      - {onStatusReason: Host EC2*, action: RETRY}
      - {onReason: "*", action: EXIT}
  timeout:
    attemptDurationSeconds: 3600
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: Job
metadata:
  name: ec2-spot-render
spec:
  jobQueueRef: {from: {name: ec2-spot}}
  jobDefinitionRef: {from: {name: ec2-spot-render}}
  containerOverrides:
    environment:
      - {name: SCENE, value: harbour}
