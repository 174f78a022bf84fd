import { isObjectChange } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { ADOPTED_RESOURCE_PREFIX } from "../../eks/adopted-resources";
import { formatKeyPath } from "../../data/values";
import { formatList } from "../../diagnostics/wording";
import { isBookkeepingResource } from "../../eks/terraform-addresses";
import { resourceTypeEntry } from "../../eks/resource-types/resource-types";
import { isChartRelease, TAKEOVER_REASON } from "./chart-changes";
import type { PlanContext } from "./context";
import { isNodeGroupChange, labelNodeGroupDeletion } from "./node-group-effects";
import { REASON_ADOPTED, REASON_IF_MISSING, REASON_IN_PLACE, type EffectLabel, REASON_NEW } from "./label";
import { lossNameOfChange } from "./losses";
import { labelObjectChange } from "./object-effects";
import { mergeLabels, UPDATE_LABELS } from "./update-effects";

/** Returns the effect of one change and the reason for it, or undefined if it changes nothing. */
export function effectLabelOf(
  resource: ResourceChange,
  context: PlanContext = { changes: [resource], drainMode: "stack" },
): EffectLabel | undefined {
  const label = directEffectLabelOf(resource, context);
  const { address, change } = resource;
  const isUninstall = isChartRelease(resource) && change.actions.includes("delete");
  const causedLosses = (context.losses ?? []).filter(
    (loss) => (loss.address === address && loss.detail) || (isUninstall && loss.address.startsWith(`${address} `)),
  );
  if (!label || causedLosses.length === 0) return label;
  const names = [...new Set(causedLosses.map(({ name }) => name))];
  const losesOnlyItself = names.length === 1 && names[0] === lossNameOfChange(resource);
  const lossText = losesOnlyItself
    ? String(causedLosses[0]?.detail)
    : `this deletes ${formatList(names, "and", MAX_LOSSES_NAMED)}`;
  return ["destroys", label[1] === REASON_IN_PLACE ? lossText : `${label[1]}; ${lossText}`];
}

const MAX_LOSSES_NAMED = 10;

function directEffectLabelOf(resource: ResourceChange, context: PlanContext): EffectLabel | undefined {
  const { address, mode, type, change, action_reason } = resource;
  const hasAction = (action: string): boolean => change.actions.includes(action);
  if (change.importing && resource.name.startsWith(ADOPTED_RESOURCE_PREFIX))
    return ["harmless", "it is imported as it is, and will be deleted with the cluster"];
  // OpenTofu lists the opening of an ephemeral resource among the changes.
  if (mode === "data" || mode === "ephemeral" || hasAction("no-op")) return undefined;
  if (isBookkeepingResource(address)) return ["harmless", REASON_IN_PLACE];
  if (type === "aws_ec2_tag") return ["harmless", REASON_IN_PLACE];
  if (hasAction("forget")) return ["harmless", "left as it is, and no longer managed"];
  if (action_reason === TAKEOVER_REASON) return ["harmless", "it exists, and is taken over"];
  if (action_reason === REASON_ADOPTED || action_reason === REASON_IF_MISSING) return ["harmless", action_reason];
  if (isObjectChange(resource)) return labelObjectChange(resource, context.live?.get(address));
  if (isNodeGroupChange(resource) && hasAction("delete")) return labelNodeGroupDeletion(resource, context);
  if (["aws_launch_template", "aws_placement_group"].includes(type) && hasAction("delete"))
    return ["harmless", "it is deleted once no node group uses it"];

  const deletionEffect = resourceTypeEntry(type)?.deletionEffect;
  if (hasAction("delete") && hasAction("create")) {
    const fields = change.replace_paths?.map(formatKeyPath).join(", ");
    const cause =
      action_reason === "replace_because_tainted"
        ? "an earlier deploy did not finish it"
        : `${fields ?? "what it depends on"} cannot change in place`;
    return ["replaces", deletionEffect ? `${cause}; meanwhile ${deletionEffect}` : cause];
  }
  if (hasAction("delete")) return ["destroys", deletionEffect ?? "it is deleted"];
  if (hasAction("create")) return ["harmless", REASON_NEW];

  return mergeLabels(UPDATE_LABELS[type]?.(change) ?? []) ?? ["harmless", REASON_IN_PLACE];
}
