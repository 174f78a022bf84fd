// Decides whether a later plan of the same deploy contains anything that the user has not yet seen and approved.
import { isDeepStrictEqual } from "node:util";
import { TERRAFORM_ADDRESS, CHART_RESOURCE_TYPE, CRDS_SUFFIX } from "../../eks/terraform-addresses";
import { containsUnknown, pathsOverlap, SENSITIVE } from "../plan/fields";
import {
  REASON_ADOPTED,
  EFFECTS,
  type FieldChange,
  REASON_IF_MISSING,
  type LabelledChange,
  REASON_NEW,
} from "../plan/label";

/** Whether every change was shown before, with an effect at least as severe, all of its risks and the same values. */
export function isAlreadyApproved(
  changes: readonly LabelledChange[],
  approvedChanges: readonly LabelledChange[],
): boolean {
  const approvedByAddress = new Map(approvedChanges.map((change) => [`${change.stack} ${change.address}`, change]));
  return changes.every(({ stack, address, effect, why, risks, fields }) => {
    const approvedChange = approvedByAddress.get(`${stack} ${address}`);
    // The first plan of a new cluster shows a chart without the CRDs that come with it.
    if (!approvedChange && why === REASON_NEW && approvedByAddress.has(`${stack} ${releaseAddressOfCrd(address)}`))
      return true;
    // Each stack has a guard resource, and the plan shows a single line for both.
    if (!approvedChange) return address === TERRAFORM_ADDRESS.guard;
    return (
      EFFECTS.indexOf(effect) <= EFFECTS.indexOf(approvedChange.effect) &&
      risks.every((risk) => approvedChange.risks.includes(risk)) &&
      fields.every((field) => wasFieldShown(field, approvedChange))
    );
  });
}

/** Returns the address of the Helm release whose `crds/` folder contains the object at this address. */
function releaseAddressOfCrd(address: string): string | undefined {
  const [, name] = address.split(/[.[]/);
  return name?.endsWith(CRDS_SUFFIX) ? `${CHART_RESOURCE_TYPE}.${name.slice(0, -CRDS_SUFFIX.length)}` : undefined;
}

function wasFieldShown({ path, after }: FieldChange, { why, fields, risks }: LabelledChange): boolean {
  // A takeover is shown as one change, but Terraform carries it out in steps that change other fields.
  if (risks.includes("takeover")) return true;
  const overlappingFields = fields.filter((field) => pathsOverlap(field.path, path));
  // A resource that could not be planned yet was shown without the defaults that its provider adds.
  if (overlappingFields.length === 0) return [REASON_NEW, REASON_ADOPTED, REASON_IF_MISSING].includes(why);
  const isUnknownOrSensitive = (value: unknown): boolean => containsUnknown(value) || value === SENSITIVE;
  return (
    isUnknownOrSensitive(after) ||
    overlappingFields.some((field) => isUnknownOrSensitive(field.after) || isDeepStrictEqual(field.after, after))
  );
}
