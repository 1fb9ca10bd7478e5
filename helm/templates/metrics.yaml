{{- $metrics := .Values.metrics }}
{{- $name := include "ack-batch.fullname" . }}
{{- if or $metrics.service.create $metrics.serviceMonitor.create }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "ack-batch.labels" . | nindent 4 }}
spec:
  type: {{ $metrics.service.type }}
  selector:
    {{- include "ack-batch.selectorLabels" . | nindent 4 }}
  ports:
    - name: metricsport
      port: 8080
      targetPort: http
{{- end }}

{{- if $metrics.serviceMonitor.create }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ quote $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "ack-batch.labelsWith" (list . $metrics.serviceMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "ack-batch.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: metricsport
      interval: {{ $metrics.serviceMonitor.interval }}
      {{- /* ACK's metrics have a label called service, which Prometheus would otherwise rename. */}}
      honorLabels: true
{{- end }}

{{- if $metrics.prometheusRule.create }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ quote $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "ack-batch.labelsWith" (list . $metrics.prometheusRule.labels) | nindent 4 }}
spec:
  {{- $target := printf "job=\"%s-metrics\", namespace=\"%s\"" $name .Release.Namespace }}
  {{- .Files.Get "files/alerts.yaml" | replace "job=\"ack-batch-metrics\"" $target | fromYaml | toYaml | nindent 2 }}
{{- end }}

{{- if $metrics.dashboard.create }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "ack-batch.labelsWith" (list . $metrics.dashboard.labels) | nindent 4 }}
data:
  ack-batch.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
