# A cluster of one managed group, to try edits on: see docs/node-groups.md.
name: change-node-group
region: ap-northeast-1
version: "1.35"
autoMode: false
nodeGroups:
  web:
    instanceTypes: [t3.medium]
    size: { min: 1, desired: 2, max: 5 }
    labels: { role: web }
    # The pods here use the node's role, so a policy that is added below reaches them.
    metadataHopLimit: 2
    policies: []
