import { RETAIN_PATTERN } from "./kubernetes/loss-names";
import type { ClusterId } from "./names";

// Parts of the messages with which the stacks refuse a plan. Commands match this text to recognize a refusal.

/** In every message with which `kube` refuses to plan ahead of `cluster`. */
export const DEPLOY_CLUSTER_FIRST = "Deploy the cluster stack first";

/** The end of every message about a resource that exists in the account but is missing from the state. */
export const RUN_RECOVER_HINT = "Run `npx ekstack recover`, which brings it back into the state, and deploy again.";

export const SECOND_CLUSTER_WARNING = "A cluster cannot be renamed or moved: this deploy would build a second one.";

export function secondClusterMessage({ name, region }: ClusterId): string {
  return [
    `This config named cluster ${name} in ${region} before, and that one is still running. ${SECOND_CLUSTER_WARNING}`,
    "Restore name and region. To have both, add to the config:",
    `  formerClusters: [${region}/${name}]`,
  ].join("\n");
}

export const UNDRAINED_GROUP_MESSAGE = "A node group would be deleted with nodes that were not drained. It was kept.";

const LOSS_HEADLINE = "This deploy would delete what may hold data or carry workloads:";

/** The lists in a refusal message, each already joined. The stacks pass verbs of Terraform's `format` instead. */
interface LossLists {
  lines: string;
  allowLoss: string;
  flags: string;
  retain?: string;
}

/** Describes the two ways to permit a loss: in the config, or with a flag. */
export function allowLossHint(list: string, flags = list): string {
  return `add to the config:\n  allowLoss: [${list}]\nor, for this run only:\n  npx ekstack deploy --allow-loss ${flags}`;
}

export function formatLossMessage({ lines, allowLoss, flags, retain }: LossLists): string {
  return [
    `${LOSS_HEADLINE}\n  ${lines}`,
    `If that is a mistake, undo the edit. To delete them anyway, ${allowLossHint(allowLoss, flags)}`,
    ...(retain ? [`To leave them running outside the stacks, add instead:\n  retain: [${retain}]`] : []),
  ].join("\n");
}

/** Something that a deploy may not delete. `detail` says why it would be deleted, or what needs it. */
export interface RefusedLoss {
  name: string;
  detail?: string;
  canBeRetained: boolean;
}

export function describeRefusedLosses(losses: readonly RefusedLoss[]): string {
  const sortedLosses = losses.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  // Single quotes keep the brackets of an address as text, both in YAML and in a shell.
  const quoteName = ({ name }: RefusedLoss): string => (/^[\w./:@-]+$/.test(name) ? name : `'${name}'`);
  const joinUnique = (items: string[], separator: string): string => [...new Set(items)].join(separator);
  const lines = sortedLosses.map(({ name, detail }) => (detail ? `${name}: ${detail}` : name));
  const retainableLosses = sortedLosses.filter(({ name, canBeRetained }) => canBeRetained && RETAIN_PATTERN.test(name));
  const lists = {
    lines: joinUnique(lines, "\n  "),
    allowLoss: joinUnique(sortedLosses.map(quoteName), ", "),
    flags: joinUnique(sortedLosses.map(quoteName), " --allow-loss "),
    retain: joinUnique(retainableLosses.map(quoteName), ", "),
  };
  return formatLossMessage(lists);
}

/** Parses the losses out of a stack's refusal message. Returns an empty list for any other kind of refusal. */
export function parseRefusedLosses(message: string): RefusedLoss[] {
  if (!message.startsWith(LOSS_HEADLINE)) return [];
  const parseList = (key: string): string[] =>
    new RegExp(String.raw`${key}: \[(.*)\]`).exec(message)?.[1]?.split(", ") ?? [];
  return parseList("allowLoss").map((name) => ({ name, canBeRetained: parseList("retain").includes(name) }));
}

/** What to do when the credentials are of another account than the state. */
export const OTHER_ACCOUNT_FIX =
  "choose the first account's credentials with AWS_PROFILE, or set assumeRole. A cluster in the second account needs its own name, or its own state.";

/** Ends the error of an apply in which Helm reused the earlier values of a release that should have none. */
export const VALUES_REUSED_HINT = "Deploy again, which removes those values.";

export const CUTS_OFF_NODES_MESSAGE = "This deploy would cut off running nodes, and protect is on.";
