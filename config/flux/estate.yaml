# A folder that `ack-batch export --namespace batch --output-dir batch` wrote. The namespace must exist.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: batch
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./batch
  prune: true
  interval: 10m
  # Until the controller's release has made the CRDs, applying fails.
  retryInterval: 1m
  # Ready only when every object is, and failed as soon as one is Stalled.
  wait: true
  timeout: 15m
