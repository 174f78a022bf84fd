// Adds the config's tags to Kubernetes objects. Auto Mode tags the AWS resources that it creates from those objects,
// and each kind holds the tags in a different form.
import { merge } from "es-toolkit/object/merge";
import { isRecord, mapScalars, valueAt } from "../data/values";
import { isKind } from "../eks/kubernetes/object";
import { RESERVED_TAG_PREFIX, RESERVED_TAGS } from "./kinds/node-class";
import { listAt, type Manifest, mapAt, textAt } from "./manifest";

/**
 * The annotation that asks for the config's `tags`. On a NodeClass, "true" keeps the tags that the class was created
 * with, and "follow" applies every later edit.
 */
export const COST_TAGS_ANNOTATION = "ekstack/cost-tags";

const SERVICE_TAGS_ANNOTATION = "service.beta.kubernetes.io/aws-load-balancer-additional-resource-tags";

type Tags = Record<string, string>;

export function costTagsModeOf({ objectAsWritten }: Manifest): string | undefined {
  const mode = valueAt(objectAsWritten, ["metadata", "annotations", COST_TAGS_ANNOTATION]);
  return mode === undefined ? undefined : String(mode);
}

/** Returns the tags that EKS allows a NodeClass to set. */
export function allowedNodeClassTags(tags: Tags): Tags {
  return Object.fromEntries(
    Object.entries(tags).filter(([key]) => !key.startsWith(RESERVED_TAG_PREFIX) && !RESERVED_TAGS.includes(key)),
  );
}

/** Whether the object keeps the tags that it was created with. The stack reads those from the cluster. */
export function keepsCreationTags(manifest: Manifest): boolean {
  return isKind(manifest, "NodeClass") && costTagsModeOf(manifest) === "true";
}

/**
 * Returns the patch that adds these tags to an object. The object's own tags win. Returns undefined for a kind that
 * cannot tag AWS resources.
 */
export function costTagsPatch(manifest: Manifest, tags: Tags): object | undefined {
  const tagsExcept = (existingKeys: unknown[]): [string, string][] =>
    Object.entries(tags)
      .filter(([key]) => !existingKeys.includes(key))
      .sort();
  const keyOf = (pair: unknown): string => String(pair).replace(/=.*/s, "").trim();
  if (isKind(manifest, "NodeClass")) {
    const addedTags = Object.entries(
      allowedNodeClassTags(Object.fromEntries(tagsExcept(Object.keys(mapAt(manifest, ["spec", "tags"]))))),
    );
    return addedTags.length && !keepsCreationTags(manifest) ? { spec: { tags: Object.fromEntries(addedTags) } } : {};
  }
  if (isKind(manifest, "StorageClass")) {
    const existingTags = Object.entries(mapAt(manifest, ["parameters"])).filter(([key]) =>
      key.startsWith("tagSpecification_"),
    );
    const lastIndex = Math.max(0, ...existingTags.map(([key]) => Number(key.replace(/.*_/, "")) || 0));
    const addedTags = tagsExcept(existingTags.map(([, pair]) => keyOf(pair))).map((pair, index) => [
      `tagSpecification_${lastIndex + index + 1}`,
      pair.join("="),
    ]);
    return addedTags.length ? { parameters: Object.fromEntries(addedTags) as Tags } : {};
  }
  if (isKind(manifest, "IngressClassParams")) {
    const existingTags = listAt(manifest, ["spec", "tags"]);
    const addedTags = tagsExcept(existingTags.map((each) => valueAt(each, ["key"]))).map(([key, value]) => ({
      key,
      value,
    }));
    return addedTags.length ? { spec: { tags: [...existingTags.map(() => undefined), ...addedTags] } } : {};
  }
  if (!isKind(manifest, "Service")) return undefined;
  const existingTags =
    textAt({ ...manifest, object: manifest.objectAsWritten }, [
      "metadata",
      "annotations",
      SERVICE_TAGS_ANNOTATION,
    ])?.split(",") ?? [];
  const pairs = [...existingTags, ...tagsExcept(existingTags.map(keyOf)).map((pair) => pair.join("="))];
  return pairs.length ? { metadata: { annotations: { [SERVICE_TAGS_ANNOTATION]: pairs.join(",") } } } : {};
}

/** Returns the object as it is applied: with the tags that it asks for, and without ekstack's annotation. */
export function withCostTags(
  manifest: Manifest,
  filledObject: Record<string, unknown>,
  tags: Tags,
): Record<string, unknown> {
  const mode = costTagsModeOf(manifest);
  if (mode === undefined) return filledObject;
  const copy = mapScalars(filledObject, (value) => value) as typeof filledObject;
  const patchedObject: typeof filledObject = merge(copy, (mode !== "false" && costTagsPatch(manifest, tags)) || {});
  const { annotations, ...metadata } = patchedObject.metadata as Record<string, unknown>;
  const otherAnnotations = Object.entries(isRecord(annotations) ? annotations : {}).filter(
    ([key]) => key !== COST_TAGS_ANNOTATION,
  );
  return {
    ...patchedObject,
    metadata: { ...metadata, ...(otherAnnotations.length && { annotations: Object.fromEntries(otherAnnotations) }) },
  };
}
