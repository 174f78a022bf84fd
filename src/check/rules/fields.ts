import { memoize } from "es-toolkit/function/memoize";
import { isRecord } from "../../data/values";
import { MAX_FINDINGS } from "../../diagnostics/finding";
import { parseWithSchema, type SchemaProblem } from "../../diagnostics/schema-problems";
import { suggestSpelling } from "../../diagnostics/suggest";
import { canonicalObject } from "../../eks/kubernetes/canonical";
import { scopeOfKind } from "../../eks/kubernetes/kinds";
import { isKind, objectTitleOf } from "../../eks/kubernetes/object";
import { builtInKindProblems } from "../../manifests/kinds/built-in-kinds";
import { OBJECT_SCHEMAS } from "../../manifests/kinds/object-schemas";
import type { Manifest } from "../../manifests/manifest";
import { isSelfManagedKarpenterPool } from "../pools";
import type { Violation, Rule, RuleInput } from "../rule";
import { parameterProblems } from "./storage";

const VALIDATED_KINDS = Object.keys(OBJECT_SCHEMAS) as (keyof typeof OBJECT_SCHEMAS)[];

/** The API server treats a key with a null value as absent. */
function withoutNulls(data: unknown): unknown {
  if (Array.isArray(data)) return data.map(withoutNulls);
  if (!isRecord(data)) return data;
  const nonNullEntries = Object.entries(data).filter(([, value]) => value !== null);
  return Object.fromEntries(nonNullEntries.map(([key, value]) => [key, withoutNulls(value)]));
}

const schemaProblems = memoize((manifest: Manifest): SchemaProblem[] => {
  const kind = VALIDATED_KINDS.find((each) => isKind(manifest, each));
  if (!kind) return manifest.isLoose ? [] : builtInKindProblems(manifest);
  if (isSelfManagedKarpenterPool(manifest)) return [];
  const { schema } = OBJECT_SCHEMAS[kind];
  if (schema.safeParse(manifest.object).success) return parameterProblems(manifest);
  // The stack converts the project's objects to canonical form before it sends them: 0.5 CPUs is sent as 500m.
  const appliedObject = manifest.isLoose ? manifest.object : canonicalObject(manifest);
  return [...parseWithSchema(schema, withoutNulls(appliedObject)).problems, ...parameterProblems(manifest)];
});

function* schemaViolations({ manifests }: RuleInput, ...kinds: SchemaProblem["kind"][]): Iterable<Violation> {
  let count = 0;
  for (const manifest of manifests) {
    if (count > MAX_FINDINGS) {
      const message = `More than ${MAX_FINDINGS} fields are at fault, so those of the objects from here on were not checked.`;
      if (kinds.includes("invalid")) yield { manifest, path: [], message, fix: "correct the others, and check again." };
      return;
    }
    for (const { kind, path, message, fix } of schemaProblems(manifest)) {
      count++;
      if (kinds.includes(kind)) yield { manifest, path, message: `${objectTitleOf(manifest)}: ${message}`, fix };
    }
  }
}

const EC2_NODE_CLASS_ONLY_FIELDS: readonly unknown[] = [
  "amiFamily",
  "amiSelectorTerms",
  "userData",
  "blockDeviceMappings",
  "metadataOptions",
  "instanceStorePolicy",
  "detailedMonitoring",
];

/** API groups in which no other project would define a kind named like one of the kinds checked here. */
const CHECKED_API_GROUPS = [
  "",
  "eks.amazonaws.com",
  "karpenter.sh",
  "karpenter.k8s.aws",
  "storage.k8s.io",
  "networking.k8s.io",
];

export const fieldRules: Rule[] = [
  {
    id: "kind-mismatch",
    severity: "error",
    about: "The kind is misspelt, or belongs to another API group.",
    *check({ manifests }) {
      for (const manifest of manifests) {
        if (scopeOfKind(manifest.group, manifest.kind) || !CHECKED_API_GROUPS.includes(manifest.group)) continue;
        const kind = suggestSpelling(manifest.kind, VALIDATED_KINDS) as keyof typeof OBJECT_SCHEMAS | undefined;
        if (!kind) continue;
        yield {
          manifest,
          path: [kind === manifest.kind ? "apiVersion" : "kind"],
          message: `${manifest.apiVersion} has no kind ${manifest.kind}.`,
          fix: `write \`apiVersion: ${OBJECT_SCHEMAS[kind].apiVersion}\` and \`kind: ${kind}\`.`,
        };
      }
    },
  },
  {
    id: "field-invalid",
    severity: "error",
    about: "A field has the wrong type or, in an Auto Mode kind, is missing or has an invalid value.",
    check: (input) => schemaViolations(input, "missing", "unquoted", "invalid"),
  },
  {
    id: "field-misspelt",
    severity: "error",
    about: "A field is a near miss of a known one.",
    check: (input) => schemaViolations(input, "misspelt"),
  },
  {
    id: "field-unknown",
    severity: "warning",
    about: "A field is not known. It may be misplaced, or newer than ekstack.",
    *check(input) {
      for (const violation of schemaViolations(input, "unknown")) {
        const { manifest, path } = violation;
        const isEc2NodeClassField = manifest?.kind === "NodeClass" && EC2_NODE_CLASS_ONLY_FIELDS.includes(path[1]);
        yield isEc2NodeClassField
          ? { ...violation, fix: "remove it. It is a field of EC2NodeClass that Auto Mode does not have." }
          : violation;
      }
    },
  },
];
