// Hides sensitive values and passwords in the fields that a plan shows.
import { isDeepStrictEqual } from "node:util";
import type { PlannedChange, PlanJson } from "../../clients/terraform/plan-json";
import { type KeyPath, valueAt } from "../../data/values";
import { maskSecretsInData } from "../../diagnostics/mask";
import { OBJECT_RESOURCE_TYPE } from "../../eks/terraform-addresses";
import { SENSITIVE, UNKNOWN_VALUE } from "./fields";
import type { FieldChange } from "./label";

/** Shorter secrets are not searched for, because they occur in other values by chance. */
const MIN_SECRET_LENGTH = 4;

export function hideFieldValues(field: FieldChange): FieldChange {
  const hide = (value: unknown): unknown => (value === null || value === UNKNOWN_VALUE ? value : SENSITIVE);
  return { ...field, before: hide(field.before), after: hide(field.after) };
}

/**
 * Masks anything in the field that looks like a password. A value is checked under its own key and its parent's key.
 */
export function withPasswordsMasked(field: FieldChange): FieldChange {
  const keys = field.path.slice(-2).map(String);
  const mask = (value: unknown): unknown =>
    valueAt(maskSecretsInData(keys.reduceRight((inner, key) => ({ [key]: inner }), value)), keys);
  const before = mask(field.before);
  const after = mask(field.after);
  // Two strings that differ only in a password would look the same once masked.
  const isMaskedAlike = isDeepStrictEqual(before, after) && !isDeepStrictEqual(field.before, field.after);
  return isMaskedAlike ? hideFieldValues(field) : { ...field, before, after };
}

/**
 * Whether Terraform marks the attribute, a part of it or one of its parents as sensitive, before or after the change.
 */
export function isMarkedSensitive({ before_sensitive, after_sensitive }: PlannedChange, path: KeyPath): boolean {
  return [before_sensitive, after_sensitive].some(
    (marks) =>
      path.some((_, depth) => valueAt(marks, path.slice(0, depth)) === true) ||
      sensitiveStringsOf(valueAt(marks, path), "").length > 0,
  );
}

/**
 * Returns a function that hides a field if it contains a string that the plan marks as sensitive anywhere. Terraform
 * sees a manifest as one string, so its marks do not reach the manifest's fields.
 */
export function createSensitiveFieldHider(plan: PlanJson): (field: FieldChange) => FieldChange {
  const ofResources = (plan.resource_changes ?? [])
    .filter(({ type }) => type !== OBJECT_RESOURCE_TYPE)
    .flatMap(({ change }) => [
      ...sensitiveStringsOf(change.before_sensitive, change.before),
      ...sensitiveStringsOf(change.after_sensitive, change.after),
    ]);
  const ofData = (plan.prior_state?.values?.root_module.resources ?? [])
    .filter(({ mode }) => mode === "data")
    .flatMap(({ sensitive_values, values }) => sensitiveStringsOf(sensitive_values, values));
  const ofVariables = Object.entries(plan.configuration?.root_module.variables ?? {}).flatMap(([name, { sensitive }]) =>
    sensitiveStringsOf(sensitive, plan.variables?.[name]?.value),
  );
  const secrets = [...new Set([...ofResources, ...ofData, ...ofVariables])]
    .filter(({ length }) => length >= MIN_SECRET_LENGTH)
    .flatMap((text) => [JSON.stringify(text).slice(1, -1), Buffer.from(text).toString("base64")]);
  return (field) => {
    const shown = JSON.stringify([field.before, field.after]);
    return secrets.some((secret) => shown.includes(secret)) ? hideFieldValues(field) : field;
  };
}

/** Returns the sensitive strings in a value. `marks` has the shape of the value, with `true` where it is sensitive. */
function sensitiveStringsOf(marks: unknown, value: unknown): string[] {
  const isParent = (each: unknown): each is object => typeof each === "object" && each !== null;
  if (marks === true)
    return isParent(value)
      ? Object.values(value).flatMap((item) => sensitiveStringsOf(true, item))
      : [String(value ?? "")];
  return isParent(marks)
    ? Object.entries(marks).flatMap(([key, mark]) => sensitiveStringsOf(mark, valueAt(value, [key])))
    : [];
}
