# How nodes are launched. Each ${…} is filled from the outputs of the cluster stack.
apiVersion: eks.amazonaws.com/v1
kind: NodeClass
metadata:
  name: general
  annotations:
    ekstack/cost-tags: "true" # Its nodes get the `tags` of eks.yaml.
spec:
  role: ${node_role_name}
  subnetSelectorTerms: ${private_subnet_terms}
  securityGroupSelectorTerms:
    - id: ${node_security_group_id}
  snatPolicy: Random
  networkPolicy: DefaultAllow
  networkPolicyEventLogs: Disabled
  ephemeralStorage:
    size: 80Gi
    iops: 3000
    throughput: 125
