// Finds the connections between nodes, and from nodes, that a plan would block.
import type { IpPermission, SecurityGroup } from "@aws-sdk/client-ec2";
import { uniqBy } from "es-toolkit/array/uniqBy";
import { nodeGroupPeerName, type NodeNetwork, peersOfNodes } from "../../../clients/aws/network";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { nodeGroupsOf } from "../../../config/node-groups";
import {
  type BlockedConnection,
  blockedBetweenNodes,
  clusterSecurityGroupIdOf,
  peerIn,
} from "../../../eks/reachability";
import { needsEviction } from "../../drain/evictions";
import { type Destination, destinationsIn, findConnectionsBlockedByDrain } from "../../drain/reachability";
import { asList } from "../fields";
import { isNodeGroupChange } from "../node-group-effects";
import { attributeAt } from "../resources/descriptor";
import { securityGroupRuleTypeOf } from "./affects-scheduling";
import { capacityAfterPlan, type LivePlanInput } from "./capacity";

export function findConnectionsBlockedByPlan(input: LivePlanInput, network: NodeNetwork): BlockedConnection[] {
  const { running } = input;
  const networkAfter = { ...network, vpc: { ...network.vpc, groups: securityGroupsAfterPlan(input, network) } };
  const { objects, leaving, planned } = capacityAfterPlan(input);
  const newGroups = plannedGroupsOf(input, network, planned);
  const remainingNodes = running.allNodes.filter((node) => !leaving.includes(node));
  const destinations = [
    ...newGroups,
    ...destinationsIn(network, { nodes: remainingNodes, objects }).filter(({ peer }) =>
      newGroups.every((group) => group.peer.name !== peer.name),
    ),
  ];
  const blockedAmong = (state: NodeNetwork, nodes: Destination[]): BlockedConnection[] =>
    blockedBetweenNodes(
      state,
      nodes.map(({ peer }) => peer),
    );

  // What is blocked already is for `doctor` to report. It must not stop an unrelated deploy.
  const blockedBefore = blockedAmong(network, destinationsIn(network, { ...running, nodes: running.allNodes }));
  const newlyBlocked = blockedAmong(networkAfter, destinations).filter(
    ({ message }) => !blockedBefore.some((other) => other.message === message),
  );
  const move = { oldNodes: leaving, podsToMove: running.pods.filter(needsEviction) };
  const blockedByDrain = findConnectionsBlockedByDrain(networkAfter, move, destinations, running);
  return uniqBy([...newlyBlocked, ...blockedByDrain], ({ message }) => message);
}

/** Returns the node groups that get new nodes. One with a launch template of the user's keeps what its nodes have. */
function plannedGroupsOf(
  { config, resources, changes, running }: LivePlanInput,
  network: NodeNetwork,
  plannedNodes: ReturnType<typeof capacityAfterPlan>["planned"],
): Destination[] {
  const editedKeys = changes.flatMap(({ fields }) => fields).map(({ path }) => path[0] === "nodeGroups" && path[1]);
  const runningPeers = peersOfNodes(network, running.allNodes, []);
  return nodeGroupsOf(config).flatMap((group) => {
    const name = nodeGroupPeerName(group.key);
    const after = resources.find((each) => isNodeGroupChange(each) && each.index === group.key && each.change.after)
      ?.change.after;
    const groupIds =
      typeof group.launchTemplate === "object"
        ? runningPeers.find((peer) => peer.name === name)?.groupIds
        : [...(group.clusterSecurityGroup ? [clusterSecurityGroupIdOf(network)] : []), ...group.securityGroups];
    const isKnown = groupIds?.every((id) => network.vpc.groups.some(({ GroupId }) => GroupId === id));
    if (!editedKeys.includes(group.key) || !groupIds || !isKnown) return [];
    const subnetIds = asList(attributeAt(after, "subnet_ids") ?? attributeAt(after, "vpc_zone_identifier"));
    const groups = plannedNodes.filter((node) => node.name === group.key).slice(0, 1);
    return [{ peer: peerIn(network.vpc, name, groupIds, subnetIds), capacity: { groups } }];
  });
}

/** Applies the plan's rules between security groups. Rules for address ranges are left as they are. */
function securityGroupsAfterPlan({ resources }: LivePlanInput, { vpc }: NodeNetwork): SecurityGroup[] {
  const permissionsAfter = (groupId: unknown, type: string, permissions: IpPermission[] = []): IpPermission[] => {
    const changedRules = (side: "before" | "after"): IpPermission[] =>
      resources
        .filter((each) => securityGroupRuleTypeOf(each) === type)
        .filter(({ change }) => attributeAt(change[side], "security_group_id") === groupId)
        .map((each) => permissionOf(each, side));
    const removedKeys = changedRules("before").map((rule) => ruleKey(rule, rule.UserIdGroupPairs?.[0]?.GroupId));
    const remaining = permissions.map((permission) => ({
      ...permission,
      UserIdGroupPairs: permission.UserIdGroupPairs?.filter(
        ({ GroupId }) => !removedKeys.includes(ruleKey(permission, GroupId)),
      ),
    }));
    return [...remaining, ...changedRules("after")];
  };
  return vpc.groups.map((group) => ({
    ...group,
    IpPermissions: permissionsAfter(group.GroupId, "ingress", group.IpPermissions),
    IpPermissionsEgress: permissionsAfter(group.GroupId, "egress", group.IpPermissionsEgress),
  }));
}

function permissionOf({ change }: ResourceChange, side: "before" | "after"): IpPermission {
  const rule = change[side];
  return {
    IpProtocol: String(attributeAt(rule, "ip_protocol")),
    FromPort: Number(attributeAt(rule, "from_port")),
    ToPort: Number(attributeAt(rule, "to_port")),
    UserIdGroupPairs: [{ GroupId: String(attributeAt(rule, "referenced_security_group_id")) }],
  };
}

function ruleKey({ IpProtocol, FromPort, ToPort }: IpPermission, groupId: string | undefined): string {
  return IpProtocol === "-1" ? `all ${groupId}` : `${IpProtocol} ${FromPort} ${ToPort} ${groupId}`;
}
