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
  const isUncheckedKind = !scopeOfKind(id.group, id.kind) || UNCHECKED_KINDS.test(id.kind);
  if (!after) return { fields, risks: [DELETION_RISKS[id.kind] ?? (isUncheckedKind ? "unknown" : [])].flat() };
  const isCrdUpdate = id.kind === "CustomResourceDefinition" && before;
  if (isUncheckedKind || isCrdUpdate)
    return { fields: fields.map((field) => ({ ...field, risks: ["unknown"] })), risks: [] };

  const ruleMatches = RULES_BY_RISK.flatMap(([risk, rules]) =>
    rules
      .filter(({ kinds }) => kinds.includes(id.kind))
      .flatMap(({ at, applies }) =>
        pathsMatching(at, before, after)
          .filter((path) => {
            const oldValue = valueAt(before, path);
            const newValue = valueAt(after, path);
            return (
              !isDeepStrictEqual(oldValue, newValue) &&
              applies(oldValue as never, newValue as never, { ...id, before, after, path })
            );
          })
          .map((path) => ({ risk, path })),
      ),
  );
  const risksAt = ({ path }: FieldChange): Risk[] => [
    ...new Set(ruleMatches.filter((hit) => pathsOverlap(hit.path, path)).map(({ risk }) => risk)),
  ];
  return {
    fields: fields.map((field) => ({ ...field, risks: risksAt(field) })),
    risks: ruleMatches.map(({ risk }) => risk),
  };
}

/** Expands a pattern into paths. `*` matches any key or index that either the before or the after value has. */
function pathsMatching(pattern: string, ...objects: unknown[]): KeyPath[] {
  const keysAt = (path: KeyPath): PropertyKey[] =>
    objects.flatMap((object): PropertyKey[] => {
      const value = valueAt(object, path);
      return Array.isArray(value) ? [...value.keys()] : isRecord(value) ? Object.keys(value) : [];
    });
  return pattern
    .split(" ")
    .reduce<KeyPath[]>(
      (paths, segment) =>
        paths.flatMap((path) =>
          (segment === "*" ? [...new Set(keysAt(path))] : [segment]).map((key) => [...path, key]),
        ),
      [[]],
    );
}
