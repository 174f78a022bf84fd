import { type LiveNodeGroup, nodesInGroups } from "../../clients/aws/live-node-groups";
import {
  isAutoModeNode,
  isFargateNode,
  isHybridNode,
  namespacedName,
  type Node,
  podsOnNodes,
} from "../../clients/kubernetes/objects";
import { fargateProfilesOf } from "../../config/fargate";
import { nodeGroupsOf } from "../../config/node-groups";
import { formatList } from "../../diagnostics/wording";
import { Failure } from "../../diagnostics/failure";
import { suggestSpelling } from "../../diagnostics/suggest";
import { FARGATE_PROFILE_LABEL } from "../../eks/fargate";
import { hasMovedWorkloadsAnnotation } from "./moved-workloads";
import type { MigrationSnapshot } from "./snapshot";

type KeyedNodeGroup = LiveNodeGroup & { key: string };

/** The node groups, nodes and Fargate profiles that one run migrates. */
export interface MigrationScope {
  /**
   * The config keys of the groups to move. A group that phase 4 has removed from the config counts until it is deleted.
   */
  keys: string[];
  groups: KeyedNodeGroup[];
  nodes: Node[];
  /** The Fargate profiles whose pods move: either all profiles of the config, or none. */
  profiles: string[];
  /**
   * What stays and still needs the old add-ons: the config's other groups by name, and Fargate or hybrid nodes as a
   * phrase.
   */
  remainingCompute: string[];
  /** The groups and nodes that belong neither to the config nor to Auto Mode, each as a phrase for a message. */
  foreign: string[];
}

/** `requestedKeys` comes from `--group`. Without it, Fargate and every Linux group of the config move. */
export function migrationScopeOf(snapshot: MigrationSnapshot, requestedKeys?: readonly string[]): MigrationScope {
  const ownedGroups = nodeGroupsOwnedByConfig(snapshot);
  const { config } = snapshot;
  const configuredKeys = Object.keys(config.nodeGroups);
  const windowsKeys = nodeGroupsOf(config).flatMap(({ key, os }) => (os === "windows" ? key : []));
  const profiles = Object.keys(fargateProfilesOf(config));
  const allKeys = [...new Set([...configuredKeys, ...ownedGroups.map(({ key }) => key)])];
  // The next deploy deletes a group that is not in the config, so it is in scope whichever groups were asked for.
  const keys = allKeys.filter(
    (key) =>
      (requestedKeys ? requestedKeys.includes(key) : !windowsKeys.includes(key)) || !configuredKeys.includes(key),
  );
  const groups = ownedGroups.filter(({ key }) => keys.includes(key));
  const foreignGroups = snapshot.groups.filter(({ name }) => !ownedGroups.some((group) => group.name === name));
  const isAccountedFor = (node: Node): boolean => {
    if (isFargateNode(node)) {
      const podProfiles = podsOnNodes(snapshot.pods, [node]).flatMap(
        ({ metadata }) => metadata.labels?.[FARGATE_PROFILE_LABEL] ?? [],
      );
      return podProfiles.every((name) => profiles.includes(name));
    }
    return isHybridNode(node)
      ? Boolean(config.hybridNodes)
      : isAutoModeNode(node) || snapshot.groups.some((group) => group.hasNode(node));
  };
  const foreignNodes = snapshot.nodes.filter((node) => !isAccountedFor(node));
  return {
    keys,
    groups,
    nodes: nodesInGroups(groups, snapshot.nodes),
    profiles: requestedKeys ? [] : profiles,
    remainingCompute: [
      ...configuredKeys.filter((key) => !keys.includes(key)),
      ...(requestedKeys && profiles.length ? ["the pods on Fargate"] : []),
      ...(config.hybridNodes ? ["hybrid nodes"] : []),
    ],
    foreign: [
      ...foreignGroups.map(({ name }) => `group ${name}`),
      ...foreignNodes.map((node) => `node ${namespacedName(node)}`),
    ],
  };
}

function nodeGroupsOwnedByConfig({ config, groups, nodes }: MigrationSnapshot): KeyedNodeGroup[] {
  const ownedGroups = groups.flatMap((group) => {
    // An adopted group does not have ekstack's tags until its first deploy, so look its key up in `adopted`.
    const adoptedKey = Object.entries(config.adopted?.nodeGroups ?? {}).find(([, name]) => name === group.name)?.[0];
    const key = group.key ?? adoptedKey ?? "";
    if (Object.hasOwn(config.nodeGroups, key)) return [{ ...group, key }];
    // Other configs may add groups to this cluster. So a group that is not in this config counts as its own only if
    // phase 3 has annotated the group's nodes, or if it has no nodes.
    const groupNodes = nodesInGroups([group], nodes);
    return group.owner && (groupNodes.length === 0 || groupNodes.some(hasMovedWorkloadsAnnotation))
      ? [{ ...group, key }]
      : [];
  });
  const conflictingGroup = ownedGroups.find((a) =>
    ownedGroups.some((b) => a.key === b.key && a.owner && b.owner && a.owner !== b.owner),
  );
  if (!conflictingGroup) return ownedGroups;
  throw new Failure(
    `Several configs have a group "${conflictingGroup.key}" on this cluster.`,
    "rename it in one, and deploy.",
  );
}

export function refuseUnknownGroups(snapshot: MigrationSnapshot, requestedKeys: readonly string[] = []): void {
  const { keys } = migrationScopeOf(snapshot, Object.keys(snapshot.config.nodeGroups));
  const unknownKey = requestedKeys.find((name) => !keys.includes(name));
  if (unknownKey === undefined) return;
  const suggestion = suggestSpelling(unknownKey, keys);
  const fix = keys.length ? `name ${formatList(keys, "or")}.` : "leave out --group.";
  throw new Failure(
    `The config has no node group "${unknownKey}".`,
    suggestion ? `write "${suggestion}".` : `${fix} If its removal was cut short, \`ekstack deploy\` finishes it.`,
  );
}
