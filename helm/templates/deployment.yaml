{{- include "ack-batch.validate" . }}
{{- $name := include "ack-batch.fullname" . }}
{{- $deployment := .Values.deployment }}
{{- $credentials := .Values.aws.credentials }}
{{- /* An upgrade with --reuse-values has no defaults for these two. */}}
{{- $caBundle := .Values.aws.caBundle | default dict }}
{{- $proxy := .Values.proxy | default dict }}
{{- $extraNames := list }}
{{- range $deployment.extraEnvVars }}
{{- $extraNames = append $extraNames .name }}
{{- end }}

{{- /* Old and new pods may overlap only if both take the Lease, and the same one. */}}
{{- $election := list "--enable-leader-election=false" }}
{{- if .Values.leaderElection.enabled }}
{{- $election = list
  "--enable-leader-election=true"
  (printf "--leader-election-namespace=%s" (.Values.leaderElection.namespace | default .Release.Namespace))
  (printf "--leader-election-id=%s" (include "ack-batch.leaseName" .)) }}
{{- end }}
{{- $mayOverlap := .Values.leaderElection.enabled }}
{{- with lookup "apps/v1" "Deployment" .Release.Namespace $name }}
{{- $running := (first .spec.template.spec.containers).args }}
{{- range $election }}
{{- $mayOverlap = and $mayOverlap (has . $running) }}
{{- end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ quote $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "ack-batch.labelsWith" (list . $deployment.labels) | nindent 4 }}
spec:
  replicas: {{ int $deployment.replicas }}
  strategy:
    {{- if not $mayOverlap }}
    type: Recreate
    {{- else if $deployment.strategy }}
    {{- toYaml $deployment.strategy | nindent 4 }}
    {{- else }}
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    {{- end }}
  selector:
    matchLabels:
      {{- include "ack-batch.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "ack-batch.labelsWith" (list . $deployment.labels) | nindent 8 }}
      {{- with $deployment.annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "ack-batch.serviceAccountName" . | quote }}
      {{- /* The controller takes up to 25 s to finish the calls in flight. */}}
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - controller
            - --cluster-name={{ .Values.clusterName }}
            {{- with .Values.aws.region }}
            - --aws-region={{ . }}
            {{- end }}
            {{- with include "ack-batch.accountID" . }}
            - --aws-account-id={{ . }}
            {{- end }}
            - {{ printf "--aws-endpoint-url=%s" .Values.aws.endpoint_url | quote }}
            - {{ printf "--aws-identity-endpoint-url=%s" .Values.aws.identity_endpoint_url | quote }}
            - --allow-unsafe-aws-endpoint-urls={{ .Values.aws.allow_unsafe_aws_endpoint_urls }}
            - --aws-max-requests-per-second={{ int .Values.aws.max_requests_per_second }}
            - --watch-namespace={{ include "ack-batch.watchNamespaces" . }}
            {{- if include "ack-batch.rolesOnly" . }}
            - --roles-only=true
            {{- end }}
            - {{ printf "--watch-selectors=%s" .Values.watchSelectors | quote }}
            - --deletion-policy={{ .Values.deletionPolicy }}
            - {{ printf "--resource-tags=%s" (join "," .Values.resourceTags) | quote }}
            - --reconcile-resources={{ join "," .Values.reconcile.resources }}
            - --reconcile-default-resync-seconds={{ int .Values.reconcile.defaultResyncPeriod | default 300 }}
            - --reconcile-default-max-concurrent-syncs={{ int .Values.reconcile.defaultMaxConcurrentSyncs }}
            - --job-poll-seconds={{ int .Values.jobPollSeconds }}
            - --submit-settle-seconds={{ int .Values.submitSettleSeconds }}
            - --enable-adopted-resource-reconciler={{ .Values.enableAdoptedResourceReconciler }}
            - --enable-carm={{ .Values.enableCARM }}
            - --enable-cross-namespace={{ .Values.enableCrossNamespace }}
            {{- if .Values.requireTenantPolicy }}
            - --require-tenant-policy=true
            {{- end }}
            {{- if .Values.crossplane.enabled }}
            - --enable-crossplane-api=true
            - --crossplane-namespace={{ include "ack-batch.crossplaneNamespace" . }}
            {{- end }}
            {{- toYaml $election | nindent 12 }}
            - --log-level={{ .Values.log.level }}
            - --enable-development-logging={{ .Values.log.enable_development_logging }}
            - --metrics-addr=0.0.0.0:{{ int $deployment.containerPort }}
            - --healthz-addr=0.0.0.0:{{ int $deployment.healthPort }}
          env:
            - name: ACK_SYSTEM_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            {{- with .Values.aws.region }}
            - name: AWS_REGION
              value: {{ . }}
            {{- end }}
            {{- /* The SDK makes IRSA's call to STS by itself, and reads no flag. */}}
            {{- if and .Values.aws.identity_endpoint_url (not (has "AWS_ENDPOINT_URL_STS" $extraNames)) }}
            - name: AWS_ENDPOINT_URL_STS
              value: {{ quote .Values.aws.identity_endpoint_url }}
            {{- end }}
            {{- if $credentials.secretName }}
            - name: AWS_SHARED_CREDENTIALS_FILE
              value: {{ printf "/var/run/secrets/aws/%s" $credentials.secretKey | quote }}
            - name: AWS_PROFILE
              value: {{ quote $credentials.profile }}
            {{- end }}
            {{- if $caBundle.configMapName }}
            - name: AWS_CA_BUNDLE
              value: /var/run/aws-ca/bundle.pem
            {{- end }}
            {{- with $proxy.url }}
            - name: HTTPS_PROXY
              value: {{ quote . }}
            {{- end }}
            {{- with $proxy.noProxy }}
            - name: NO_PROXY
              value: {{ join "," . | quote }}
            {{- end }}
            {{- with $deployment.extraEnvVars }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: {{ int $deployment.containerPort }}
            - name: health
              containerPort: {{ int $deployment.healthPort }}
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
            timeoutSeconds: 5
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          {{- if or $credentials.secretName $caBundle.configMapName $deployment.extraVolumeMounts }}
          volumeMounts:
            {{- if $credentials.secretName }}
            - name: aws-credentials
              mountPath: /var/run/secrets/aws
              readOnly: true
            {{- end }}
            {{- if $caBundle.configMapName }}
            - name: aws-ca-bundle
              mountPath: /var/run/aws-ca
              readOnly: true
            {{- end }}
            {{- with $deployment.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- end }}
      {{- if or $credentials.secretName $caBundle.configMapName $deployment.extraVolumes }}
      volumes:
        {{- if $credentials.secretName }}
        - name: aws-credentials
          secret:
            secretName: {{ quote $credentials.secretName }}
        {{- end }}
        {{- with $caBundle.configMapName }}
        - name: aws-ca-bundle
          configMap:
            name: {{ quote . }}
            items:
              - key: {{ $caBundle.key | default "ca.crt" | quote }}
                path: bundle.pem
        {{- end }}
        {{- with $deployment.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field := list "affinity" "dnsPolicy" "hostNetwork" "nodeSelector" "priorityClassName" "tolerations" "topologySpreadConstraints" }}
      {{- with get $deployment $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
