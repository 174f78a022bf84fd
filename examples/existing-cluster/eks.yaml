# One self-managed node on a cluster that was made elsewhere: see docs/import.md.
name: from-the-console
region: ap-northeast-1
existingCluster: true
protect: false
nodeGroups:
  extra:
    type: selfManaged
    instanceTypes: [t3.medium]
    size: 1
    ssh: my-key
