// To the user, an access entry and its policy associations are one thing, so a plan shows them as one change.
import { groupBy } from "es-toolkit/array/groupBy";
import { type LabelledChange, RISKS } from "./label";

const isAccessEntry = ({ address }: LabelledChange): boolean => address.startsWith("aws_eks_access_entry.");
const isPolicyAssociation = ({ address }: LabelledChange): boolean =>
  address.startsWith("aws_eks_access_policy_association.");

/**
 * Merges the changes that do the same to one access entry and its policies, such as creating or deleting them. It is
 * only for display: the guards of a deploy and `--json` need one change for each Terraform address.
 */
export function mergeAccessChanges(changes: readonly LabelledChange[]): LabelledChange[] {
  const groups = groupBy([...changes.entries()], ([index, change]) => mergeKeyOf(change) ?? `#${index}`);
  return Object.values(groups).map((group) => mergeChanges(group.map(([, change]) => change)));
}

function mergeKeyOf(change: LabelledChange): string | undefined {
  if (!isAccessEntry(change) && !isPolicyAssociation(change)) return undefined;
  const { stack, address, name, effect, why, drift } = change;
  // Principals that are unknown until the deploy share a name, but each has its own instance key.
  const principalKey = /\["([^" ]+)/.exec(address)?.[1];
  // A harmless change may be a creation or an update, which are formatted differently.
  return JSON.stringify([stack, name, principalKey, effect, drift, effect === "harmless" && why]);
}

function mergeChanges(changes: LabelledChange[]): LabelledChange {
  const entries = changes.filter(isAccessEntry);
  const ordered = [...entries, ...changes.filter((change) => !isAccessEntry(change))];
  // What happens to an entry also happens to its policies, so its reason covers theirs.
  const reasons = (entries.length ? entries : changes).map(({ why }) => why);
  return {
    ...(ordered[0] as LabelledChange),
    why: [...new Set(reasons)].join("; "),
    risks: RISKS.filter((risk) => changes.some(({ risks }) => risks.includes(risk))),
    fields: ordered.flatMap(({ fields }) => fields),
  };
}
