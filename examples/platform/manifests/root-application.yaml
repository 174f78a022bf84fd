# From here on Argo CD deploys. It has no finalizer, so removing it deletes no application.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: root
  namespace: argocd
spec:
  project: default
  source:
    repoURL: ${apps_repository}
    targetRevision: main
    path: clusters/${cluster_name}
  destination: { server: "https://kubernetes.default.svc", namespace: argocd }
  syncPolicy:
    automated: { selfHeal: true }
