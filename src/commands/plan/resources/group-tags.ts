import { omitBy } from "es-toolkit/object/omitBy";
import { UNKNOWN_VALUE } from "../fields";
import { nodeGroupTagsOf } from "../node-group-effects";
import { attributeAt, ignoreUnknown } from "./descriptor";

const ADDED_BY_STACK = /^(Name$|ekstack:|k8s\.io\/cluster-autoscaler\/|kubernetes\.io\/cluster\/)/;

/** Returns the tags of a node group and of its instances, except those that the stack adds. */
export function userTagsIn(attributes: unknown): unknown {
  const instanceTags = ignoreUnknown(attributeAt(attributes, "template.tag_specifications.0.tags")) as
    object | undefined;
  if (!instanceTags && [attributeAt(attributes, "tags"), attributeAt(attributes, "tag")].includes(UNKNOWN_VALUE))
    return UNKNOWN_VALUE;
  return omitBy({ ...nodeGroupTagsOf(attributes), ...instanceTags }, (_, key) => ADDED_BY_STACK.test(String(key)));
}
