# For certificates within the cluster, such as those of webhooks. Load balancers take theirs from ACM.
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata:
  name: self-signed
spec:
  selfSigned: {}
