import { omitBy } from "es-toolkit/object/omitBy";
import { UNKNOWN } from "../fields";
import { groupTagsIn } from "../group-effects";
import { at, ifSet } from "./setting";

const ADDED_BY_STACK = /^(Name$|ekstack:|k8s\.io\/cluster-autoscaler\/|kubernetes\.io\/cluster\/)/;

/** Returns the tags of a node group and of its instances, except those that the stack adds. */
export function userTagsIn(side: unknown): unknown {
  const ofInstances = ifSet(at(side, "template.tag_specifications.0.tags")) as object | undefined;
  if (!ofInstances && [at(side, "tags"), at(side, "tag")].includes(UNKNOWN)) return UNKNOWN;
  return omitBy({ ...groupTagsIn(side), ...ofInstances }, (_, key) => ADDED_BY_STACK.test(String(key)));
}
