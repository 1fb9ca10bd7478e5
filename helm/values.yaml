# Names follow the charts of AWS Controllers for Kubernetes (ACK). The reference is docs/reference/values.md.

# For the `condition` of a parent chart's dependency.
enabled: true

image:
  # No public image exists. Build one with `make image`, push it, and name it here.
  repository: ack-batch
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

nameOverride: ""
fullnameOverride: ""

# Goes into the owner tag of AWS resources. Clusters that run at the same time need different names.
clusterName: default

aws:
  # Empty means AWS_REGION, which EKS sets in a pod that has an IAM role.
  region: ""
  # The account of the namespaces that name none. If set, the credentials must be for it.
  account_id: ""
  endpoint_url: ""
  identity_endpoint_url: ""
  allow_unsafe_aws_endpoint_urls: false
  # For each account and region.
  max_requests_per_second: 20
  # A shared credentials file in a Secret, for clusters without IRSA or Pod Identity.
  credentials:
    secretName: ""
    secretKey: credentials
    profile: default
  # PEM certificates in a ConfigMap, to trust for calls to AWS beside the image's own.
  caBundle:
    configMapName: ""
    key: ca.crt

# For calls to AWS. The API server is always reached directly.
proxy:
  # Such as http://proxy.example.com:3128.
  url: ""
  # Hosts, domains and CIDR ranges to reach without it.
  noProxy: []

serviceAccount:
  create: true
  # Empty means <full name>-controller: ack-batch-controller for a release called ack-batch.
  name: ""
  # For IRSA, eks.amazonaws.com/role-arn.
  annotations: {}

crds:
  # The batch.services.k8s.aws CRDs. Only one release in a cluster can own them.
  install: true
  # AdoptedResource and IAMRoleSelector, which other ACK charts carry too.
  installShared: true
  # Gives AdoptedResources a default status, so that Helm and Flux wait for them. Leave it off if
  # another ACK controller serves AdoptedResources: they would wait for ever for its requests.
  waitForAdoptedResources: false

# cluster or namespace.
installScope: cluster
# With installScope namespace: a comma-separated list. Empty means the release's namespace.
watchNamespace: ""
# A label selector. Objects that do not match are left alone.
watchSelectors: ""

# delete or retain. Adopted resources are retained either way, unless they say otherwise.
deletionPolicy: delete

resourceTags:
  - services.k8s.aws/controller-version=%CONTROLLER_SERVICE%-%CONTROLLER_VERSION%
  - services.k8s.aws/namespace=%K8S_NAMESPACE%
  - app.kubernetes.io/managed-by=%MANAGED_BY%
  - kro.run/kro-version=%KRO_VERSION%

reconcile:
  # Seconds between checks for drift.
  defaultResyncPeriod: 300
  # For each kind.
  defaultMaxConcurrentSyncs: 16
  # Kinds to manage. Empty means all.
  resources: []

# Seconds between polls of unfinished jobs.
jobPollSeconds: 10
# How long to search for a job whose submission had an unclear result.
submitSettleSeconds: 300

enableAdoptedResourceReconciler: true
# Lets a Namespace name its account, which the ConfigMap ack-role-account-map maps to a role.
enableCARM: true
# Lets references and AdoptedResources reach into any other namespace.
enableCrossNamespace: false
# Allows nothing in a namespace that no TenantPolicy selects.
requireTenantPolicy: false

crossplane:
  # Serves Jobs of batch.aws.crossplane.io. Never beside Crossplane's own Batch provider.
  enabled: false
  # Where their native Jobs, queues and definitions are. Empty means the release's namespace.
  namespace: ""
  # When enabled, installs that CRD.
  installCRD: true
  # Where connection Secrets may be read and written. Empty means every watched namespace.
  secretNamespaces: []

leaderElection:
  # Required for more than one replica.
  enabled: false
  # Empty means the release's namespace.
  namespace: ""
  # The Lease's name. Empty means <full name>.<release's namespace>.
  id: ""

log:
  level: info
  # Text instead of JSON.
  enable_development_logging: false

deployment:
  replicas: 1
  # Serves /metrics.
  containerPort: 8080
  # Serves /healthz and /readyz.
  healthPort: 8081
  annotations: {}
  labels: {}
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  priorityClassName: ""
  hostNetwork: false
  dnsPolicy: ClusterFirst
  # Empty means RollingUpdate with leader election, and Recreate without.
  strategy: {}
  extraVolumes: []
  extraVolumeMounts: []
  extraEnvVars: []

resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    memory: 512Mi

# Only with more than one replica.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

rbac:
  # With installScope namespace, false makes Roles alone. Set aws.account_id too.
  clusterRoles: true
  # Adds the reader's and the writer's rules to Kubernetes's view and edit.
  aggregate: false
  # Lets the controller read ACK's subnets, roles and the like, for references such as subnetRefs.
  ackReferences: false

role:
  labels: {}

metrics:
  service:
    create: false
    type: ClusterIP
  # These two need the Prometheus Operator's CRDs.
  serviceMonitor:
    create: false
    interval: 30s
    labels: {}
  prometheusRule:
    create: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    create: false
    labels:
      grafana_dashboard: "1"
