# Generated from the Helm chart by `make generate`. Do not edit.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "ack-batch"
  namespace: "ack-system"
  labels:
    app.kubernetes.io/instance: ack-batch
    app.kubernetes.io/name: ack-batch
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: "ack-batch"
      app.kubernetes.io/instance: "ack-batch"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: ack-batch
        app.kubernetes.io/name: ack-batch
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: "ack-batch-controller"
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          image: "ack-batch:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - controller
            - --cluster-name=default
            - "--aws-endpoint-url="
            - "--aws-identity-endpoint-url="
            - --allow-unsafe-aws-endpoint-urls=false
            - --aws-max-requests-per-second=20
            - --watch-namespace=
            - "--watch-selectors="
            - --deletion-policy=delete
            - "--resource-tags=services.k8s.aws/controller-version=%CONTROLLER_SERVICE%-%CONTROLLER_VERSION%,services.k8s.aws/namespace=%K8S_NAMESPACE%,app.kubernetes.io/managed-by=%MANAGED_BY%,kro.run/kro-version=%KRO_VERSION%"
            - --reconcile-resources=
            - --reconcile-default-resync-seconds=300
            - --reconcile-default-max-concurrent-syncs=16
            - --job-poll-seconds=10
            - --submit-settle-seconds=300
            - --enable-adopted-resource-reconciler=true
            - --enable-carm=true
            - --enable-cross-namespace=false
            - --enable-leader-election=false
            - --log-level=info
            - --enable-development-logging=false
            - --metrics-addr=0.0.0.0:8080
            - --healthz-addr=0.0.0.0:8081
          env:
            - name: ACK_SYSTEM_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - name: http
              containerPort: 8080
            - name: health
              containerPort: 8081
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
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
      dnsPolicy: ClusterFirst
      nodeSelector:
        kubernetes.io/os: linux
