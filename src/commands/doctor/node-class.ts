import type { Condition, NodeClass } from "../../clients/kubernetes/objects";
import { nodeClassPeer } from "../../eks/reachability";
import { type SelectorTerm, selectSecurityGroups, selectSubnets } from "../../eks/vpc";
import type { NodeClassSpec } from "../../manifests/kinds/node-class";
import type { RootCause } from "./diagnosis";
import type { DoctorSnapshot } from "./snapshot";
import { checkSubnetRoute, checkSecurityGroups } from "./vpc";

/** A node takes one address, and its first pod another. */
const MIN_FREE_ADDRESSES = 2;

function termsText(terms: SelectorTerm[]): string {
  const formatTerm = ({ id, name, tags = {} }: SelectorTerm): string =>
    id ??
    name ??
    Object.entries(tags)
      .map(([key, value]) => `tag ${key}=${value}`)
      .join(" and ");
  return terms.map(formatTerm).join("; ");
}

/**
 * Finds why a NodeClass cannot provide working nodes. It checks the subnets, security groups, IAM role and access
 * entry, in that order, and returns the first problem.
 */
export async function checkNodeClass(snapshot: DoctorSnapshot, nodeClass: NodeClass): Promise<RootCause | undefined> {
  if (nodeClass.metadata.deletionTimestamp) {
    const fix =
      "move its pools to another class, or delete them. Its deletion finishes when its last node is terminated.";
    return { rule: "nodeclass-not-ready", why: "it is being deleted", fix };
  }
  return (
    checkNodeClassNetwork(snapshot, nodeClass) ??
    (await checkNodeClassRole(snapshot, nodeClass.spec)) ??
    checkStatusConditions("nodeclass-not-ready", "nodeclass", nodeClass)
  );
}

function checkNodeClassNetwork(snapshot: DoctorSnapshot, { metadata, spec }: NodeClass): RootCause | undefined {
  const { vpc } = snapshot;
  for (const field of ["subnetSelectorTerms", "podSubnetSelectorTerms"] as const) {
    const terms = spec[field];
    if (!terms) continue;
    const matchingSubnets = selectSubnets(vpc, terms);
    if (matchingSubnets.length === 0) {
      const why = `its ${field} (${termsText(terms)}) match no subnet of ${vpc.id}`;
      return {
        rule: "subnets-not-found",
        why,
        fix: `write \`${field}: \${private_subnet_terms}\`, or tag the subnets.`,
      };
    }
    if (
      matchingSubnets.every(({ AvailableIpAddressCount = Infinity }) => AvailableIpAddressCount < MIN_FREE_ADDRESSES)
    ) {
      const why = `no free addresses are left in ${matchingSubnets.map(({ SubnetId }) => SubnetId).join(", ")}`;
      return { rule: "subnets-full", why, fix: `add a larger subnet to its ${field}.` };
    }
  }
  const nodes = nodeClassPeer(vpc, metadata.name, spec);
  const { associatePublicIPAddress, httpsProxy } = spec.advancedNetworking ?? {};
  const routeCauses = nodes.subnets.map((each) =>
    checkSubnetRoute(snapshot, each, associatePublicIPAddress ?? each.MapPublicIpOnLaunch ?? false),
  );
  const routeCause = httpsProxy ? undefined : routeCauses.find(Boolean);
  if (routeCause) return routeCause;

  for (const field of ["securityGroupSelectorTerms", "podSecurityGroupSelectorTerms"] as const) {
    const terms = spec[field];
    if (!terms || selectSecurityGroups(vpc, terms).length > 0) continue;
    const why = `its ${field} (${termsText(terms)}) match no security group of ${vpc.id}`;
    return { rule: "security-groups-not-found", why, fix: "write `id: ${node_security_group_id}`." };
  }
  return checkSecurityGroups(snapshot, nodes);
}

async function checkNodeClassRole(
  { roles }: DoctorSnapshot,
  { role: name, instanceProfile = "" }: NodeClassSpec,
): Promise<RootCause | undefined> {
  const role = await (name ? roles.find(name) : roles.findByInstanceProfile(instanceProfile));
  if (role) return roles.checkNodeRole(role, "EC2");
  return {
    rule: "role-missing",
    why: name
      ? `its role "${name}" does not exist`
      : `its instance profile "${instanceProfile}" is missing or has no role`,
    fix: "write `role: ${node_role_name}`, and run `ekstack deploy`.",
  };
}

/**
 * Returns the first false status condition, as a fallback when no other cause was found. `Ready` is skipped, because it
 * only summarizes the other conditions.
 */
export function checkStatusConditions(
  rule: RootCause["rule"],
  kind: string,
  { metadata, status }: { metadata: { name: string }; status?: { conditions?: Condition[] } },
  ignoredTypes: string[] = [],
): RootCause | undefined {
  const failedCondition = status?.conditions?.find(
    (each) => each.status === "False" && !["Ready", ...ignoredTypes].includes(each.type),
  );
  if (!failedCondition) return undefined;
  return {
    rule,
    why: `EKS reports ${failedCondition.type}=False (${failedCondition.reason}): ${failedCondition.message}`,
    fix: `see \`kubectl describe ${kind} ${metadata.name}\`. If you have just fixed it, EKS may need a few minutes to notice.`,
  };
}
