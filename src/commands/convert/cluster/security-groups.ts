import { blockedByMove, clusterSecurityGroupIdOf, peerIn, rulesToAllow } from "../../../eks/reachability";
import type { ClusterImportContext } from "./context";
import { securityGroupIdsIn } from "./launch-template";

/**
 * Writes the rules that let new nodes, which have the cluster security group, join the existing ones and reach what
 * those reach. Only the security groups that all existing nodes share count. Access that was given to some nodes alone
 * is not widened to the cluster.
 */
export function importSecurityGroupRules({ snapshot, config, warnings }: ClusterImportContext): void {
  const { vpc, templates, resources, nodeSecurityGroups = [] } = snapshot;
  const network = { vpc, cluster: resources.cluster };
  const clusterGroupIds = [clusterSecurityGroupIdOf(network)];
  const groupIdsOfNodeGroups = Object.keys(resources.nodeGroups).map((name) => {
    const groupIds = securityGroupIdsIn(templates[name]?.running.data ?? {});
    return groupIds.length ? groupIds : clusterGroupIds;
  });
  const [firstGroupIds = [], ...otherGroupIds] = [...groupIdsOfNodeGroups, ...nodeSecurityGroups];
  const sharedGroupIds = firstGroupIds.filter((id) => otherGroupIds.every((groupIds) => groupIds.includes(id)));
  const existingNodes = peerIn(vpc, "the existing nodes", sharedGroupIds, []);
  const connections = blockedByMove(network, existingNodes, [peerIn(vpc, "new nodes", clusterGroupIds, [])]);
  if (connections.length === 0) return;
  const comment = "These let new nodes reach the existing ones, and what those reach. `cluster` is EKS's own group.";
  config.set("securityGroupRules", rulesToAllow(connections), comment);
  warnings.push(
    [
      "The first deploy adds securityGroupRules, which allow the following. Delete those that new nodes must not have. If Terraform defines one of these groups with inline rules, add the rule there instead.",
      ...connections.map(({ message }) => `  ${message}`),
    ].join("\n"),
  );
}
