// Finds the connections that nodes need and do not have. `plan`, the drain, `migrate`, `doctor` and `import` share it.
import type { Cluster } from "@aws-sdk/client-eks";
import { uniqBy } from "es-toolkit/array/uniqBy";
import { formatList } from "../diagnostics/wording";
import { admittedTraffic, type NetworkPeer, obstaclesTo, type Traffic } from "./connections";
import {
  CLUSTER_SECURITY_GROUP,
  formatPorts,
  formatSecurityGroupRule,
  type SecurityGroupRule,
} from "./security-group-rules";
import { selectSecurityGroups, selectSubnets, type SelectorTerm, type Vpc } from "./vpc";

/** The id of the rule under which every command reports a blocked connection. */
export const REACHABILITY_RULE = "nodes-unreachable";

export interface ClusterNetwork {
  vpc: Vpc;
  cluster: Cluster;
}

export interface BlockedConnection {
  /** A sentence that names both ends and the traffic. */
  message: string;
  /** The rules that would allow it. Empty if a route drops it. */
  rules: SecurityGroupRule[];
}

export function peerIn(vpc: Vpc, name: string, groupIds: readonly string[], subnetIds: readonly string[]): NetworkPeer {
  return { name, groupIds, subnets: vpc.subnets.filter(({ SubnetId = "" }) => subnetIds.includes(SubnetId)) };
}

export function clusterSecurityGroupIdOf({ cluster }: ClusterNetwork): string {
  return cluster.resourcesVpcConfig?.clusterSecurityGroupId ?? "";
}

export function controlPlanePeer(network: ClusterNetwork): NetworkPeer {
  const { securityGroupIds = [], subnetIds = [] } = network.cluster.resourcesVpcConfig ?? {};
  return peerIn(network.vpc, "the control plane", [clusterSecurityGroupIdOf(network), ...securityGroupIds], subnetIds);
}

/** The nodes of the built-in pools have the cluster security group, and run in the control plane's subnets. */
export function builtInPoolsPeer(network: ClusterNetwork): NetworkPeer {
  return { ...controlPlanePeer(network), name: "NodeClass default", groupIds: [clusterSecurityGroupIdOf(network)] };
}

export function nodeClassPeer(
  vpc: Vpc,
  name: string,
  spec: { securityGroupSelectorTerms?: SelectorTerm[]; subnetSelectorTerms?: SelectorTerm[] },
): NetworkPeer {
  return {
    name: `NodeClass ${name}`,
    groupIds: selectSecurityGroups(vpc, spec.securityGroupSelectorTerms ?? []).map(({ GroupId = "" }) => GroupId),
    subnets: selectSubnets(vpc, spec.subnetSelectorTerms ?? []),
  };
}

/** Checks one direction between two peers. The suggested rules allow only the blocked traffic if `isExact` is set. */
export function checkConnection(
  network: ClusterNetwork,
  [source, destination]: [NetworkPeer, NetworkPeer],
  neededTraffic: readonly Traffic[],
  isExact = true,
): BlockedConnection[] {
  const blocked = uniqBy(neededTraffic, describeTraffic)
    .map((traffic) => ({ traffic, obstacles: obstaclesTo(network.vpc, source, destination, traffic) }))
    .filter(({ obstacles }) => obstacles.length > 0);
  // A peer without security groups is a NodeClass whose selector matches nothing, which launches no node.
  if (blocked.length === 0 || !source.groupIds.length || !destination.groupIds.length) return [];
  const groupOf = ({ groupIds }: NetworkPeer): string =>
    groupIds.includes(clusterSecurityGroupIdOf(network)) ? CLUSTER_SECURITY_GROUP : String(groupIds[0]);
  const rules = blocked.flatMap(({ traffic, obstacles }) =>
    obstacles
      .filter((obstacle) => obstacle !== "route")
      .map((obstacle) => ({
        from: groupOf(source),
        to: groupOf(destination),
        ...(obstacle === "egress" && { type: obstacle }),
        ...(isExact && { protocol: traffic.protocol, ports: formatPorts(traffic) }),
      })),
  );
  const trafficText = formatList([...new Set(blocked.map(({ traffic }) => describeTraffic(traffic)))], "and", 3);
  const cause = rules.length ? "Security groups block" : "A blackhole route drops";
  const message = `${cause} ${trafficText} from ${source.name} to ${destination.name}.`;
  return [{ message, rules: uniqBy(rules, formatSecurityGroupRule) }];
}

function describeTraffic(traffic: Traffic): string {
  const protocol = traffic.protocol.toUpperCase();
  return traffic.fromPort <= 1 && traffic.toPort === 65535 ? `all ${protocol}` : `${protocol} ${formatPorts(traffic)}`;
}

/** Pods call each other wherever they run. So nodes must admit other nodes as they admit those of their own kind. */
export function blockedBetweenNodes(network: ClusterNetwork, nodes: readonly NetworkPeer[]): BlockedConnection[] {
  return nodes.flatMap((destination) => {
    const neededTraffic = admittedTraffic(network.vpc, destination, destination);
    return nodes
      .filter((source) => source !== destination)
      .flatMap((source) => checkConnection(network, [source, destination], neededTraffic, false));
  });
}

/**
 * Returns the connections that pods have on `oldNodes` and would not have on `newNodes`: with the control plane, and to
 * every security group that admits the old nodes, such as a database's.
 */
export function connectionsLostByMove(
  network: ClusterNetwork,
  oldNodes: NetworkPeer,
  newNodes: NetworkPeer,
): BlockedConnection[] {
  const { vpc } = network;
  const controlPlane = controlPlanePeer(network);
  const clusterGroupIds = [controlPlane, oldNodes, newNodes].flatMap(({ groupIds }) => groupIds);
  const otherPeers = vpc.groups
    .filter(({ GroupId = "" }) => !clusterGroupIds.includes(GroupId))
    .map(({ GroupId = "", GroupName }) => peerIn(vpc, `security group ${GroupName} (${GroupId})`, [GroupId], []));
  const workingTraffic = (source: NetworkPeer, destination: NetworkPeer): Traffic[] =>
    admittedTraffic(vpc, source, destination).filter((each) => !obstaclesTo(vpc, source, destination, each).length);
  return [
    ...checkConnection(network, [controlPlane, newNodes], workingTraffic(controlPlane, oldNodes)),
    ...otherPeers.flatMap((peer) => checkConnection(network, [newNodes, peer], workingTraffic(oldNodes, peer))),
  ];
}

/**
 * Checks a move of pods from `oldNodes` to any of `destinations`. Other connections than those between nodes count as
 * lost only if no destination has them. If a node group is replaced, its new security groups are the user's choice.
 */
export function blockedByMove(
  network: ClusterNetwork,
  oldNodes: NetworkPeer,
  destinations: readonly NetworkPeer[],
): BlockedConnection[] {
  const lostByDestination = destinations.map((each) =>
    each.name === oldNodes.name ? [] : connectionsLostByMove(network, oldNodes, each),
  );
  return [
    ...destinations.flatMap((each) => blockedBetweenNodes(network, [oldNodes, each])),
    ...(lostByDestination.every((lost) => lost.length > 0) ? (lostByDestination[0] ?? []) : []),
  ];
}

export function rulesToAllow(connections: readonly BlockedConnection[]): SecurityGroupRule[] {
  return uniqBy(
    connections.flatMap(({ rules }) => rules),
    formatSecurityGroupRule,
  );
}

export function reachabilityFix(connections: readonly BlockedConnection[]): string {
  const lines = rulesToAllow(connections).map((rule) => `\n  - ${formatSecurityGroupRule(rule)}`);
  const waiverHint = `If the pods do not need this, waive ${REACHABILITY_RULE}.`;
  return lines.length
    ? `add under securityGroupRules in the config, and deploy:${lines.join("")}\n${waiverHint}`
    : `restore the target of the route, or delete the route. ${waiverHint}`;
}
