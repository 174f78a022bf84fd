import { isObjectChange } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { pathText } from "../../data/values";
import { listText } from "../../diagnostics/english";
import { isOurRecord } from "../../eks/addresses";
import { isChart, TAKEOVER } from "./chart-changes";
import type { PlanContext } from "./context";
import { DELETION_EFFECTS } from "./deletion-effects";
import { isGroup, retirementOf } from "./group-effects";
import { ADOPTED, IF_MISSING, IN_PLACE, type Label, NEW } from "./label";
import { nameOf } from "./losses";
import { objectLabel } from "./object-effects";
import { gravest, UPDATES } from "./update-effects";

/** Returns the effect of one change and the reason for it, or undefined if it changes nothing. */
export function labelOf(
  resource: ResourceChange,
  around: PlanContext = { changes: [resource], drainer: "stack" },
): Label | undefined {
  const label = ownLabelOf(resource, around);
  const { address, change } = resource;
  const isUninstall = isChart(resource) && change.actions.includes("delete");
  const others = (around.losses ?? []).filter(
    (loss) => (loss.address === address && loss.detail) || (isUninstall && loss.address.startsWith(`${address} `)),
  );
  if (!label || others.length === 0) return label;
  const names = [...new Set(others.map(({ name }) => name))];
  const isOwn = names.length === 1 && names[0] === nameOf(resource);
  const lost = isOwn ? String(others[0]?.detail) : `this deletes ${listText(names, "and", MOST_NAMED)}`;
  return ["destroys", label[1] === IN_PLACE ? lost : `${label[1]}; ${lost}`];
}

const MOST_NAMED = 10;

function ownLabelOf(resource: ResourceChange, around: PlanContext): Label | undefined {
  const { address, mode, type, change, action_reason } = resource;
  const does = (action: string): boolean => change.actions.includes(action);
  // OpenTofu lists the opening of an ephemeral resource among the changes.
  if (mode === "data" || mode === "ephemeral" || does("no-op")) return undefined;
  if (isOurRecord(address)) return ["harmless", IN_PLACE];
  if (type === "aws_ec2_tag") return ["harmless", IN_PLACE];
  if (does("forget")) return ["harmless", "left as it is, and no longer managed"];
  if (action_reason === TAKEOVER) return ["harmless", "it exists, and is taken over"];
  if (action_reason === ADOPTED || action_reason === IF_MISSING) return ["harmless", action_reason];
  if (isObjectChange(resource)) return objectLabel(resource, around.live?.get(address));
  if (isGroup(resource) && does("delete")) return retirementOf(resource, around);
  if (["aws_launch_template", "aws_placement_group"].includes(type) && does("delete"))
    return ["harmless", "it is deleted once no node group uses it"];

  const loss = DELETION_EFFECTS[type];
  if (does("delete") && does("create")) {
    const fields = change.replace_paths?.map(pathText).join(", ");
    const cause =
      action_reason === "replace_because_tainted"
        ? "an earlier deploy did not finish it"
        : `${fields ?? "what it depends on"} cannot change in place`;
    return ["replaces", loss ? `${cause}; meanwhile ${loss}` : cause];
  }
  if (does("delete")) return ["destroys", loss ?? "it is deleted"];
  if (does("create")) return ["harmless", NEW];

  return gravest(UPDATES[type]?.(change) ?? []) ?? ["harmless", IN_PLACE];
}
