// The risks of an edit to a Kubernetes object.
import { isDeepStrictEqual } from "node:util";
import { isRecord, type Path, valueAt } from "../../../data/values";
import { scopeOf } from "../../../eks/kubernetes/kinds";
import type { ObjectId } from "../../../eks/kubernetes/object";
import { overlaps } from "../fields";
import type { Field, Risk } from "../label";
import { ACCESS_RULES } from "./object-access";
import { CAPACITY_RULES } from "./object-capacity";
import { EXPOSURE_RULES } from "./object-exposure";
import { PROTECTION_RULES } from "./object-protection";
import type { ObjectRule } from "./object-rule";

const RULES: [Risk, ObjectRule[]][] = [
  ["access", ACCESS_RULES],
  ["exposure", EXPOSURE_RULES],
  ["protection", PROTECTION_RULES],
  ["capacity", CAPACITY_RULES],
];

/** The risk of deleting an object of each kind. */
const LOSSES: Record<string, Risk | undefined> = {
  NodePool: "capacity",
  NetworkPolicy: "exposure",
  PodDisruptionBudget: "protection",
  LimitRange: "protection",
  ResourceQuota: "protection",
  ValidatingWebhookConfiguration: "protection",
  MutatingWebhookConfiguration: "protection",
  ValidatingAdmissionPolicy: "protection",
  ValidatingAdmissionPolicyBinding: "protection",
};

/** Built-in kinds whose effect depends on code or on expressions, so their risks cannot be evaluated. */
const UNJUDGED = /Webhook|AdmissionPolicy|^(Node|NodeClaim|Endpoints|CSIDriver|RuntimeClass|TargetGroupBinding)$/;

export interface Sides {
  before?: object;
  after?: object;
}

/** Adds its risks to each field, and also returns the risks of the change as a whole. */
export function withRisks(id: ObjectId, { before, after }: Sides, fields: Field[]): { fields: Field[]; risks: Risk[] } {
  const isUnjudged = !scopeOf(id.group, id.kind) || UNJUDGED.test(id.kind);
  if (!after) return { fields, risks: [LOSSES[id.kind] ?? (isUnjudged ? "unknown" : [])].flat() };
  const isRedefined = id.kind === "CustomResourceDefinition" && before;
  if (isUnjudged || isRedefined)
    return { fields: fields.map((field) => ({ ...field, risks: ["unknown"] })), risks: [] };

  const hits = RULES.flatMap(([risk, rules]) =>
    rules
      .filter(({ kinds }) => kinds.includes(id.kind))
      .flatMap(({ at, applies }) =>
        pathsMatching(at, before, after)
          .filter((path) => {
            const [old, next] = [valueAt(before, path), valueAt(after, path)];
            return (
              !isDeepStrictEqual(old, next) && applies(old as never, next as never, { ...id, before, after, path })
            );
          })
          .map((path) => ({ risk, path })),
      ),
  );
  const risksAt = ({ path }: Field): Risk[] => [
    ...new Set(hits.filter((hit) => overlaps(hit.path, path)).map(({ risk }) => risk)),
  ];
  return { fields: fields.map((field) => ({ ...field, risks: risksAt(field) })), risks: hits.map(({ risk }) => risk) };
}

/** Expands a pattern into paths. `*` matches any key or index that either the before or the after value has. */
function pathsMatching(pattern: string, ...sides: unknown[]): Path[] {
  const keysAt = (path: Path): PropertyKey[] =>
    sides.flatMap((side): PropertyKey[] => {
      const value = valueAt(side, path);
      return Array.isArray(value) ? [...value.keys()] : isRecord(value) ? Object.keys(value) : [];
    });
  return pattern
    .split(" ")
    .reduce<Path[]>(
      (paths, step) =>
        paths.flatMap((path) => (step === "*" ? [...new Set(keysAt(path))] : [step]).map((key) => [...path, key])),
      [[]],
    );
}
