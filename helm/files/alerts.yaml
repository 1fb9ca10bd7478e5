# Prometheus alert rules. The chart replaces the job selector with the release's own.
groups:
  - name: ack-batch
    rules:
      - alert: AckBatchNoLeader
        expr: absent(ack_batch_leader{job="ack-batch-metrics"} == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No ack-batch replica is working.
          description: Nothing is submitted, adopted or updated; jobs in AWS go on. Look at the pods' logs and the Lease.

      - alert: AckBatchSeveralLeaders
        expr: sum by (job, namespace) (ack_batch_leader{job="ack-batch-metrics"}) > 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: More than one ack-batch replica is working.
          description: The Deployment was probably scaled by hand. Scale it to 1, or set leaderElection.enabled=true.

      # A failed job is terminal too, and is its owner's concern rather than the operator's.
      - alert: AckBatchObjectsTerminal
        expr: max by (job, namespace, kind) (ack_batch_objects{job="ack-batch-metrics", condition="ACK.Terminal", status="True", kind!~"Job|ServiceJob"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} {{ $labels.kind }} objects cannot proceed without a change."
          description: The message of each one's ACK.Terminal condition gives the cause and the way out.

      - alert: AckBatchObjectsNotRecovering
        expr: max by (job, namespace, kind) (ack_batch_objects{job="ack-batch-metrics", condition="ACK.Recoverable", status="True"}) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} {{ $labels.kind }} objects keep being retried."
          description: The message of each one's ACK.Recoverable condition gives the cause.

      - alert: AckBatchReconcilesFailing
        expr: |-
          sum by (job, namespace, kind) (rate(ack_batch_reconciles_total{job="ack-batch-metrics", result="error"}[10m]))
            / sum by (job, namespace, kind) (rate(ack_batch_reconciles_total{job="ack-batch-metrics"}[10m])) > 0.25
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.kind }} reconciles fail."
          description: Look at the leader's log, and at the Events of that kind.

      - alert: AckBatchAWSRequestsFailing
        expr: |-
          sum by (job, namespace, op_id) (rate(ack_outbound_api_requests_error_total{job="ack-batch-metrics"}[10m]))
            / sum by (job, namespace, op_id) (rate(ack_outbound_api_requests_total{job="ack-batch-metrics"}[10m])) > 0.25
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.op_id }} calls to AWS fail."
          description: The objects' conditions hold AWS's message. Check the credentials and the IAM policy first.

      - alert: AckBatchThrottled
        expr: sum by (job, namespace) (rate(ack_batch_aws_throttled_total{job="ack-batch-metrics"}[10m])) > 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: AWS keeps throttling ack-batch.
          description: Other clients share the account's limit. Lower aws.max_requests_per_second, or raise jobPollSeconds.

      - alert: AckBatchJobsWaiting
        expr: max by (job, namespace, region, queue) (ack_batch_queue_oldest_runnable_seconds{job="ack-batch-metrics"}) > 3600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A job in the queue {{ $labels.queue }} has been RUNNABLE for {{ $value | humanizeDuration }}."
          description: Find it with kubectl get batchjobs -A --field-selector status.jobQueue=QUEUE, and ask ack-batch why.
