/** The default values that the config schema and the constructs share. */
export const DEFAULTS = {
  cidr: "10.0.0.0/16",
  zones: 3,
  nat: "single",
  ipFamily: "ipv4",
  builtInPools: ["general-purpose", "system"],
  logTypes: ["api", "audit", "authenticator"],
  logRetentionDays: 90,
  upgradePolicy: "extended",
  authenticationMode: "API",
  drainSeconds: 900,
  instanceTypes: ["t3.medium"],
  groupSize: 2,
  os: "al2023",
  disk: { sizeGiB: 80, type: "gp3" },
} as const;
