extends: base.yaml
name: dev
protect: false
network: { cidr: 10.10.0.0/16, zones: 2 }
variables:
  environment: dev
  domain: dev.example.com
  certificate_id: 11111111-2222-3333-4444-555555555555
  efs_id: fs-0123456789abcdef0
  capacity_types: [spot]
