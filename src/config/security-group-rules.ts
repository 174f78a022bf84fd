import * as z from "zod";
import { ALL_PORTS, parsePorts } from "../eks/security-group-rules";
import { patternOrTokenSchema } from "./fields";

const securityGroup = patternOrTokenSchema(
  /^(cluster|sg-[0-9a-f]{8,17})$/,
  "a security group id such as sg-0123456789abcdef0, or cluster",
);

const PORTS_FORMAT = "a port such as 5432, or a range such as 1025-65535";

const ports = z.union([z.int(), z.string().regex(/^\d+(-\d+)?$/, PORTS_FORMAT)]).refine((given) => {
  const { fromPort, toPort } = parsePorts(given);
  return fromPort <= toPort && toPort <= ALL_PORTS.toPort && !String(given).startsWith("-");
}, PORTS_FORMAT);

const securityGroupRule = z
  .strictObject({
    from: securityGroup.describe("The security group that opens the connection, by its id or as `cluster`."),
    to: securityGroup.describe("The security group that accepts the connection, by its id or as `cluster`."),
    type: z
      .enum(["ingress", "egress"])
      .optional()
      .describe("An `ingress` rule, the default, is added to `to`. An `egress` rule is added to `from`."),
    protocol: z.enum(["tcp", "udp"]).optional().describe("The protocol. Without it, all traffic is allowed."),
    ports: ports.optional().describe("A port, or a range such as `1025-65535`. Without it, all ports are open."),
  })
  .refine((rule) => rule.protocol ?? rule.ports === undefined, "protocol together with ports")
  .refine(
    (rule) => rule.from !== "cluster" || rule.to !== "cluster",
    "two different groups: the cluster security group admits itself already",
  );

export const securityGroupRules = z.array(securityGroupRule);
