# Auto Mode with no built-in pools: see docs/auto-mode.md.
name: custom-pools
region: ap-northeast-1
version: "1.36"
autoMode:
  builtInPools: []
