# A template for your chart: an install or upgrade goes on only once a Batch job has succeeded.
# Apply runner.yaml first, and give Helm a --timeout that is longer than the job.
#
# Do not make the Batch Job itself the hook. Helm does not wait for one, and with the policy
# hook-succeeded deletes it before it is submitted.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation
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
