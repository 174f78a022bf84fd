// Auto Mode's CRDs. They share no code with ekstack's own schemas, so that the lab catches a mistake in those.
import { readFileSync } from "node:fs";
import { cloneDeepWith } from "es-toolkit/object/cloneDeepWith";
import { load } from "js-yaml";
import { packagePath } from "../../../src/data/package-path";
import { labelKeyRules } from "./label-keys";

/** One custom resource kind. Every kind is cluster-scoped and has the version v1. */
export interface CustomResourceKind {
  group: string;
  kind: string;
  plural: string;
  /** Its OpenAPI schema. A field with `x-label-key` gets the rules of `labelKeyRules`. */
  spec: { required?: string[] };
  /** The schemas of the status fields, apart from `conditions`. */
  status?: object;
  /** What `kubectl get` shows, as JSONPaths by heading. */
  columns: Record<string, string>;
}

export const AUTO_MODE_KINDS: readonly CustomResourceKind[] = ["eks.amazonaws.com", "karpenter.sh"].flatMap((group) => {
  const { kinds } = load(readFileSync(packagePath(`lab/kube/crds/${group}.yaml`), "utf8")) as {
    kinds: CustomResourceKind[];
  };
  return kinds.map((kind) => ({ ...kind, group }));
});

const STRING_SCHEMA = { type: "string" };
const CONDITION_SCHEMA = {
  type: "object",
  required: ["type", "status", "reason", "message", "lastTransitionTime"],
  properties: {
    type: STRING_SCHEMA,
    reason: STRING_SCHEMA,
    message: STRING_SCHEMA,
    lastTransitionTime: STRING_SCHEMA,
    status: { ...STRING_SCHEMA, enum: ["True", "False", "Unknown"] },
    observedGeneration: { type: "integer" },
  },
};

function withLabelKeyRules(field: { "x-label-key"?: "self" | "each" } | null): object | undefined {
  if (!field?.["x-label-key"]) return undefined;
  const { "x-label-key": target, ...schema } = field;
  return { ...schema, "x-kubernetes-validations": labelKeyRules(target) };
}

/** The CustomResourceDefinition that serves the kind. */
export function buildCrd({ group, kind, plural, spec, status, columns }: CustomResourceKind): object {
  const openAPIV3Schema = {
    type: "object",
    required: spec.required && ["spec"],
    properties: {
      apiVersion: STRING_SCHEMA,
      kind: STRING_SCHEMA,
      metadata: { type: "object" },
      spec: { type: "object", ...cloneDeepWith(spec, withLabelKeyRules) },
      status: status && {
        type: "object",
        properties: { ...status, conditions: { type: "array", items: CONDITION_SCHEMA } },
      },
    },
  };
  const additionalPrinterColumns = [
    ...Object.entries(columns).map(([name, jsonPath]) => ({ name, jsonPath, type: "string" })),
    { name: "Age", jsonPath: ".metadata.creationTimestamp", type: "date" },
  ];
  const version = { name: "v1", served: true, storage: true, subresources: status && { status: {} } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Cluster",
      names: { kind, plural, singular: kind.toLowerCase() },
      versions: [{ ...version, schema: { openAPIV3Schema }, additionalPrinterColumns }],
    },
  };
}
