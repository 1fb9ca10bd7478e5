# For an Application's folder: a sync goes on only once a Batch job has succeeded.
# Apply runner.yaml first, because a PreSync hook runs before the Application's other objects are there.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
spec:
  # A hook that gives up leaves its Batch Job, which may yet run. Stop that with `ack-batch cancel`
  # before you try again.
  activeDeadlineSeconds: 3600
  backoffLimit: 3
  template:
    spec:
      serviceAccountName: batch-runner
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: run
          image: registry.example.com/ack-batch:0.1.0
          args: [run, "migrate-$(RUN)", --queue=analytics, --definition=migrate, --ttl=7d, --wait]
          env:
            # New each time that the hook runs, and the same in a retried pod, which thus attaches to the job.
            - name: RUN
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
