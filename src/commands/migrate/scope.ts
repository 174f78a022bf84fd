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
  staying: string[];
  /** The groups and nodes that belong neither to the config nor to Auto Mode, each as a phrase for a message. */
  foreign: string[];
}

/** `wanted` lists the groups that `--group` names. Without it, Fargate and every Linux group of the config move. */
export function migrationScopeOf(survey: MigrationSnapshot, wanted?: readonly string[]): MigrationScope {
  const ours = nodeGroupsOwnedByConfig(survey);
  const { config } = survey;
  const listed = Object.keys(config.nodeGroups);
  const windows = nodeGroupsOf(config).flatMap(({ key, os }) => (os === "windows" ? key : []));
  const profiles = Object.keys(fargateProfilesOf(config));
  const all = [...new Set([...listed, ...ours.map(({ key }) => key)])];
  // The next deploy deletes a group that is not in the config, so it is in scope whichever groups were asked for.
  const keys = all.filter((key) => (wanted ? wanted.includes(key) : !windows.includes(key)) || !listed.includes(key));
  const groups = ours.filter(({ key }) => keys.includes(key));
  const others = survey.groups.filter(({ name }) => !ours.some((group) => group.name === name));
  const isKnown = (node: Node): boolean => {
    if (isFargateNode(node)) {
      const named = podsOnNodes(survey.pods, [node]).flatMap(
        ({ metadata }) => metadata.labels?.[FARGATE_PROFILE_LABEL] ?? [],
      );
      return named.every((name) => profiles.includes(name));
    }
    return isHybridNode(node)
      ? Boolean(config.hybridNodes)
      : isAutoModeNode(node) || survey.groups.some((group) => group.hasNode(node));
  };
  const loose = survey.nodes.filter((node) => !isKnown(node));
  return {
    keys,
    groups,
    nodes: nodesInGroups(groups, survey.nodes),
    profiles: wanted ? [] : profiles,
    staying: [
      ...listed.filter((key) => !keys.includes(key)),
      ...(wanted && profiles.length ? ["the pods on Fargate"] : []),
      ...(config.hybridNodes ? ["hybrid nodes"] : []),
    ],
    foreign: [...others.map(({ name }) => `group ${name}`), ...loose.map((node) => `node ${namespacedName(node)}`)],
  };
}

function nodeGroupsOwnedByConfig({ config, groups, nodes }: MigrationSnapshot): KeyedNodeGroup[] {
  const ours = groups.flatMap((group) => {
    // An adopted group does not have ekstack's tags until its first deploy, so look its key up in `adopted`.
    const adoptedAs = Object.entries(config.adopted?.nodeGroups ?? {}).find(([, name]) => name === group.name)?.[0];
    const key = group.key ?? adoptedAs ?? "";
    if (Object.hasOwn(config.nodeGroups, key)) return [{ ...group, key }];
    // Other configs may add groups to this cluster. So a group that is not in this config counts as its own only if
    // phase 3 has annotated the group's nodes, or if it has no nodes.
    const own = nodesInGroups([group], nodes);
    return group.owner && (own.length === 0 || own.some(hasMovedWorkloadsAnnotation)) ? [{ ...group, key }] : [];
  });
  const shared = ours.find((a) => ours.some((b) => a.key === b.key && a.owner && b.owner && a.owner !== b.owner));
  if (!shared) return ours;
  throw new Failure(`Several configs have a group "${shared.key}" on this cluster.`, "rename it in one, and deploy.");
}

export function refuseUnknownGroups(survey: MigrationSnapshot, wanted: readonly string[] = []): void {
  const { keys } = migrationScopeOf(survey, Object.keys(survey.config.nodeGroups));
  const unknown = wanted.find((name) => !keys.includes(name));
  if (unknown === undefined) return;
  const near = suggestSpelling(unknown, keys);
  const choice = keys.length ? `name ${formatList(keys, "or")}.` : "leave out --group.";
  throw new Failure(
    `The config has no node group "${unknown}".`,
    near ? `write "${near}".` : `${choice} If its removal was cut short, \`ekstack deploy\` finishes it.`,
  );
}
