apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: alb
spec:
  controller: eks.amazonaws.com/alb
  parameters: { apiGroup: eks.amazonaws.com, kind: IngressClassParams, name: alb }
---
apiVersion: eks.amazonaws.com/v1
kind: IngressClassParams
metadata:
  name: alb
  annotations:
    ekstack/cost-tags: "true"
spec:
  scheme: internal
  certificateARNs:
    - arn:${partition}:acm:${region}:${account_id}:certificate/${certificate_id}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: argocd
  namespace: argocd
  annotations:
    alb.ingress.kubernetes.io/listen-ports: '[{"HTTPS": 443}]'
    alb.ingress.kubernetes.io/target-type: ip
spec:
  ingressClassName: alb
  rules:
    - host: argocd.${domain}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: argo-cd-argocd-server, port: { number: 80 } }
