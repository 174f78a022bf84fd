import { omit } from "es-toolkit/object/omit";
import { omitBy } from "es-toolkit/object/omitBy";
import { objectsIn } from "../../clients/terraform/app";
import type { KubeObject } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { mapScalars, type Path, valueAt } from "../../data/values";
import { isPasswordAt } from "../../diagnostics/passwords";
import { APPLIED_ANNOTATION, TEMPLATE_ANNOTATION } from "../../eks/addresses";
import { identityOf, idOf, titleOf } from "../../eks/kubernetes/object";
import type { PlanContext } from "./context";
import { differences, UNKNOWN } from "./fields";
import type { Description, Field } from "./label";
import { type Sides, withRisks } from "./risks/objects";
import { hidden } from "./sensitive";

/** Describes the change of a Kubernetes object, with the field paths of its manifest. */
export function describeObject({ address, change }: ResourceChange, sides: Sides, around: PlanContext): Description {
  const written = around.json && objectsIn(around.json)[address];
  const id = idOf(sides.after ?? sides.before ?? written ?? {});
  const named = { name: titleOf(id), place: around.sources?.objects[identityOf(id)] };
  if (change.after && !sides.after)
    return { ...named, fields: [{ path: ["manifest"], before: null, after: UNKNOWN, risks: ["unknown"] }] };

  const [before, after] = [sides.before, sides.after].map((object) => object && asWritten(object as KubeObject));
  const isSecret = ({ path }: Field): boolean =>
    (id.kind === "Secret" && ["data", "stringData"].includes(String(path[0]))) ||
    // An environment variable is recognized as a password by its name, which only the whole object has beside the
    // value.
    [before, after].some((side) => isPasswordAt(side, path)) ||
    // CDKTF marks cross-stack outputs as sensitive, but Terraform loses that mark when it reads them.
    JSON.stringify(valueAt(written, path) ?? "").includes("cross-stack-output");
  const all = differences(before, after).filter(({ path }) => (before && after) || path[0] !== "apiVersion");
  const { fields, risks } = withRisks(id, { before, after }, all);
  const shown =
    fields.length || (before && after)
      ? fields
      : differences(sides.before && id.name, sides.after && id.name, ["metadata", "name"]);
  return { ...named, risks, fields: shown.map((field) => (isSecret(field) ? hidden(field) : field)) };
}

/**
 * Removes the object's kind, name and namespace, and the annotations that the stack adds. It also writes a quantity
 * such as 1k, which is how Kubernetes stores it, as 1000.
 */
function asWritten({ kind, metadata, ...rest }: KubeObject): object {
  const { annotations, ...own } = omit(metadata as Record<string, object | null>, ["name", "namespace"]);
  const isOurs = (key: string): boolean => key === TEMPLATE_ANNOTATION || key.startsWith(APPLIED_ANNOTATION);
  const kept = omitBy((annotations ?? {}) as Record<string, string>, (_, key) => isOurs(key));
  const all = { ...own, ...(Object.keys(kept).length && { annotations: kept }) };
  const spelt = (value: unknown, path: Path): unknown =>
    typeof value === "string" && /^(limits|requests|hard)$/.test(String(path.at(-2)))
      ? value.replace(/^(\d+)k$/, (_, thousands) => `${thousands}000`)
      : value;
  return mapScalars({ ...rest, ...(Object.keys(all).length && { metadata: all }) }, spelt) as object;
}
