# An Ingress with `ingressClassName: alb` gets an Application Load Balancer.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: alb
spec:
  controller: eks.amazonaws.com/alb
  parameters:
    apiGroup: eks.amazonaws.com
    kind: IngressClassParams
    name: alb
---
apiVersion: eks.amazonaws.com/v1
kind: IngressClassParams
metadata:
  name: alb
  annotations:
    ekstack/cost-tags: "true"
spec:
  scheme: internal # or internet-facing
