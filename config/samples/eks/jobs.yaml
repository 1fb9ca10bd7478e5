apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobDefinition
metadata:
  name: eks-hello
spec:
  type: container
  eksProperties:
    podProperties:
      containers:
        - name: main
          image: busybox:1.37
          command: [echo]
          args: [Hello]
          resources:
            limits: {cpu: "1", memory: 512Mi}
          securityContext:
            runAsUser: 65534
            runAsNonRoot: true
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: Job
metadata:
  name: eks-hello
spec:
  jobQueueRef: {from: {name: eks}}
  jobDefinitionRef: {from: {name: eks-hello}}
  eksPropertiesOverride:
    podProperties:
      containers:
        - name: main
          args: [Hello from a pod]
