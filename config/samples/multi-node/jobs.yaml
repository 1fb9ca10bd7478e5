apiVersion: batch.services.k8s.aws/v1alpha1
kind: JobDefinition
metadata:
  name: multi-node-solver
spec:
  type: multinode
  nodeProperties:
    numNodes: 2
    mainNode: 0
    nodeRangeProperties:
      # An open range lets a job choose its number of nodes.
      - targetNodes: "0:"
        container:
          image: busybox:1.37
          command: [sh, -c, 'echo "Node $AWS_BATCH_JOB_NODE_INDEX of $AWS_BATCH_JOB_NUM_NODES"']
          resourceRequirements:
            - {type: VCPU, value: "4"}
            - {type: MEMORY, value: "7000"}
---
apiVersion: batch.services.k8s.aws/v1alpha1
kind: Job
metadata:
  name: multi-node-solver
spec:
  jobQueueRef: {from: {name: multi-node}}
  jobDefinitionRef: {from: {name: multi-node-solver}}
  nodeOverrides:
    numNodes: 4
