import { Aws } from "../../clients/aws/aws";
import { type LiveNodeGroup, listLiveNodeGroups, nodesInGroups } from "../../clients/aws/live-node-groups";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { type Node, NODES } from "../../clients/kubernetes/objects";
import { refusesUndrainedDeletion } from "../../config/node-groups";
import type { Config } from "../../config/resolve";
import { isWaived } from "../../config/waivers";
import { formatCount } from "../../diagnostics/wording";
import { Failure } from "../../diagnostics/failure";
import { REACHABILITY_RULE } from "../../eks/reachability";
import { uncordon } from "./cordon";
import { type DrainContext, drainGroups } from "./drain";
import { drainAndTag, untagDrained } from "./drained-tag";
import { shrinkGroups } from "./shrink";

interface DrainRequest extends Pick<DrainContext, "timeoutSeconds" | "log"> {
  /** The node group's name in the config or in AWS. Defaults to the groups that the next deploy deletes. */
  group?: string;
  undo?: boolean;
  /** Drain and terminate only the nodes beyond this many. */
  size?: number;
  confirm(question: string): Promise<void>;
}

/** Runs `ekstack drain`, and resolves to a sentence that says what was done. */
export async function runDrainCommand(config: Config, request: DrainRequest): Promise<string> {
  const aws = await Aws.connect(config);
  const kube = await Kubernetes.connect(aws);
  const liveGroups = await listLiveNodeGroups(aws);
  const skipReachabilityCheck = isWaived(config.waivers, REACHABILITY_RULE);
  const drain: DrainContext = { ...request, aws, kube, cordonOwner: "command", skipReachabilityCheck };

  if (request.undo) {
    const groups = request.group ? findGroupsByName(liveGroups, request.group) : liveGroups;
    if (refusesUndrainedDeletion(config)) await untagDrained(aws, groups);
    const nodes = nodesInGroups(groups, await kube.list<Node>(NODES));
    return `Uncordoned ${formatCount((await uncordon(kube, nodes)).length, "node")}. Pods that have moved stay where they are.`;
  }

  if (request.size !== undefined) {
    if (!request.group) throw new Failure("--size needs the name of a group.");
    const { name, desired } = findGroupsByName(liveGroups, request.group).at(-1) as LiveNodeGroup;
    if (desired <= request.size) return `${name} has ${formatCount(desired, "node")}. Nothing was changed.`;
    await request.confirm(`Drain and terminate ${desired - request.size} of the ${desired} nodes of ${name}?`);
    await shrinkGroups(drain, new Map([[name, { desired: request.size }]]));
    return `${name} has ${formatCount(request.size, "node")}. Deploy its new size, or the next deploy may bring them back.`;
  }

  const matchingGroups = request.group
    ? findGroupsByName(liveGroups, request.group)
    : groupsPendingDeletion(liveGroups, Object.keys(config.nodeGroups));
  // Of several groups with one name, the newest is the replacement.
  const names = (request.group && matchingGroups.length > 1 ? matchingGroups.slice(0, -1) : matchingGroups).map(
    ({ name }) => name,
  );
  if (names.length === 0) return "No group is known to be waiting for its deletion. To drain one, name it.";
  await request.confirm(`Cordon the nodes of ${names.join(", ")} and evict their pods?`);
  await (refusesUndrainedDeletion(config) ? drainAndTag : drainGroups)(drain, names);
  return `Drained ${names.join(", ")}. The nodes stay, cordoned, until a deploy deletes them or you add --undo.`;
}

function findGroupsByName(liveGroups: LiveNodeGroup[], name: string): LiveNodeGroup[] {
  const matchingGroups = liveGroups.filter((group) => group.key === name || group.name === name);
  if (new Set(matchingGroups.map(({ owner }) => owner)).size > 1) {
    const fix = `use one of their names in AWS: ${matchingGroups.map((group) => group.name).join(", ")}.`;
    throw new Failure(`Several configs have a group "${name}" on this cluster.`, fix);
  }
  if (matchingGroups.length) return matchingGroups;
  const knownNames = [...new Set(liveGroups.map((group) => group.key ?? group.name))].join(", ");
  throw new Failure(`The cluster has no node group "${name}".`, knownNames ? `name one of: ${knownNames}.` : undefined);
}

/**
 * Returns the node groups that the next deploy deletes. `configuredNames` names the groups in the config. Other
 * configs may have groups on the cluster too. This config's owner tag is inferred from the live groups whose names are
 * still in the config.
 */
export function groupsPendingDeletion(
  liveGroups: readonly LiveNodeGroup[],
  configuredNames: readonly string[],
): LiveNodeGroup[] {
  const isConfigured = ({ key = "" }: LiveNodeGroup): boolean => configuredNames.includes(key);
  const ownerTags = new Set(liveGroups.filter(isConfigured).map(({ owner }) => owner));
  if (ownerTags.size > 1) {
    throw new Failure(
      "Several configs have groups on this cluster under the names that this one uses.",
      `give the AWS name of the group to drain: ${liveGroups.map(({ name }) => name).join(", ")}.`,
    );
  }
  const ownedGroups = liveGroups.filter(({ owner }) => owner && ownerTags.has(owner));
  return ownedGroups.filter(
    (group) => !isConfigured(group) || ownedGroups.findLast(({ key }) => key === group.key) !== group,
  );
}
