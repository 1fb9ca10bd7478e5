{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.deployment.replicas) 1) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "ack-batch.fullname" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "ack-batch.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  selector:
    matchLabels:
      {{- include "ack-batch.selectorLabels" . | nindent 6 }}
{{- end }}
