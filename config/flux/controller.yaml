# The controller and its CRDs, from the chart in your copy of this repository.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: ack-batch
  namespace: flux-system
spec:
  url: https://git.example.com/platform/ack-batch.git
  ref: {branch: main}
  interval: 10m
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: ack-batch
  namespace: flux-system
spec:
  releaseName: ack-batch
  targetNamespace: ack-system
  install: {createNamespace: true}
  interval: 10m
  chart:
    spec:
      sourceRef: {kind: GitRepository, name: ack-batch}
      chart: ./helm
  values:
    # Clusters that run at the same time need different names.
    clusterName: prod-eu
    image: {repository: registry.example.com/ack-batch}
    aws: {region: eu-west-1}
    # Remove this if another ACK chart owns the CRD of AdoptedResources.
    crds: {waitForAdoptedResources: true}
