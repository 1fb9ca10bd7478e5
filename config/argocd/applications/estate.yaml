# The folder that `ack-batch export --output-dir batch` wrote.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: batch-estate
  namespace: argocd
  # Deleting the Application deletes its objects. Exported ones say `retain`, so AWS stays whole.
  finalizers:
    - resources-finalizer.argocd.argoproj.io
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/infrastructure.git
    targetRevision: main
    path: batch
  destination:
    server: https://kubernetes.default.svc
    namespace: batch
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
    retry:
      limit: 5
      # A commit that corrects a refused edit does not wait for the retries to run out.
      refresh: true
