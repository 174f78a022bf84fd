# It names no credentials, so the operator uses its Pod Identity role.
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata:
  name: secrets-manager
spec:
  provider:
    aws:
      service: SecretsManager
      region: ${region}
