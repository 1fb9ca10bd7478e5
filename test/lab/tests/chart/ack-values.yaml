# Every value that a chart of AWS Controllers for Kubernetes takes, as its users would set them.
image:
  repository: registry.example/ack-batch
  tag: 0.1.0
  pullPolicy: IfNotPresent
  pullSecrets: []
nameOverride: ""
fullnameOverride: ""
deployment:
  annotations: {}
  labels: {}
  containerPort: 8080
  replicas: 1
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  priorityClassName: ""
  hostNetwork: false
  dnsPolicy: ClusterFirst
  strategy: {}
  extraVolumes: []
  extraVolumeMounts: []
  extraEnvVars: []
role:
  labels: {}
metrics:
  service:
    create: false
    type: ClusterIP
resources:
  requests: {memory: 64Mi, cpu: 50m}
  limits: {memory: 128Mi, cpu: 100m}
aws:
  region: us-west-2
  endpoint_url: ""
  identity_endpoint_url: ""
  allow_unsafe_aws_endpoint_urls: false
  credentials:
    secretName: ""
    secretKey: credentials
    profile: default
log:
  enable_development_logging: false
  level: info
installScope: cluster
watchNamespace: ""
watchSelectors: ""
resourceTags:
  - services.k8s.aws/namespace=%K8S_NAMESPACE%
deletionPolicy: delete
reconcile:
  defaultResyncPeriod: 36000
  resourceResyncPeriods: {JobQueue: 600}
  defaultMaxConcurrentSyncs: 1
  resourceMaxConcurrentSyncs: {}
  resources: [JobQueue]
serviceAccount:
  create: true
  name: ack-batch-controller
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/ack-batch
leaderElection:
  enabled: false
  namespace: ""
enableCARM: true
enableCrossNamespace: true
featureGates:
  ReadOnlyResources: true
  ResourceAdoption: true
  TeamLevelCARM: false
