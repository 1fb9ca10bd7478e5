# Runs a Batch job every night. It needs runner.yaml.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly-report
spec:
  schedule: "30 2 * * *"
  # The pod lasts as long as the job, so this keeps two nights' jobs apart.
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # Without this, a job that is stuck would block every later night, and nothing would fail.
      # The Batch Job is left as it is, and may yet run: stop it with `ack-batch cancel`.
      activeDeadlineSeconds: 79200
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
              args: [run, "$(RUN)", --queue=analytics, --definition=report, --ttl=7d, --wait]
              env:
                # New each night, and the same in a retried pod, which thus attaches to the job.
                - name: RUN
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
              resources:
                requests: {cpu: 10m, memory: 32Mi}
                limits: {memory: 128Mi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                readOnlyRootFilesystem: true
