import { omit } from "es-toolkit/object/omit";
import { omitBy } from "es-toolkit/object/omitBy";
import { kubeObjectsInStack } from "../../clients/terraform/app";
import type { KubeObject } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { mapScalars, type KeyPath, valueAt } from "../../data/values";
import { isPasswordAt } from "../../diagnostics/passwords";
import { APPLIED_HASH_ANNOTATION_PREFIX, TEMPLATE_FIELDS_ANNOTATION } from "../../eks/terraform-addresses";
import { objectKeyOf, readObjectId, objectTitleOf } from "../../eks/kubernetes/object";
import type { PlanContext } from "./context";
import { diffFields, UNKNOWN_VALUE } from "./fields";
import type { ChangeDescription, FieldChange } from "./label";
import { type BeforeAndAfter, evaluateObjectRisks } from "./risks/objects";
import { hideFieldValues } from "./sensitive";

/** Describes the change of a Kubernetes object, with the field paths of its manifest. */
export function describeObject(
  { address, change }: ResourceChange,
  beforeAndAfter: BeforeAndAfter,
  context: PlanContext,
): ChangeDescription {
  const manifest = context.json && kubeObjectsInStack(context.json)[address];
  const id = readObjectId(beforeAndAfter.after ?? beforeAndAfter.before ?? manifest ?? {});
  const nameAndPlace = { name: objectTitleOf(id), place: context.sources?.manifestLocations[objectKeyOf(id)] };
  if (change.after && !beforeAndAfter.after)
    return {
      ...nameAndPlace,
      fields: [{ path: ["manifest"], before: null, after: UNKNOWN_VALUE, risks: ["unknown"] }],
    };

  const [before, after] = [beforeAndAfter.before, beforeAndAfter.after].map(
    (object) => object && normalizeForDisplay(object as KubeObject),
  );
  const isSecret = ({ path }: FieldChange): boolean =>
    (id.kind === "Secret" && ["data", "stringData"].includes(String(path[0]))) ||
    // An environment variable is recognized as a password by its name, which only the whole object has beside the
    // value.
    [before, after].some((object) => isPasswordAt(object, path)) ||
    // CDKTF marks cross-stack outputs as sensitive, but Terraform loses that mark when it reads them.
    JSON.stringify(valueAt(manifest, path) ?? "").includes("cross-stack-output");
  const changedFields = diffFields(before, after).filter(({ path }) => (before && after) || path[0] !== "apiVersion");
  const { fields, risks } = evaluateObjectRisks(id, { before, after }, changedFields);
  const displayedFields =
    fields.length || (before && after)
      ? fields
      : diffFields(beforeAndAfter.before && id.name, beforeAndAfter.after && id.name, ["metadata", "name"]);
  return {
    ...nameAndPlace,
    risks,
    fields: displayedFields.map((field) => (isSecret(field) ? hideFieldValues(field) : field)),
  };
}

/**
 * Removes the object's kind, name and namespace, and the annotations that the stack adds. It also writes a quantity
 * such as 1k, which is how Kubernetes stores it, as 1000.
 */
function normalizeForDisplay({ kind, metadata, ...rest }: KubeObject): object {
  const { annotations, ...otherMetadata } = omit(metadata as Record<string, object | null>, ["name", "namespace"]);
  const isStackAnnotation = (key: string): boolean =>
    key === TEMPLATE_FIELDS_ANNOTATION || key.startsWith(APPLIED_HASH_ANNOTATION_PREFIX);
  const userAnnotations = omitBy((annotations ?? {}) as Record<string, string>, (_, key) => isStackAnnotation(key));
  const displayMetadata = {
    ...otherMetadata,
    ...(Object.keys(userAnnotations).length && { annotations: userAnnotations }),
  };
  const normalizeQuantity = (value: unknown, path: KeyPath): unknown =>
    typeof value === "string" && /^(limits|requests|hard)$/.test(String(path.at(-2)))
      ? value.replace(/^(\d+)k$/, (_, thousands) => `${thousands}000`)
      : value;
  return mapScalars(
    { ...rest, ...(Object.keys(displayMetadata).length && { metadata: displayMetadata }) },
    normalizeQuantity,
  ) as object;
}
