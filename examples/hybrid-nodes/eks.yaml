# Machines of your own join through a transit gateway: see docs/compute.md.
name: hybrid-nodes
region: ap-northeast-1
version: "1.35"
autoMode: false
endpoint: { private: false }
hybridNodes:
  remoteNodeNetworks: [10.80.0.0/16]
  remotePodNetworks: [10.85.0.0/16]
  gatewayId: tgw-0123456789abcdef0
nodeGroups:
  # For CoreDNS and Cilium's operator.
  cloud:
    instanceTypes: [t3.medium]
charts:
  cilium:
    chart: cilium
    repository: https://helm.cilium.io
    version: 1.19.6
    namespace: kube-system
    values:
      # The VPC CNI keeps the nodes in AWS.
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{ key: eks.amazonaws.com/compute-type, operator: In, values: [hybrid] }]
      ipam:
        operator: { clusterPoolIPv4PodCIDRList: [10.85.0.0/16], clusterPoolIPv4MaskSize: 25 }
      operator: { unmanagedPodWatcher: { restart: false } }
      envoy: { enabled: false }
