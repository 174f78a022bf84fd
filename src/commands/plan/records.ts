// The stacks keep `terraform_data` records in the state. A few represent a config key, and only those are shown.
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { TERRAFORM_ADDRESS, PROTECTION_RECORDS } from "../../eks/terraform-addresses";
import type { PlanContext } from "./context";
import { isNodeGroupChange } from "./node-group-effects";
import type { ChangeDescription } from "./label";
import { isDeletion, lossNameOfChange } from "./losses";

export function describeRecord(
  resource: ResourceChange,
  { changes, sources }: PlanContext,
): ChangeDescription | undefined {
  const { name, index, change } = resource;
  const describeSetting = (
    title: string,
    key: string,
    before: unknown,
    after: unknown,
    isRisky: boolean,
  ): ChangeDescription => ({
    name: title,
    fields: [{ path: [key], before, after, risks: isRisky ? ["protection"] : [] }],
  });

  if (name === "guard") {
    const [wasProtected, isProtected] = [change.before, change.after].map((attributes) =>
      valueAt(attributes, ["input", "protect"]),
    );
    const cluster = changes.find(({ address }) => address === TERRAFORM_ADDRESS.cluster)?.change;
    const isShownOnCluster = cluster && valueAt(cluster.before, ["deletion_protection"]) === wasProtected;
    return wasProtected === undefined || wasProtected === isProtected || isShownOnCluster
      ? undefined
      : describeSetting("The guard against a destroy", "protect", wasProtected, isProtected, !isProtected);
  }
  if (
    name === "drain" &&
    !(change.before && change.after) &&
    changes.some((each) => isNodeGroupChange(each) && each.change.before)
  ) {
    return describeSetting(
      "The drain of node groups",
      "drain",
      Boolean(change.before),
      Boolean(change.after),
      !change.after,
    );
  }
  if (["allowed_loss", ...Object.values(PROTECTION_RECORDS)].includes(name) && !change.after) {
    const isStillDeclared =
      Object.keys(sources?.config.charts ?? {}).some((chart) => `chart/${chart}` === index) ||
      changes.some((each) => each.change.after && !isDeletion(each) && lossNameOfChange(each) === index);
    if (isStillDeclared && sources?.config.allowLoss.includes(String(index)))
      return describeSetting(`The guard of ${index}`, "allowLoss", null, index, true);
  }
  return undefined;
}
