# A Windows group, and a Linux one for CoreDNS: see docs/compute.md.
name: windows
region: ap-northeast-1
version: "1.35"
autoMode: false
nodeGroups:
  linux:
    instanceTypes: [t3.medium]
  windows:
    os: windows
    instanceTypes: [m6i.large]
    taints: [{ key: os, value: windows, effect: NoSchedule }]
