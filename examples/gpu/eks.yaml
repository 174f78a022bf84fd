# A group with EFA for training, and an Auto Mode pool that takes reserved GPUs first: see docs/compute.md.
name: gpu
region: ap-northeast-1
version: "1.35"
autoMode: { builtInPools: [general-purpose] }
nodeGroups:
  training:
    instanceTypes: [g6.8xlarge]
    size: 2
    os: bottlerocket # It has NVIDIA's device plugin.
    efa: true
    localNvme: true
    labels: { role: training }
    taints: [{ key: nvidia.com/gpu, effect: NoSchedule }]
charts:
  efa:
    chart: aws-efa-k8s-device-plugin
    repository: https://aws.github.io/eks-charts
    version: v0.5.30
    namespace: kube-system
    values:
      tolerations: [{ key: nvidia.com/gpu, operator: Exists }]
