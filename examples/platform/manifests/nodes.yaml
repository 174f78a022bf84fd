apiVersion: eks.amazonaws.com/v1
kind: NodeClass
metadata:
  name: general
  annotations:
    ekstack/cost-tags: "true"
spec:
  role: ${node_role_name}
  subnetSelectorTerms: ${private_subnet_terms}
  securityGroupSelectorTerms:
    - id: ${node_security_group_id}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: general
spec:
  template:
    spec:
      nodeClassRef: { group: eks.amazonaws.com, kind: NodeClass, name: general }
      requirements:
        - key: karpenter.sh/capacity-type
          operator: In
          values: ${capacity_types}
        - { key: eks.amazonaws.com/instance-category, operator: In, values: [c, m, r] }
        - { key: eks.amazonaws.com/instance-generation, operator: Gt, values: ["4"] }
  limits:
    cpu: 200
