extends: base.yaml
name: prod
network: { cidr: 10.20.0.0/16, nat: perZone }
variables:
  environment: prod
  domain: example.com
  certificate_id: 66666666-7777-8888-9999-000000000000
  efs_id: fs-0123456789abcdef1
  capacity_types: [on-demand]
