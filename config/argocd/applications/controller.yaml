# The controller and its CRDs, from the chart in your copy of this repository.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: ack-batch
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/ack-batch.git
    targetRevision: main
    path: helm
    helm:
      valuesObject:
        # Part of the owner tag. A rebuilt cluster keeps it; clusters that run together must differ.
        clusterName: production
        image:
          repository: registry.example.com/ack-batch
        aws:
          region: us-west-2
        serviceAccount:
          annotations:
            eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/ack-batch
  destination:
    server: https://kubernetes.default.svc
    namespace: ack-system
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
