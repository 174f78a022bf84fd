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
  const isSameOnceMasked = isDeepStrictEqual(before, after) && !isDeepStrictEqual(field.before, field.after);
  return isSameOnceMasked ? hideFieldValues(field) : { ...field, before, after };
}

/**
 * Whether Terraform marks the attribute, a part of it or one of its parents as sensitive, before or after the change.
 */
export function isMarkedSensitive({ before_sensitive, after_sensitive }: PlannedChange, path: KeyPath): boolean {
  return [before_sensitive, after_sensitive].some(
    (sensitiveFlags) =>
      path.some((_, depth) => valueAt(sensitiveFlags, path.slice(0, depth)) === true) ||
      sensitiveStringsOf(valueAt(sensitiveFlags, path), "").length > 0,
  );
}

/**
 * Returns a function that hides a field if it contains a string that the plan marks as sensitive anywhere. Terraform
 * sees a manifest as one string, so its marks do not reach the manifest's fields.
 */
export function createSensitiveFieldHider(plan: PlanJson): (field: FieldChange) => FieldChange {
  const resourceSecrets = (plan.resource_changes ?? [])
    .filter(({ type }) => type !== OBJECT_RESOURCE_TYPE)
    .flatMap(({ change }) => [
      ...sensitiveStringsOf(change.before_sensitive, change.before),
      ...sensitiveStringsOf(change.after_sensitive, change.after),
    ]);
  const dataSourceSecrets = (plan.prior_state?.values?.root_module.resources ?? [])
    // The provider marks every SSM parameter as sensitive, even those in which AWS publishes its images.
    .filter(({ mode, values }) => mode === "data" && !String(valueAt(values, ["name"])).startsWith("/aws/service/"))
    .flatMap(({ sensitive_values, values }) => sensitiveStringsOf(sensitive_values, values));
  const variableSecrets = Object.entries(plan.configuration?.root_module.variables ?? {}).flatMap(
    ([name, { sensitive }]) => sensitiveStringsOf(sensitive, plan.variables?.[name]?.value),
  );
  const secrets = [...new Set([...resourceSecrets, ...dataSourceSecrets, ...variableSecrets])]
    .filter(({ length }) => length >= MIN_SECRET_LENGTH)
    .flatMap((text) => [JSON.stringify(text).slice(1, -1), Buffer.from(text).toString("base64")]);
  return (field) => {
    const fieldText = JSON.stringify([field.before, field.after]);
    return secrets.some((secret) => fieldText.includes(secret)) ? hideFieldValues(field) : field;
  };
}

/** Returns the sensitive strings in a value. `sensitiveFlags` mirrors the value, with `true` at each secret. */
function sensitiveStringsOf(sensitiveFlags: unknown, value: unknown): string[] {
  const isParent = (each: unknown): each is object => typeof each === "object" && each !== null;
  if (sensitiveFlags === true)
    return isParent(value)
      ? Object.values(value).flatMap((item) => sensitiveStringsOf(true, item))
      : [String(value ?? "")];
  return isParent(sensitiveFlags)
    ? Object.entries(sensitiveFlags).flatMap(([key, flag]) => sensitiveStringsOf(flag, valueAt(value, [key])))
    : [];
}
