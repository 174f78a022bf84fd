import { groupBy } from "es-toolkit/array/groupBy";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { CHART_PREFIX, CHART_TYPE } from "../../eks/addresses";
import { type LabelledChange, RISKS } from "./label";

/** Reasons for a change, beside those that Terraform gives. */
export const TAKEOVER = "already_exists";
export const HOOK = "helm_hook";

export function isChart({ type, name, mode }: ResourceChange): boolean {
  return mode === "managed" && type === CHART_TYPE && name.startsWith(CHART_PREFIX);
}

/**
 * The objects of a chart that is upgraded stay changes of their own. Those of one that is installed or removed are counted
 * by kind, with their risks. A chart whose objects are not known is not harmless.
 */
export function withChartsTold(
  changes: readonly LabelledChange[],
  resources: readonly ResourceChange[],
): LabelledChange[] {
  const releases = resources.filter(isChart);
  const releaseOf = (address: string): ResourceChange | undefined =>
    releases.find((each) => address.startsWith(`${each.address} `));
  const isUpgrade = ({ change }: ResourceChange): boolean => ["update", "no-op"].includes(change.actions.join());
  return changes.flatMap((change): LabelledChange | [] => {
    const owner = releaseOf(change.address);
    if (owner)
      return isUpgrade(owner) ? { ...change, place: `chart ${(owner.change.after as { name: string }).name}` } : [];
    const release = releases.find(({ address }) => address === change.address);
    if (!release || release.change.actions.includes("forget")) return change;
    if (release.action_reason === TAKEOVER) return change;
    if (!resources.some(({ address }) => releaseOf(address) === release)) return { ...change, risks: ["unknown"] };
    if (isUpgrade(release)) return change;

    const objects = changes.filter(({ address }) => releaseOf(address) === release);
    const counts = Object.entries(groupBy(objects, ({ name }) => name.replace(/ .*/, ""))).map(([kind, all]) => {
      const [before, after] = release.change.after ? [null, all.length] : [all.length, null];
      return {
        path: ["objects", kind],
        before,
        after,
        risks: RISKS.filter((risk) => all.some(({ risks }) => risks.includes(risk))),
      };
    });
    const risks = RISKS.filter((risk) => counts.some(({ risks }) => risks.includes(risk)));
    return { ...change, risks, fields: [...change.fields, ...counts] };
  });
}
