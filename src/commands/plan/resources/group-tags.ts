import { omitBy } from "es-toolkit/object/omitBy";
import { UNKNOWN_VALUE } from "../fields";
import { nodeGroupTagsOf } from "../node-group-effects";
import { attributeAt, ignoreUnknown } from "./descriptor";

const ADDED_BY_STACK = /^(Name$|ekstack:|k8s\.io\/cluster-autoscaler\/|kubernetes\.io\/cluster\/)/;

/** Returns the tags of a node group and of its instances, except those that the stack adds. */
export function userTagsIn(side: unknown): unknown {
  const ofInstances = ignoreUnknown(attributeAt(side, "template.tag_specifications.0.tags")) as object | undefined;
  if (!ofInstances && [attributeAt(side, "tags"), attributeAt(side, "tag")].includes(UNKNOWN_VALUE))
    return UNKNOWN_VALUE;
  return omitBy({ ...nodeGroupTagsOf(side), ...ofInstances }, (_, key) => ADDED_BY_STACK.test(String(key)));
}
