# What dev and prod have in common: see docs/environments.md.
region: ap-northeast-1
version: "1.36"
autoMode: { builtInPools: [] }
tags: { environment: "${environment}" }

addons:
  aws-efs-csi-driver:

serviceAccounts:
  external-secrets/external-secrets:
    create: false # The chart makes it.
    statements:
      - Action: [secretsmanager:GetSecretValue, secretsmanager:DescribeSecret]
        Resource: arn:${partition}:secretsmanager:${region}:${account_id}:secret:${environment}/*

charts:
  cert-manager:
    chart: cert-manager
    repository: https://charts.jetstack.io
    version: v1.19.1
    namespace: cert-manager
    values: { crds: { enabled: true } }
  external-secrets:
    chart: external-secrets
    repository: https://charts.external-secrets.io
    version: 2.9.0
    namespace: external-secrets
  argo-cd:
    chart: argo-cd
    repository: https://argoproj.github.io/argo-helm
    version: 10.1.1
    namespace: argocd
    values:
      global: { domain: "argocd.${domain}" }
      # The load balancer ends TLS.
      configs: { params: { server.insecure: true } }

secrets:
  argocd/apps-repository:
    labels: { argocd.argoproj.io/secret-type: repository }
    data:
      url: { secretsManager: "${environment}/argocd", jsonKey: url }
      sshPrivateKey: { secretsManager: "${environment}/argocd", jsonKey: sshPrivateKey }

variables:
  apps_repository: git@git.example.com:acme/apps.git
