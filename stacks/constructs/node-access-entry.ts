import type { Construct } from "constructs";
import type { NODE_ENTRY_TYPES } from "../../src/eks/access";
import { EksAccessEntry } from "../hcl/aws-resources";
import { type Expr, tf } from "../hcl/expression";
import type { Cluster } from "./cluster";
import { Role } from "./role";

/**
 * Creates the access entry for the nodes that run as a role, which the stack creates or is given by ARN. EKS would
 * create the entry of a managed group or a Fargate profile itself, but would leave it behind, bound to a deleted role.
 */
export function createNodeAccessEntry(
  scope: Construct,
  id: string,
  { cluster }: Cluster,
  role: Role | Expr,
  type: (typeof NODE_ENTRY_TYPES)[number],
): EksAccessEntry {
  const isOurs = role instanceof Role;
  return new EksAccessEntry(scope, `entry.${id}`, {
    clusterName: cluster.name,
    principalArn: (isOurs ? tf`${role.resource}.arn` : role).text,
    type,
    // An entry is bound to the role's unique id, not to its ARN.
    lifecycle: isOurs ? { replaceTriggeredBy: [tf`${role.resource}.unique_id`.source] } : undefined,
  });
}
