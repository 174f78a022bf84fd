/** In a `SecurityGroupRule`, this name stands for the cluster security group, whose id is unknown before a deploy. */
export const CLUSTER_SECURITY_GROUP = "cluster";

/** The Terraform name of the resources that hold the rules. */
export const SECURITY_GROUP_RULES_RESOURCE_NAME = "configured";

/** A rule that allows traffic from one security group to another. */
export interface SecurityGroupRule {
  readonly from: string;
  readonly to: string;
  /** An ingress rule is added to the group `to`, and an egress rule to the group `from`. @default "ingress" */
  readonly type?: "ingress" | "egress";
  /** @default all traffic */
  readonly protocol?: "tcp" | "udp";
  /** One port, or a range such as `1025-65535`. @default all ports */
  readonly ports?: number | string;
}

export const ALL_PORTS = { fromPort: 0, toPort: 65535 };

export function parsePorts(ports: SecurityGroupRule["ports"]): typeof ALL_PORTS {
  if (ports === undefined) return ALL_PORTS;
  const [fromPort = NaN, toPort = fromPort] = String(ports).split("-").map(Number);
  return { fromPort, toPort };
}

export function formatPorts({ fromPort, toPort }: typeof ALL_PORTS): number | string {
  return fromPort === toPort ? fromPort : `${fromPort}-${toPort}`;
}

/** Formats the rule as a YAML flow mapping, for a message that tells the user what to add to the config. */
export function formatSecurityGroupRule(rule: SecurityGroupRule): string {
  const entries = Object.entries(rule).filter(([, value]) => value !== undefined);
  return `{${entries.map(([key, value]) => `${key}: ${value}`).join(", ")}}`;
}
