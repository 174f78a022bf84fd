// The risks of an edit to a Kubernetes object.
import { isDeepStrictEqual } from "node:util";
import { isRecord, type KeyPath, valueAt } from "../../../data/values";
import { scopeOfKind } from "../../../eks/kubernetes/kinds";
import type { ObjectId } from "../../../eks/kubernetes/object";
import { pathsOverlap } from "../fields";
import type { FieldChange, Risk } from "../label";
import { ACCESS_RULES } from "./object-access";
import { CAPACITY_RULES } from "./object-capacity";
import { EXPOSURE_RULES } from "./object-exposure";
import { PROTECTION_RULES } from "./object-protection";
import type { ObjectRiskRule } from "./object-rule";

const RULES_BY_RISK: [Risk, ObjectRiskRule[]][] = [
  ["access", ACCESS_RULES],
  ["exposure", EXPOSURE_RULES],
  ["protection", PROTECTION_RULES],
  ["capacity", CAPACITY_RULES],
];

/** The risk of deleting an object of each kind. */
const DELETION_RISKS: Record<string, Risk | undefined> = {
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
const UNCHECKED_KINDS =
  /Webhook|AdmissionPolicy|^(Node|NodeClaim|Endpoints|CSIDriver|RuntimeClass|TargetGroupBinding)$/;

export interface BeforeAndAfter {
  before?: object;
  after?: object;
}

/** Adds its risks to each field, and also returns the risks of the change as a whole. */
export function evaluateObjectRisks(
  id: ObjectId,
  { before, after }: BeforeAndAfter,
  fields: FieldChange[],
): { fields: FieldChange[]; risks: Risk[] } {
  const isUnjudged = !scopeOfKind(id.group, id.kind) || UNCHECKED_KINDS.test(id.kind);
  if (!after) return { fields, risks: [DELETION_RISKS[id.kind] ?? (isUnjudged ? "unknown" : [])].flat() };
  const isRedefined = id.kind === "CustomResourceDefinition" && before;
  if (isUnjudged || isRedefined)
    return { fields: fields.map((field) => ({ ...field, risks: ["unknown"] })), risks: [] };

  const hits = RULES_BY_RISK.flatMap(([risk, rules]) =>
    rules
      .filter(({ kinds }) => kinds.includes(id.kind))
      .flatMap(({ at, applies }) =>
        pathsMatching(at, before, after)
          .filter((path) => {
            const old = valueAt(before, path);
            const next = valueAt(after, path);
            return (
              !isDeepStrictEqual(old, next) && applies(old as never, next as never, { ...id, before, after, path })
            );
          })
          .map((path) => ({ risk, path })),
      ),
  );
  const risksAt = ({ path }: FieldChange): Risk[] => [
    ...new Set(hits.filter((hit) => pathsOverlap(hit.path, path)).map(({ risk }) => risk)),
  ];
  return { fields: fields.map((field) => ({ ...field, risks: risksAt(field) })), risks: hits.map(({ risk }) => risk) };
}

/** Expands a pattern into paths. `*` matches any key or index that either the before or the after value has. */
function pathsMatching(pattern: string, ...sides: unknown[]): KeyPath[] {
  const keysAt = (path: KeyPath): PropertyKey[] =>
    sides.flatMap((side): PropertyKey[] => {
      const value = valueAt(side, path);
      return Array.isArray(value) ? [...value.keys()] : isRecord(value) ? Object.keys(value) : [];
    });
  return pattern
    .split(" ")
    .reduce<KeyPath[]>(
      (paths, step) =>
        paths.flatMap((path) => (step === "*" ? [...new Set(keysAt(path))] : [step]).map((key) => [...path, key])),
      [[]],
    );
}
