import { type LiveGroup, nodesOf } from "../../clients/aws/live-groups";
import { isAutoNode, isFargateNode, isHybridNode, nameOf, type Node, podsOn } from "../../clients/kubernetes/objects";
import { profilesOf } from "../../config/fargate";
import { groupsOf } from "../../config/node-groups";
import { listText } from "../../diagnostics/english";
import { Failure } from "../../diagnostics/failure";
import { nearMiss } from "../../diagnostics/suggest";
import { PROFILE_LABEL } from "../../eks/fargate";
import { isMarked } from "./marks";
import type { Survey } from "./survey";

type KeyedGroup = LiveGroup & { key: string };

/** The node groups, nodes and Fargate profiles that one run migrates. */
export interface Scope {
  /**
   * The config keys of the groups to move. A group that phase 4 has removed from the config counts until it is deleted.
   */
  keys: string[];
  groups: KeyedGroup[];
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
export function scopeOf(survey: Survey, wanted?: readonly string[]): Scope {
  const ours = ownGroups(survey);
  const { config } = survey;
  const listed = Object.keys(config.nodeGroups);
  const windows = groupsOf(config).flatMap(({ key, os }) => (os === "windows" ? key : []));
  const profiles = Object.keys(profilesOf(config));
  const all = [...new Set([...listed, ...ours.map(({ key }) => key)])];
  // The next deploy deletes a group that is not in the config, so it is in scope whichever groups were asked for.
  const keys = all.filter((key) => (wanted ? wanted.includes(key) : !windows.includes(key)) || !listed.includes(key));
  const groups = ours.filter(({ key }) => keys.includes(key));
  const others = survey.groups.filter(({ name }) => !ours.some((group) => group.name === name));
  const isKnown = (node: Node): boolean => {
    if (isFargateNode(node)) {
      const named = podsOn(survey.pods, [node]).flatMap(({ metadata }) => metadata.labels?.[PROFILE_LABEL] ?? []);
      return named.every((name) => profiles.includes(name));
    }
    return isHybridNode(node)
      ? Boolean(config.hybridNodes)
      : isAutoNode(node) || survey.groups.some((group) => group.holds(node));
  };
  const loose = survey.nodes.filter((node) => !isKnown(node));
  return {
    keys,
    groups,
    nodes: nodesOf(groups, survey.nodes),
    profiles: wanted ? [] : profiles,
    staying: [
      ...listed.filter((key) => !keys.includes(key)),
      ...(wanted && profiles.length ? ["the pods on Fargate"] : []),
      ...(config.hybridNodes ? ["hybrid nodes"] : []),
    ],
    foreign: [...others.map(({ name }) => `group ${name}`), ...loose.map((node) => `node ${nameOf(node)}`)],
  };
}

function ownGroups({ config, groups, nodes }: Survey): KeyedGroup[] {
  const ours = groups.flatMap((group) => {
    // An adopted group does not have ekstack's tags until its first deploy, so look its key up in `adopted`.
    const adoptedAs = Object.entries(config.adopted?.nodeGroups ?? {}).find(([, name]) => name === group.name)?.[0];
    const key = group.key ?? adoptedAs ?? "";
    if (Object.hasOwn(config.nodeGroups, key)) return [{ ...group, key }];
    // Other configs may add groups to this cluster. So a group that is not in this config counts as its own only if
    // phase 3 has annotated the group's nodes, or if it has no nodes.
    const own = nodesOf([group], nodes);
    return group.owner && (own.length === 0 || own.some(isMarked)) ? [{ ...group, key }] : [];
  });
  const shared = ours.find((a) => ours.some((b) => a.key === b.key && a.owner && b.owner && a.owner !== b.owner));
  if (!shared) return ours;
  throw new Failure(`Several configs have a group "${shared.key}" on this cluster.`, "rename it in one, and deploy.");
}

export function refuseUnknownGroups(survey: Survey, wanted: readonly string[] = []): void {
  const { keys } = scopeOf(survey, Object.keys(survey.config.nodeGroups));
  const unknown = wanted.find((name) => !keys.includes(name));
  if (unknown === undefined) return;
  const near = nearMiss(unknown, keys);
  const choice = keys.length ? `name ${listText(keys, "or")}.` : "leave out --group.";
  throw new Failure(
    `The config has no node group "${unknown}".`,
    near ? `write "${near}".` : `${choice} If its removal was cut short, \`ekstack deploy\` finishes it.`,
  );
}
