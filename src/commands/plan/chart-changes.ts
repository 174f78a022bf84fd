import { groupBy } from "es-toolkit/array/groupBy";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { CHART_PREFIX, CHART_RESOURCE_TYPE } from "../../eks/terraform-addresses";
import { type LabelledChange, RISKS } from "./label";

/** Values of `action_reason` that ekstack adds to Terraform's own. */
export const TAKEOVER_REASON = "already_exists";
export const HELM_HOOK_REASON = "helm_hook";

export function isChartRelease({ type, name, mode }: ResourceChange): boolean {
  return mode === "managed" && type === CHART_RESOURCE_TYPE && name.startsWith(CHART_PREFIX);
}

/** The name of an object's change starts with its kind, as in `Deployment "shop/web"`. */
const kindOf = ({ name }: LabelledChange): string => name.replace(/ .*/, "");

/**
 * Folds the objects of a chart that is installed or removed into the chart's change, as a count for each kind with its
 * risks. The objects of a chart that is upgraded remain separate changes. A chart whose objects are not known gets the
 * risk `unknown`.
 */
export function collapseChartObjects(
  changes: readonly LabelledChange[],
  resources: readonly ResourceChange[],
): LabelledChange[] {
  const releases = resources.filter(isChartRelease);
  // The address of a chart's object is that of its release, a space, and the object's own id.
  const releaseOf = (address: string): ResourceChange | undefined =>
    releases.find((each) => address.startsWith(`${each.address} `));
  const isUpgrade = ({ change }: ResourceChange): boolean => ["update", "no-op"].includes(change.actions.join());
  return changes.flatMap((change): LabelledChange | [] => {
    const parentRelease = releaseOf(change.address);
    if (parentRelease)
      return isUpgrade(parentRelease)
        ? { ...change, place: `chart ${(parentRelease.change.after as { name: string }).name}` }
        : [];
    const release = releases.find(({ address }) => address === change.address);
    if (!release || release.change.actions.includes("forget")) return change;
    if (release.action_reason === TAKEOVER_REASON) return change;
    if (!resources.some(({ address }) => releaseOf(address) === release)) return { ...change, risks: ["unknown"] };
    if (isUpgrade(release)) return change;

    const objects = changes.filter(({ address }) => releaseOf(address) === release);
    const counts = Object.entries(groupBy(objects, kindOf)).map(([kind, objectsOfKind]) => {
      const [before, after] = release.change.after ? [null, objectsOfKind.length] : [objectsOfKind.length, null];
      return {
        path: ["objects", kind],
        before,
        after,
        risks: RISKS.filter((risk) => objectsOfKind.some(({ risks }) => risks.includes(risk))),
      };
    });
    const risks = RISKS.filter((risk) => counts.some(({ risks }) => risks.includes(risk)));
    return { ...change, risks, fields: [...change.fields, ...counts] };
  });
}
