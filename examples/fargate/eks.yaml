# A cluster with no instances. CoreDNS is given a profile of its own: see docs/compute.md.
name: fargate
region: ap-northeast-1
version: "1.35"
autoMode: false
fargateProfiles:
  apps:
    selectors:
      - namespace: default
      - { namespace: team-*, labels: { compute: fargate } }
